-- Least squares without a learning rate: one QR solve for a linear model, Levenberg-Marquardt for a small
-- one. Under a risk with spreads it is the same, with the rows weighted. All of it runs in f64.
local anchors = require "frm.risk.anchors"
local box = require "frm.optimize.box"
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local jacobian = require "frm.risk.jacobian"
local reshaping = require "frm.tensor.reshaping"
local weighting = require "frm.risk.weighting"

local least_squares = {}

local DEFAULT_STEPS, MOST_REWEIGHTINGS, MOST_RESTARTS = 2000, 200, 10
local STEPS_PER_WEIGHING = 100 -- or a fit that never settles would never meet its weights

-- Marquardt's lambda.
local FIRST_RESTRAINT, RESTRAINT_AFTER_WEIGHING = 1e-3, 1e-9
local LEAST_RESTRAINT, MOST_RESTRAINT = 1e-20, 1e20

-- Shares of the sum of squares.
local FLAT, ROUNDING = 1e-14, 1e-12
-- Shares of the parameters' length, each in the scale of its column.
local NO_MOVE, SETTLED = 1e-13, 1e-10
local NO_GAIN = 1e-4 -- of the residuals' length
local SAME_WEIGHTS = 1e-11 -- in their logarithms
local CIRCLING = 0.7 -- a change between weighings that shrinks less than this

---@class LeastSquares: Solver
---@field problem Problem
---@field rows Rows
---@field theta Tensor
---@field private weights? Weighting
---@field private once boolean one solve is exact
---@field private restraint number
---@field private scale? Tensor each column's greatest length so far
---@field private weighed_at? Tensor the parameters that `weights` comes from
---@field private reweightings integer
---@field private restarts integer
---@field private last_size? number of the previous step, once the squares are flat
---@field private last_change? number between the previous two weighings
local LeastSquares = {}
LeastSquares.__index = LeastSquares

---@param problem Problem
---@param rows Rows
---@param start? Tensor[] by default the model's own parameters
---@return LeastSquares
function least_squares.new(problem, rows, start)
  rows = check.merge(rows, { x = rows.x:astype "f64" })
  local weights_are_fixed = not problem.functional or anchors.give_constant_spreads(problem, rows)
  local once = problem:inspect(rows).linear and weights_are_fixed
  return setmetatable({
    name = once and "QR" or "Levenberg-Marquardt", once = once, problem = problem, rows = rows,
    theta = problem.flatten(start or problem.start), steps = 0, converged = false,
    restraint = FIRST_RESTRAINT, reweightings = 0, restarts = 0,
  }, LeastSquares)
end

---@return Tensor[]
function LeastSquares:parameters()
  local problem = self.problem
  local function unflatten(theta) return problem:unflatten(theta:astype(problem.model.dtype)) end
  return problem:compiled("unflatten", unflatten)(self.theta)
end

---@return Weighting
---@return Learned?
function LeastSquares:weigh()
  return self.problem:weigh(self.problem:unflatten(self.theta), self.rows)
end

---@private
---@return Tensor design [rows * outputs, parameters]
---@return Tensor residuals [rows * outputs]
function LeastSquares:linear_system()
  local problem = self.problem
  return problem:compiled("system", function(theta, x, y, weights)
    local at = { leaves = problem:unflatten(theta), chosen = problem.all }
    local output, blocks = jacobian.of(problem, at, { x = x, y = y })
    local design = jacobian.dense(blocks)
    local residuals = problem:residuals(output, y):unsqueeze(3)
    if weights then
      design = weighting.apply(weights, design)
      residuals = weighting.apply(weights, residuals)
    end
    return design:reshape { -1, problem.size }, residuals:flatten()
  end)(self.theta, self.rows.x, self.rows.y, table.unpack { self.weights })
end

---@private
---@param at Tensor
---@return number
function LeastSquares:sum_of_squares(at)
  local problem = self.problem
  return problem:compiled("squares", function(theta, x, y, weights)
    local output = problem:output(problem:model_at(problem:unflatten(theta)), { x = x, y = y })
    local residuals = problem:residuals(output, y)
    if weights then residuals = weighting.apply(weights, residuals:unsqueeze(3)) end
    return residuals:square():sum()
  end)(at, self.rows.x, self.rows.y, table.unpack { self.weights }):item()
end

