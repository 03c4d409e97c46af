-- Repeated cross-validation of the two classifiers, and of a guess that ignores the inputs, on the same folds.
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local methods = require "frm.analysis.classes.methods"
local scores = require "frm.analysis.classes.scores"
local validate = require "frm.analysis.validate"

local held_out = {}

held_out.SCORED = { "erm", "frm", "guess" }

local TINY = 1e-300
local UNSEEN = 0.5 -- rows that the guess adds to each class, so that it never rules one out

---@class ClassOutcomes some rows, and what each method made of them
---@field y Tensor
---@field weights Tensor
---@field erm Tensor log probabilities
---@field frm Tensor

---@class ClassValidation
---@field kind string as in ClassFolds
---@field folds integer
---@field repeats integer
---@field means table<string, table<string, number>> by method and measure
---@field changes table<string, table<string, Difference>> from ERM, as a share of its mean; for accuracy, as it is
---@field outcomes ClassOutcomes of the first repeat
---@field separated integer folds whose fitted rows were
---@field unconverged integer

---@param train Dataset
---@param rows integer
---@return Tensor log_probabilities the classes' shares of the fitted rows, for each new row
local function guess(train, rows)
  local weights = methods.weights(train)
  local counts = (weights / weights:mean()):scatter(train.y:flatten(), 1, #train.classes) + UNSEEN
  return (counts / counts:sum()):log():broadcast { rows, #counts }
end

---@class Tally of one method
---@field ordered number
---@field pairs number
---@field [string] number[] for each measure, the total in each fold

---@param tally Tally
---@param log_probabilities Tensor
---@param outcome ClassOutcomes
local function add_fold(tally, log_probabilities, outcome)
  for name, total in pairs(scores.totals(log_probabilities, outcome.y, outcome.weights)) do
    table.insert(tally[name], total)
  end
  if log_probabilities:shape()[2] > 2 then return end
  local ordered, all = scores.pairs(log_probabilities, outcome.y, outcome.weights)
  tally.ordered, tally.pairs = tally.ordered + ordered, tally.pairs + all
end

---@param result ClassValidation gets its means and changes
---@param tallies table<string, Tally>
---@param fold_weight number the mean; each fold counts by its own
local function summarize(result, tallies, fold_weight)
  for method, tally in pairs(tallies) do
    local means, changes = { auc = tally.pairs > 0 and tally.ordered / tally.pairs or nil }, {}
    for _, name in ipairs(scores.MEASURES) do
      local own, erm = core.tensor(tally[name]) / fold_weight, core.tensor(tallies.erm[name]) / fold_weight
      means[name] = own:mean():item()
      local unit = name == "accuracy" and 1 or erm:mean():maximum(TINY)
      changes[name] = validate.paired((own - erm) / unit, result.folds)
      changes[name].low = math.max(changes[name].low, -1)
    end
    result.means[method] = means
    result.changes[method] = method ~= "erm" and changes or nil
  end
end

---@param form Form
---@param data Dataset
---@param plan ClassFolds
---@param options { near: ClassFit, counted: boolean, rng: Rng, progress: Progress }
---@return ClassValidation
function held_out.run(form, data, plan, options)
  local result = {
    kind = plan.kind, folds = plan.folds, repeats = plan.repeats, means = {}, changes = {}, separated = 0,
    unconverged = 0,
  }
  local tallies, outcomes, tested_weight = {}, {}, 0
  local unit = methods.weights(data):max():item() -- so that no product of weights overflows
  for _, method in ipairs(held_out.SCORED) do
    tallies[method] = { log_loss = {}, brier = {}, accuracy = {}, ordered = 0, pairs = 0 }
  end
  for round = 1, plan.repeats do
    local cut = plan.folding(data, plan.folds, options.rng:child(round))
    for fold = 1, plan.folds do
      local train, test = cut(fold)
      local stage = ("testing on fold %d of %d"):format((round - 1) * plan.folds + fold, plan.repeats * plan.folds)
      local function show() options.progress:show(function() return stage end) end
      local fit = methods.fit(form, train, { near = options.near, counted = options.counted, on_step = show })
      local outcome = { y = test.y, weights = methods.weights(test) / unit }
      for _, risk in ipairs(methods.RISKS) do
        outcome[risk] = methods.log_probabilities(form, fit[risk], test.x)
        add_fold(tallies[risk], outcome[risk], outcome)
        if not fit[risk].converged then result.unconverged = result.unconverged + 1 end
      end
      add_fold(tallies.guess, guess(train, #test), outcome)
      tested_weight = tested_weight + outcome.weights:sum():item()
      if fit.separated then result.separated = result.separated + 1 end
      if round == 1 then outcomes[fold] = outcome end
    end
  end
  summarize(result, tallies, tested_weight / (plan.folds * plan.repeats))
  result.outcomes = chunks.join(outcomes)
  result.outcomes.weights = result.outcomes.weights * unit
  return result
end

return held_out
