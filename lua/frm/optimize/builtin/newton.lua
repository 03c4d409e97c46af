-- Newton's method on any risk of a small model, in f64. It approaches corners through ever less rounded ones. A risk
-- of residuals starts where least squares ends.
local axes = require "frm.tensor.axes"
local box = require "frm.optimize.box"
local core = require "frm.core"
local corners = require "frm.optimize.corners"
local create = require "frm.tensor.create"
local endings = require "frm.optimize.endings"
local errors = require "frm.base.errors"
local least_squares = require "frm.optimize.least_squares"
local minimum = require "frm.optimize.minimum"
local objective = require "frm.risk.objective"
local optimizers = require "frm.optimize"
local probes = require "frm.optimize.probes"
local stationary = require "frm.optimize.stationary"
local trace = require "frm.tensor.trace"

---@class Newton: Solver
---@field private problem Problem
---@field private rows Rows
---@field private approach LeastSquares holds the parameters throughout
---@field private approached boolean
---@field private start Tensor
---@field private idle_steps integer in a row that have gained nothing
---@field private escapes integer from places where the steps had stopped
---@field private restraint number
---@field private rounding? number the width over which corners are rounded off
---@field private least_rounding? number
local Newton = {}
Newton.__index = Newton

local DEFAULT_STEPS = 2500
local FIRST_RESTRAINT, LEAST_RESTRAINT, MOST_RESTRAINT = 1e-6, 1e-12, 1e12
local NO_LOWER_BOUND = -1e150
local NOISE, ROUNDING, NO_GAIN = 1e-9, 1e-13, 1e-14 -- of what counts as a large change of the risk
local SHARPEST = 1e-9 -- of the first rounding
local MOST_ESCAPES, MOST_IDLE_STEPS = 20, 20

---@param problem Problem
---@return boolean
local function starts_from_least_squares(problem)
  local scores_own_loss = problem.loss_name == "custom" and not problem.functional
  return not problem.classifies and not scores_own_loss
end

---@param problem Problem
---@param rows Rows
---@param start? Tensor[]
---@return Newton
local function new(problem, rows, start)
  local approach = least_squares.new(problem, rows, start)
  local self = setmetatable({
    name = "Newton", problem = problem, rows = rows, approach = approach, start = approach.theta,
    approached = false, steps = 0, restraint = FIRST_RESTRAINT, converged = false, escapes = 0, idle_steps = 0,
  }, Newton)
  if not starts_from_least_squares(problem) then self:leave_least_squares() end
  return self
end

---@return Tensor[]
function Newton:parameters()
  return self.approach:parameters()
end

---@param problem Problem
---@param value number of the risk
---@return number change that counts as large
local function large_change(problem, value)
  local is_logarithmic = problem.classifies or (problem.functional and problem.risk.squares)
  return is_logarithmic and 1 or math.abs(value) + 1e-300
end

---@alias NewtonInputs { x: Tensor, y: Tensor, anchors?: Batch, weights?: Weighting, rounding?: Tensor|number }

---@param problem Problem
---@param theta Tensor
---@param given NewtonInputs
---@param at_corners? fun(value: Tensor, sources: Tensor[]): Tensor
---@return Tensor
local function value_at(problem, theta, given, at_corners)
  local function rewrite(value, sources, part)
    if at_corners and corners.may_be_in(problem, part) then return at_corners(value, sources) end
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
  if not problem.options.penalty and not corners.may_be_in(problem, "score") then return end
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