---@private
function LeastSquares:solve_linear()
  local limits = self.problem.limits
  if self.problem.functional then
    local weights, learned = self:weigh()
    self.weights = weights
    self.final_weights = { weights = weights, learned = learned }
  end
  -- Subtracting a start's predictions costs digits, which a second pass wins back.
  local passes = self.theta:abs():max():item() == 0 and 1 or 2
  for _ = 1, passes do
    local design, residuals = self:linear_system()
    self.theta = box.move(self.theta, box.least_squares(design, residuals, self.theta, limits), limits)
  end
  self.steps = 1
  self.converged = true
end

---@private
---@param vector Tensor
---@return number length with each parameter in the scale of its column
function LeastSquares:length(vector)
  return (vector * self.scale):norm():item()
end

---@private
---@return boolean moved false at a minimum of the weighted squares
function LeastSquares:descend()
  local size, limits = self.problem.size, self.problem.limits
  local design, residuals = self:linear_system()
  local current = residuals:square():sum():item()
  local padded = residuals:pad(1, 0, size)
  self.scale = design:norm(1):maximum(self.scale or 0)
  repeat
    local restrained = reshaping.concat { design, create.eye(size) * (self.scale * math.sqrt(self.restraint)) }
    local step = box.least_squares(restrained, padded, self.theta, limits)
    local reached = box.move(self.theta, step, limits)
    local promised = current - (residuals - design:matmul(step)):square():sum():item()
    local gained = current - self:sum_of_squares(reached)
    -- Near the minimum the squares are flat to rounding, but the step still points the right way.
    local flat = promised <= FLAT * current
    if gained > 0 or (flat and gained >= -ROUNDING * current) then
      local length = self:length(step)
      local stalled = flat and length >= (self.last_size or math.huge)
      local easing = flat and 0.1 or math.max(1 / 3, 1 - (2 * gained / promised - 1) ^ 3) -- Nielsen's rule
      self.theta = reached
      self.last_size = flat and length or nil
      self.restraint = self.restraint * easing
      return not stalled and length > NO_MOVE * self:length(self.theta)
    end
    self.restraint = math.max(self.restraint * 4, LEAST_RESTRAINT)
  until self.restraint > MOST_RESTRAINT
  return false
end

---Steps also stall far from a minimum, when the scales date from where the model was much steeper.
---@private
---@return boolean minimal an unrestrained step promises nothing
function LeastSquares:is_minimal()
  local design, residuals = self:linear_system()
  local gain = design:matmul(box.least_squares(design, residuals, self.theta, self.problem.limits)):norm()
  local rounding = design:abs():matmul(self.theta:abs()):norm() * ROUNDING
  return gain <= residuals:norm() * NO_GAIN + rounding
end

---@private
---@param restraint number
function LeastSquares:start_afresh(restraint)
  self.restraint = restraint
  self.scale = nil
  self.last_size = nil
end

---The weights come from the unweighted fit, and are renewed until the parameters stop moving.
---@private
---@return boolean settled
function LeastSquares:reweight()
  local weights = self:weigh()
  if self.weighed_at then
    local change = self:length(self.theta - self.weighed_at)
    if change <= SETTLED * self:length(self.theta) then return true end
    local weights_are_the_same = (weights.volume - self.weights.volume):abs():max():item() <= SAME_WEIGHTS
    if weights_are_the_same then return true end -- parameters without effect may drift
    if change > CIRCLING * (self.last_change or math.huge) then
      self.theta = (self.theta + self.weighed_at) / 2
      weights = self:weigh()
    end
    self.last_change = change
  end
  self.weights = weights
  self.weighed_at = self.theta
  self.reweightings = self.reweightings + 1
  self:start_afresh(RESTRAINT_AFTER_WEIGHING)
  return false
end

---@private
function LeastSquares:iterate()
  local functional = self.problem.functional
  self.steps = self.steps + 1
  if self:descend() then
    if functional and self.steps % STEPS_PER_WEIGHING == 0 then self.weights = self:weigh() end
  elseif self:is_minimal() then
    self.converged = not functional or self:reweight()
  else
    self.restarts = self.restarts + 1
    self:start_afresh(FIRST_RESTRAINT)
  end
end

---@return boolean finished
function LeastSquares:advance()
  if self.once then self:solve_linear() else self:iterate() end
  if core.find_nonfinite(self.theta) then
    errors.raise("diverged", "%s: training diverged at step %d", self.problem.where, self.steps)
  end
  local out_of_steps = self.steps >= (self.problem.options.steps or DEFAULT_STEPS)
  local going_round = self.reweightings > MOST_REWEIGHTINGS or self.restarts > MOST_RESTARTS
  return self.converged or out_of_steps or going_round
end

return least_squares
