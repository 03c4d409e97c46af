-- The one estimator behind frm.fit and `frmlab fit`: a weighted regression, summed up as plain data from which
-- standard errors and prediction intervals follow. A non-linear model goes through it on its Jacobian.
local calibration = require "frm.fit.calibration"
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local coded = require "frm.data.coded"
local core = require "frm.core"
local guard = require "frm.fit.guard"
local precision = require "frm.fit.precision"
local shares = require "frm.risk.shares"

local estimate = {}

local VALUES_AT_ONCE = 1e6 -- in the product of some rows and a root
local ROWS_PER_LEVERAGE = 5 -- for each coefficient: with fewer, new rows' leverages are far above the fitted rows'
local FITTED_EXACTLY = 1e-8 -- of a row's spread: with less left in its residual, that says nothing

---@class Estimate: Calibration
---@field coefficients Tensor
---@field root Tensor deviation times this is a root of the coefficients' covariance
---@field own_root? Tensor for coded rows, a diagonal matrix that stands beside `root`
---@field deviation number of a row whose spread is 1; NaN without spare rows
---@field spare number rows less the rank
---@field regression? core.Regression with the standard errors, if they were asked for

---@class TableEstimate: Estimate which also gives the spread of any new row
---@field shares Tensor offset, function and slope; under guarded FRM also rising and falling
---@field trust? number under guarded FRM, how far it moved from least squares to the weighted fit, from 0 to 1
---@field guard? Guard unless that stayed with least squares
---@field mean_weight? number of the fitted rows, if they had weights
---@field function_root Tensor the function part of a row's spread is |x function_root|^2
---@field own_function_root? Tensor
---@field function_scale? number the two are ERM's roots times this
---@field slope_scales Tensor and the slope part |x * slope_scales|^2
---@field plain? core.Regression the unweighted one; not saved, like the rest
---@field obstacle? string why no shares were learned
---@field note? string
---@field converged? boolean this and the next three are as the Solver gave them
---@field ending? string
---@field solver_note? string
---@field blurred? boolean
---@field on_bound? Tensor 1 for each coefficient that a bound holds, which has no standard error
---@field failure? string why the method could not be fitted

---@param regression core.Regression
---@return Estimate
local function summarize(regression)
  local spare = regression.rows - regression.rank
  regression.spreads = nil -- one for each row, and no longer needed
  return {
    coefficients = regression.coefficients, root = regression.root, own_root = regression.own_root,
    spare = spare, regression = regression,
    deviation = spare > 0 and regression.residual_length / math.sqrt(spare) or 0 / 0,
  }
end

---@param design Tensor
---@param target Tensor
---@param spreads? Tensor of the rows; 0 leaves one out
---@return Estimate
function estimate.weighted(design, target, spreads)
  return summarize(core.regress(design, target, { spreads = spreads, standard_errors = true }))
end

---@param plain { root: Tensor, own_root?: Tensor } of the unweighted fit
---@param scale number
---@return { function_root: Tensor, own_function_root?: Tensor }
function estimate.function_roots(plain, scale)
  return { function_root = plain.root * scale, own_function_root = plain.own_root and plain.own_root * scale }
end

---@class LinearRows
---@field x Tensor
---@field y Tensor
---@field intercept? boolean
---@field levels? Levels
---@field standard_errors? boolean
---@field target_length number
---@field weights? Tensor
---@field level? Tensor the predictions, where y holds only residuals

---Estimates under any risk with FRM's default spreads, which share their unweighted regression.
---@param linear LinearRows
---@return fun(risk: Risk): TableEstimate
function estimate.under_risks(linear)
  local x = linear.x
  local weights, mean_weight = precision.relative(linear)
  local plain = core.regress(x, linear.y, {
    intercept = linear.intercept, levels = linear.levels, standard_errors = linear.standard_errors,
    spreads = weights and 1 / weights, reach = true, residuals = true,
  })
  local to_mean_one = #x / math.max(plain.rank, 1) -- leverages sum to the rank
  local slope_part, slope_scales = coded.slope_part(x, linear.levels)
  local regressing = check.merge(linear, {
    plain = check.merge(plain), function_part = plain.reach * to_mean_one, slope_part = slope_part, weights = weights,
  }) --[[@as Regressing]]
  plain.reach = nil
  plain.residuals = nil
  local function_scale = math.sqrt(to_mean_one)
  local common = check.merge(estimate.function_roots(plain, function_scale),
    { plain = plain, function_scale = function_scale, slope_scales = slope_scales, mean_weight = mean_weight })
  return function(risk)
    local regress = risk.blends and guard.regress or risk.spreads and risk.spreads.regress or shares.equal
    local weighed = regress(regressing)
    if weighed.regression == regressing.plain then weighed.regression = plain end
    return check.merge(summarize(weighed.regression), weighed, common) --[[@as TableEstimate]]
  end