---@private
---@return Expansion? near nil if the risk or its curvature is not finite
---@return number value
function Newton:expand()
  local problem, theta = self.problem, self.approach.theta
  local function value(at, given)
    local function round(graph, sources) return corners.round(graph, sources, given.rounding) end
    return value_at(problem, at, given, given.rounding and round)
  end
  local function derivatives(...) return trace.public.grad(value)(...), trace.public.hessian(value)(...) end
  local evaluate = problem:compiled("risk", value)
  local given = self:inputs()
  local function after(step)
    local tried = box.move(theta, step, problem.limits)
    local fine, reached = errors.attempt(evaluate, tried, given)
    return fine and reached:item() or 0 / 0, tried
  end

  local current = evaluate(theta, given):item()
  if current == -math.huge and problem.functional then return nil, current end
  if current < NO_LOWER_BOUND then
    errors.raise("diverged", "%s: training diverged at step %d: the loss has no lower bound", problem.where, self.steps)
  end
  ---@type Tensor, Tensor
  local gradient, hessian = problem:compiled("curvature", derivatives)(theta, given)
  if core.find_nonfinite(hessian) or core.find_nonfinite(gradient) then return nil, current end
  local free = problem.limits and box.free(-gradient, theta, problem.limits) or create.ones { problem.size }
  hessian = (hessian + hessian:transpose()) / 2 * free * free:unsqueeze(2)
  local scale = hessian:diagonal():abs():sqrt()
  scale = scale + scale:eq(0)
  local scaled = hessian / (scale * scale:unsqueeze(2))
  if core.find_nonfinite(scaled) then return nil, current end
  local curvatures, directions = scaled:eigh()
  return {
    theta = theta, value = current, at = after, noise = NOISE * large_change(problem, current), free = free,
    sizes = probes.sizes(problem, theta), gradient = gradient * free, hessian = hessian, scale = scale,
    curvatures = curvatures, directions = directions, has_corners = self.rounding ~= nil,
  }, current
end

---@private
---@param near Expansion
---@return boolean moved
function Newton:descend(near)
  local large = large_change(self.problem, near.value)
  repeat
    local step = stationary.step(near, self.restraint)
    local reached, tried = near.at(step)
    if reached <= near.value + ROUNDING * large then
      self.approach.theta = tried
      self.restraint = math.max(self.restraint / 10, LEAST_RESTRAINT)
      self.idle_steps = reached < near.value - ROUNDING * large and 0 or self.idle_steps + 1
      return -near.gradient:matmul(step):item() > NO_GAIN * large and self.idle_steps < MOST_IDLE_STEPS
    end
    self.restraint = self.restraint * 10
  until self.restraint > MOST_RESTRAINT
  return false
end

---@private
---@return boolean sharpest
function Newton:sharpen()
  if not self.rounding or self.rounding / 10 <= self.least_rounding then return true end
  self.rounding = self.rounding / 10
  self.idle_steps = 0
  self.restraint = FIRST_RESTRAINT
  return false
end

---@private
---@param near? Expansion
---@param value number
---@return string? ending nil at a minimum
---@return Tensor? lower a place to go on from
function Newton:judge(near, value)
  local problem, approach = self.problem, self.approach
  if value == -math.huge then return approach.ending end
  if approach.blurred then return endings.BLURRED end
  local is_least_when_exact = not problem.options.penalty and starts_from_least_squares(problem)
  local point = is_least_when_exact and approach.squares:point(approach.theta)
  if point and minimum.is_exact(approach.squares, point) then return minimum.judge(approach.squares, point) end
  if near then return stationary.judge(approach.squares, near, approach.ending ~= nil) end
  approach.squares:require_finite_slopes(approach.theta)
  return endings.NO_CURVATURE
end

---@private
---@return boolean finished
function Newton:iterate()
  local near, value = self:expand()
  if near and self:descend(near) or not self:sharpen() then return false end
  local ending, lower = self:judge(near, value)
  if lower and self.escapes < MOST_ESCAPES then
    self.approach.theta = lower
    self.restraint = FIRST_RESTRAINT
    self.escapes = self.escapes + 1
    return false
  end
  if ending and near then self.approach.theta = near.theta end -- the values that it names
  if ending then self.note = nil end
  self.ending = ending
  self.converged = not ending
  return true
end

---@return boolean finished
function Newton:advance()
  local problem, approach = self.problem, self.approach
  self.steps = self.steps + 1
  if self.approached then
    if self:iterate() then return true end
  elseif approach:advance() then
    self.note = approach.note
    self.blurred = approach.blurred
    if problem.options.penalty and not approach.converged then approach.theta = self.start end -- it may hold a runaway
    self:leave_least_squares()
  end
  if self.steps < (problem.options.steps or DEFAULT_STEPS) then return false end
  local all = create.ones { problem.size }
  local has_run_away = self.steps >= DEFAULT_STEPS and endings.if_far(problem, approach.theta, all)
  self.ending = has_run_away or endings.OUT_OF_STEPS
  return true
end

return optimizers.public.optimizer {
  name = "newton", order = 2, budget = 1e9, solver = new,
  obstacle = function(problem)
    if problem.options.solver == "cg" and problem.exact then
      return "the cg solver has no second derivatives; choose another solver, or the optimizer 'adam'"
    end
  end,
}
