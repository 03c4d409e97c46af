-- Gradient descent on a line's weighted squared error, slow enough to watch. Slope and offset are
-- so unlike that plain descent stalls, so each gradient is divided by its own curvature.
local core = require "frm.core"
local trace = require "frm.trace"

---@class Descent
---@field theta Tensor slope, and the line's height at `pivot`
---@field pivot number
---@field slopes number[] the path so far
---@field offsets number[]
---@field converged boolean
---@field first_value? number the error at the start
---@field private rows Tensor[] x - pivot, y and the weights
local Descent = {}
Descent.__index = Descent

local MOST_STEPS = 3000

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
  return setmetatable({
    theta = core.tensor { start.slope, start.offset + start.slope * pivot }, pivot = pivot, converged = false,
    slopes = { start.slope }, offsets = { start.offset }, rows = { data.x - pivot, data.y, weights:unsqueeze(2) },
  }, Descent)
end

---@return boolean converged
function Descent:step()
  if self.converged then return true end
  local count = #self.slopes
  local move, gain, value = direction(self.theta, table.unpack(self.rows))
  self.first_value = self.first_value or value:item()
  self.converged = gain:item() <= 1e-9 * value:item() + 1e-14 * self.first_value or count > MOST_STEPS
  self.theta = self.theta - move * math.min(0.6, 0.01 * count)
  local slope, height = table.unpack(self.theta:totable())
  self.offsets[count + 1], self.slopes[count + 1] = height - slope * self.pivot, slope
  return self.converged
end

---@return { slope: number, offset: number }
function Descent:params()
  return { slope = self.slopes[#self.slopes], offset = self.offsets[#self.slopes] }
end

return Descent
