-- A form under each of the risks that take no notice of groups.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local dataset = require "frm.data.dataset"
local descent = require "frm.fit.table.descent"
local errors = require "frm.base.errors"
local estimate = require "frm.fit.estimate"
local forms = require "frm.fit.table.forms"
local Limits = require "frm.model.limits"
local linearized = require "frm.fit.linearized"
local precision = require "frm.fit.precision"
local risks = require "frm.risk"
local text = require "frm.base.text"

local pooled = {}

pooled.RISKS = { "erm", "frm", "adaptive", "guarded" }

---@class TableFitting
---@field standard_errors? boolean
---@field start? Tensor replaces a model's own parameters
---@field near? table<string, GroupEstimate> fits to similar rows, from which those with groups start
---@field pooled? string[] in place of pooled.RISKS; ERM comes first
---@field progress? Progress
---@field stage? string for the line of progress

local LOST_IN_ROUNDING = 1e14 -- the length of a column of the root, for a design with columns of length 1
local CAUSES = { -- by the kind of error
  singular = "the rows' weights could not be computed, since too many parameters stand in for each other",
  not_finite = "its steps met values that are not finite",
  diverged = "its steps diverged",
}

---@param options TableFitting
---@param risk string
---@param training? Training
function pooled.show_progress(options, risk, training)
  if not options.progress then return end
  options.progress:show(function()
    local line = ("%s: %s"):format(options.stage, text.risk(risk))
    return training and ("%s, step %s"):format(line, text.count(training:steps())) or line
  end)
end

---Columns that are each a little apart from the earlier ones can be dependent as a whole, as a network's often are.
---The root would then give leverages that are all rounding, so such columns are left out too.
---@param linear LinearRows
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

---@param form Form with a model
---@param theta Tensor
---@return Tensor? on_bound 1 for each coefficient that a bound holds; nil without bounds
local function held_by_bounds(form, theta)
  local limits = Limits.of(forms.parametric(form), { bounds = form.bounds })
  return limits and theta:le(limits.low):maximum(theta:ge(limits.high))
end

---@param on_bound? Tensor
---@return boolean pinned no coefficient is free, so nothing makes one row's spread differ from another's
local function is_pinned(on_bound)
  return on_bound ~= nil and on_bound:min():item() == 1
end

---@param form Form with a model
---@param data Dataset
---@param theta Tensor
---@param options TableFitting
---@return LinearRows linear the model as a line there, in the coefficients that no bound holds
local function linearized_at(form, data, theta, options)
  local prediction, design = forms.linearize(form, theta, data.x)
  local on_bound = held_by_bounds(form, theta)
  if on_bound then design = on_bound:where(0, design) end
  local weights = precision.relative(data)
  local y = data.y:flatten()
  return {
    x = design, y = y - prediction, level = prediction, weights = data.weights,
    standard_errors = options.standard_errors, target_length = (weights and y * weights:sqrt() or y):norm():item(),
  }
end

---If a method that starts from least squares fails, it stays there, so that the others can still be reported.
---@param form Form
---@param data Dataset
---@param name string of the risk
---@param options TableFitting
---@return TableEstimate
local function fit_model(form, data, name, options)
  local function watch(training) pooled.show_progress(options, name, training) end
  local fine, outcome = errors.try(descent.run, form, data, name, { start = options.start, watch = watch })
  local cause = not fine and name ~= "erm" and CAUSES[outcome.kind] or nil
  if not fine and not cause then errors.rethrow(outcome) end
  local solver = fine and outcome.solver or { converged = false }

  local theta = fine and outcome.theta or options.start --[[@as Tensor]]
  local on_bound = held_by_bounds(form, theta)
  local has_no_spreads = name ~= "erm" and is_pinned(on_bound)
  local risk = risks.public.risk(has_no_spreads and "erm" or name)
  local fitted = estimate_soundly(linearized_at(form, data, theta, options), risk)
  fitted.failure = cause
  fitted.on_bound = on_bound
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
---@return boolean flexible its residuals would understate its errors on new rows
function pooled.can_fit_the_noise(form, data)
  if not form.model then return false end
  local subject = forms.parametric(form)
  return not linearized.has_rows_for(subject.size, #data) and not subject:inspect({ x = data.x, y = data.y }).linear
end

---@param form Form
---@param data Dataset
---@param erm TableEstimate
---@return string? reason that the model's Jacobian says too little about leaving out a row
local function why_unguarded(form, data, erm)
  if pooled.can_fit_the_noise(form, data) then return "the model has too many parameters for its rows" end
  if erm.converged == false then return "least squares did not converge" end
  if is_pinned(erm.on_bound) then return "every parameter is on a bound" end
  if erm.blurred then return "rounding blurs the model's slopes" end
end

---The blend is one of predictions, on the model's tangent at least squares. A curved model is then fitted to those,
---since the same step in its parameters could take it far from them.
---@param form Form
---@param data Dataset
---@param erm TableEstimate
---@param options TableFitting
---@return TableEstimate
local function guard_model(form, data, erm, options)
  local reason = why_unguarded(form, data, erm)
  if reason then return estimate.unguarded(erm, reason) end
  local linear = linearized_at(form, data, erm.coefficients, options)
  local fitted = estimate_soundly(linear, risks.public.risk "guarded")
  fitted.converged = true
  fitted.coefficients = erm.coefficients
  fitted.on_bound = erm.on_bound
  if fitted.guard then fitted.guard.plain = erm.coefficients end
  if fitted.trust == 0 then return fitted end
  local step = fitted.guard.step * fitted.trust
  local blended = dataset.of_finite(data.x, (linear.level + linear.x:matmul(step)):unsqueeze(2))
  blended.weights = data.weights
  local fine, outcome = errors.try(descent.run, form, blended, "erm", { start = erm.coefficients })
  if not fine and not CAUSES[outcome.kind] then errors.rethrow(outcome) end
  if not fine then return estimate.unguarded(erm, CAUSES[outcome.kind]) end
  fitted.coefficients = outcome.theta
  fitted.on_bound = held_by_bounds(form, outcome.theta)
  if fitted.on_bound and options.standard_errors then
    fitted.regression.standard_errors = fitted.on_bound:where(0 / 0, fitted.regression.standard_errors)
  end
  return fitted
end

---@param form Form
---@param data Dataset
---@param options TableFitting
---@return table<string, TableEstimate> estimates by risk
function pooled.estimates(form, data, options)
  local estimates = {}
  if form.model then
    for _, name in ipairs(options.pooled or pooled.RISKS) do
      local start = estimates.erm and estimates.erm.coefficients or options.start
      estimates[name] = name == "guarded" and guard_model(form, data, estimates.erm, options)
        or fit_model(form, data, name, check.merge(options, { start = start }))
    end
    return estimates
  end
  pooled.show_progress(options, "erm")
  local estimate_under = estimate.under_risks {
    x = data.x, y = data.y, intercept = form.intercept, levels = form.levels, weights = data.weights,
    standard_errors = options.standard_errors, target_length = 0,
  }
  for _, name in ipairs(options.pooled or pooled.RISKS) do
    pooled.show_progress(options, name)
    estimates[name] = estimate_under(risks.public.risk(name))
  end
  return estimates
end

return pooled
