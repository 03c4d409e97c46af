-- How far a fit's parameters can be trusted.
local check = require "frm.base.check"
local core = require "frm.core"
local corners = require "frm.optimize.corners"
local create = require "frm.tensor.create"
local graphs = require "frm.risk.graphs"
local groups = require "frm.data.groups"
local jackknife = require "frm.fit.groups.jackknife"
local jacobian = require "frm.risk.jacobian"
local linearized = require "frm.fit.linearized"
local objective = require "frm.risk.objective"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"

---@class FitUncertainty
local methods = {}

local uncertainty = { methods = methods }

local MOST_PARAMETERS = 256 -- for a model that is not linear
local FLAT = 1e-10 -- of the largest curvature, with each parameter in its own scale
local INVOLVED = 1e-8 -- a parameter's squared share in a flat direction
local FARTHEST = 0.5 -- standard errors from a parameter to its place at the minimum

---@param fit Fit
---@return Tensor curvature the objective's, [P, P]
---@return Tensor scores each row's part of its gradient, [rows, P]
---@return Tensor gradient with the penalty's
local function curvature_and_scores(fit)
  local problem = fit.problem
  local function refuse_corners(value, sources, part)
    if corners.may_be_in(problem, part) and #corners.distances(value, sources) > 0 then
      check.fail("standard_errors: the %s has corners (abs, maximum or minimum), so its curvature says nothing about "
        .. "them. Refit to resampled rows instead", part == "score" and "risk" or "penalty")
    end
    return value
  end
  local function value_at(leaves, output, at, rewrite)
    local quantity = graphs.quantity_of(problem, output, at.y)
    return objective.of_quantity(problem, leaves, quantity, at.y, { weights = at.weights, rewrite = rewrite })
  end
  local function value_of_theta(theta, at)
    local leaves = problem:unflatten(theta)
    return value_at(leaves, problem:output(problem:model_at(leaves), at), at)
  end
  return trace.staged(function(at)
    local leaves = problem:unflatten(at.theta)
    local output, blocks = jacobian.of(problem, { leaves = leaves, chosen = problem.all }, at)
    local pulls = trace.public.grad(function(moved) return value_at(leaves, moved, at, refuse_corners) end)(output)
    local scores = (jacobian.dense(blocks) * pulls:reshape { #output, -1, 1 }):sum(2)
    return trace.public.hessian(value_of_theta)(at.theta, at), scores, trace.public.grad(value_of_theta)(at.theta, at)
  end) {
    theta = problem.flatten(fit.leaves), x = fit.rows.x:astype "f64", y = fit.rows.y:astype "f64",
    weights = fit.weighting,
  }
end

---Huber's sandwich: the spread of the rows' gradients, between two inverses of the curvature.
---@param fit Fit
---@param free Tensor
---@return Tensor standard_errors NaN for a parameter that the rows do not determine
---@return Tensor step Newton's, to the minimum
local function sandwich(fit, free)
  local curvature, scores, gradient = curvature_and_scores(fit)
  if core.find_nonfinite(curvature) then return free * (0 / 0), free * 0 end
  local scale = curvature:diagonal():abs():sqrt()
  scale = free / (scale + scale:eq(0))
  local curvatures, directions = (curvature * scale * scale:unsqueeze(2)):eigh()
  local curved = curvatures:gt(curvatures:abs():max() * FLAT)
  local inverse = (directions * curved:where(1 / curvatures, 0)):matmul(directions:transpose())
  local influences = ((scores - scores:mean(1)) * scale):matmul(inverse) * scale

  local values = fit.rows.y:size()
  local spare = values - curved:sum():item()
  if fit.data.group then -- a group's rows pull together
    influences = influences:scatter(fit.data.group:unsqueeze(2):broadcast(influences:shape()), 1, #fit.data.group_names)
    values = groups.count(fit.data)
    spare = values - 1
  end
  local undetermined = (directions:square() * curved:eq(0)):sum(2):gt(INVOLVED)
  local errors = influences:norm(1) * (spare > 0 and math.sqrt(values / spare) or 0 / 0)
  return undetermined:where(0 / 0, errors), -inverse:matmul(gradient * scale) * scale
end

---@param fit Fit
---@param errors Tensor
---@param step Tensor from the parameters to the minimum
local function require_minimum(fit, errors, step)
  local distances = errors:gt(0):where(step:abs() / errors, 0)
  local farthest = distances:max():item()
  if farthest <= FARTHEST then return end
  check.fail("standard_errors: they describe the minimum of the risk, but the fit ended with %s about %s of them away "
    .. "from it. Take more steps, with a falling rate and no weight decay, or leave the optimizer to be chosen",
    fit.problem:label(math.floor(distances:argmax():item())), text.number(farthest, 2))
end

---@param fit Fit
local function require_identifiable(fit)
  local problem = fit.problem
  local facts = problem:inspect(fit.rows)
  if problem.size > MOST_PARAMETERS and not facts.linear then
    check.fail("standard_errors: they are for linear models and for those of up to %d parameters, and this one has %s",
      MOST_PARAMETERS, text.count(problem.size))
  end
  if fit.data.group and groups.count(fit.data) < 2 then
    check.fail "standard_errors: all rows are in one group, so nothing shows how much another group would differ"
  end
  if fit.blurred then
    check.fail("standard_errors: an input lies so far from 0, for its range, that rounding hides them. Subtract a "
      .. "round number near its values from that input, and fit again")
  end
  if facts.random or facts.semi_gradient or problem.regularization or problem:mixes_rows(fit.rows) then
    check.fail("standard_errors: they need a fit at the minimum of one fixed risk over separate rows, so there are "
      .. "none with dropout, stop_gradient, a regularizer's steps or a model that mixes rows")
  end
end

---The standard error of each parameter, named as the parameters are. They hold whatever the true noise of each row is.
---A frozen parameter has 0. One that lies on a bound, or that the rows do not determine, has NaN. If the dataset has
---groups, they allow for errors that a group's rows share.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }):standard_errors().slopes
---@param self Fit
---@return table errors
function methods.standard_errors(self)
  require_identifiable(self)
  local problem, limits = self.problem, self.problem.limits
  local movable = limits and limits:movable() or create.ones { problem.size }
  local free = limits and movable - limits:on_bound(problem.flatten(self.leaves)) or movable
  local errors, step
  if linearized.is_least_squares(problem) and problem:inspect(self.rows).outputs == 1 then
    local fitted, own = linearized.regress(self, free)
    errors = self.data.group and jackknife.of_rows(fitted, own, self.data) or fitted.regression.standard_errors
    step = fitted.coefficients
  else
    errors, step = sandwich(self, free)
  end
  if not self.converged then require_minimum(self, errors, step) end
  errors = free:where(errors, movable:where(0 / 0, 0))
  return problem:named(problem:unflatten(errors))
end

return uncertainty
