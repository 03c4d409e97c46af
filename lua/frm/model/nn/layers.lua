-- Layers on the last axis.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local model = require "frm.model"
local text = require "frm.base.text"
local weights = require "frm.model.weights"

---@class frm.nn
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
  check.value("frm.nn.dense", "the number of inputs", inputs, "count!")
  check.value("frm.nn.dense", "the number of outputs", outputs, "count!")
  options = check.options("frm.nn.dense", options, weights.OPTIONS)
  return new_model {
    params = weights.new("frm.nn.dense", { inputs, outputs }, options),
    dtype = options.dtype,
    forward = function(p, x)
      if x:shape()[x:rank()] ~= inputs then
        check.fail("dense: a weight of shape %s cannot take shape %s", text.shape(p.weight:shape()),
          text.shape(x:shape()))
      end
      local mixed = x:matmul(p.weight)
      if not p.bias then return mixed end
      return mixed + p.bias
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
  check.value("frm.nn.embedding", "the number of items", count, "count!")
  check.value("frm.nn.embedding", "the width", width, "count!")
  options = check.options("frm.nn.embedding", options, { gain = "number", dtype = weights.DTYPES, seed = "any" })
  local rng = weights.stream("frm.nn.embedding", options.seed)
  return new_model {
    params = { weight = rng:normal({ count, width }, 0, options.gain) },
    dtype = options.dtype,
    forward = function(p, x) return p.weight:take(x) end,
  }
end

---Standardizes the last axis, then applies a learned weight and bias.
---
---    frm.nn.layer_norm(3) { { 1, 2, 6 } }
---@param width integer
---@param options? { epsilon?: number, dtype?: Dtype }
---@return Model
function M.layer_norm(width, options)
  check.value("frm.nn.layer_norm", "the width", width, "count!")
  options = check.options("frm.nn.layer_norm", options, { epsilon = "positive", dtype = weights.DTYPES })
  local epsilon = options.epsilon or 1e-5
  return new_model {
    params = { weight = create.ones { width }, bias = create.zeros { width } },
    dtype = options.dtype,
    forward = function(p, x)
      local standard = (x - x:mean(-1, true)) / (x:var(-1, true) + epsilon):sqrt()
      return standard * p.weight + p.bias
    end,
  }
end

---Batch normalization as it acts after training: each channel of the last axis is scaled and shifted, so rows stay
---independent. Loading PyTorch's weights puts the stored means and variances into this weight and bias.
---
---    frm.nn.batch_norm(2):with { weight = { 2, 3 } } { { 1, 1 } }
---@param width integer
---@param options? { dtype?: Dtype }
---@return Model
function M.batch_norm(width, options)
  check.value("frm.nn.batch_norm", "the width", width, "count!")
  options = check.options("frm.nn.batch_norm", options, { dtype = weights.DTYPES })
  return new_model {
    params = { weight = create.ones { width }, bias = create.zeros { width } },
    dtype = options.dtype,
    forward = function(p, x) return x * p.weight + p.bias end,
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
    local kept = rng:bernoulli(x:shape(), 1 - probability, x:dtype())
    return x * kept / (1 - probability)
  end)
end

---Joins all axes after the rows.
---
---    frm.nn.flatten()(frm.ones { 2, 3, 4 }):shape()
---@return Model
function M.flatten()
  return model.fixed(function(x) return x:reshape { #x, -1 } end)
end

return M
