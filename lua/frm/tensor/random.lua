-- Streams of random numbers, and the seed of the run.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"

---@class frm.random
---@field seed integer what --seed gave; the default wherever a seed is left out
local random = { seed = 1 }

---@class Rng
---@field stream core.Stream
---@field dtype? Dtype of draws that name none
local Rng = { __name = "rng" }
Rng.__index = Rng

---A stream of random numbers. The same seed gives the same numbers, call for call.
---
---    frm.rng(7):normal { 2, 3 }
---@param seed? integer by default the run's
---@return Rng
function random.rng(seed)
  check.value("frm.rng", "the seed", seed, "integer")
  return setmetatable({ stream = core.stream(seed or random.seed) }, Rng)
end

---An independent stream, the same for the same name whatever else has been drawn.
---
---    frm.rng(7):child("noise"):uniform { 3 }
---@param name string|integer
---@return Rng
function Rng:child(name)
  if type(name) ~= "string" then check.value("child", "the name, unless it is a string,", name, "integer!") end
  return setmetatable({ stream = self.stream:child(name), dtype = self.dtype }, Rng)
end

---Gaussian numbers. In a traced function they are drawn afresh at each step.
---
---    frm.rng():normal({ 4 }, 10, 2)
---@param shape? Shape|integer
---@param mean? Array 0 by default
---@param deviation? Array 1 by default
---@param dtype? Dtype
---@return Tensor
function Rng:normal(shape, mean, deviation, dtype)
  local draws = self.stream:normal(axes.as_shape(shape or {}), dtype or self.dtype)
  if deviation then draws = draws * deviation end
  if mean then draws = draws + mean end
  return draws
end

---Uniform numbers.
---
---    frm.rng():uniform({ 4 }, -1, 1)
---@param shape? Shape|integer
---@param low? Array 0 by default
---@param high? Array 1 by default
---@param dtype? Dtype
---@return Tensor
function Rng:uniform(shape, low, high, dtype)
  local draws = self.stream:uniform(axes.as_shape(shape or {}), dtype or self.dtype)
  if not (low or high) then return draws end
  low = low or 0
  high = high or 1
  return draws * (high - low) + low
end

---Whole numbers from `low` to `high`, both included.
---
---    frm.rng():integers({ 5 }, 1, 6)
---@param shape Shape|integer
---@param low integer
---@param high integer
---@return Tensor
function Rng:integers(shape, low, high)
  check.value("integers", "the lowest", low, "integer!")
  check.value("integers", "the highest", high, "integer!")
  if high < low then check.fail("integers: there are none from %d to %d", low, high) end
  return self:uniform(shape, 0, high - low + 1, "f64"):floor() + low
end

---1 with the given probability, and otherwise 0.
---
---    frm.rng():bernoulli({ 8 }, 0.25)
---@param shape Shape|integer
---@param probability Array
---@param dtype? Dtype
---@return Tensor
function Rng:bernoulli(shape, probability, dtype)
  return self:uniform(shape, nil, nil, dtype):lt(probability)
end

---The numbers 1 to `count` in random order.
---
---    frm.rng():permutation(5)
---@param count integer
---@return Tensor
function Rng:permutation(count)
  check.value("permutation", "the count", count, "integer!")
  return self.stream:permutation(count)
end

---@param where string
---@param source Rng|integer|nil a stream, a seed, or nil for the run's seed
---@return Rng
function random.from(where, source)
  if getmetatable(source) == Rng then return source --[[@as Rng]] end
  check.value(where, "the seed", source, "integer")
  return random.rng(source --[[@as integer?]])
end

---@param rng Rng
---@param dtype Dtype
---@return Rng typed the same stream, drawing in this type unless told otherwise
function random.typed(rng, dtype)
  return setmetatable({ stream = rng.stream, dtype = dtype }, Rng)
end

local layer_stream ---@type Rng?

---@param seed integer the run's, from now on
function random.restart(seed)
  random.seed = seed
  layer_stream = nil
end

---@param seed integer the default for a while
---@return function restore
function random.within(seed)
  local outer_seed = random.seed
  local outer_layer_stream = layer_stream
  random.restart(seed)
  return function()
    random.seed = outer_seed
    layer_stream = outer_layer_stream
  end
end

---@return Rng stream that new layers draw their weights from in turn
function random.layers()
  layer_stream = layer_stream or random.rng():child "layers"
  return layer_stream
end

random.methods = Rng

return random
