-- Gradient descent on a line's weighted squared error, slow enough to watch. Slope and offset are
-- so unlike that plain descent stalls, so each gradient is divided by its own curvature.
local frm = require "frm"

---@class Descent
---@field theta Tensor slope, and the line's height at `pivot`
---@field pivot number
---@field slopes number[] the path so far
---@field offsets number[]
---@field converged boolean
---@field private moves integer
---@field first_value? number the error at the start
---@field private rows Tensor[] x - pivot, y and the weights
local Descent = {}
Descent.__index = Descent

local MOST_MOVES = 3000
local RATE_PER_MOVE = 0.01 -- the rate grows, so that the first moves can be seen
local HIGHEST_RATE = 0.6
local VISIBLE_GAIN = 2e-6 -- the share of the error that one move removes
local NEGLIGIBLE_GAIN = 1e-9
local ERROR_FLOOR = 1e-5 -- a share of the first error, so that descent ends even where the line fits exactly
local TINY = 1e-300

---@param theta Tensor
---@param x Tensor
---@param y Tensor
---@param weights Tensor
---@return Tensor
local function weighted_error(theta, x, y, weights)
  return (weights * (y - theta[1] * x - theta[2]) ^ 2):mean()
end

---The move at rate 1, and how much of the error it would remove.
local direction = frm.compile(function(theta, ...)
  local value, gradient = frm.value_and_grad(weighted_error)(theta, ...)
  local curvature = frm.hessian(weighted_error)(theta, ...):diagonal()
  local move = gradient / curvature:maximum(TINY)
  return move, (move * gradient):sum(), value
end)

---@param data Dataset
---@param weights Tensor [rows]
---@param start { slope: number, offset: number }
---@param pivot number the x at which the descent measures the line's height
---@return Descent
function Descent.new(data, weights, start, pivot)
  return setmetatable({
    theta = frm.tensor { start.slope, start.offset + start.slope * pivot },
    pivot = pivot,
    converged = false,
    moves = 0,
    slopes = { start.slope },
    offsets = { start.offset },
    rows = { data.x - pivot, data.y, weights:unsqueeze(2) },
  }, Descent)
end

---@private
---@return number gain the share of the error that a move at rate 1 would have removed
function Descent:move()
  local move, gain, value = direction(self.theta, table.unpack(self.rows))
  self.first_value = self.first_value or value:item()
  self.moves = self.moves + 1
  self.theta = self.theta - move * math.min(HIGHEST_RATE, RATE_PER_MOVE * self.moves)
  if self.moves > MOST_MOVES then return 0 end
  return gain:item() / (value:item() + ERROR_FLOOR * self.first_value + TINY)
end

---One move. Once moves are too small to see, the step takes all that remain.
---@return boolean converged
function Descent:step()
  if self.converged then return true end
  local gain = self:move()
  self.converged = gain <= VISIBLE_GAIN
  while self.converged and gain > NEGLIGIBLE_GAIN do gain = self:move() end
  local slope, height = table.unpack(self.theta:totable())
  table.insert(self.offsets, height - slope * self.pivot)
  table.insert(self.slopes, slope) -- last, as its length says how long the path is
  return self.converged
end

---@return { slope: number, offset: number }
function Descent:params()
  return { slope = self.slopes[#self.slopes], offset = self.offsets[#self.slopes] }
end

return Descent
