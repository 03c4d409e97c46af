-- How a layer's parameters start.
local create = require "frm.tensor.create"
local random = require "frm.tensor.random"

local weights = {}

---@class LayerOptions
---@field init? "lecun"|"he"|"glorot"|"uniform"|"zeros" "lecun" by default: variance 1 / inputs
---@field gain? number multiplies the starting weights
---@field bias? boolean true by default
---@field dtype? Dtype
---@field seed? Rng|integer by default, layers draw in turn from the run's seed

weights.DTYPES = { "f64", "f32" }
weights.OPTIONS = {
  init = { "lecun", "he", "glorot", "uniform", "zeros" },
  gain = "number",
  bias = "boolean",
  dtype = weights.DTYPES,
  seed = "any",
}

---@param where string
---@param seed? Rng|integer
---@return Rng
function weights.stream(where, seed)
  if seed == nil then return random.layers() end
  return random.from(where, seed)
end

---@param shape Shape which ends in the inputs and the outputs; before them stands a convolution's window
---@param init? string
---@return number
local function starting_variance(shape, init)
  local window = 1
  for axis = 1, #shape - 2 do window = window * shape[axis] end
  local fan_in = window * shape[#shape - 1]
  local fan_out = window * shape[#shape]
  if init == "zeros" then return 0 end
  if init == "he" then return 2 / fan_in end
  if init == "glorot" then return 2 / (fan_in + fan_out) end
  return 1 / fan_in
end

---@param where string
---@param shape Shape whose last axis is the outputs
---@param options LayerOptions
---@return { weight: Tensor, bias?: Tensor }
function weights.new(where, shape, options)
  local rng = weights.stream(where, options.seed)
  local draws = options.init == "uniform" and rng:uniform(shape, -1, 1) or rng:normal(shape)
  local deviation = math.sqrt(starting_variance(shape, options.init)) * (options.gain or 1)
  local params = { weight = draws * deviation }
  if options.bias ~= false then params.bias = create.zeros { shape[#shape] } end
  return params
end

return weights
