-- Sorting, and what is read from the order of the elements.
local axes = require "frm.tensor.axes"
local core = require "frm.core"

local op = core.op

---@class frm.order
local M = {}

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
  if keep then return positions end
  return positions:squeeze(axis)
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
  local low = sorted:take(place:floor())
  local high = sorted:take(place:ceil())
  return low + (high - low) * (place - place:floor())
end

return M
