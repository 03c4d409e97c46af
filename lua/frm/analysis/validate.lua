-- Repeated cross-validation of the methods, on the same folds.
local check = require "frm.base.check"
local core = require "frm.core"
local folding = require "frm.analysis.folds"
local horizons = require "frm.analysis.horizons"
local methods = require "frm.analysis.methods"
local student = require "frm.tensor.student"

local validate = {}

validate.LEVEL = 0.9
validate.LEAST_SPARE_ROWS = 3
validate.MEASURES = { "squared_error", "absolute_error", "coverage", "interval_score" }

local FOLDS, MOST_REPEATS = 10, 5
local BUDGET, NONLINEAR_COST = 2e8, 100 -- rows times squared coefficients, over all fits
local POWERS = { squared_error = 2, coverage = 0 } -- of y's unit
local TINY = 1e-300

---@class Asked
---@field folds? integer 0 skips the cross-validation
---@field repeats? integer

---@class Difference a method's mean less ERM's
---@field mean number
---@field low number at 95%
---@field high number

---@class Validation
---@field folds integer
---@field repeats integer
---@field rows integer that were shared out among the folds
---@field means table<string, table<string, number>> by risk and measure
---@field changes table<string, table<string, Difference>> by risk and measure: a share of ERM's mean, but for coverage
---@field over_intercepts? table<string, Difference> by measure: grouped FRM's change from random intercepts
---@field unconverged integer

---@param data Dataset with a time
---@param rank number
---@param wanted integer
---@return integer? folds nil if the first half is too short to fit, or the second to cut
local function plan_forward(data, rank, wanted)
  local folds = select(2, folding.forward(data, wanted))
  if folds >= 2 and #data // 2 - rank >= validate.LEAST_SPARE_ROWS then return folds end
end

