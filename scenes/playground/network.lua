-- The network that both methods train, and the regularizers that can act on it.
local frm = require "frm"

local network = {}

local NUDGE = 0.25 -- the deviation by which the regularizers move an unlabelled point
local SMOOTH_FACTOR = 3 -- brings that loss to about the size of the others

---@param knobs table
---@param inputs integer
---@param outputs integer
---@param rng Rng
---@return Model
function network.new(knobs, inputs, outputs, rng)
  local widths = { inputs, activation = knobs.activation, seed = rng }
  for _ = 1, knobs.layers do table.insert(widths, knobs.units) end
  table.insert(widths, outputs)
  return frm.nn.mlp(widths)
end

---@param params table of a network, by layer
---@param activation string
---@param x Tensor
---@return Tensor[] layers the values of each hidden layer's units, [rows, units]
function network.hidden(params, activation, x)
  local layers = {}
  for layer = 1, #params - 1 do
    x = frm[activation](x:matmul(params[layer].weight) + params[layer].bias)
    layers[layer] = x
  end
  return layers
end

---@param x Tensor
---@param rng Rng
---@return Tensor
local function nudged(x, rng)
  return x + rng:normal(x:shape()) * NUDGE
end

---The answer should change little when an unlabelled point is nudged, so boundaries move into the gaps between points.
---@param has_classes boolean
---@return Regularizer
local function smooth(has_classes)
  local function answer(h, x) return has_classes and h(x):softmax(2) or h(x) end
  return frm.regularizer {
    name = "smooth",
    loss = function(h, _, x, rng) return frm.squared_error(answer(h, nudged(x, rng)), answer(h, x)) * SMOOTH_FACTOR end,
  }
end

---A linear decoder must rebuild each unlabelled point from the last hidden layer.
---@param knobs table
---@param decoder Model
---@return Regularizer
local function autoencoder(knobs, decoder)
  return frm.regularizer {
    name = knobs.regularizer,
    g = decoder,
    loss = function(h, g, x, rng)
      local seen = knobs.regularizer == "denoising" and nudged(x, rng) or x
      local layers = network.hidden(h.params, knobs.activation, seen)
      return frm.squared_error(g(layers[#layers]), x)
    end,
  }
end

---@param knobs table
---@return string? reason why the chosen regularizer cannot act
function network.idle_regularizer(knobs)
  local needs_hidden_layer = knobs.regularizer == "autoencoder" or knobs.regularizer == "denoising"
  if not needs_hidden_layer or knobs.layers > 0 then return nil end
  return "This regularizer shapes a hidden layer. There is none, so it is switched off."
end

---The whole network is the regularizer's h, since `smooth` needs its outputs.
---@param knobs table
---@param inputs integer
---@param rng Rng
---@return Regularizer?
function network.regularizer(knobs, inputs, rng)
  if knobs.regularizer == "none" or network.idle_regularizer(knobs) then return nil end
  if knobs.regularizer == "smooth" then return smooth(inputs == 2) end
  return autoencoder(knobs, frm.nn.dense(knobs.units, inputs, { seed = rng }))
end

return network
