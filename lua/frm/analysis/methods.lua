-- The methods of `frmlab fit` on one table, through the estimator that frm.fit uses too.
local calibration = require "frm.fit.calibration"
local check = require "frm.base.check"
local coded = require "frm.data.coded"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local estimate = require "frm.fit.estimate"
local group_predictions = require "frm.fit.groups.predictions"
local groups = require "frm.analysis.groups"
local jacobian = require "frm.risk.jacobian"
local Parametric = require "frm.model.parametric"
local Problem = require "frm.risk.problem"
local risks = require "frm.risk"
local text = require "frm.base.text"
local Training = require "frm.fit.training"

local methods = {}

---Those that ignore any groups.
methods.RISKS = { "erm", "frm", "adaptive" }

---@param has_groups boolean
---@return string[] names of the methods that such a table is fitted by
function methods.names(has_groups)
  local names = check.merge(methods.RISKS)
  return has_groups and table.move(groups.RISKS, 1, #groups.RISKS, #names + 1, names) or names
end

---@class Form what is fitted: linear in the columns, unless there is a model
---@field intercept? boolean
---@field levels? Levels by which the rows of a linear form are coded
---@field model? Model
---@field labels string[] of the coefficients
---@field formula? string the model, as text
---@field inputs? string[] its names for the columns of x
---@field parametric? Parametric kept, like the next, so that folds share compiled programs
---@field problems? table<string, Problem> by risk

---@class TableFitting
---@field standard_errors? boolean
---@field start? Tensor replaces a model's own parameters
---@field near? table<string, GroupEstimate> fits to similar rows, from which those with groups start
---@field pooled? string[] in place of methods.RISKS; ERM comes first
---@field progress? Progress
---@field stage? string for the line of progress

local MOST_STEPS = { erm = 1500, frm = 500, adaptive = 500 } -- ERM may have to search, and the others start from it
local LOST_IN_ROUNDING = 1e14 -- the length of a column of the root, for a design with columns of length 1
local CAUSES = { -- by the kind of error
  singular = "the rows' weights could not be computed, since too many parameters stand in for each other",
  not_finite = "its steps met values that are not finite",
  diverged = "its steps diverged",
}
local CLEAR_DEVIANCE = 6 -- about the 95% point for two more parameters

---A length of residuals that is this many times another's is really the greater.
methods.CLEARLY_LONGER = 1.001

---@param form Form with a model
---@return Parametric
function methods.parametric(form)
  form.parametric = form.parametric or Parametric.new("fit", form.model)
  return form.parametric
end

---@param form Form a linear one
---@param weights Tensor one for each coefficient
---@param x Tensor
---@return Tensor sums [rows]
function methods.linear_sums(form, weights, x)
  if not form.intercept then return coded.product(x, form.levels, weights) end
  return coded.product(x, form.levels, weights:slice(1, 2)) + weights[1]
end

---@param form Form
---@param coefficients Tensor
---@param x Tensor
---@return Tensor prediction [rows]
---@return Tensor columns of the design, but for an intercept's
function methods.linearize(form, coefficients, x)
  if not form.model then return methods.linear_sums(form, coefficients, x), x end
  local subject = methods.parametric(form)
  local leaves = subject:unflatten(coefficients)
  local predict = subject:compiled("output", function(at, rows) return subject:model_at(at)(rows):flatten() end)
  return predict(leaves, x), jacobian.design(subject, leaves, { x = x })
end

---@param options TableFitting
---@param risk string
---@param training? Training
local function show_progress(options, risk, training)
  if not options.progress then return end
  options.progress:show(function()
    local line = ("%s: %s"):format(options.stage, text.risk(risk))
    return training and ("%s, step %s"):format(line, text.count(training:steps())) or line
  end)
end

---Columns that are each a little apart from the earlier ones can be dependent as a whole, as a network's often are.
---The root would then give leverages that are all rounding, so such columns are left out too.
---@param linear table as estimate.under_risks takes it
---@param risk Risk
---@return TableEstimate
local function estimate_soundly(linear, risk)
  local fitted = estimate.under_risks(linear)(risk)
  local plain = fitted.plain --[[@as core.Regression]]
  local is_lost = (plain.root * plain.lengths:unsqueeze(2)):norm(1):gt(LOST_IN_ROUNDING)
  if is_lost:max():item() == 0 then return fitted end
  local others = create.range(#is_lost):ne(is_lost:argmax())
  return estimate_soundly(check.merge(linear, { x = linear.x * others }), risk)
end

---@param problem Problem
---@param data Dataset
---@param name string of the risk
---@param options TableFitting
---@return Solver
local function train(problem, data, name, options)
  local training = Training.new(problem, data, { start = options.start and problem:unflatten(options.start) })
  repeat show_progress(options, name, training) until training:advance()
  return training.solver
end

---If a method that starts from least squares fails, it stays there, so that the others can still be reported.
---@param form Form
---@param data Dataset
---@param name string of the risk
---@param options TableFitting
---@return TableEstimate
local function fit_model(form, data, name, options)
  form.problems = form.problems or {}
  local problem = form.problems[name]
    or Problem.new("fit", form.model, { risk = name, optimizer = "lm", damping = 0, steps = MOST_STEPS[name] })
  form.problems[name] = problem
  local fine, outcome = errors.try(train, problem, data, name, options)
  local cause = not fine and name ~= "erm" and CAUSES[outcome.kind] or nil
  if not fine and not cause then errors.rethrow(outcome) end
  local solver = fine and outcome or { converged = false }

  local theta = fine and problem.flatten(solver:parameters()) or options.start --[[@as Tensor]]
  local prediction, design = methods.linearize(form, theta, data.x)
  local fitted = estimate_soundly({
    x = design, y = data.y:flatten() - prediction, standard_errors = options.standard_errors,
    target_length = data.y:norm():item(),
  }, problem.risk)
  fitted.failure = cause
  fitted.coefficients = theta
  fitted.converged = solver.converged
  fitted.ending = solver.ending
  fitted.solver_note = solver.note
  fitted.blurred = solver.blurred
  if solver.blurred and options.standard_errors then fitted.regression.standard_errors = theta * (0 / 0) end
  return fitted
end

---@param form Form
---@param data Dataset
---@param options TableFitting
---@return table<string, TableEstimate> estimates by risk
local function fit_pooled(form, data, options)
  local estimates = {}
  if form.model then
    for _, name in ipairs(options.pooled or methods.RISKS) do
      local start = estimates.erm and estimates.erm.coefficients or options.start
      estimates[name] = fit_model(form, data, name, check.merge(options, { start = start }))
    end
    return estimates
  end
  show_progress(options, "erm")
  local estimate_under = estimate.under_risks {
    x = data.x, y = data.y, intercept = form.intercept, levels = form.levels,
    standard_errors = options.standard_errors, target_length = 0,
  }
  for _, name in ipairs(options.pooled or methods.RISKS) do
    show_progress(options, name)
    estimates[name] = estimate_under(risks.public.risk(name))
  end
  return estimates
end

---@param form Form
---@return GroupModel
local function group_model(form)
  return { intercept = form.intercept, subject = form.model and methods.parametric(form) }
end

---@param form Form
---@param data Dataset
---@param options TableFitting
---@return table<string, TableEstimate> estimates by risk; those of groups.RISKS are GroupEstimates
function methods.all(form, data, options)
  if not data.group then return fit_pooled(form, data, options) end
  local estimates = fit_pooled(form, data, check.merge(options, { standard_errors = false }))
  for _, fitted in pairs(options.standard_errors and estimates or {}) do
    local value, columns = methods.linearize(form, fitted.coefficients, data.x)
    groups.widen_errors(fitted, { columns = columns, intercept = form.intercept }, value, data)
  end
  show_progress(options, "grouped")
  return check.merge(estimates, groups.estimates(group_model(form), data, estimates.erm, options))
end

---A non-linear fit that went astray shows it: it did not converge, or least squares has not the least
---squares. Folds that start from it would be neither fair nor quick.
---@param estimates table<string, TableEstimate>
---@return boolean
function methods.are_sound(estimates)
  if estimates.erm.converged == nil then return true end
  if estimates.erm.blurred then return false end
  local shortest = math.min(estimates.frm.plain.target_length, estimates.adaptive.plain.target_length)
  return estimates.erm.converged == true and estimates.erm.plain.target_length <= shortest * methods.CLEARLY_LONGER
end

---@param estimates table<string, TableEstimate>
---@return boolean unequal adaptive FRM explains the residuals' sizes better than chance would
function methods.noise_is_unequal(estimates)
  local adaptive = estimates.adaptive
  return not adaptive.obstacle and adaptive.plain.deviance - adaptive.regression.deviance > CLEAR_DEVIANCE
end

---@class Prediction each [rows]
---@field value Tensor
---@field deviation Tensor of its error: the noise, and the coefficients' uncertainty too

---@param form Form
---@param fitted TableEstimate|GroupEstimate
---@param x Tensor
---@param group? Tensor each row's, for a method that has groups
---@return Prediction
function methods.predict(form, fitted, x, group)
  if groups.has_own(fitted) then
    return group_predictions.of(group_model(form), fitted --[[@as GroupEstimate]], x, group --[[@as Tensor]])
  end
  ---@cast fitted TableEstimate
  local value, columns = methods.linearize(form, fitted.coefficients, x)
  local design = { columns = columns, intercept = form.intercept, levels = form.levels }
  return { value = value, deviation = estimate.deviations(fitted, design, estimate.spreads(fitted, design)) }
end

---@param fitted TableEstimate|GroupEstimate
---@param predicted Prediction
---@param level number
---@return Tensor half_width of the interval that holds a new row's y with that probability
function methods.half_width(fitted, predicted, level)
  if groups.has_own(fitted) then
    return group_predictions.half_widths(fitted --[[@as GroupEstimate]], predicted --[[@as GroupPrediction]], level)
  end
  return calibration.half_widths(fitted, predicted.deviation, level)
end

---@param fitted TableEstimate|GroupEstimate
---@param predicted Prediction
---@param level number
---@return Tensor low end of the interval that holds a new row's y with that probability
---@return Tensor high
function methods.interval(fitted, predicted, level)
  local half_width = methods.half_width(fitted, predicted, level)
  return predicted.value - half_width, predicted.value + half_width
end

return methods
