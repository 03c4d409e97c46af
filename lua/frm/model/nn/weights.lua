-- How a layer's parameters start.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local random = require "frm.tensor.random"

local weights = {}

---@class LayerOptions
---@field init? "lecun"|"he"|"glorot"|"uniform"|"zeros" "lecun" by default: variance 1 / inputs
---@field gain? number multiplies the starting weights
---@field bias? boolean true by default
---@field dtype? Dtype
---@field seed? Rng|integer by default, layers draw in turn from the run's seed

weights.OPTIONS = {
  init = { "lecun", "he", "glorot", "uniform", "zeros" }, gain = "number", bias = "boolean",
  dtype = { "f64", "f32" }, seed = "any",
}

---@param where string
---@param seed? Rng|integer
---@return Rng
function weights.stream(where, seed)
  return seed == nil and random.layers() or random.from(where, seed)
end

---@param where string
---@param shape Shape whose last axis is the outputs
---@param options LayerOptions
---@return { weight: Tensor, bias?: Tensor }
function weights.new(where, shape, options)
  local outputs, inputs, rng = shape[#shape], 1, weights.stream(where, options.seed)
  for axis = 1, #shape - 1 do inputs = inputs * shape[axis] end
  local fan_out = outputs * inputs // shape[#shape - 1]
  local variance = ({ he = 2 / inputs, glorot = 2 / (inputs + fan_out), zeros = 0 })[options.init] or (1 / inputs)
  local draws = options.init == "uniform" and rng:uniform(shape, -1, 1) or rng:normal(shape)
  return {
    weight = draws * (math.sqrt(variance) * (options.gain or 1)),
    bias = options.bias ~= false and create.zeros { outputs } or nil,
  }
end

---@param where string
---@param names string[]
---@param ... any
function weights.require_counts(where, names, ...)
  for i, name in ipairs(names) do check.value(where, name, (select(i, ...)), "count!") end
end

return weights
