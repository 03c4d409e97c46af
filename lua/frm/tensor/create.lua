-- Making tensors.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"

local op = core.op

-- The share of a step by which rounding may carry a range past its end, as in range(0, 0.3, 0.1).
local RANGE_SLACK = 1e-9

---@class frm.create
local M = {}

---A tensor from a number or nested lists. Given a tensor and a type, it converts.
---
---    frm.tensor({ { 1, 2 }, { 3, 4 } }, "f32")
---@type fun(values: Array, dtype?: Dtype): Tensor
M.tensor = core.tensor

---Whether a value is a tensor.
---
---    frm.is_tensor(frm.zeros { 2 })
---@type fun(value: any): boolean
M.is_tensor = core.is_tensor

---A tensor with one value everywhere.
---
---    frm.full({ 2, 3 }, 7)
---@param shape Shape|integer
---@param value number
---@param dtype? Dtype
---@return Tensor
function M.full(shape, value, dtype)
  if shape == nil then check.fail "a shape is missing, such as {3, 2}" end
  ---@cast shape -nil
  return op.broadcast(core.tensor(value, dtype), { shape = axes.as_shape(shape) })
end

---A tensor of zeros.
---
---    frm.zeros { 2, 3 }
---@param shape Shape|integer
---@param dtype? Dtype
---@return Tensor
function M.zeros(shape, dtype)
  return M.full(shape, 0, dtype)
end

---A tensor of ones.
---
---    frm.ones { 2, 3 }
---@param shape Shape|integer
---@param dtype? Dtype
---@return Tensor
function M.ones(shape, dtype)
  return M.full(shape, 1, dtype)
end

---Evenly spaced numbers with both ends included, as in a Lua `for` loop. range(n) is 1 to n.
---
---    frm.range(0, 10, 2)
---@param first number
---@param last? number
---@param step? number
---@return Tensor
function M.range(first, last, step)
  if not last then
    last = first
    first = 1
  end
  check.value("range", "the end", last, "number!")
  check.value("range", "the step", step, "number")
  step = step or 1
  if step == 0 then check.fail "range: the step must not be 0" end
  local whole_steps = math.floor((last - first) / step + RANGE_SLACK)
  local count = math.max(whole_steps + 1, 0)
  local steps_taken = op.cumsum(M.ones { count }, { axis = 1 }) - 1
  return steps_taken * step + first
end

---`count` evenly spaced numbers from `first` to `last`.
---
---    frm.linspace(0, 1, 5)
---@param first number
---@param last number
---@param count integer
---@return Tensor
function M.linspace(first, last, count)
  check.value("linspace", "the count", count, "count!")
  local share = M.range(0, count - 1) / math.max(count - 1, 1)
  return (-share + 1) * first + share * last
end

---The identity matrix.
---
---    frm.eye(3)
---@param size integer
---@param dtype? Dtype
---@return Tensor
function M.eye(size, dtype)
  local column = M.range(size)
  local row = op.reshape(column, { shape = { size, 1 } })
  return core.tensor(op.eq(row, column), dtype)
end

return M
