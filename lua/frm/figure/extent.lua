-- How much of some data a figure shows.
local create = require "frm.tensor.create"

local extent = {}

local MOST_POINTS = 5000

---@param count integer
---@param most integer
---@return Tensor positions of at most so many rows, evenly spread
function extent.spread_rows(count, most)
  return create.linspace(1, count, math.min(count, most)):floor()
end

---@param data Dataset
---@return Dataset some evenly spread rows, few enough to draw at every step
function extent.thinned(data)
  if #data <= MOST_POINTS then return data end
  return data:take(extent.spread_rows(#data, MOST_POINTS))
end

---@param values Tensor
---@param margin number a share of the range
---@return number low, number high never past zero, where the values stop short of it
function extent.range(values, margin)
  local low, high = values:min():item(), values:max():item()
  local width = high > low and high - low or math.max(math.abs(low), 1)
  local lowest = low >= 0 and 0 or -math.huge
  return math.max(low - width * margin, lowest), high + width * margin
end

return extent
