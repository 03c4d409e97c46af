-- Functions along axes. Without an axis, those that reduce take in every element.
local axes = require "frm.tensor.axes"
local core = require "frm.core"

local op = core.op

---@class frm.reduce
local M = {}

---@alias Axes integer|integer[]

---@param name string
---@param x Array
---@param along? Axes
---@param keep? boolean
---@return Tensor reduced
---@return integer count of the elements behind each result
local function reduce(name, x, along, keep)
  local shape, chosen, kept, remaining, count = core.shape(x), {}, {}, {}, 1
  for _, axis in ipairs(type(along) == "table" and along or { along }) do
    chosen[axes.resolve(name, shape, axis)] = true
  end
  for axis, length in ipairs(shape) do
    if along == nil or chosen[axis] then
      kept[axis], count = 1, count * length
    else
      kept[axis], remaining[#remaining + 1] = length, length
    end
  end
  local result = (name == "max" and op.max or op.sum)(x, { shape = kept })
  return keep and result or op.reshape(result, { shape = remaining }), count
end

---The sum. With `keep`, the summed axes stay, with length 1.
---
---    frm.sum({ { 1, 2 }, { 3, 4 } }, 1)
---@param x Array
---@param axis? Axes
---@param keep? boolean
---@return Tensor
function M.sum(x, axis, keep)
  return (reduce("sum", x, axis, keep))
end

---The mean.
---
---    frm.mean({ { 1, 2 }, { 3, 4 } }, 2)
---@param x Array
---@param axis? Axes
---@param keep? boolean
---@return Tensor
function M.mean(x, axis, keep)
  local total, count = reduce("mean", x, axis, keep)
  return total / count
end

---The greatest element.
---
---    frm.max { 1, 5, 3 }
---@param x Array
---@param axis? Axes
---@param keep? boolean
---@return Tensor
function M.max(x, axis, keep)
  return (reduce("max", x, axis, keep))
end

---The least element.
---
---    frm.min { 4, 1, 3 }
---@param x Array
---@param axis? Axes
---@param keep? boolean
---@return Tensor
function M.min(x, axis, keep)
  return -M.max(op.neg(x), axis, keep)
end

---The variance, dividing by the number of elements.
---
---    frm.var { 1, 2, 3, 4 }
---@param x Array
---@param axis? Axes
---@param keep? boolean
---@return Tensor
function M.var(x, axis, keep)
  return M.mean(op.sub(x, M.mean(x, axis, true)):square(), axis, keep)
end

---The standard deviation: the root of frm.var.
---
---    frm.std { 1, 2, 3, 4 }
---@param x Array
---@param axis? Axes
---@param keep? boolean
---@return Tensor
function M.std(x, axis, keep)
  return M.var(x, axis, keep):sqrt()
end

---The Euclidean length.
---
---    frm.norm { 3, 4 }
---@param x Array
---@param axis? Axes
---@param keep? boolean
---@return Tensor
function M.norm(x, axis, keep)
  return M.sum(op.mul(x, x), axis, keep):sqrt()
end

---log(sum(exp(x))), without overflow.
---
---    frm.logsumexp { 1000, 1000 }
---@param x Array
---@param axis? Axes
---@param keep? boolean
---@return Tensor
function M.logsumexp(x, axis, keep)
  local peak = M.max(x, axis, true):stop_gradient()
  peak = peak:isfinite():where(peak, 0)
  local total = M.sum(op.sub(x, peak):exp(), axis, keep)
  return total:log() + peak:reshape(total:shape())
end

---Probabilities from logits, along an axis; by default the last.
---
---    frm.softmax { 1, 2, 3 }
---@param x Array
---@param axis? integer
---@return Tensor
function M.softmax(x, axis)
  local odds = op.sub(x, M.max(x, axis or -1, true):stop_gradient()):exp()
  return odds / odds:sum(axis or -1, true)
end

---The logarithm of frm.softmax, without underflow.
---
---    frm.log_softmax { 0, 1000 }
---@param x Array
---@param axis? integer
---@return Tensor
function M.log_softmax(x, axis)
  return op.sub(x, M.logsumexp(x, axis or -1, true))
end

---The position of the greatest element, from 1; the first, if there is a tie.
---
---    frm.argmax({ { 1, 9 }, { 8, 2 } }, 2)
---@param x Array
---@param axis? integer
---@param keep? boolean
---@return Tensor
function M.argmax(x, axis, keep)
  if not axis then return M.argmax(core.tensor(x):flatten(), 1) end
  axis = axes.resolve("argmax", core.shape(x), axis)
  local positions = op.argmax(x, { axis = axis })
  return keep and positions or positions:squeeze(axis)
end

---The position of the least element, from 1.
---
---    frm.argmin { 4, 1, 3 }
---@param x Array
---@param axis? integer
---@param keep? boolean
---@return Tensor
function M.argmin(x, axis, keep)
  return M.argmax(op.neg(x), axis, keep)
end

---Running totals along an axis; by default the last.
---
---    frm.cumsum { 1, 2, 3 }
---@param x Array
---@param axis? integer
---@return Tensor
function M.cumsum(x, axis)
  return op.cumsum(x, { axis = axes.resolve("cumsum", core.shape(x), axis or -1) })
end

---The positions that would sort an axis; by default the last.
---
---    frm.argsort { 30, 10, 20 }
---@param x Array
---@param axis? integer
---@return Tensor
function M.argsort(x, axis)
  return op.argsort(x, { axis = axes.resolve("argsort", core.shape(x), axis or -1) })
end

---The elements in rising order along an axis; by default the last.
---
---    frm.sort { 30, 10, 20 }
---@param x Array
---@param axis? integer
---@return Tensor
function M.sort(x, axis)
  return core.tensor(x):gather(M.argsort(x, axis), axis or -1)
end

---The value below which a share of all elements lies, interpolated as NumPy does.
---
---    frm.quantile({ 1, 2, 3, 4 }, 0.5)
---@param x Array
---@param share Array from 0 to 1
---@return Tensor
function M.quantile(x, share)
  local sorted = M.sort(core.tensor(x):flatten())
  local place = op.mul(share, #sorted - 1) + 1
  local low, high = sorted:take(place:floor()), sorted:take(place:ceil())
  return low + (high - low) * (place - place:floor())
end

return M