end

---@param erm TableEstimate
---@param reason string
---@return TableEstimate guarded that stays with least squares
function estimate.unguarded(erm, reason)
  local fitted = check.merge(erm, guard.stay(erm.regression, reason))
  fitted.converged = nil -- there was nothing more to solve
  return fitted
end

---@class Design the derivatives of some rows' predictions by the coefficients
---@field columns Tensor [rows, coefficients], less the intercept's
---@field intercept? boolean
---@field levels? Levels by which the columns are coded

---@param design Design
---@param root Tensor
---@param own_root? Tensor
---@return Tensor squared_lengths of the rows of design times root
local function reach(design, root, own_root)
  if not design.levels and root:size() > 0 then return core.reach(design.columns:astype "f64", root) end
  local first = design.intercept and 2 or 1
  local of_columns = root:slice(1, first)
  local rows_at_once = math.ceil(VALUES_AT_ONCE / root:shape()[2])
  local lengths = chunks.map(design.columns, math.max(rows_at_once, #root), function(part)
    local product = coded.product(part, design.levels, of_columns)
    if design.intercept then product = product + root[1] end
    return product:square():sum(2)
  end)
  if not own_root then return lengths end
  return lengths + coded.squared_lengths(design.columns, design.levels, own_root:slice(1, first))
end

---@param fitted TableEstimate
---@param design Design
---@return Tensor spreads of those rows, from the first three parts
function estimate.spreads(fitted, design)
  local _, function_share, slope_share = table.unpack(fitted.shares:totable())
  local function_part = function_share > 0 and reach(design, fitted.function_root, fitted.own_function_root) or 0
  local slope_part = slope_share > 0 and coded.squared_lengths(design.columns, design.levels, fitted.slope_scales) or 0
  return shares.mix(fitted.shares, function_part, slope_part):broadcast { #design.columns }
end

---@param fitted Estimate
---@param design Design
---@param spreads Tensor of those rows
---@return Tensor deviations of their prediction errors: the noise, and the coefficients' uncertainty too
function estimate.deviations(fitted, design, spreads)
  return (spreads + reach(design, fitted.root, fitted.own_root)):sqrt() * fitted.deviation
end

---@class OwnRows some or all of those that were fitted
---@field design Design
---@field spreads Tensor
---@field residuals Tensor
---@field weights? Tensor which the spreads include

---@param fitted Estimate
---@param own OwnRows
---@return Tensor leverages the share that each row has in its own prediction
function estimate.leverages(fitted, own)
  return reach(own.design, fitted.root, fitted.own_root) / own.spreads
end

---@param fitted Estimate
---@param own OwnRows
---@param by_leverage? boolean
---@return Tensor deviations that a fit without each row would expect of it, scaled down as its residual is
local function deviations_if_left_out(fitted, own, by_leverage)
  local spare, regression = fitted.spare, fitted.regression --[[@as core.Regression]]
  local fitted_share = estimate.leverages(fitted, own)
  local left = (1 - fitted_share):ge(FITTED_EXACTLY):where(1 - fitted_share, 0 / 0)
  local variances = own.spreads * left * fitted.deviation ^ 2
  local squares_of_others = (spare - own.residuals:square() / variances):maximum(spare / 2)
  variances = variances * squares_of_others / math.max(spare - 1, 1)
  if by_leverage then -- a new row has a greater leverage than the same row among the fitted ones
    local sizes = own.weights and own.spreads * precision.relative(own):square() or own.spreads
    local leverages = sizes / sizes:mean() * (regression.rank / regression.rows)
    variances = variances * (left / (1 - leverages) + fitted_share)
  end
  return own.spreads:gt(0):where(variances:sqrt(), 0)
end

---Student's interval, unless the fit's own rows, each left out in turn, contradict it.
---@param fitted Estimate
---@param own OwnRows
---@param facts { by_leverage: boolean, astray?: boolean } the spreads are leverages; the fit did not converge
---@return Calibration
function estimate.calibrate(fitted, own, facts)
  local spare, regression = fitted.spare, fitted.regression --[[@as core.Regression]]
  local has_noise = fitted.deviation > 0
  if not has_noise then return { spare = spare } end
  local measured = calibration.measure(own.residuals, deviations_if_left_out(fitted, own, facts.by_leverage))
  measured.spare = spare
  local spreads_differ_on_new_rows = facts.by_leverage and regression.rows >= calibration.ROWS_TO_SHOW_TAILS
    and regression.rows < ROWS_PER_LEVERAGE * regression.rank
  if facts.astray or spreads_differ_on_new_rows or not measured.sizes then return measured end
  if facts.by_leverage and calibration.is_inflated(measured.sizes, spare) then return measured end
  if not calibration.contradicts_student(measured.sizes, spare) then measured.sizes = nil end
  return measured
end

return estimate
