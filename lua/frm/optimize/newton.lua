-- Newton's method on any smooth risk of a small model, in f64. It takes each curvature by its size,
-- so that it moves away from saddles. A risk of residuals starts where least squares ends.
local check = require "frm.base.check"
local core = require "frm.core"
local errors = require "frm.base.errors"
local least_squares = require "frm.optimize.least_squares"
local noise = require "frm.risk.noise"
local risk = require "frm.risk.graphs"
local trace = require "frm.tensor.trace"

---@class Newton: Solver
---@field problem Problem
---@field rows Rows
---@field approach LeastSquares holds the parameters throughout
---@field approached boolean
---@field restraint number
---@field rounding? number the width over which L1's corner is rounded off
---@field least_rounding? number
local Newton = {}
Newton.__index = Newton

local DEFAULT_STEPS = 2500

---@param problem Problem
---@param rows Rows
---@param start? Tensor[]
---@return Newton
function Newton.new(problem, rows, start)
  local own_loss = problem.loss_name == "custom" and not problem.functional
  return setmetatable({
    name = "Newton", problem = problem, rows = rows, approach = least_squares.new(problem, rows, start),
    approached = problem.classifies or own_loss, steps = 0, restraint = 1e-6, converged = false,
  }, Newton)
end

---@return Tensor[]
function Newton:parameters()
  return self.approach:parameters()
end

---@param problem Problem
---@param theta Tensor
---@param given { x: Tensor, y: Tensor, anchors?: Batch, weights?: Weighting, rounding?: Tensor }
---@return Tensor
local function value_at(problem, theta, given)
  local leaves, rows = problem:unflatten(theta), { x = given.x:astype "f64", y = given.y }
  if given.weights then return (risk.frozen(problem, leaves, rows, given.weights)) end
  if not given.rounding then return (risk.value(problem, leaves, rows.x, rows.y, given.anchors)) end
  local residuals = problem:residuals(problem:output(problem:model_at(leaves), rows), rows.y)
  return (residuals:square() + given.rounding:square()):sqrt():mean()
end

---@return boolean moved
function Newton:descend()
  local problem, rows, theta = self.problem, self.rows, self.approach.theta
  local given = { x = rows.x, y = rows.y, anchors = rows.anchors, rounding = self.rounding }
  if problem.functional and not problem.exact then
    given.weights = noise.weighting(problem, problem:unflatten(theta), self.approach.rows)
  end
  local function value(at, own) return value_at(problem, at, own) end
  local evaluate = problem:compiled("risk", value)

  local current = evaluate(theta, given):item()
  if current == -math.huge and problem.functional then return false end -- an exact fit
  if current < -1e150 then
    check.fail("%s: training diverged at step %d: the loss has no lower bound", problem.where, self.steps)
  end
  local gradient, hessian = problem:compiled("curvature", function(...)
    return trace.public.grad(value)(...), trace.public.hessian(value)(...)
  end)(theta, given)
  if core.find_nonfinite(hessian) then return false end
  local logarithmic = problem.functional or problem.classifies
  local unit = logarithmic and 1 or math.abs(current) + 1e-300 -- what counts as a large change of the risk
  local scale = hessian:diagonal():abs():sqrt()
  scale = scale + scale:eq(0)
  local curvatures, directions = (hessian / scale / scale:unsqueeze(2)):eigh()
  local along = (gradient / scale):matmul(directions)
  repeat
    local step = -directions:matmul(along / (curvatures:abs() + self.restraint)) / scale
    local promised = -gradient:matmul(step):item()
    local fine, reached = errors.attempt(evaluate, theta + step, given)
    if fine and reached:item() <= current + 1e-13 * unit then
      self.approach.theta, self.restraint = theta + step, math.max(self.restraint / 10, 1e-12)
      return promised > 1e-14 * unit
    end
    self.restraint = self.restraint * 10
  until self.restraint > 1e12
  return false
end

---L1 is approached through ever less rounded corners.
---@return boolean sharpest
function Newton:sharpen()
  if self.problem.loss_name ~= "l1" or self.problem.functional then return true end
  self.rounding = (self.rounding or self.problem:mean(self:parameters(), self.rows) * 10) / 10
  self.least_rounding, self.restraint = self.least_rounding or self.rounding * 1e-9, 1e-6
  return self.rounding <= self.least_rounding
end

---@return boolean finished
function Newton:advance()
  self.steps = self.steps + 1
  if self.approached then
    self.converged = not self:descend() and self:sharpen()
  elseif self.approach:advance() then
    self.approached = true
    self:sharpen()
  end
  return self.converged or self.steps >= (self.problem.options.steps or DEFAULT_STEPS)
end

return Newton
