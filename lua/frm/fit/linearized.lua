-- A simple fit as one weighted regression on its Jacobian for each output, and Student's intervals from those.
local calibration = require "frm.fit.calibration"
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local create = require "frm.tensor.create"
local estimate = require "frm.fit.estimate"
local jacobian = require "frm.risk.jacobian"
local metric = require "frm.risk.metric"
local reshaping = require "frm.tensor.reshaping"
local setup = require "frm.risk.setup"
local spreads = require "frm.risk.spreads"
local student = require "frm.tensor.student"
local tree = require "frm.base.tree"

local linearized = {}

local FEW_PARAMETERS = 10 -- as in a formula, which is linearized however few its rows
local ROWS_PER_PARAMETER = 10 -- with fewer, a larger model can bend to the noise
local MOST_PRODUCTS, MOST_VALUES = 2e10, 5e7 -- to factor a Jacobian, and in it
local NEAR = 4 -- noise variances for each parameter: what one more step may gain near a minimum
local VALUES_AT_ONCE = 2e6 -- in the Jacobian of new rows
local HALVINGS = 50

---@param problem Problem
---@return boolean
function linearized.is_least_squares(problem)
  local options = problem.options
  if not problem.risk.squares or problem.classifies or options.penalty or options.weight_decay then return false end
  return problem.functional or problem.loss_name == "squared"
end

---@param fit Fit
---@return boolean
local function is_affordable(fit)
  local was_factored_to_fit = fit.converged ~= nil
  local values = fit.rows.y:size() * fit.problem.size
  return was_factored_to_fit or (values <= MOST_VALUES and values * fit.problem.size <= MOST_PRODUCTS)
end

---@param parameters integer of a model that is not linear
---@param values integer that it was fitted to
---@return boolean
function linearized.has_rows_for(parameters, values)
  return parameters <= FEW_PARAMETERS or values >= ROWS_PER_PARAMETER * parameters
end

---@param fit Fit
---@return boolean
local function has_rows_enough(fit)
  local problem = fit.problem
  local values = fit.rows.y:size()
  if problem.size <= FEW_PARAMETERS then return true end
  local is_linear = problem:inspect(fit.rows).linear
  if is_linear and linearized.is_least_squares(problem) then return values > (fit.rank or problem.size) end
  local is_nearly_linear = is_linear or problem.size <= setup.SMALL or fit.converged == true
  return is_nearly_linear and linearized.has_rows_for(problem.size, values)
end

---@param fit Fit
---@return boolean simple its own residuals show the noise, and its Jacobian shows how far the parameters can be off
function linearized.is_simple(fit)
  local problem = fit.problem
  if problem.regularization or not is_affordable(fit) or not has_rows_enough(fit) then return false end
  local facts = problem:inspect(fit.rows)
  return not (facts.random or facts.semi_gradient or problem:mixes_rows(fit.rows))
end

---@param fit Fit
---@return boolean solved it is linear least squares, so its leverages hold even without a spare row
function linearized.is_solved(fit)
  return fit.converged == true and linearized.is_least_squares(fit.problem) and fit.problem:inspect(fit.rows).linear
end

---@param columns Tensor [rows, outputs, ...]
---@param output integer
---@return Tensor part [rows, ...]
local function of_output(columns, output)
  return columns:slice(2, output, output):squeeze(2)
end

