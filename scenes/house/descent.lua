-- Gradient descent on a line's weighted squared error, slow enough to watch. Slope and offset are
-- so unlike that plain descent stalls, so each gradient is divided by its own curvature.
local core = require "frm.core"
local trace = require "frm.tensor.trace"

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
local VISIBLE_GAIN, NEGLIGIBLE_GAIN = 2e-6, 1e-9 -- shares of the error that one move removes

---@param theta Tensor
---@param x Tensor
---@param y Tensor
---@param weights Tensor
---@return Tensor
local function weighted_error(theta, x, y, weights)
  return (weights * (y - theta[1] * x - theta[2]) ^ 2):mean()
end

---The move at rate 1, and how much of the error it would remove.
local direction = trace.public.compile(function(theta, ...)
  local value, gradient = trace.public.value_and_grad(weighted_error)(theta, ...)
  local move = gradient / trace.public.hessian(weighted_error)(theta, ...):diagonal():maximum(1e-300)
  return move, (move * gradient):sum(), value
end)

---@param data Dataset
---@param weights Tensor [rows]
---@param start { slope: number, offset: number }
---@param pivot number the x at which the descent measures the line's height
---@return Descent
function Descent.new(data, weights, start, pivot)
  local theta = { start.slope, start.offset + start.slope * pivot }
  return setmetatable({
    theta = core.tensor(theta), pivot = pivot, converged = false,
    moves = 0, slopes = { start.slope }, offsets = { start.offset },
    rows = { data.x - pivot, data.y, weights:unsqueeze(2) },
  }, Descent)
end

---@private
---@return number gain the share of the error that a move at rate 1 would have removed
function Descent:move()
  local move, gain, value = direction(self.theta, table.unpack(self.rows))
  self.first_value = self.first_value or value:item()
  self.moves = self.moves + 1
  self.theta = self.theta - move * math.min(0.6, 0.01 * self.moves)
  return self.moves > MOST_MOVES and 0 or gain:item() / (value:item() + 1e-5 * self.first_value + 1e-300)
end

---One move. Once moves are too small to see, the step takes all that remain.
---@return boolean converged
function Descent:step()
  if self.converged then return true end
  local count, gain = #self.slopes, self:move()
  self.converged = gain <= VISIBLE_GAIN
  while self.converged and gain > NEGLIGIBLE_GAIN do gain = self:move() end
  local slope, height = table.unpack(self.theta:totable())
  self.offsets[count + 1], self.slopes[count + 1] = height - slope * self.pivot, slope
  return self.converged
end

---@return { slope: number, offset: number }
function Descent:params()
  return { slope = self.slopes[#self.slopes], offset = self.offsets[#self.slopes] }
end

return Descent
