-- The methods of `frmlab fit` on one table, through the estimator that frm.fit uses too.
local calibration = require "frm.fit.calibration"
local check = require "frm.base.check"
local descent = require "frm.fit.table.descent"
local estimate = require "frm.fit.estimate"
local forms = require "frm.fit.table.forms"
local group_predictions = require "frm.fit.groups.predictions"
local grouped_errors = require "frm.fit.table.grouped_errors"
local groups = require "frm.analysis.groups"
local network_estimates = require "frm.analysis.network.estimates"
local pooled = require "frm.fit.table.pooled"

local methods = {
  parametric = forms.parametric, linear_sums = forms.linear_sums, linearize = forms.linearize,
  CLEARLY_LONGER = descent.CLEARLY_LONGER,
}

local CLEAR_DEVIANCE = 6 -- about the 95% point for two more parameters

---Those that ignore any groups.
methods.RISKS = pooled.RISKS

---@param has_groups boolean
---@return string[] names of the methods that such a table is fitted by
function methods.names(has_groups)
  local names = check.merge(methods.RISKS)
  return has_groups and table.move(groups.RISKS, 1, #groups.RISKS, #names + 1, names) or names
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
  if form.network then return network_estimates(form, data, options) end
  if not data.group then return pooled.estimates(form, data, options) end
  local estimates = pooled.estimates(form, data, check.merge(options, { standard_errors = false }))
  if options.standard_errors then grouped_errors(form, estimates, data) end
  pooled.show_progress(options, "grouped")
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

---@param form Form
---@param fitted TableEstimate|GroupEstimate
---@param x Tensor
---@param group? Tensor each row's, for a method that has groups
---@param weights? Tensor each row's; by default the mean of the fitted rows'
---@return Prediction
function methods.predict(form, fitted, x, group, weights)
  if groups.has_own(fitted) then
    local rows = { x = x, group = group, weights = weights }
    return group_predictions.of(group_model(form), fitted --[[@as GroupEstimate]], rows)
  end
  return forms.predict(form, fitted --[[@as TableEstimate]], x, weights)
end

---@param form Form
---@param fitted TableEstimate|GroupEstimate
---@param data Dataset
---@return Tensor values the predictions alone, which cost far less than their deviations
function methods.values(form, fitted, data)
  if not groups.has_own(fitted) then return forms.value(form, fitted.coefficients, data.x) end
  return group_predictions.values(group_model(form), fitted --[[@as GroupEstimate]], data)
end

---@class Residuals of the fitted rows. Under guarded FRM, they are those of its fully weighted fit.
---@field value Tensor
---@field residuals Tensor
---@field spreads Tensor the variance of each row's noise, over the square of the fit's deviation
---@field leverages Tensor
---@field design? Design unless the method has groups

---@param form Form
---@param fitted TableEstimate|GroupEstimate
---@param data Dataset some or all of the fitted rows
---@return Residuals
function methods.residuals(form, fitted, data)
  local y = data.y:flatten()
  if groups.has_own(fitted) then
    local predicted = group_predictions.of(group_model(form), fitted --[[@as GroupEstimate]], data)
    return {
      value = predicted.value, residuals = y - predicted.value, spreads = predicted.spreads,
      leverages = predicted.reach / predicted.spreads,
    }
  end
  ---@cast fitted TableEstimate
  local own = forms.own_rows(form, fitted, data)
  local leverages = own.spreads:gt(0):where(estimate.leverages(fitted, own), 0)
  return check.merge(own, { value = y - own.residuals, leverages = leverages })
end

---@param fitted TableEstimate|GroupEstimate
---@param predicted Prediction
---@param level number
---@return Tensor half_width of the interval, which under guarded FRM does not lie evenly around the prediction
function methods.half_width(fitted, predicted, level)
  if groups.has_own(fitted) then
    return group_predictions.half_widths(fitted --[[@as GroupEstimate]], predicted --[[@as GroupPrediction]], level)
  end
  if not fitted.guard then return calibration.half_widths(fitted, predicted.deviation, level) end
  local low, high = forms.interval(fitted --[[@as TableEstimate]], predicted, level)
  return (high - low) / 2
end

---@param fitted TableEstimate|GroupEstimate
---@param predicted Prediction
---@param level number
---@return Tensor low end of the interval that holds a new row's y with that probability
---@return Tensor high
function methods.interval(fitted, predicted, level)
  if not groups.has_own(fitted) then return forms.interval(fitted --[[@as TableEstimate]], predicted, level) end
  local half_width = methods.half_width(fitted, predicted, level)
  return predicted.value - half_width, predicted.value + half_width
end

return methods