---@param form Form
---@param data Dataset
---@param rank number
---@param asked Asked
---@return integer? folds nil if a fold would leave too few rows to fit
---@return integer repeats
function validate.plan(form, data, rank, asked)
  local rows = #data
  local cost = rows * math.max(#form.labels, 5) ^ 2 * (form.model and NONLINEAR_COST or 1)
  local affordable = BUDGET // cost
  local folds = math.min(asked.folds or (affordable < FOLDS and FOLDS // 2 or FOLDS), rows)
  if data.time then return plan_forward(data, rank, folds), 1 end
  local repeats = asked.repeats or math.floor(math.max(1, math.min(MOST_REPEATS, affordable // folds)))
  if rows - math.ceil(rows / folds) - rank < validate.LEAST_SPARE_ROWS then return nil, 0 end
  return folds, folds == rows and 1 or repeats -- leaving one out has only one outcome
end

---The score is Gneiting and Raftery's: the width of the interval, plus a cost for each miss.
---@param held HeldOut
---@param unit number of the errors
---@return table<string, number> means by measure
local function measure(held, unit)
  local y, weights = held.rows.y:flatten(), held.rows.weights
  local function mean(values)
    return (weights and (values * weights):sum() / weights:sum() or values:mean()):item()
  end
  local low, high = held.interval(validate.LEVEL)
  local size = (y - held.value):abs() / unit
  local miss = ((low - y):maximum(0) + (y - high):maximum(0)) / unit
  return {
    squared_error = mean(size:square()), absolute_error = mean(size), coverage = mean(y:ge(low) * y:le(high)),
    interval_score = mean((high - low) / unit + miss * (2 / (1 - validate.LEVEL))),
  }
end

---@param differences Tensor one for each fold of each repeat
---@param folds integer
---@return Difference
function validate.paired(differences, folds)
  local unit = math.max(differences:abs():max():item(), TINY) -- so that no square overflows
  local summary = student.summary(differences / unit, 1 / (folds - 1))
  local mean = differences:mean():item()
  local reach = (summary.high - summary.mean) * unit
  return { mean = mean, low = mean - reach, high = mean + reach }
end

---@param erm Tensor each fold's score
---@param scored Tensor
---@param name string of the measure
---@param folds integer
---@return Difference change as a share of ERM's mean; for coverage, which is a share already, as it is
local function change_from(erm, scored, name, folds)
  local is_share = name == "coverage"
  local change = validate.paired((scored - erm) / (is_share and 1 or erm:mean():maximum(TINY)), folds)
  change.low = math.max(change.low, -1)
  if is_share then change.high = math.min(change.high, 1) end
  return change
end

---@alias Scores table<string, number[]> by measure, for each fold

---@param baseline Scores
---@param scores Scores
---@param folds integer
---@return table<string, Difference> changes by measure
local function changes_from(baseline, scores, folds)
  local changes = {}
  for _, name in ipairs(validate.MEASURES) do
    changes[name] = change_from(core.tensor(baseline[name]), core.tensor(scores[name]), name, folds)
  end
  return changes
end

---@param result Validation gets its means and changes
---@param scores table<string, Scores> by risk
---@param unit number of the errors in the scores
local function summarize(result, scores, unit)
  for risk, scored in pairs(scores) do
    result.means[risk] = {}
    for _, name in ipairs(validate.MEASURES) do
      result.means[risk][name] = core.tensor(scored[name]):mean():item() * unit ^ (POWERS[name] or 1)
    end
    if risk ~= "erm" then result.changes[risk] = changes_from(scores.erm, scored, result.folds) end
  end
  if scores.grouped then result.over_intercepts = changes_from(scores.intercepts, scores.grouped, result.folds) end
end

---@class ValidationPlan: TableFitting
---@field folds integer
---@field repeats integer
---@field rng Rng
---@field folding? Folding by default, of random rows
---@field uneven? boolean the folds differ in size, so each counts by the weight of its rows
---@field forecasts? Forecasts of a series, from which each fold widens its intervals as far as its own past shows

---@class HeldOut one method's answers for the rows of one fold
---@field risk string
---@field rows Dataset
---@field value Tensor
---@field interval fun(level: number): Tensor, Tensor the low and the high ends
---@field converged? boolean

---@param form Form
---@param train Dataset
---@param test Dataset
---@param plan ValidationPlan
---@param visit fun(held: HeldOut)
local function try_methods(form, train, test, plan, visit)
  for risk, fitted in pairs(methods.all(form, train, plan)) do
    local predicted = methods.predict(form, fitted, test.x, test.group, test.weights)
    local function interval(level)
      local low, high = methods.interval(fitted, predicted, level)
      if not plan.forecasts then return low, high end
      local span = horizons.span(train)
      local widening = horizons.widening(plan.forecasts, risk, span.last)
      return horizons.stretch(low, high, horizons.factors(widening, horizons.of(span, test.time)))
    end
    visit { risk = risk, rows = test, value = predicted.value, interval = interval, converged = fitted.converged }
  end
end

---@param form Form
---@param data Dataset
---@param plan ValidationPlan
---@param visit fun(held: HeldOut) for each method in each fold
function validate.each_fold(form, data, plan, visit)
  for round = 1, plan.repeats do
    local cut = (plan.folding or folding.of_rows)(data, plan.folds, plan.rng:child(round))
    for fold = 1, plan.folds do
      local train, test = cut(fold)
      local stage = ("testing on fold %d of %d"):format((round - 1) * plan.folds + fold, plan.repeats * plan.folds)
      try_methods(form, train, test, check.merge(plan, { stage = stage }), visit)
    end
  end
end

---@param form Form
---@param data Dataset
---@param plan ValidationPlan
---@return Validation
function validate.run(form, data, plan)
  local result = { folds = plan.folds, repeats = plan.repeats, rows = #data, means = {}, changes = {}, unconverged = 0 }
  local scores = {}
  local unit = data.y:abs():max():item() -- so that no square overflows
  local function total_of(rows) return rows.weights and rows.weights:sum():item() or #rows end
  local total_weight = total_of(data)
  validate.each_fold(form, data, plan, function(held)
    local share = plan.uneven and total_of(held.rows) * plan.folds / total_weight or 1
    local scored = scores[held.risk] or { squared_error = {}, absolute_error = {}, coverage = {}, interval_score = {} }
    scores[held.risk] = scored
    for name, value in pairs(measure(held, unit)) do table.insert(scored[name], value * share) end
    if held.converged == false then result.unconverged = result.unconverged + 1 end
  end)
  summarize(result, scores, unit)
  return result
end

return validate
