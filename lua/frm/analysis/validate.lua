-- Repeated cross-validation of the methods, on the same folds.
local check = require "frm.base.check"
local core = require "frm.core"
local folding = require "frm.analysis.folds"
local methods = require "frm.analysis.methods"
local reshaping = require "frm.tensor.reshaping"
local student = require "frm.tensor.student"

local validate = {}

validate.LEVEL = 0.9
validate.LEAST_SPARE_ROWS = 3
validate.MEASURES = { "squared_error", "absolute_error", "coverage", "interval_score" }

local FOLDS, MOST_REPEATS = 10, 5
local BUDGET, NONLINEAR_COST = 2e8, 100 -- rows times squared coefficients, over all fits
local POWERS = { squared_error = 2, coverage = 0 } -- of y's unit
local MOST_KEPT = 5000 -- held-out rows, for the figures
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
---@field means table<string, table<string, number>> by risk and measure
---@field changes table<string, table<string, Difference>> by risk and measure: a share of ERM's mean, but for coverage
---@field over_intercepts? table<string, Difference> by measure: grouped FRM's change from random intercepts
---@field held table<string, Tensor> by risk: the prediction, error and deviation of some held-out rows, [rows, 3]
---@field unconverged integer

---@param form Form
---@param rows integer
---@param rank number
---@param asked Asked
---@return integer? folds nil if a fold would leave too few rows to fit
---@return integer repeats
function validate.plan(form, rows, rank, asked)
  local cost = rows * math.max(#form.labels, 5) ^ 2 * (form.model and NONLINEAR_COST or 1)
  local affordable = BUDGET // cost
  local folds = math.min(asked.folds or (affordable < FOLDS and FOLDS // 2 or FOLDS), rows)
  local repeats = asked.repeats or math.floor(math.max(1, math.min(MOST_REPEATS, affordable // folds)))
  if rows - math.ceil(rows / folds) - rank < validate.LEAST_SPARE_ROWS then return nil, 0 end
  return folds, folds == rows and 1 or repeats -- leaving one out has only one outcome
end

---The score is Gneiting and Raftery's: the width of the interval, plus a cost for each miss.
---@param errors Tensor
---@param half_width Tensor
---@return table<string, number> means by measure
local function measure(errors, half_width)
  local size = errors:abs()
  return {
    squared_error = size:square():mean():item(), absolute_error = size:mean():item(),
    coverage = size:le(half_width):mean():item(),
    interval_score = (half_width * 2 + (size - half_width):maximum(0) * (2 / (1 - validate.LEVEL))):mean():item(),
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
---@field uneven? boolean the folds differ in size, so each counts by its rows

---@param form Form
---@param data Dataset
---@param plan ValidationPlan
---@return Validation
function validate.run(form, data, plan)
  local result = {
    folds = plan.folds, repeats = plan.repeats, means = {}, changes = {}, held = {}, unconverged = 0,
  }
  local scores, held = {}, {}
  local unit = data.y:abs():max():item() -- so that no square overflows
  for round = 1, plan.repeats do
    local cut = (plan.folding or folding.of_rows)(data, plan.folds, plan.rng:child(round))
    for fold = 1, plan.folds do
      local train, test = cut(fold)
      local weight = plan.uneven and #test * plan.folds / #data or 1
      local stage = ("testing on fold %d of %d"):format((round - 1) * plan.folds + fold, plan.repeats * plan.folds)
      for risk, fitted in pairs(methods.all(form, train, check.merge(plan, { stage = stage }))) do
        local predicted = methods.predict(form, fitted, test.x, test.group)
        local errors = test.y:flatten() - predicted.value
        local half_width = methods.half_width(fitted, predicted, validate.LEVEL)
        scores[risk] = scores[risk] or { squared_error = {}, absolute_error = {}, coverage = {}, interval_score = {} }
        for name, value in pairs(measure(errors / unit, half_width / unit)) do
          table.insert(scores[risk][name], value * weight)
        end
        if fitted.converged == false then result.unconverged = result.unconverged + 1 end
        if round == 1 then
          local kept = reshaping.stack({ predicted.value, errors, predicted.deviation }, 2)
          held[risk] = held[risk] or {}
          held[risk][fold] = kept:slice(1, 1, math.min(#kept, math.max(MOST_KEPT // plan.folds, 1)))
        end
      end
    end
  end
  summarize(result, scores, unit)
  for risk, parts in pairs(held) do result.held[risk] = reshaping.concat(parts) end
  return result
end

return validate
