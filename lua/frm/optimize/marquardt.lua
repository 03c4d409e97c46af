-- One descent of Levenberg and Marquardt, from one start. Each step is a QR solve, so no condition number is squared.
local box = require "frm.optimize.box"
local create = require "frm.tensor.create"
local minimum = require "frm.optimize.minimum"
local reshaping = require "frm.tensor.reshaping"

---@class Marquardt
---@field squares Squares
---@field point Point the lowest so far
---@field steps integer
---@field linear? Tensor makes it careful: 1 for each parameter that is solved for after every step
---@field private scale? Tensor what a change of each parameter costs
---@field private identity Tensor
---@field private least_sizes Tensor of the parameters, for a careful one
---@field private restraint number Marquardt's lambda
---@field private last_size? number of the previous step, once the squares are flat
---@field private last_stall number the sum of squares where the steps last stalled
---@field private targets_length number 0 if the rows have weights
---@field private stalls integer
local Marquardt = {}
Marquardt.__index = Marquardt

local FIRST_RESTRAINT, FIRST_CAREFUL_RESTRAINT = 1e-3, 1
local LEAST_RESTRAINT, MOST_RESTRAINT = 1e-20, 1e20
local FLAT, ROUNDING = 1e-14, 1e-12 -- of the sum of squares
local MODEL_ROUNDING = 1e-14 -- of the targets' length
local NO_MOVE = 1e-13 -- of the parameters' length, each in its scale
local NOTHING_LEFT = 1e-20 -- of the targets' length
local MOST_STALLS = 10
local LEAST_SIZE = 0.1 -- of a parameter's first value, or it could never pass through 0

---@param squares Squares
---@param point Point
---@param manner { linear?: Tensor, restraint?: number }
---@return Marquardt
function Marquardt.new(squares, point, manner)
  local self = setmetatable({
    squares = squares, point = point, steps = 0, linear = manner.linear, last_stall = math.huge, stalls = 0,
    identity = create.eye(#point.theta),
    least_sizes = manner.linear and point.theta:abs() * LEAST_SIZE + point.theta:eq(0),
    targets_length = squares.weights and 0 or squares.rows.y:norm():item(),
  }, Marquardt)
  self:start_afresh(manner.restraint)
  return self
end

---@private
---@param restraint? number
function Marquardt:start_afresh(restraint)
  self.restraint = restraint or (self.linear and FIRST_CAREFUL_RESTRAINT or FIRST_RESTRAINT)
  self.scale = nil
  self.last_size = nil
end

---A plain descent measures a parameter by the greatest length of its column so far. That is quick, but lets one with
---little effect leap to where it has none. A careful descent measures each against its own size.
---@private
function Marquardt:rescale()
  local point = self.point
  if not self.linear then
    self.scale = point.design:norm(1):maximum(self.scale or 0)
    return
  end
  self.scale = self.linear:eq(0) * math.sqrt(point.sum) / point.theta:abs():maximum(self.least_sizes)
end

---@private
---@param targets Tensor the residuals, and a 0 for each parameter
---@return Tensor step
---@return Tensor reached
function Marquardt:propose(targets)
  local squares, point = self.squares, self.point
  local restrained = reshaping.concat { point.design, self.identity * (self.scale * math.sqrt(self.restraint)) }
  local step = box.least_squares(restrained, targets, point.theta, squares.problem.limits)
  local reached = squares:move(point.theta, point.tangent and point.tangent:matmul(step) or step)
  return step, self.linear and squares:settle(reached, self.linear) or reached
end

---In a close fit, the rounding of the predictions outweighs that of the sum of squares itself.
---@private
---@return number noise in that sum, beyond its usual rounding
function Marquardt:extra_rounding()
  local sum = self.point.sum
  return math.max(MODEL_ROUNDING * self.targets_length * math.sqrt(sum) - ROUNDING * sum, 0)
end

---@private
---@return boolean moved
function Marquardt:step()
  local point = self.point
  local is_exact = point.sum <= (self.targets_length * NOTHING_LEFT) ^ 2
  if is_exact then return false end
  self:rescale()
  local targets = point.residuals:pad(1, 0, #point.theta)
  local noise = self:extra_rounding()
  repeat
    local step, reached = self:propose(targets)
    local promised = point.sum - (point.residuals - point.design:matmul(step)):square():sum():item()
    local gained = point.sum - self.squares:sum(reached)
    -- Near the minimum the squares are flat to rounding, but the step still points the right way.
    local flat = promised <= FLAT * point.sum + noise
    local is_better = gained > 0 or (flat and gained >= -ROUNDING * point.sum - noise)
    local next_point = is_better and self.squares:point(reached)
    if next_point then
      local length = (step * self.scale):norm():item()
      local stalled = flat and length >= (self.last_size or math.huge)
      local easing = flat and 0.1 or math.max(1 / 3, 1 - (2 * gained / promised - 1) ^ 3) -- Nielsen's rule
      self.point = next_point
      self.last_size = flat and length or nil
      self.restraint = self.restraint * easing
      return not stalled and length > NO_MOVE * (reached * self.scale):norm():item()
    end
    if step:abs():le(point.theta:abs() * NO_MOVE):min():item() == 1 then return false end
    self.restraint = math.max(self.restraint * 4, LEAST_RESTRAINT)
  until self.restraint > MOST_RESTRAINT
  return false
end

---Steps also stall far from a minimum, when the scales date from where the model was much steeper.
---@return boolean ended it can get no lower
function Marquardt:advance()
  self.steps = self.steps + 1
  if self:step() then return false end
  local has_gained = self.point.sum < self.last_stall * (1 - ROUNDING)
  if not has_gained or self.stalls == MOST_STALLS or minimum.is_level(self.squares, self.point) then return true end
  self.last_stall = self.point.sum
  self.stalls = self.stalls + 1
  self:start_afresh()
  return false
end

return Marquardt
