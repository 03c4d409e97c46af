-- Guarded FRM, on a linear or a linearized problem. docs/guarded.md has the definitions.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local random = require "frm.tensor.random"
local shares = require "frm.risk.shares"
local student = require "frm.tensor.student"
local trace = require "frm.tensor.trace"

local guard = {}

local FITTED_EXACTLY = 1e-8 -- of a row's spread: with less left in its residual, that says nothing
local ROUNDING = 1e-12 -- of the target's length, or of the largest prediction
local STUDENT_ROWS = 50 -- Student's quantile counts as much as so many residuals
local MOST_ROWS = 10000 -- whose residuals are sorted; they measure a coverage to 0.3 points
local MOST_QUANTILES = 999
local LEAST_EDGE = 0.99 -- up to this level, the farthest residual stands for all beyond it

---@class Guard what a guarded estimate needs, beyond a weighted one, for new rows
---@field plain Tensor the coefficients of least squares
---@field step Tensor from those to the weighted fit's
---@field low number the least prediction of least squares for a fitted row
---@field high number
---@field scales Tensor [2], that give the rising and the falling part a mean of 1
---@field quantiles Tensor of the studentized residuals, rising and evenly spaced
---@field rows number that were fitted

-- This and the other compiled functions make one pass over the rows, in place of one for each operation.
local scaled_sides = trace.public.compile(function(level, span, scales)
  local place = (level - span[1]) / span[2]
  return place:maximum(0):square() * scales[1], (1 - place):maximum(0):square() * scales[2]
end)

---@param span { low: number, high: number }
---@param level Tensor the predictions of least squares
---@param scales Tensor [2]
---@return Tensor rising
---@return Tensor falling
local function sides(span, level, scales)
  local width = span.high > span.low and span.high - span.low or math.huge
  return scaled_sides(level, core.tensor { span.low, width }, scales)
end

