-- What `frmlab fit --time` changes in the standard errors, and when a table seems to need it.
local check = require "frm.base.check"
local coded = require "frm.data.coded"
local create = require "frm.tensor.create"
local guard = require "frm.fit.guard"
local methods = require "frm.analysis.methods"
local reshaping = require "frm.tensor.reshaping"
local serial = require "frm.analysis.serial"
local text = require "frm.base.text"

local series = {}

local LEAST_TIMES = 8
local VALUES_AT_ONCE = 4e6
local FEW_DEGREES = 4 -- of freedom
local STRONG_CORRELATION = 0.5
local BEYOND_CHANCE = 4 -- standard errors of a correlation

---@param data Dataset with a time
function series.require_times(data)
  local count = serial.plan(data.time, data.y:flatten()).count
  if count >= LEAST_TIMES then return end
  check.fail("--time needs at least %d different times, and the column '%s' has %d", LEAST_TIMES, data.time_column,
    count)
end

---@param fitted TableEstimate
---@param first integer
---@param last integer
---@return Tensor columns those of the coefficients' covariance, each divided by its scale so that none overflows
---@return Tensor scales
local function covariance_columns(fitted, first, last)
  local rows = fitted.root:slice(1, first, last)
  local own = fitted.own_root and fitted.own_root:slice(1, first, last) or create.zeros { #rows }
  local scales = rows:abs():max(2):maximum(own):maximum(1e-300)
  local shared = fitted.root:matmul((rows / scales:unsqueeze(2)):transpose())
  local diagonal = create.eye(#rows) * (own / scales * own)
  return shared + diagonal:pad(1, first - 1, #shared - last), scales
end

---@param plan SerialPlan
---@param fitted TableEstimate
---@param own Residuals
---@return Tensor standard_errors
local function serial_errors(plan, fitted, own)
  local design = own.design --[[@as Design]]
  local pulls = own.spreads:gt(0):where(own.residuals / own.spreads, 0):unsqueeze(2)
  local at_once = math.ceil(VALUES_AT_ONCE / #pulls)
  local parts = {}
  for first = 1, #fitted.root, at_once do
    local columns, scales = covariance_columns(fitted, first, math.min(first + at_once - 1, #fitted.root))
    local moves = coded.product(design.columns, design.levels, columns:slice(1, design.intercept and 2 or 1))
    if design.intercept then moves = moves + columns[1] end
    table.insert(parts, serial.errors(plan, moves * pulls) * scales)
  end
  return reshaping.concat(parts)
end

---No standard error falls below that for independent rows, which also covers rows that are fitted exactly.
---@param form Form
---@param data Dataset with a time
---@param estimates table<string, TableEstimate> their standard errors are replaced
---@return SerialPlan
function series.widen_errors(form, data, estimates)
  local plan = serial.plan(data.time, methods.residuals(form, estimates.erm, data).residuals)
  for _, risk in ipairs(methods.RISKS) do
    local fitted = estimates[risk]
    local errors = serial_errors(plan, fitted, methods.residuals(form, fitted, data))
    if fitted.trust then errors = guard.blend_errors(fitted, estimates.erm.regression.standard_errors, errors) end
    errors = errors:maximum(fitted.regression.standard_errors)
    fitted.regression = check.merge(fitted.regression, { standard_errors = errors })
  end
  return plan
end

---@param plan SerialPlan
---@return string? note
function series.caution(plan)
  if plan.freedom > FEW_DEGREES or plan.correlation < STRONG_CORRELATION then return nil end
  return ("each error is so like the one before it (a correlation of %s) that the series holds few independent "
    .. "stretches, and the standard errors may still be too small"):format(text.number(plan.correlation, 2))
end

---@param form Form
---@param data Dataset without a time or groups
---@param erm TableEstimate
---@return string? note if neighbouring rows of the file have errors that are alike
function series.suspicion(form, data, erm)
  local residuals = data.y:flatten() - methods.values(form, erm, data)
  local correlation = serial.correlation(residuals)
  local is_clear = correlation > math.max(STRONG_CORRELATION, BEYOND_CHANCE / math.sqrt(#data))
  if not is_clear then return nil end
  return ("neighbouring rows have similar errors (a correlation of %s). If the rows are a series, add --time, and if "
    .. "they come in groups, add --group; without that, the intervals are too narrow"):format(
    text.number(correlation, 2))
end

return series
