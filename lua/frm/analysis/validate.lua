-- Repeated cross-validation of the three methods, on the same folds.
local core = require "frm.core"
local estimate = require "frm.analysis.estimate"
local reshaping = require "frm.tensor.reshaping"
local student = require "frm.tensor.student"

local validate = {}

validate.LEVEL = 0.9
validate.MEASURES = { "squared_error", "absolute_error", "coverage", "interval_score" }

local FOLDS, MOST_REPEATS = 10, 5
local BUDGET, NONLINEAR_COST = 2e8, 100 -- rows times squared coefficients, over all fits
local POWERS = { squared_error = 2, coverage = 0 } -- of y's unit
local LEAST_SPARE_ROWS, MOST_KEPT = 3, 5000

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
---@field held table<string, Tensor> by risk: the prediction, error and deviation of some held-out rows, [rows, 3]
---@field unconverged integer

---@param form Form
---@param rows integer
---@param rank number
---@param asked Asked
---@return integer? folds nil if a fold would leave too few rows to fit
---@return integer repeats
function validate.plan(form, rows, rank, asked)
  local affordable = BUDGET // (rows * math.max(#form.labels, 5) ^ 2 * (form.model and NONLINEAR_COST or 1))
  local folds = math.min(asked.folds or (affordable < FOLDS and FOLDS // 2 or FOLDS), rows)
  local repeats = asked.repeats or math.floor(math.max(1, math.min(MOST_REPEATS, affordable // folds)))
  if rows - math.ceil(rows / folds) - rank < LEAST_SPARE_ROWS then return nil, 0 end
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

---Folds share most of their training rows, so their scores are not independent. Nadeau and Bengio's
---correction adds the ratio of test to training rows to 1 / count.
---@param differences Tensor one for each fold of each repeat
---@param folds integer
---@return Difference
function validate.paired(differences, folds)
  local count, mean, unit = #differences, differences:mean():item(), differences:abs():max():item()
  local deviation = unit > 0 and (differences / unit):std():item() * unit * math.sqrt(count / (count - 1)) or 0
  local reach = student.reach(0.95, count - 1) * deviation * math.sqrt(1 / count + 1 / (folds - 1))
  return { mean = mean, low = mean - reach, high = mean + reach }
end

---@param data Dataset
---@param order Tensor
---@param fold integer
---@param folds integer
---@return Dataset train
---@return Dataset test
local function split(data, order, fold, folds)
  local first, last = (fold - 1) * #data // folds + 1, fold * #data // folds
  return data:take(reshaping.concat { order:slice(1, 1, first - 1), order:slice(1, last + 1) }),
    data:take(order:slice(1, first, last))
end

---@param result Validation gets its means and changes
---@param scores table<string, table<string, number[]>> by risk and measure, for each fold
---@param unit number of the errors in the scores
local function summarize(result, scores, unit)
  for _, risk in ipairs(estimate.RISKS) do
    result.means[risk], result.changes[risk] = {}, risk ~= "erm" and {} or nil
    for _, name in ipairs(validate.MEASURES) do
      local own, erm = core.tensor(scores[risk][name]), core.tensor(scores.erm[name])
      result.means[risk][name] = own:mean():item() * unit ^ (POWERS[name] or 1)
      if risk ~= "erm" then
        local change =
          validate.paired((own - erm) / (name == "coverage" and 1 or erm:mean():maximum(1e-300)), result.folds)
        change.low, change.high = math.max(change.low, -1), math.min(change.high, name == "coverage" and 1 or math.huge)
        result.changes[risk][name] = change
      end
    end
  end
end

---@param form Form
---@param data Dataset
---@param plan { folds: integer, repeats: integer, rng: Rng, start?: Tensor }
---@return Validation
function validate.run(form, data, plan)
  local result = {
    folds = plan.folds, repeats = plan.repeats, means = {}, changes = {}, held = {}, unconverged = 0,
  }
  local scores, held, unit = {}, {}, data.y:abs():max():item() -- so that no square overflows
  for _, risk in ipairs(estimate.RISKS) do
    scores[risk], held[risk] = { squared_error = {}, absolute_error = {}, coverage = {}, interval_score = {} }, {}
  end
  for round = 1, plan.repeats do
    local order = plan.rng:child(round):permutation(#data)
    for fold = 1, plan.folds do
      local train, test = split(data, order, fold, plan.folds)
      for risk, own in pairs(estimate.all(form, train, { start = plan.start })) do
        local predicted = estimate.predict(form, own, test.x)
        local errors = test.y:flatten() - predicted.value
        for name, value in pairs(measure(errors / unit, estimate.half_width(own, predicted, validate.LEVEL) / unit)) do
          table.insert(scores[risk][name], value)
        end
        if own.converged == false then result.unconverged = result.unconverged + 1 end
        if round == 1 then
          local kept = reshaping.stack({ predicted.value, errors, predicted.deviation }, 2)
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