---@param sorted Tensor
---@param probabilities Tensor
---@return Tensor quantiles by Weibull's rule: the k-th of n values lies at k / (n + 1)
local function quantiles_at(sorted, probabilities)
  local places = (probabilities * (#sorted + 1)):clip(1, #sorted)
  local below = sorted:take(places:floor())
  return below + (sorted:take(places:ceil()) - below) * (places - places:floor())
end

---@param weighted core.Regression
---@return Tensor quantiles of its studentized residuals
local function measure_residuals(weighted)
  local residuals, spreads, reach = weighted.residuals, weighted.spreads, weighted.reach
  if #residuals > MOST_ROWS then
    local sample = random.rng(1):integers({ MOST_ROWS }, 1, #residuals)
    residuals = residuals:take(sample)
    spreads = spreads:take(sample)
    reach = reach:take(sample)
  end
  local left = spreads - reach
  local counts = left:gt(spreads * FITTED_EXACTLY)
  local count = math.floor(counts:sum():item())
  local sorted = counts:where(residuals / left:sqrt(), math.huge):sort():slice(1, 1, count)
  if count <= MOST_QUANTILES then return sorted end
  return quantiles_at(sorted, create.range(MOST_QUANTILES) / (MOST_QUANTILES + 1))
end

---Leaving out a row moves the coefficients by its pull times (X'WX)^-1 x.
---@param rows { residuals: Tensor, reach: Tensor, spreads: Tensor }
---@param unit Tensor of the residuals, so that no square overflows
---@return Tensor pulls
local function pulls_of(rows, unit)
  local left = rows.spreads - rows.reach
  return left:gt(rows.spreads * FITTED_EXACTLY):where(rows.residuals / unit / left, 0)
end

-- Gives the variance that the weights save, and the squared length of the step, both in the square of the unit.
local compare_fits = trace.public.compile(function(plain, weighted, unit)
  local pulls = pulls_of(plain, unit)
  local saved = pulls * (pulls * plain.reach - pulls_of(weighted, unit) * weighted.reach)
  return saved:sum(), (((plain.residuals - weighted.residuals) / unit):square() / plain.spreads):sum()
end)

---@param linear Regressing
---@param weighted core.Regression
---@return number trust from 0 to 1
local function trust_in(linear, weighted)
  local plain = linear.plain
  local unit = plain.residual_length
  local saved, distance = compare_fits(
    { residuals = plain.residuals, reach = plain.reach, spreads = 1 / (linear.weights or core.tensor(1)) },
    { residuals = weighted.residuals, reach = weighted.reach, spreads = weighted.spreads }, core.tensor(unit))
  if distance:sqrt():item() * unit <= ROUNDING * math.max(linear.target_length, plain.target_length) then return 0 end
  return (saved / distance):clip(0, 1):item()
end

---The two fits are taken to err together, which is the most that their blend can err by. What that adds makes up for
---the chance in the trust itself.
---@param fitted { trust: number }
---@param of_plain Tensor the standard errors of least squares
---@param of_weighted Tensor
---@return Tensor standard_errors of the blended coefficients
function guard.blend_errors(fitted, of_plain, of_weighted)
  return of_plain + (of_weighted - of_plain) * fitted.trust
end

---@param plain core.Regression
---@param reason string
---@return Weighed weighed that stays with least squares
function guard.stay(plain, reason)
  local note = reason .. ", so guarded FRM stays with least squares"
  return { regression = plain, shares = core.tensor { 1, 0, 0, 0, 0 }, trust = 0, note = note }
end

---@param linear Regressing whose plain regression has its residuals and reach
---@return Weighed weighed with the blended coefficients, the trust and the guard
function guard.regress(linear)
  local obstacle, reason = shares.find_obstacle(linear)
  local plain = linear.plain
  if obstacle then return check.merge(guard.stay(plain, reason), { obstacle = obstacle }) end
  local level = linear.level or linear.y:flatten() - plain.residuals
  local found = { low = level:min():item(), high = level:max():item(), rows = plain.rows, plain = plain.coefficients }
  if found.high - found.low <= ROUNDING * math.max(-found.low, found.high) then found.high = found.low end
  local rising, falling = sides(found, level, create.ones { 2 })
  local means = core.tensor { rising:mean(), falling:mean() }
  found.scales = means:gt(0):where(1 / means, 0)
  local weighted = shares.regress(linear, {
    rising_part = rising * found.scales[1], falling_part = falling * found.scales[2], residuals = true, reach = true,
  })
  found.step = weighted.coefficients - plain.coefficients
  found.quantiles = measure_residuals(weighted)
  local weighed = { regression = weighted, shares = weighted.shares, trust = trust_in(linear, weighted), guard = found }
  weighed.coefficients = plain.coefficients + found.step * weighed.trust
  if linear.standard_errors then
    weighted.standard_errors = guard.blend_errors(weighed, plain.standard_errors, weighted.standard_errors)
  end
  weighted.residuals = nil
  weighted.reach = nil
  return weighed
end

---@param fitted TableEstimate with a guard
---@param level Tensor the predictions of least squares for some rows
---@return Tensor spreads what the rising and the falling part add to theirs
function guard.spreads(fitted, level)
  local rising, falling = sides(fitted.guard, level, fitted.shares:slice(1, #shares.PARTS + 1) * fitted.guard.scales)
  return rising + falling
end

---@param fitted TableEstimate with a guard
---@param level number
---@return number below where the interval begins, in deviations from its centre; mostly negative
---@return number above
function guard.reaches(fitted, level)
  local quantiles, rows = fitted.guard.quantiles, fitted.guard.rows
  local assumed = student.reach(level, fitted.spare)
  local seen = quantiles_at(quantiles, core.tensor { (1 - level) / 2, (1 + level) / 2 }) / fitted.deviation
  local edge = math.max((#quantiles - 1) / (#quantiles + 1), LEAST_EDGE)
  if level > edge then seen = seen * (assumed / student.reach(edge, fitted.spare)) end -- the tails are Student's
  local blended = (seen * rows + core.tensor { -assumed, assumed } * STUDENT_ROWS) / (rows + STUDENT_ROWS)
  return blended[1]:item(), blended[2]:item()
end

return guard
