-- How sure a method's coefficients are, and how much of the target its fit explains.
local methods = require "frm.analysis.methods"
local student = require "frm.tensor.student"

local inference = {}

local CONFIDENCE = 0.95

---@class Coefficient whatever is not known is NaN
---@field label string
---@field value number
---@field dropped boolean its column follows from the others
---@field standard_error number
---@field low number at 95%
---@field high number
---@field p_value number of the hypothesis that it is 0

---@param analysis Analysis
---@return number freedom the degrees of it: rows that share their errors count for less
function inference.freedom(analysis)
  if analysis.data.group then return #analysis.data.group_names - 1 end
  local spare = analysis.estimates.erm.spare
  return analysis.serial and math.min(analysis.serial.freedom, spare) or spare
end

---@param analysis Analysis
---@param risk string
---@return Coefficient[]
function inference.coefficients(analysis, risk)
  local fitted = analysis.estimates[risk]
  local errors = (fitted.regression or fitted).standard_errors:totable()
  local kept = (fitted.regression or analysis.estimates.erm.regression).kept:totable()
  local freedom = inference.freedom(analysis)
  local reach = student.reach(CONFIDENCE, freedom)
  local is_exact = analysis.estimates.adaptive.obstacle == "exact" -- a ratio to rounding errors would mean nothing
  local listed = {}
  for j, value in ipairs(fitted.coefficients:totable()) do
    listed[j] = {
      label = analysis.form.labels[j], value = value, dropped = kept[j] == 0 and not analysis.form.model,
      standard_error = errors[j], low = value - reach * errors[j], high = value + reach * errors[j],
      p_value = is_exact and 0 / 0 or student.p_value(value / errors[j], freedom),
    }
  end
  return listed
end

---As in R, a line without an intercept is measured against 0, and any other model against the mean.
---@param analysis Analysis
---@param risk string
---@return number r_squared on the fitted rows; NaN for a constant target
function inference.r_squared(analysis, risk)
  local form, data = analysis.form, analysis.data
  local value = methods.values(form, analysis.estimates[risk], data)
  local y, weights = data.y:flatten(), data.weights
  local mean = weights and (y * weights):sum() / weights:sum() or y:mean()
  local unexplained = y - value
  local whole = (form.intercept or form.model) and y - mean or y
  local unit = whole:abs():max() -- so that no square overflows
  local function total_square(values) return ((values / unit):square() * (weights or 1)):sum():item() end
  return 1 - total_square(unexplained) / total_square(whole)
end

return inference
