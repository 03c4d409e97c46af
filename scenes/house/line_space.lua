-- The parameter space of a line, as layers of a figure. Up is the line's height at a pivot: the
-- offset itself for pivot 0. With the pivot at the mean x, ERM's contours are round.
local core = require "frm.core"
local create = require "frm.tensor.create"
local reshaping = require "frm.tensor.reshaping"

---@class LineSpace
---@field pivot number
---@field left number
---@field right number
---@field bottom number
---@field top number
local LineSpace = {}
LineSpace.__index = LineSpace

local GRID_COLUMNS, GRID_ROWS = 90, 60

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
  local slope = core.tensor(params.slope)
  return slope, slope * self.pivot + params.offset
end

---Widens the window, if need be, to hold one point with room around it.
---@param params { slope: Array, offset: Array }
function LineSpace:include(params)
  local slope, height = self:place(params)
  local across, up = (self.right - self.left) / 10, (self.top - self.bottom) / 10
  self.left, self.right = math.min(self.left, slope:item() - across), math.max(self.right, slope:item() + across)
  self.bottom, self.top = math.min(self.bottom, height:item() - up), math.max(self.top, height:item() + up)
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
  local slopes = core.tensor(stroke):broadcast { #x, 3 }
  layer.kind, layer.x, layer.y = "line", slopes, y - slopes * (x - self.pivot)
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
  local mean, square = (weights * lever):mean():item(), (weights * lever:square()):mean():item()
  local slope, height = self:place(best)
  layer.kind = "contour"
  layer.x = create.linspace(self.left, self.right, GRID_COLUMNS)
  layer.y = create.linspace(self.bottom, self.top, GRID_ROWS)
  local across, up = layer.x - slope, (layer.y - height):unsqueeze(2)
  layer.z = (across:square() * square + across * up * (2 * mean) + up:square()):maximum(0):sqrt()
  local variance = math.max(square - mean ^ 2, 0)
  local widest = math.sqrt(variance) * math.min(self.right - self.left, (self.top - self.bottom) / math.sqrt(square))
  layer.levels = create.range(3) * (0.15 * widest)
  return layer
end

---The region that holds 90% of a Gaussian. A flat one is a segment.
---@param layer table
---@param centre { slope: Tensor, offset: Tensor }
---@param root Tensor [2, 2]: rows for offset and slope, whose product with its transpose is the covariance
---@return Layer
function LineSpace:ellipse(layer, centre, root)
  local angles = create.linspace(0, 2 * math.pi, 97)
  local flat = root:column(2):abs():max():item() == 0
  local outline = root:matmul(reshaping.stack { angles:cos(), angles:sin() }) * (flat and 1.645 or 2.146)
  layer.kind = "line"
  return self:through(layer, { offset = outline[1] + centre.offset, slope = outline[2] + centre.slope })
end

return LineSpace
