-- What is fitted to a table, and what an estimate of it says about any rows.
local calibration = require "frm.fit.calibration"
local coded = require "frm.data.coded"
local estimate = require "frm.fit.estimate"
local guard = require "frm.fit.guard"
local jacobian = require "frm.risk.jacobian"
local Parametric = require "frm.model.parametric"
local precision = require "frm.fit.precision"

local forms = {}

---@class Form what is fitted: linear in the columns, unless there is a model
---@field intercept? boolean
---@field levels? Levels by which the rows of a linear form are coded
---@field model? Model
---@field labels string[] of the coefficients
---@field formula? string the model, as text
---@field inputs? string[] its names for the columns of x
---@field bounds? table for a model's parameters, as frm.fit takes them
---@field steps? integer the most that a descent may take
---@field parametric? Parametric kept, like the next, so that folds share compiled programs
---@field problems? table<string, Problem> by risk

---@param form Form with a model
---@return Parametric
function forms.parametric(form)
  form.parametric = form.parametric or Parametric.new("fit", form.model)
  return form.parametric
end

---@param form Form a linear one, or the design of any
---@param weights Tensor one for each coefficient
---@param x Tensor
---@return Tensor sums [rows]
function forms.linear_sums(form, weights, x)
  if not form.intercept then return coded.product(x, form.levels, weights) end
  return coded.product(x, form.levels, weights:slice(1, 2)) + weights[1]
end

---@param form Form
---@param coefficients Tensor
---@param x Tensor
---@return Tensor prediction [rows]
function forms.value(form, coefficients, x)
  if not form.model then return forms.linear_sums(form, coefficients, x) end
  local subject = forms.parametric(form)
  local predict = subject:compiled("output", function(at, rows) return subject:model_at(at)(rows):flatten() end)
  return predict(subject:unflatten(coefficients), x)
end

---@param form Form
---@param coefficients Tensor
---@param x Tensor
---@return Tensor prediction [rows]
---@return Tensor columns of the design, but for an intercept's
function forms.linearize(form, coefficients, x)
  local value = forms.value(form, coefficients, x)
  if not form.model then return value, x end
  local subject = forms.parametric(form)
  return value, jacobian.design(subject, subject:unflatten(coefficients), { x = x })
end

---@param form Form
---@param fitted TableEstimate
---@param x Tensor
---@param weights? Tensor by default each row has the mean weight
---@return Tensor centre the predictions of the weighted regression
---@return Design design
---@return Tensor spreads
local function describe(form, fitted, x, weights)
  local found = fitted.guard
  local centre, columns = forms.linearize(form, found and found.plain or fitted.coefficients, x)
  local design = { columns = columns, intercept = form.intercept, levels = form.levels }
  local spreads = estimate.spreads(fitted, design)
  if found then
    spreads = spreads + guard.spreads(fitted, centre)
    centre = centre + forms.linear_sums(form, found.step, columns)
  end
  return centre, design, weights and spreads * precision.spreads(fitted, weights) or spreads
end

---@param form Form
---@param fitted TableEstimate
---@param data Dataset some or all of the fitted rows
---@return OwnRows own under guarded FRM, with the residuals of its fully weighted fit
function forms.own_rows(form, fitted, data)
  local centre, design, spreads = describe(form, fitted, data.x, data.weights)
  return { design = design, spreads = spreads, residuals = data.y:flatten() - centre, weights = data.weights }
end

---@class Prediction each [rows]
---@field value Tensor
---@field centre Tensor that the interval is measured from; it differs from the value only under guarded FRM
---@field deviation Tensor of its error: the noise, and the coefficients' uncertainty too
---@field spreads Tensor the noise alone, as a variance in units of the fit's

---@param form Form
---@param fitted TableEstimate
---@param x Tensor
---@param weights? Tensor by default each row has the mean weight
---@return Prediction
function forms.predict(form, fitted, x, weights)
  local centre, design, spreads = describe(form, fitted, x, weights)
  return {
    value = fitted.guard and forms.value(form, fitted.coefficients, x) or centre, centre = centre, spreads = spreads,
    deviation = estimate.deviations(fitted, design, spreads),
  }
end

---@param fitted TableEstimate
---@param predicted Prediction
---@param level number
---@return Tensor low end of the interval that holds a new row's y with that probability
---@return Tensor high
function forms.interval(fitted, predicted, level)
  local centre, deviation = predicted.centre, predicted.deviation
  if fitted.guard then
    local below, above = guard.reaches(fitted, level)
    return centre + deviation * below, centre + deviation * above
  end
  local half_width = calibration.half_widths(fitted, deviation, level)
  return centre - half_width, centre + half_width
end

---Student's interval, unless the fit's own rows contradict it. A guard has its own quantiles.
---@param form Form
---@param fitted TableEstimate
---@param data Dataset that it was fitted to
---@param risk string
---@return Calibration
function forms.calibrate(form, fitted, data, risk)
  if fitted.guard then return { spare = fitted.spare } end
  local own = forms.own_rows(form, fitted, data:take(calibration.positions(#data)))
  local is_astray = fitted.converged == false or fitted.ending ~= nil
  return estimate.calibrate(fitted, own, { by_leverage = risk == "frm", astray = is_astray })
end

return forms
