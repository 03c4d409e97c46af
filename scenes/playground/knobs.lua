-- The playground's knobs, in the order of an experiment: the points, the network, and how it is trained.
local data = require "playground.data"
local frm = require "frm"
local shapes = require "playground.shapes"

---@param values table
---@return boolean
local function generated(values)
  return values.file == "" and shapes.named(values.data) ~= nil
end

---@param values table
---@return boolean
local function has_layers(values)
  return values.layers > 0
end

---@param values table
---@return boolean
local function regularized(values)
  return values.regularizer ~= "none"
end

local edits, selected = frm.panes.edit_knobs()
edits.instant = false -- the retraining is what there is to see
edits.follows = { "data", "file" }
selected.follows = edits.follows
edits.help = "ID:X:Y:CLASS moves a point, or adds one if ID is negative, and ID:x deletes one. Put commas between them."

return frm.panes.table_knobs {
  { name = "data", default = "rings",
    choices = { "rings", "spirals", "xor", "blobs", "wave", "line", "my-points", "my-curve" },
    shown = function(values) return values.file == "" end,
    help = "The first four have classes, wave and line are curves, and the last two are for you to draw." },
  { name = "noise_in", default = "parameters", choices = { "parameters", "outputs", "inputs" }, shown = generated,
    help = "The noise can change each point's own function, its label or height, or its measured position." },
  { name = "noise", default = 0.2, min = 0, max = 1, step = 0.05, shown = generated,
    help = "This sets how strong the noise is. For labels, it is the share that is drawn again at random." },
  { name = "points", default = 100, min = 10, max = 500, step = 10, shown = generated,
    help = "This many labelled points are drawn for training." },
  { name = "layers", default = 2, min = 0, max = 3,
    help = "The network has this many hidden layers. With none, it is a linear model." },
  { name = "units", default = 5, min = 1, max = 8, shown = has_layers,
    help = "Each hidden layer has this many units." },
  { name = "activation", default = "tanh", choices = { "tanh", "relu", "sigmoid", "gelu", "sin" }, shown = has_layers,
    help = "Each hidden unit passes a weighted sum of its inputs through this function." },
  { name = "risk", default = "frm", choices = { "frm", "frm-last", "adaptive" },
    help = "ERM's rival lets every parameter vary between points, or only the last layer, or learns the noise." },
  { name = "regularizer", default = "none", choices = { "none", "smooth", "autoencoder", "denoising" },
    help = "Both methods can also be asked to answer smoothly near unlabelled points, or to rebuild them." },
  { name = "strength", default = 1.0, min = 0.01, max = 100, log = true, shown = regularized,
    help = "The regularizer's loss is multiplied by this and added to the risk." },
  { name = "unlabelled", default = 300, min = 20, max = 1000, step = 20,
    shown = function(values) return regularized(values) and generated(values) end,
    help = "The regularizer sees this many further points, without their labels." },
  { name = "rate", default = 0.02, min = 0.001, max = 10, log = true,
    help = "This is the size of the first gradient steps. It falls to zero by the last one." },
  { name = "optimizer", default = "adam", choices = { "adam", "sgd" },
    help = "Adam scales each parameter's step, while SGD follows the gradient with momentum." },
  { name = "steps", default = 600, min = 100, max = 5000, step = 100, help = "Each method takes this many steps." },
  { name = "draws", default = 20, min = 0, max = 1000, step = 10,
    help = "The race is repeated on this many fresh draws of the points and of the starting network." },
  { name = "class", default = 1, min = 1, max = data.MOST_CLASSES, view = true, shown = false,
    follows = { "data" }, help = "A point that you add gets this class." },
  { name = "weights", default = false, view = true, shown = false,
    help = "This shows each point's weight in place of the hidden units." },
  { name = "sizes", default = true, view = true, shown = false,
    help = "This draws each point at a size that shows its weight." },
  edits,
  selected,
}
