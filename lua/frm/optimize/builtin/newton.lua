-- Newton's method on any risk of a small model, in f64. It takes each curvature by its size, so that it moves away
-- from saddles, and approaches corners through ever less rounded ones. A risk of residuals starts where least
-- squares ends.
local axes = require "frm.tensor.axes"
local box = require "frm.optimize.box"
local core = require "frm.core"
local corners = require "frm.optimize.corners"
local errors = require "frm.base.errors"
local least_squares = require "frm.optimize.least_squares"
local objective = require "frm.risk.objective"
local optimizers = require "frm.optimize"
local trace = require "frm.tensor.trace"

---@class Newton: Solver
---@field private problem Problem
---@field private rows Rows
---@field private approach LeastSquares holds the parameters throughout
---@field private approached boolean
---@field private restraint number
---@field private rounding? number the width over which corners are rounded off
---@field private least_rounding? number
local Newton = {}
Newton.__index = Newton

local DEFAULT_STEPS = 2500
local FIRST_RESTRAINT, LEAST_RESTRAINT, MOST_RESTRAINT = 1e-6, 1e-12, 1e12
local NO_LOWER_BOUND = -1e150
local ROUNDING, NO_GAIN = 1e-13, 1e-14 -- of what counts as a large change of the risk
local SHARPEST = 1e-9 -- of the first rounding

---@param problem Problem
---@param rows Rows
---@param start? Tensor[]
---@return Newton
local function new(problem, rows, start)
  local scores_own_loss = problem.loss_name == "custom" and not problem.functional
  local self = setmetatable({
    name = "Newton", problem = problem, rows = rows, approach = least_squares.new(problem, rows, start),
    approached = false, steps = 0, restraint = FIRST_RESTRAINT, converged = false,
  }, Newton)
  if problem.classifies or scores_own_loss then self:leave_least_squares() end
  return self
end

---@return Tensor[]
function Newton:parameters()
  return self.approach:parameters()
end

---The built-in smooth risks use abs and maximum too, but not so that they have corners.
---@param problem Problem
---@param part "score"|"penalty"
---@return boolean
local function may_have_corners(problem, part)
  if part == "penalty" or not problem.risk.squares then return true end
  return not problem.functional and (problem.loss_name == "l1" or problem.loss_name == "custom")
end

---@alias NewtonInputs { x: Tensor, y: Tensor, anchors?: Batch, weights?: Weighting, rounding?: Tensor|number }

---@param problem Problem
---@param theta Tensor
---@param given NewtonInputs
---@param at_corners? fun(value: Tensor, sources: Tensor[]): Tensor
---@return Tensor
local function value_at(problem, theta, given, at_corners)
  local function rewrite(value, sources, part)
    if at_corners and may_have_corners(problem, part) then return at_corners(value, sources) end
    return value
  end
  local scoring = { anchors = given.anchors, weights = given.weights, rewrite = at_corners and rewrite }
  return (objective.value(problem, problem:unflatten(theta), { x = given.x:astype "f64", y = given.y }, scoring))
end

---@private
---@return NewtonInputs
function Newton:inputs()
  local problem, rows = self.problem, self.rows
  local given = { x = rows.x, y = rows.y, anchors = rows.anchors, rounding = self.rounding }
  if problem.functional and not problem.exact then given.weights = self.approach:weigh() end
  return given
end

---The first rounding is as wide as the operands are far from their corners.
function Newton:leave_least_squares()
  local problem = self.problem
  self.approached = true
  if not problem.options.penalty and not may_have_corners(problem, "score") then return end
  local widest = problem:compiled("corners", function(theta, given)
    local distances = {}
    value_at(problem, theta, given, function(value, sources)
      distances = axes.join(distances, corners.distances(value, sources))
      return value
    end)
    local farthest = distances[1]
    for _, distance in ipairs(distances) do farthest = farthest:maximum(distance) end
    return farthest
  end)(self.approach.theta, self:inputs())
  if not widest then return end
  self.rounding = widest:item() > 0 and widest:item() or 1
  self.least_rounding = self.rounding * SHARPEST
end

---@param gradient Tensor
---@param hessian Tensor
---@return fun(restraint: number): Tensor step
local function steps_from(gradient, hessian)
  local scale = hessian:diagonal():abs():sqrt()
  scale = scale + scale:eq(0)
  local curvatures, directions = (hessian / scale / scale:unsqueeze(2)):eigh()
  local along = (gradient / scale):matmul(directions)
  return function(restraint) return -directions:matmul(along / (curvatures:abs() + restraint)) / scale end
end

---@private
---@return boolean moved
function Newton:descend()
  local problem, theta = self.problem, self.approach.theta
  local function value(at, given)
    local function round(graph, sources) return corners.round(graph, sources, given.rounding) end
    return value_at(problem, at, given, given.rounding and round)
  end
  local function derivatives(...) return trace.public.grad(value)(...), trace.public.hessian(value)(...) end
  local evaluate = problem:compiled("risk", value)
  local given = self:inputs()

  local current = evaluate(theta, given):item()
  local fits_exactly = current == -math.huge and problem.functional
  if fits_exactly then return false end
  if current < NO_LOWER_BOUND then
    errors.raise("diverged", "%s: training diverged at step %d: the loss has no lower bound", problem.where, self.steps)
  end
  local gradient, hessian = problem:compiled("curvature", derivatives)(theta, given)
  if core.find_nonfinite(hessian) then return false end
  local free = problem.limits and box.free(-gradient, theta, problem.limits)
  if free then
    gradient = gradient * free
    hessian = hessian * free * free:unsqueeze(2)
  end

  local is_logarithmic = problem.classifies or (problem.functional and problem.risk.squares)
  local large_change = is_logarithmic and 1 or math.abs(current) + 1e-300
  local step_at = steps_from(gradient, hessian)
  repeat
    local step = step_at(self.restraint)
    if free then step = step * free end
    local tried = box.move(theta, step, problem.limits)
    local fine, reached = errors.attempt(evaluate, tried, given)
    if fine and reached:item() <= current + ROUNDING * large_change then
      self.approach.theta = tried
      self.restraint = math.max(self.restraint / 10, LEAST_RESTRAINT)
      return -gradient:matmul(step):item() > NO_GAIN * large_change
    end
    self.restraint = self.restraint * 10
  until self.restraint > MOST_RESTRAINT
  return false
end

---@private
---@return boolean sharpest
function Newton:sharpen()
  if not self.rounding then return true end
  self.rounding = self.rounding / 10
  self.restraint = FIRST_RESTRAINT
  return self.rounding <= self.least_rounding
end

---@return boolean finished
function Newton:advance()
  self.steps = self.steps + 1
  if self.approached then
    self.converged = not self:descend() and self:sharpen()
  elseif self.approach:advance() then
    self:leave_least_squares()
  end
  return self.converged or self.steps >= (self.problem.options.steps or DEFAULT_STEPS)
end

return optimizers.public.optimizer {
  name = "newton", order = 2, budget = 1e9, solver = new,
  obstacle = function(problem)
    if problem.options.solver == "cg" and problem.exact then
      return "the cg solver has no second derivatives; choose another solver, or the optimizer 'adam'"
    end
  end,
}
