-- Layers one after another.
local check = require "frm.base.check"
local elementwise = require "frm.tensor.math"
local basic = require "frm.model.nn.layers"
local model = require "frm.model"
local tree = require "frm.base.tree"
local weights = require "frm.model.weights"

---@class frm.nn
local M = {}

---@param list table
---@return integer last the highest position, even beyond a gap
local function last_position(list)
  local last = 0
  for key in pairs(list) do last = math.max(last, math.tointeger(key) or 0) end
  return last
end

---Models and functions of a tensor, one after another. Parameters are numbered by their layer's
---place in the list: "3.weight".
---
---    frm.nn.sequential { frm.nn.dense(2, 8), frm.tanh, frm.nn.dense(8, 1) }
---@param layers { [integer]: Model|function, dtype?: Dtype }
---@return Model
function M.sequential(layers)
  local list = check.options("frm.nn.sequential", layers, { dtype = weights.DTYPES }, true)
  local params = {}
  local owners = {} -- a layer that is listed twice shares the parameters of its first place
  for i = 1, math.max(last_position(list), 1) do
    local layer = list[i]
    check.value("frm.nn.sequential", "layer " .. i, layer, "function!")
    owners[i] = check.index_of(list, layer)
    local has_parameters = tree.is_model(layer) and next(layer.params) ~= nil
    if has_parameters and owners[i] == i then params[i] = layer.params end
  end
  return model.public.model {
    params = params,
    dtype = list.dtype,
    forward = function(p, x, rng)
      for i, layer in ipairs(list) do
        local output = tree.is_model(layer) and layer.forward(p[owners[i]] or {}, x, rng)
        x = output or layer(x) -- calling a model whose forward gave nothing raises the error that says so
      end
      return x
    end,
  }
end

local MLP_OPTIONS = check.merge(weights.OPTIONS, { activation = "any", dropout = "fraction" })
local ACTIVATIONS = { "elu", "gelu", "leaky_relu", "relu", "sigmoid", "silu", "sin", "softplus", "tanh" }

---@param given string|function a name, or the function itself
---@return function
local function activation_of(given)
  if type(given) == "string" then
    check.value("frm.nn.mlp", "activation", given, ACTIVATIONS)
    return elementwise[given]
  end
  check.value("frm.nn.mlp", "activation", given, "function")
  return given
end

---Dense layers of the given widths, from inputs to outputs, with an activation between them: by
---default tanh. Parameters are "1.weight", "1.bias", "2.weight" and so on.
---
---    frm.nn.mlp { 4, 32, 32, 1, activation = "relu", dtype = "f32" }
---@param widths { [integer]: integer, activation?: string|function, dropout?: number }|LayerOptions
---@return Model
function M.mlp(widths)
  local options = check.options("frm.nn.mlp", widths, MLP_OPTIONS, true)
  if #options < 2 then check.fail "frm.nn.mlp: give at least two widths, the inputs' and the outputs'" end
  local activation = activation_of(options.activation or "tanh")
  local dropout = basic.dropout(options.dropout or 0)
  local layer_options = {
    init = options.init,
    gain = options.gain,
    bias = options.bias,
    seed = weights.stream("frm.nn.mlp", options.seed),
  }
  for i = 1, #options do check.value("frm.nn.mlp", "each width", options[i], "count!") end
  local layers = {}
  for i = 1, #options - 1 do layers[i] = basic.dense(options[i], options[i + 1], layer_options) end
  return model.public.model {
    params = tree.map(layers, function(layer) return layer.params end),
    dtype = options.dtype,
    forward = function(p, x, rng)
      for i, layer in ipairs(layers) do
        if i > 1 then x = dropout.forward({}, activation(x), rng) end
        x = layer.forward(p[i], x)
      end
      return x
    end,
  }
end

return M
