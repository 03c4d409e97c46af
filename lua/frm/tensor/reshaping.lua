-- Rearranging, cutting and joining tensors. Positions count from 1.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local text = require "frm.base.text"

local op = core.op

---@class frm.reshaping
local M = {}

---@param x Array
---@param shape Shape in which one length is -1
---@return integer length that makes the shape hold x's elements
local function open_length(x, shape)
  local known = -1 -- cancels the open length's sign
  for _, length in ipairs(shape) do
    check.value("reshape", "a length", length, "integer!")
    known = known * length
  end
  if known <= 0 or core.size(x) % known ~= 0 then
    check.fail("reshape: shape %s does not divide into %s", text.shape(core.shape(x)), text.shape(shape))
  end
  return core.size(x) // known
end

---The same elements in another shape. One length may be -1, for whatever is left.
---
---    frm.range(6):reshape { 2, -1 }
---@param x Array
---@param shape Shape|integer a list, or the lengths one by one
---@param ... integer
---@return Tensor
function M.reshape(x, shape, ...)
  local lengths = { shape, ... }
  if type(shape) == "table" then
    if #lengths > 1 then check.fail "reshape: give the shape as one list or as numbers, and nothing after it" end
    lengths = axes.part(axes.as_shape(shape), 1, #shape)
  end
  local open_axis = check.index_of(lengths, -1)
  if open_axis then lengths[open_axis] = open_length(x, lengths) end
  return op.reshape(x, { shape = lengths })
end

---All elements along one axis.
---
---    frm.eye(2):flatten()
---@param x Array
---@return Tensor
function M.flatten(x)
  return op.reshape(x, { shape = { core.size(x) } })
end

---Inserts an axis of length 1.
---
---    frm.range(3):unsqueeze(2)
---@param x Array
---@param axis integer
---@return Tensor
function M.unsqueeze(x, axis)
  local shape = core.shape(x)
  table.insert(shape, axes.resolve("unsqueeze", shape, axis, 1), 1)
  return op.reshape(x, { shape = shape })
end

---Removes an axis of length 1.
---
---    frm.ones({ 3, 1 }):squeeze(2)
---@param x Array
---@param axis integer
---@return Tensor
function M.squeeze(x, axis)
  local shape = core.shape(x)
  local length = table.remove(shape, axes.resolve("squeeze", shape, axis))
  if length ~= 1 then
    check.fail("squeeze: axis %d of shape %s is not of length 1", axis, text.shape(core.shape(x)))
  end
  return op.reshape(x, { shape = shape })
end

---Swaps the last two axes, or puts the axes in the given order.
---
---    frm.tensor({ { 1, 2, 3 }, { 4, 5, 6 } }):transpose()
---@param x Array
---@param order? integer[]
---@return Tensor
function M.transpose(x, order)
  check.value("transpose", "the order", order, "table")
  local shape = core.shape(x)
  local rank = #shape
  local from_zero = {} -- the engine counts these axes from 0
  if order then
    for i = 1, #order do from_zero[i] = axes.resolve("transpose", shape, order[i]) - 1 end
  else
    for i = 1, rank do from_zero[i] = i - 1 end
    if rank >= 2 then from_zero[rank - 1], from_zero[rank] = from_zero[rank], from_zero[rank - 1] end
  end
  return op.transpose(x, { shape = from_zero })
end

---Repeats a tensor along new axes and axes of length 1.
---
---    frm.range(3):broadcast { 2, 3 }
---@param x Array
---@param shape Shape
---@return Tensor
function M.broadcast(x, shape)
  return op.broadcast(x, { shape = shape })
end

---Positions `first` to `last` along an axis. Negative ones count from the end.
---
---    frm.eye(3):slice(2, 1, 2)
---@param x Array
---@param axis integer
---@param first integer
---@param last? integer by default the end
---@return Tensor
function M.slice(x, axis, first, last)
  local shape = core.shape(x)
  axis = axes.resolve("slice", shape, axis)
  check.value("slice", "the first position", first, "integer!")
  check.value("slice", "the last position", last, "integer")
  local length = shape[axis]
  local from = axes.from_start(first, length)
  local to = axes.from_start(last or length, length)
  if from < 1 or to > length or to < from - 1 then
    check.fail("slice: positions %d to %d are not within axis %d of shape %s", from, to, axis, text.shape(shape))
  end
  shape[axis] = to - from + 1
  return op.slice(x, { axis = axis, start = from, shape = shape })
end

---One column of a matrix, still as [rows, 1].
---
---    frm.eye(3):column(2)
---@param x Array
---@param index integer
---@return Tensor
function M.column(x, index)
  return M.slice(x, -1, index, index)
end

---Adds zeros before and after, along an axis.
---
---    frm.ones({ 2 }):pad(1, 1, 2)
---@param x Array
---@param axis integer
---@param before integer
---@param after integer
---@return Tensor
function M.pad(x, axis, before, after)
  local shape = core.shape(x)
  axis = axes.resolve("pad", shape, axis)
  check.value("pad", "the number before", before, "integer!")
  check.value("pad", "the number after", after, "integer!")
  shape[axis] = before + shape[axis] + after
  return op.pad(x, { axis = axis, start = before + 1, shape = shape })
end

---Joins tensors along an axis that they have; by default the first.
---
---    frm.concat({ frm.ones { 2, 1 }, frm.zeros { 2, 2 } }, 2)
---@param parts Array[]
---@param axis? integer
---@return Tensor
function M.concat(parts, axis)
  if type(parts) ~= "table" or #parts == 0 then check.fail "concat: expected a list of tensors" end
  axes.check_list("concat's list", parts)
  local along = { axis = axes.resolve("concat", core.shape(parts[1]), axis or 1) }
  local function join(first, last) -- by halves, so that each element is copied log n times
    if first == last then return core.tensor(parts[first]) end
    local middle = (first + last) // 2
    return op.concat(join(first, middle), join(middle + 1, last), along)
  end
  return join(1, #parts)
end

---Joins tensors of one shape along a new axis; by default the first.
---
---    frm.stack { frm.ones { 3 }, frm.zeros { 3 } }
---@param parts Array[]
---@param axis? integer
---@return Tensor
function M.stack(parts, axis)
  check.value("stack", "its argument", parts, "table!")
  axes.check_list("stack's list", parts)
  local raised = {}
  for i, part in ipairs(parts) do raised[i] = M.unsqueeze(part, axis or 1) end
  return M.concat(raised, axis)
end

---The rows at the given positions, or the like along another axis.
---
---    frm.eye(3):take { 3, 1 }
---@param x Array
---@param positions Array of any shape, which replaces the axis
---@param axis? integer
---@return Tensor
function M.take(x, positions, axis)
  local shape = core.shape(x)
  axis = axes.resolve("take", shape, axis or 1)
  positions = core.tensor(positions)
  local lined_up = positions:reshape(axes.only(#shape, axis, positions:size()))
  local taken = op.gather(x, lined_up, { axis = axis })
  return taken:reshape(axes.replace(shape, axis, positions:shape()))
end

---Picks along an axis with positions of the same rank, as NumPy's take_along_axis.
---
---    frm.gather({ { 1, 2 }, { 3, 4 } }, { { 2 }, { 1 } }, 2)
---@param x Array
---@param positions Array
---@param axis integer
---@return Tensor
function M.gather(x, positions, axis)
  return op.gather(x, positions, { axis = axes.resolve("gather", core.shape(x), axis) })
end

---The reverse of gather: adds each value at its position, along an axis of the given length.
---
---    frm.scatter({ 10, 20, 30 }, { 1, 3, 1 }, 1, 4)
---@param values Array
---@param positions Array
---@param axis integer
---@param length integer
---@return Tensor
function M.scatter(values, positions, axis, length)
  local shape = core.shape(values)
  axis = axes.resolve("scatter", shape, axis)
  check.value("scatter", "the length", length, "count!")
  shape[axis] = length
  return op.scatter(values, positions, { axis = axis, shape = shape })
end

return M
