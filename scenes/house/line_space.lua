-- The parameter space of a line, as layers of a figure. Up is the line's height at a pivot: the
-- offset itself for pivot 0. With the pivot at the mean x, ERM's contours are round.
local frm = require "frm"

---@class LineSpace
---@field pivot number
---@field left number
---@field right number
---@field bottom number
---@field top number
local LineSpace = {}
LineSpace.__index = LineSpace

local GRID_COLUMNS = 90
local GRID_ROWS = 60
local CONTOURS = 3
local CONTOUR_SPACING = 0.15 -- of the widest ellipse that fits the window
local OUTLINE_POINTS = 97
local REACH_90_ON_A_LINE = 1.645 -- in standard deviations
local REACH_90_IN_A_PLANE = 2.146

---@param pivot number
---@param slopes number[] the least and the greatest shown
---@param heights number[]
---@return LineSpace
function LineSpace.new(pivot, slopes, heights)
  return setmetatable({
    pivot = pivot, left = slopes[1], right = slopes[2], bottom = heights[1], top = heights[2],
  }, LineSpace)
end

---@param params { slope: Array, offset: Array }
---@return Tensor slope, Tensor height
function LineSpace:place(params)
  local slope = frm.tensor(params.slope)
  return slope, slope * self.pivot + params.offset
end

---Widens the window, if need be, to hold one point with room around it.
---@param params { slope: Array, offset: Array }
function LineSpace:include(params)
  local slope, height = self:place(params)
  local across = (self.right - self.left) / 10
  local up = (self.top - self.bottom) / 10
  self.left = math.min(self.left, slope:item() - across)
  self.right = math.max(self.right, slope:item() + across)
  self.bottom = math.min(self.bottom, height:item() - up)
  self.top = math.max(self.top, height:item() + up)
end

---@param layer table a line or points, without x and y
---@param params { slope: Array, offset: Array }
---@return Layer
function LineSpace:through(layer, params)
  layer.x, layer.y = self:place(params)
  return layer
end

---All the lines that pass through the point (x, y) form one line here.
---@param layer table
---@param x Tensor [points, 1]
---@param y Tensor
---@return Layer
function LineSpace:constraints(layer, x, y)
  local stroke = { self.left, self.right, 0 / 0 } -- NaN lifts the pen
  local slopes = frm.tensor(stroke):broadcast { #x, 3 }
  layer.kind = "line"
  layer.x = slopes
  layer.y = y - slopes * (x - self.pivot)
  return layer
end

---Three contours of the weighted squared error, at equal steps of the root of its excess.
---@param layer table
---@param x Tensor [rows, 1]
---@param weights Tensor [rows], with mean 1
---@param best { slope: Tensor, offset: Tensor }
---@return Layer
function LineSpace:contours(layer, x, weights, best)
  local lever = x:flatten() - self.pivot
  local mean = (weights * lever):mean():item()
  local square = (weights * lever:square()):mean():item()
  local slope, height = self:place(best)
  layer.kind = "contour"
  layer.x = frm.linspace(self.left, self.right, GRID_COLUMNS)
  layer.y = frm.linspace(self.bottom, self.top, GRID_ROWS)
  local across = layer.x - slope
  local up = (layer.y - height):unsqueeze(2)
  layer.z = (across:square() * square + across * up * (2 * mean) + up:square()):maximum(0):sqrt()
  local variance = math.max(square - mean ^ 2, 0)
  local widest = math.sqrt(variance) * math.min(self.right - self.left, (self.top - self.bottom) / math.sqrt(square))
  layer.levels = frm.range(CONTOURS) * (CONTOUR_SPACING * widest)
  return layer
end

---The region that holds 90% of a Gaussian. A flat one is a segment.
---@param layer table
---@param centre { slope: Tensor, offset: Tensor }
---@param root Tensor [2, 2]: rows for offset and slope, whose product with its transpose is the covariance
---@return Layer
function LineSpace:ellipse(layer, centre, root)
  local angles = frm.linspace(0, 2 * math.pi, OUTLINE_POINTS)
  local flat = root:column(2):abs():max():item() == 0
  local reach = flat and REACH_90_ON_A_LINE or REACH_90_IN_A_PLANE
  local outline = root:matmul(frm.stack { angles:cos(), angles:sin() }) * reach
  layer.kind = "line"
  return self:through(layer, { offset = outline[1] + centre.offset, slope = outline[2] + centre.slope })
end

return LineSpace