---@param fit Fit
---@param x Tensor
---@param free? Tensor 1 for each parameter that counts; by default those that are not frozen
---@return Tensor design [rows, outputs, parameters], in f64
local function design_at(fit, x, free)
  local problem = fit.problem
  local rows = { x = x:astype "f64", y = problem.options.residual and fit.rows.y or nil }
  local design = jacobian.design(problem, fit.leaves, rows)
  if problem.limits then design = design * (free or problem.limits:movable()) end
  return design:astype("f64"):reshape { #x, -1, problem.size }
end

---@param fit Fit
---@param free? Tensor
---@return OwnRows[] rows the fitted ones, for each output
local function linearize(fit, free)
  local problem, rows, weights = fit.problem, fit.rows, fit.weighting
  local x = rows.x:astype "f64"
  local in_f64 = problem:model_at(problem:unflatten(problem.flatten(fit.leaves)))
  local residuals = problem:residuals(problem:output(in_f64, { x = x, y = rows.y }), rows.y):astype "f64"
  local variances = weights and (weights.variances * weights.kept:unsqueeze(2)):astype "f64"
  local design = design_at(fit, x, free)
  local outputs = {}
  for output = 1, residuals:shape()[2] do
    outputs[output] = {
      design = { columns = of_output(design, output) }, residuals = of_output(residuals, output),
      spreads = variances and of_output(variances, output) or create.ones { #x },
    }
  end
  return outputs
end

---@param own OwnRows
---@return Estimate estimate whose coefficients are the step that is left to least squares
local function regress(own)
  return estimate.weighted(own.design.columns, own.residuals, own.spreads)
end

---@param fit Fit of one output
---@param free Tensor 1 for each parameter that counts
---@return Estimate
---@return OwnRows
function linearized.regress(fit, free)
  local own = linearize(fit, free)[1]
  return regress(own), own
end

---@param fit Fit
---@return boolean
local function is_at_least_squares(fit)
  local has_one_output = fit.rows.y:size() == #fit.rows.y
  return fit.converged == true and has_one_output and linearized.is_least_squares(fit.problem)
end

---@param fit Fit
---@return number
local function count_on_bounds(fit)
  local limits = fit.problem.limits
  return limits and limits:on_bound(fit.problem.flatten(fit.leaves)):sum():item() or 0
end

---@param problem Problem
---@return boolean
local function has_leverages_as_spreads(problem)
  local is_plain = problem.damping == 0 and problem.floor == 0 and not problem.options.anchors
  return problem.risk.spreads == spreads.functional and is_plain and metric.is_hessian(problem)
    and problem.adapted_size == problem.size
end

---@param columns Tensor
---@return Tensor positions of those that are not all 0, and at least one; most parameters belong to other outputs
local function moving_columns(columns)
  local is_still = columns:abs():max(1):eq(0)
  local count = #is_still - math.floor(is_still:sum():item())
  return is_still:argsort():slice(1, 1, math.max(count, 1)):sort()
end

---@class OutputEstimate: Estimate
---@field moving Tensor the positions of its coefficients among the parameters

---@param fit Fit
---@return OutputEstimate[] estimates for each output, calibrated
local function estimates_of(fit)
  fit.estimates = fit.estimates or tree.map(linearize(fit), function(own)
    local moving = moving_columns(own.design.columns)
    own.design.columns = own.design.columns:take(moving, 2)
    local fitted = regress(own)
    own = chunks.take(own, calibration.positions(#own.residuals))
    if not is_at_least_squares(fit) then
      own.residuals = own.residuals - own.design.columns:matmul(fitted.coefficients)
    elseif fitted.spare > 0 then -- the fit's own noise is the greater where a bound holds it back
      fitted.spare = fitted.spare + count_on_bounds(fit)
      fitted.deviation = math.sqrt(fit.noise * fitted.regression.rows / fitted.spare)
    end
    local measured = estimate.calibrate(fitted, own, { by_leverage = has_leverages_as_spreads(fit.problem) })
    return check.merge(fitted, measured, { moving = moving })
  end)
  return fit.estimates
end

---@param fitted Estimate
---@return boolean
local function is_near_minimum(fitted)
  local regression = fitted.regression --[[@as core.Regression]]
  local gain = regression.target_length ^ 2 - regression.residual_length ^ 2
  return gain <= NEAR * regression.rank * fitted.deviation ^ 2
end

---Whoever chooses another loss or risk expects other noise, and a penalty makes the errors smaller than Student's.
---@param fit Fit a simple one
---@return boolean
function linearized.suits_student(fit)
  local can_be_measured = #fit.rows.x >= calibration.ROWS_TO_SHOW_TAILS
  if can_be_measured and not linearized.is_least_squares(fit.problem) then return false end
  local step_is_exact = fit.problem:inspect(fit.rows).linear or is_at_least_squares(fit)
  for _, fitted in ipairs(estimates_of(fit)) do
    if fitted.spare < 1 or not (step_is_exact or is_near_minimum(fitted)) then return false end
    if fitted.sizes and not is_near_minimum(fitted) then return false end -- only normal noise can be recentred far
  end
  return true
end

---@param fit Fit
---@param rows { x: Tensor, variances?: Tensor }
---@param fn fun(fitted: Estimate, design: Design, variances: Tensor): Tensor a value for each row
---@return Tensor values [rows, outputs]
local function for_each_output(fit, rows, fn)
  local estimates = estimates_of(fit)
  local at_once = math.max(1, math.floor(VALUES_AT_ONCE / (#estimates * fit.problem.size)))
  return chunks.map(rows, at_once, function(part)
    local design = design_at(fit, part.x)
    return reshaping.stack(tree.map(estimates, function(fitted, output)
      local columns = of_output(design, output):take(fitted.moving, 2)
      return fn(fitted, { columns = columns }, part.variances and of_output(part.variances, output))
    end), 2)
  end)
end

---@param fit Fit a simple or a solved one
---@param x Tensor
---@return Tensor leverages [rows, outputs]: the variances of the predictions, in units of the noise
function linearized.leverages(fit, x)
  return for_each_output(fit, { x = x }, function(fitted, design)
    return design.columns:matmul(fitted.root):square():sum(2)
  end)
end

---@param half_widths Tensor of intervals around the means of normal distributions
---@param shifts Tensor from those means to other centres
---@param level number
---@return Tensor half_widths that hold as much around those centres
local function recentre(half_widths, shifts, level)
  local unit = half_widths / student.reach(level, math.huge) * math.sqrt(2)
  local low = half_widths
  local high = half_widths + shifts:abs()
  for _ = 1, HALVINGS do
    local middle = (low + high) / 2
    local held = (((middle - shifts) / unit):erf() + ((middle + shifts) / unit):erf()) / 2
    local is_enough = held:ge(level) * unit:gt(0)
    low = is_enough:where(low, middle)
    high = is_enough:where(middle, high)
  end
  return high
end

---Student's interval lies around the prediction of least squares. A fit that ended elsewhere needs a wider one.
---@param fit Fit one that suits it
---@param x Tensor
---@param variances Tensor [rows, outputs], in units of the noise
---@param level number
---@return Tensor half_widths [rows, outputs]
function linearized.half_widths(fit, x, variances, level)
  local is_centred = is_at_least_squares(fit)
  return for_each_output(fit, { x = x, variances = variances }, function(fitted, design, own_variances)
    local deviations = estimate.deviations(fitted, design, own_variances)
    local half_widths = calibration.half_widths(fitted, deviations, level)
    if is_centred then return half_widths end
    return recentre(half_widths, design.columns:matmul(fitted.coefficients), level)
  end)
end

return linearized
