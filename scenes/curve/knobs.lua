-- The curve scene's knobs: the model and its sliders, the points, and how they are fitted.
local frm = require "frm"

---@param values table
---@return boolean
local function generated(values)
  return values.file == ""
end

return frm.panes.table_knobs {
  { name = "model", label = "formula", default = "",
    help = "Type a formula in x, or the name of a Lua file that returns a model. Clear it to use a built-in shape." },
  { name = "shape", default = "decay", choices = { "decay", "growth", "saturation", "bump", "network" },
    shown = function(values) return values.model == "" end, help = "This chooses one of the built-in models." },
  { name = "start", default = "", sliders = require "curve.sliders", follows = { "model", "shape" },
    help = "These are the values of the formula's parameters, such as a=1,b=0.1. The explorer shows them as sliders." },
  { name = "parameter_noise", default = 0.1, min = 0, max = 0.4, step = 0.02, shown = generated,
    help = "Each parameter varies from point to point by this share of its size." },
  { name = "output_noise", default = 0.1, min = 0, max = 2, step = 0.1, shown = generated,
    help = "Noise with this standard deviation is added to every y." },
  { name = "points", default = 40, min = 10, max = 400, step = 10, shown = generated,
    help = "This many points are drawn for training." },
  { name = "adaptive", default = true,
    help = "This adds adaptive FRM, which learns from the points where the noise is." },
  { name = "optimizer", default = "auto", choices = { "auto", "adam" },
    help = "Auto solves a small model without a learning rate, while Adam takes gradient steps." },
  { name = "rate", default = 0.05, min = 1e-4, max = 1, log = true,
    shown = function(values) return values.optimizer == "adam" end, help = "This is the size of Adam's first steps." },
  { name = "seeds", default = 200, min = 20, max = 100000, step = 10, shown = false,
    help = "The methods are compared on this many draws, or on a tenth as many if the fits are slow." },
  { name = "pane", default = "training", choices = { "training", "draws", "taylor" }, view = true, shown = false,
    help = "This chooses what the third pane shows." },
  table.unpack(frm.panes.view_knobs()),
}
