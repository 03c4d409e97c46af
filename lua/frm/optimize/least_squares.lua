-- Fits that need no learning rate: one QR solve for a linear model, Levenberg-Marquardt for a small
-- one. FRM is the same with rows weighted by their spreads. All of it runs in f64.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local jacobian = require "frm.risk.jacobian"
local noise = require "frm.risk.noise"
local Problem = require "frm.risk.problem"
local reshaping = require "frm.tensor.reshaping"
local spreads = require "frm.risk.spreads"
local weighting = require "frm.risk.weighting"

local least_squares = {}

local DEFAULT_STEPS, REWEIGHTINGS, RESTARTS = 2000, 200, 10
local STEPS_PER_WEIGHING = 100 -- or a fit that never settles would never meet its weights

---@param problem Problem
---@param theta Tensor
---@param rows Rows
---@return Weighting
---@return Noise?
local function weigh(problem, theta, rows)
  return noise.weighting(problem, problem:unflatten(theta), rows)
end

---@param problem Problem
---@param theta Tensor
---@param rows Rows
---@param weights? Weighting
---@return Tensor design [rows * outputs, parameters]
---@return Tensor residuals [rows * outputs]
local function linear_system(problem, theta, rows, weights)
  return problem:compiled("system", function(at, x, y, own)
    local output, blocks = jacobian.of(problem, { leaves = problem:unflatten(at), chosen = problem.all },
      { x = x, y = y })
    local design, residuals = jacobian.dense(blocks), problem:residuals(output, y):unsqueeze(3)
    if own then design, residuals = weighting.apply(own, design), weighting.apply(own, residuals) end
    return design:reshape { -1, problem.size }, residuals:flatten()
  end)(theta, rows.x, rows.y, table.unpack { weights })
end

---@param problem Problem
---@param theta Tensor
---@param rows Rows
---@param weights? Weighting
---@return number
local function sum_of_squares(problem, theta, rows, weights)
  return problem:compiled("squares", function(at, x, y, own)
    local output = problem:output(problem:model_at(problem:unflatten(at)), { x = x, y = y })
    local residuals = problem:residuals(output, y)
    return (own and weighting.apply(own, residuals:unsqueeze(3)) or residuals):square():sum()
  end)(theta, rows.x, rows.y, table.unpack { weights }):item()
end

---@class LeastSquares: Solver
---@field problem Problem
---@field rows Rows
---@field theta Tensor
---@field weights? Weighting
---@field learned? Noise
---@field once boolean one solve is exact
---@field restraint number Marquardt's lambda
---@field scale? Tensor each column's greatest length so far
---@field weighed_at? Tensor the parameters that `weights` comes from
---@field reweightings integer
---@field restarts integer
---@field last_size? number of the previous step, once the squares are flat
---@field last_change? number between the previous two weighings
local LeastSquares = {}
LeastSquares.__index = LeastSquares

---@param problem Problem
---@param rows Rows
---@param start? Tensor[] by default the model's own parameters
---@return LeastSquares
function least_squares.new(problem, rows, start)
  rows = check.merge(rows, { x = rows.x:astype "f64" })
  local once = problem:inspect(rows).linear and (not problem.functional or spreads.are_constant(problem, rows))
  return setmetatable({
    name = once and "QR" or "Levenberg-Marquardt", once = once, problem = problem, rows = rows,
    theta = Problem.flatten(start or problem.start), steps = 0, restraint = 1e-3, reweightings = 0,
    restarts = 0, converged = false,
  }, LeastSquares)
end

---@return Tensor[]
function LeastSquares:parameters()
  return self.problem:compiled("unflatten", function(theta)
    return self.problem:unflatten(theta:astype(self.problem.model.dtype))
  end)(self.theta)
end

function LeastSquares:solve_linear()
  local problem, rows = self.problem, self.rows
  if problem.functional then self.weights, self.learned = weigh(problem, self.theta, rows) end
  -- Subtracting a start's predictions costs digits, which a second pass wins back.
  for _ = 1, self.theta:abs():max():item() == 0 and 1 or 2 do
    self.theta = self.theta + core.lstsq(linear_system(problem, self.theta, rows, self.weights))
  end
  self.steps, self.converged = 1, true
