-- Functions along axes. Without an axis, those that reduce take in every element.
local axes = require "frm.tensor.axes"
local core = require "frm.core"

local op = core.op

---@class frm.reduce
local M = {}

---@alias Axes integer|integer[]

---@param where string
---@param shape Shape
---@param along? Axes
---@return table<integer, boolean> chosen by axis; without `along`, every axis
local function chosen_axes(where, shape, along)
  local chosen = {}
  if along == nil then
    for axis = 1, #shape do chosen[axis] = true end
  elseif type(along) == "table" then
    axes.check_list("a list of axes", along)
    for _, axis in ipairs(along) do chosen[axes.resolve(where, shape, axis)] = true end
  else
    chosen[axes.resolve(where, shape, along)] = true
  end
  return chosen
end

---@param where string
---@param operation function op.sum or op.max
---@param x Array
---@param along? Axes
---@param keep? boolean
---@return Tensor reduced
---@return integer count of the elements behind each result
local function reduce(where, operation, x, along, keep)
  axes.check_keep(where, keep)
  local shape = core.shape(x)
  local chosen = chosen_axes(where, shape, along)
  local shape_with_ones = {}
  local shape_without = {}
  local count = 1
  for axis, length in ipairs(shape) do
    if chosen[axis] then
      shape_with_ones[axis] = 1
      count = count * length
    else
      shape_with_ones[axis] = length
      shape_without[#shape_without + 1] = length
    end
  end
  local reduced = operation(x, { shape = shape_with_ones })
  if keep then return reduced, count end
  return op.reshape(reduced, { shape = shape_without }), count
end

---The sum. With `keep`, the summed axes stay, with length 1.
---
---    frm.sum({ { 1, 2 }, { 3, 4 } }, 1)
---@param x Array
---@param axis? Axes
---@param keep? boolean
---@return Tensor
function M.sum(x, axis, keep)
  return (reduce("sum", op.sum, x, axis, keep))
end

---The mean.
---
---    frm.mean({ { 1, 2 }, { 3, 4 } }, 2)
---@param x Array
---@param axis? Axes
---@param keep? boolean
---@return Tensor
function M.mean(x, axis, keep)
  local total, count = reduce("mean", op.sum, x, axis, keep)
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
  return (reduce("max", op.max, x, axis, keep))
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
  local centred = op.sub(x, M.mean(x, axis, true))
  return M.mean(centred:square(), axis, keep)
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

local LEAST_SQUARED_LENGTH = 1e-12 -- keeps the derivative finite at 0

---Each vector along the last axis, scaled to length 1. A vector of zeros stays as it is.
---
---    frm.normalize { { 3, 4 }, { 0, 0 } }
---@param x Array
---@return Tensor
function M.normalize(x)
  return op.div(x, (M.sum(op.mul(x, x), -1, true) + LEAST_SQUARED_LENGTH):sqrt())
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
  axis = axis or -1
  local peak = M.max(x, axis, true):stop_gradient()
  local odds = op.sub(x, peak):exp()
  return odds / odds:sum(axis, true)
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

---Running totals along an axis; by default the last.
---
---    frm.cumsum { 1, 2, 3 }
---@param x Array
---@param axis? integer
---@return Tensor
function M.cumsum(x, axis)
  return op.cumsum(x, { axis = axes.resolve("cumsum", core.shape(x), axis or -1) })
end

return M
