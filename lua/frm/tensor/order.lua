-- Sorting, and what is read from the order of the elements.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local op = core.op

---@class frm.order
local M = {}

---@param shape Shape
---@return Shape ones as many
local function ones_like(shape)
  return tree.map(shape, function() return 1 end)
end

---The position of the greatest element, from 1; the first, if there is a tie. A NaN wins, as in frm.max.
---
---    frm.argmax({ { 1, 9 }, { 8, 2 } }, 2)
---@param x Array
---@param axis? integer
---@param keep? boolean
---@return Tensor
function M.argmax(x, axis, keep)
  axes.check_keep("argmax", keep)
  if not axis then
    local position = M.argmax(core.tensor(x):flatten(), 1)
    if keep then return position:reshape(ones_like(core.shape(x))) end
    return position
  end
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

---The elements in rising order along an axis; by default the last. NaN comes after every number.
---
---    frm.sort { 30, 10, 20 }
---@param x Array
---@param axis? integer
---@return Tensor
function M.sort(x, axis)
  return core.tensor(x):gather(M.argsort(x, axis), axis or -1)
end

---@param share Tensor
local function check_shares(share)
  if core.is_traced(share) then return end
  local outside = (share:ge(0) * share:le(1)):eq(0):flatten()
  if outside:sum():item() == 0 then return end
  check.fail("quantile: the share must be from 0 to 1, not %g", share:flatten():take(outside:argmax()):item())
end

---The value below which a share of the elements lies, interpolated as NumPy does; NaN if any of them is NaN.
---Without an axis it takes in every element. The shape of `share` replaces the axis.
---
---    frm.quantile({ 1, 2, 3, 4 }, 0.5)
---@param x Array
---@param share Array from 0 to 1
---@param axis? integer
---@return Tensor
function M.quantile(x, share, axis)
  x = core.tensor(x)
  if axis == nil then return M.quantile(x:flatten(), share, 1) end
  axis = axes.resolve("quantile", x:shape(), axis)
  local count = x:shape()[axis]
  if count == 0 then check.fail("quantile: shape %s has nothing to choose from", text.shape(x:shape())) end
  share = core.tensor(share)
  check_shares(share)

  local sorted = M.sort(x, axis)
  local place = share:flatten() * (count - 1) + 1
  local low = sorted:take(place:floor(), axis)
  local high = sorted:take(place:ceil(), axis)
  local fraction = (place - place:floor()):reshape(axes.only(x:rank(), axis, share:size()))
  local between = low:isfinite():where(low + (high - low) * fraction, low + high) -- an infinity stays one
  local last = sorted:slice(axis, count) -- where a NaN is sorted to
  local quantiles = last:eq(last):where(between, last)
  return quantiles:reshape(axes.replace(x:shape(), axis, share:shape()))
end

return M