end

---@return boolean moved false at a minimum of the weighted squares
function LeastSquares:descend()
  local problem, rows = self.problem, self.rows
  local design, residuals = linear_system(problem, self.theta, rows, self.weights)
  local current = residuals:square():sum():item()
  self.scale = design:norm(1):maximum(self.scale or 0)
  local padded = residuals:pad(1, 0, problem.size)
  repeat
    local restrained = reshaping.concat { design, create.eye(problem.size) * (self.scale * math.sqrt(self.restraint)) }
    local step = core.lstsq(restrained, padded)
    local promised = current - (residuals - design:matmul(step)):square():sum():item()
    local gained = current - sum_of_squares(problem, self.theta + step, rows, self.weights)
    -- Near the minimum the squares are flat to rounding, but the step still points the right way.
    local flat = promised <= 1e-14 * current
    if gained > 0 or (flat and gained >= -1e-12 * current) then
      local size = (step * self.scale):norm():item()
      local stalled = flat and size >= (self.last_size or math.huge)
      self.theta, self.last_size = self.theta + step, flat and size or nil
      self.restraint = self.restraint * (flat and 0.1 or math.max(1 / 3, 1 - (2 * gained / promised - 1) ^ 3))
      return not stalled and size > 1e-13 * (self.theta * self.scale):norm():item()
    end
    self.restraint = math.max(self.restraint * 4, 1e-20)
  until self.restraint > 1e20
  return false
end

---Steps also stall far from a minimum, when the scales date from where the model was much steeper.
---@return boolean minimal an unrestrained step promises nothing
function LeastSquares:is_minimal()
  local design, residuals = linear_system(self.problem, self.theta, self.rows, self.weights)
  local gain = design:matmul((core.lstsq(design, residuals))):norm()
  local rounding = design:abs():matmul(self.theta:abs()):norm() * 1e-12
  return gain <= residuals:norm() * 1e-4 + rounding
end

---FRM's weights come from the ERM fit, and are renewed until the parameters stop moving.
---@return boolean settled
function LeastSquares:reweight()
  local weights = weigh(self.problem, self.theta, self.rows)
  if self.weighed_at then
    local change = ((self.theta - self.weighed_at) * self.scale):norm():item()
    if change <= 1e-10 * (self.theta * self.scale):norm():item() then return true end
    if (weights.volume - self.weights.volume):abs():max():item() <= 1e-11 then return true end -- idle ones may drift
    if change > 0.7 * (self.last_change or math.huge) then -- it is circling: go half way
      self.theta = (self.theta + self.weighed_at) / 2
      weights = weigh(self.problem, self.theta, self.rows)
    end
    self.last_change = change
  end
  self.weights, self.weighed_at, self.reweightings = weights, self.theta, self.reweightings + 1
  self.restraint, self.scale, self.last_size = 1e-9, nil, nil
  return false
end

---@return boolean finished
function LeastSquares:advance()
  local problem = self.problem
  if self.once then
    self:solve_linear()
  else
    self.steps = self.steps + 1
    local moved = self:descend()
    if not moved and self:is_minimal() then
      self.converged = not problem.functional or self:reweight()
    elseif not moved then
      self.restarts, self.restraint, self.scale, self.last_size = self.restarts + 1, 1e-3, nil, nil
    elseif problem.functional and self.steps % STEPS_PER_WEIGHING == 0 then
      self.weights = weigh(problem, self.theta, self.rows)
    end
  end
  if core.find_nonfinite(self.theta) then
    check.fail("%s: training diverged at step %d", problem.where, self.steps)
  end
  return self.converged or self.steps >= (problem.options.steps or DEFAULT_STEPS) or self.reweightings > REWEIGHTINGS
    or self.restarts > RESTARTS
end

return least_squares
