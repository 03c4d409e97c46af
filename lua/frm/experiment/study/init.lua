-- frm.experiment.study: how much error a regularizer's pre-training saves, by the number of labels.
-- This file runs it; measures.lua and presenting.lua hold the rest of its methods.
local arms = require "frm.experiment.arms"
local cases = require "frm.experiment.study.cases"
local check = require "frm.base.check"
local measures = require "frm.experiment.study.measures"
local presenting = require "frm.experiment.study.presenting"
local random = require "frm.tensor.random"
local sweep = require "frm.experiment.sweep"
local Trainer = require "frm.experiment.study.trainer"
local Trial = require "frm.experiment.study.trial"
local tuning = require "frm.experiment.tuning"
local Watched = require "frm.experiment.study.watched"

local study = {}

---@class StudyDefinition
---@field name string
---@field base table the usual setting, with its number of `labels`
---@field labels integer[] the numbers to try
---@field vary Variation[] other parts of the setting, each tried on its own
---@field data fun(setting: table, rng: Rng): StudySource
---@field models fun(setting: table, rng: Rng): Pair, Regularizer
---@field unlabelled integer rows
---@field shift? any passed to `sample` for the unlabelled rows
---@field pretrain? table options of frm.pretrain
---@field fit? table options of frm.fit
---@field seeds? integer
---@field runs integer of each arm on one draw of the data, for the map
---@field decimals? integer kept of those runs' predictions, to keep the journal small
---@field search? table
---@field stored? table<string, table<string, number>> rates by arm and case
---@field stored_for? table `unlabelled` and `shift`, as they were when those were searched
---@field inputs? any

---@class Study: StudyMeasures, StudyPresenting
---@field definition StudyDefinition
---@field tuning Tuning
---@field sweep Sweep the errors
---@field repeats Sweep the runs
---@field run_map? RunMap
local Study = check.merge(measures, presenting, { __name = "study" })
Study.__index = Study
study.methods = Study

local WHERE = "frm.experiment.study"
local RULES = {
  name = "string!", base = "table!", labels = "table!", vary = "table", data = "function!", models = "function!",
  unlabelled = "count!", shift = "any", pretrain = "table", fit = "table", seeds = "count", runs = "count",
  decimals = "count", search = "table", stored = "table", stored_for = "table", inputs = "any",
}
local DEFAULTS = { vary = {}, runs = 8 }
local WATCH_RULES = { rates = "table!", setting = "table", seed = "any" }
local RATE_RULES = { end_to_end = "positive!", regularized = "positive!" }

---@param definition StudyDefinition
---@return (fun(point: table): number)?
local function stored_rates(definition)
  if not definition.stored then return nil end
  return function(point)
    local by_case = definition.stored[point.arm]
    local rate = type(by_case) == "table" and by_case[point.case]
    if not rate then check.fail("%s: stored.%s has no rate for the case '%s'", WHERE, point.arm, point.case) end
    return rate --[[@as number]]
  end
end

---Both arms again and again on one draw of the data, so that only the starting weights and the batches differ.
---@param self Study
---@param trainer StudyTrainer
---@return Sweep
local function new_repeats(self, trainer)
  local definition = self.definition
  local seed = self.sweep.seed
  local scale = definition.decimals and 10 ^ definition.decimals
  local function trial(_, rng)
    local result = {}
    for _, arm in ipairs(arms.NAMES) do
      local point = { case = cases.BASE, arm = arm }
      point.rate = self.tuning:rate(point)
      local predictions = trainer:train(point, random.rng(seed):child "runs", rng).predictions:flatten()
      if scale then predictions = (predictions * scale):round() / scale end
      result[arm] = predictions:totable()
    end
    return result
  end
  return sweep.sweep {
    name = definition.name .. " runs", seeds = definition.runs, trial = trial, inputs = definition.inputs,
    may_diverge = true,
  }
end

---Measures what a regularizer saves on a regression task of yours. At each number of `labels`, the same models are
---trained end to end and after pre-training, on the same rows, each at its own best rate. docs/claims.md has more.
---
---    frm.experiment.study { name = "mine", base = { labels = 20 }, labels = { 20, 80 }, unlabelled = 200,
---      data = function(_, rng) return frm.data.quadratic { d = 6, r = 2, seed = rng } end,
---      models = function()
---        local h, f = frm.nn.dense(6, 2), frm.nn.sequential { frm.square, frm.nn.dense(2, 1) }
---        return { h = h, f = f }, frm.regularizers.autoencoder(frm.nn.dense(2, 6))
---      end,
---      seeds = 3, search = { seeds = 1, rates = { 0.01, 0.1 } }, fit = { steps = 100 } }
---@param definition StudyDefinition
---@return Study
function study.new(definition)
  local given = check.merge(DEFAULTS, check.options(WHERE, definition, RULES)) --[[@as StudyDefinition]]
  local names, settings = cases.list(WHERE, given)
  local trainer = Trainer.new(given, settings)
  local self = setmetatable({ definition = given }, Study)
  self.tuning = tuning.new {
    name = given.name, seeds = given.seeds, grid = { arm = arms.NAMES, case = names }, inputs = given.inputs,
    search = given.search, stored = stored_rates(given), stored_for = given.stored_for, settings = given,
    trial = function(point, rng) return trainer:measure(point, rng) end,
  }
  self.sweep = self.tuning.sweep
  self.repeats = new_repeats(self, trainer)
  return self
end

---Runs one trial, or waits a moment for the workers.
---@return boolean finished
function Study:advance()
  return self.tuning:advance() and self.repeats:advance()
end

---Runs every trial, with a line of progress.
---@return Study self
function Study:run()
  self.tuning:run()
  self.repeats:run()
  return self
end

---One trial of both arms, for a scene's `live`: each call of its method `step` trains a little further. `rates` has
---the learning rate of each arm, and `setting` replaces parts of the study's `base`. docs/claims.md lists its fields.
---@param options { rates: table<string, number>, setting?: table, seed?: integer|Rng }
---@return WatchedTrial
function Study:watch(options)
  local given = check.options("study:watch", options, WATCH_RULES)
  local rates = check.options("study:watch: rates", given.rates, RATE_RULES)
  local setting = check.merge(self.definition.base, given.setting or {})
  local rng = random.from("study:watch", given.seed)
  return Watched.new(Trial.new(self.definition, setting, rng, rng), rates)
end

---For a scene: the line of progress, and how the rates were chosen.
---@return string[]
function Study:notes()
  local is_measuring = self.sweep.done < self.sweep.total
  local notes = { (is_measuring and self.tuning or self.repeats):progress(), self.tuning:method() }
  if not is_measuring and self.sweep.diverged > 0 then table.insert(notes, self.sweep:progress()) end
  return notes
end

return study
