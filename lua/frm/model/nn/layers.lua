-- Layers on the last axis, and ways to chain them.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local elementwise = require "frm.tensor.math"
local model = require "frm.model"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local weights = require "frm.model.nn.weights"

---@class frm.layers
local M = {}

local new_model = model.public.model

---x weight + bias, on the last axis.
---
---    frm.nn.dense(3, 2) { { 1, 2, 3 } }
---@param inputs integer
---@param outputs integer
---@param options? LayerOptions
---@return Model
function M.dense(inputs, outputs, options)
  weights.require_counts("frm.nn.dense", { "the number of inputs", "the number of outputs" }, inputs, outputs)
  options = check.options("frm.nn.dense", options, weights.OPTIONS)
  return new_model {
    params = weights.new("frm.nn.dense", { inputs, outputs }, options), dtype = options.dtype,
    forward = function(p, x)
      if x:shape()[x:rank()] ~= inputs then
        check.fail("dense: a weight of shape %s cannot take shape %s", text.shape(p.weight:shape()),
          text.shape(x:shape()))
      end
      return p.bias and x:matmul(p.weight) + p.bias or x:matmul(p.weight)
    end,
  }
end

---A learned vector for each of `count` items. It takes their numbers, from 1, and adds a last axis.
---
---    frm.nn.embedding(10, 3) { { 1, 10 } }
---@param count integer
---@param width integer
---@param options? { gain?: number, dtype?: Dtype, seed?: Rng|integer }
---@return Model
function M.embedding(count, width, options)
  weights.require_counts("frm.nn.embedding", { "the number of items", "the width" }, count, width)
  options = check.options("frm.nn.embedding", options, { gain = "number", dtype = weights.OPTIONS.dtype, seed = "any" })
  return new_model {
    params = { weight = weights.stream("frm.nn.embedding", options.seed):normal({ count, width }, 0, options.gain) },
    forward = function(p, x) return p.weight:take(x) end, dtype = options.dtype,
  }
end

---Standardizes the last axis, then applies a learned weight and bias.
---
---    frm.nn.layer_norm(3) { { 1, 2, 6 } }
---@param width integer
---@param options? { epsilon?: number, dtype?: Dtype }
---@return Model
function M.layer_norm(width, options)
  weights.require_counts("frm.nn.layer_norm", { "the width" }, width)
  options = check.options("frm.nn.layer_norm", options, { epsilon = "positive", dtype = weights.OPTIONS.dtype })
  return new_model {
    params = { weight = create.ones { width }, bias = create.zeros { width } }, dtype = options.dtype,
    forward = function(p, x)
      return (x - x:mean(-1, true)) / (x:var(-1, true) + (options.epsilon or 1e-5)):sqrt() * p.weight + p.bias
    end,
  }
end

---While training, zeroes each element with the given probability and scales up the rest.
---
---    frm.nn.dropout(0.5)(frm.ones { 1, 8 }, frm.rng())
---@param probability number
---@return Model
function M.dropout(probability)
  check.value("frm.nn.dropout", "the probability", probability, "fraction!")
  return model.fixed(function(x, rng)
    if not rng or probability == 0 then return x end
    return x * rng:bernoulli(x:shape(), 1 - probability, x:dtype()) / (1 - probability)
  end)
end

---Joins all axes after the rows.
---
---    frm.nn.flatten()(frm.ones { 2, 3, 4 }):shape()
---@return Model
function M.flatten()
  return model.fixed(function(x) return x:reshape { #x, -1 } end)
end

---Models and functions of a tensor, one after another. Parameters are numbered by their layer's
---place in the list: "3.weight".
---
---    frm.nn.sequential { frm.nn.dense(2, 8), frm.tanh, frm.nn.dense(8, 1) }
---@param layers { [integer]: Model|function, dtype?: Dtype }
---@return Model
function M.sequential(layers)
  local list = check.options("frm.nn.sequential", layers, { dtype = weights.OPTIONS.dtype }, true)
  local params, owners, count = {}, {}, 0
  for key in pairs(list) do count = math.max(count, math.tointeger(key) or 0) end
  for i = 1, math.max(count, 1) do
    check.value("frm.nn.sequential", "layer " .. i, list[i], "function!")
    owners[i] = check.index_of(list, list[i]) -- a layer that is listed twice shares its parameters
    params[i] = owners[i] == i and tree.is_model(list[i]) and next(list[i].params) ~= nil and list[i].params or nil
  end
  return new_model {
    params = params, dtype = list.dtype,
    forward = function(p, x, rng)
      for i, layer in ipairs(list) do
        x = tree.is_model(layer) and layer.forward(p[owners[i]] or {}, x, rng) or layer(x)
      end
      return x
    end,
  }
end

local MLP_OPTIONS = check.merge(weights.OPTIONS, { activation = "any", dropout = "fraction" })
local ACTIVATIONS = { "elu", "gelu", "leaky_relu", "relu", "sigmoid", "silu", "sin", "softplus", "tanh" }

---Dense layers of the given widths, from inputs to outputs, with an activation between them: by
---default tanh. Parameters are "1.weight", "1.bias", "2.weight" and so on.
---
---    frm.nn.mlp { 4, 32, 32, 1, activation = "relu", dtype = "f32" }
---@param widths { [integer]: integer, activation?: string|function, dropout?: number }|LayerOptions
---@return Model
function M.mlp(widths)
  local options = check.options("frm.nn.mlp", widths, MLP_OPTIONS, true)
  if #options < 2 then check.fail "frm.nn.mlp: give at least two widths, the inputs' and the outputs'" end
  local activation = options.activation or "tanh"
  check.value("frm.nn.mlp", "activation", activation, type(activation) == "string" and ACTIVATIONS or "function")
  activation = type(activation) == "string" and elementwise[activation] or activation
  local rng, dropout, layers = weights.stream("frm.nn.mlp", options.seed), M.dropout(options.dropout or 0), {}
  for i = 1, #options - 1 do
    weights.require_counts("frm.nn.mlp", { "each width", "each width" }, options[i], options[i + 1])
    layers[i] = M.dense(options[i], options[i + 1],
      { init = options.init, gain = options.gain, bias = options.bias, seed = rng })
  end
  return new_model {
    params = tree.map(layers, function(layer) return layer.params end), dtype = options.dtype,
    forward = function(p, x, stream)
      for i, layer in ipairs(layers) do
        x = layer.forward(p[i], i > 1 and dropout.forward({}, activation(x), stream) or x)
      end
      return x
    end,
  }
end

return M
