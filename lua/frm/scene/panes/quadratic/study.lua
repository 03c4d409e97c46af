-- The study of the regularization paper's appendix D, for any regularizer: its data, sizes and labelled training.
local check = require "frm.base.check"
local helpers = require "frm.base.public"
local quadratic = require "frm.data.quadratic"
local study = require "frm.experiment.study"

local SEARCH = { seeds = 3, rates = { 0.001, 0.003, 0.01, 0.03, 0.1, 0.3 } }
local SGD = { optimizer = "sgd", schedule = "linear", batch = 100 }
local USUAL_LABELS = 300
local USUAL_INPUTS = 100

---A layer's starting weights shrink with the root of its number of inputs. This undoes that.
---@param models fun(setting: { d: integer, r: integer }, rng: Rng): Pair, Regularizer
---@return fun(setting: { d: integer, r: integer }, rng: Rng): Pair, Regularizer
local function with_fixed_start(models)
  return function(setting, rng)
    local pair, regularizer = models(setting, rng)
    local factor = math.sqrt(setting.d / USUAL_INPUTS)
    local h = pair.h:with(helpers.map_params(pair.h, function(weights) return weights * factor end))
    return { h = h, f = pair.f }, regularizer
  end
end

---The stored rates of the cases that vary r or d belong to the usual number of labels. With another number, those
---cases take that number's rate.
---@param stored table<string, table<string, number>> by arm and case
---@param labels integer of the base case
---@return table<string, table<string, number>>
local function rates_for(stored, labels)
  if labels == USUAL_LABELS then return stored end
  local moved = {}
  for arm, by_case in pairs(stored) do
    moved[arm] = { ["labels" .. USUAL_LABELS] = by_case.base }
    for case, rate in pairs(by_case) do
      moved[arm][case] = case:find "^labels" and rate or by_case["labels" .. labels]
    end
  end
  return moved
end

---@param task QuadraticTask
---@param knobs { unlabelled: integer, shift: number, start: string, savings: integer, size: string }
---@return Study
return function(task, knobs)
  local sizes = {
    small = { seeds = 4, runs = 16, search = not task.rates and SEARCH or nil },
    paper = { seeds = 10, runs = task.paper_runs, search = SEARCH },
  }
  return study.new(check.merge(sizes[knobs.size], {
    name = task.name,
    data = function(setting, rng)
      return quadratic.quadratic { d = setting.d, r = setting.r, with_sum = task.with_sum, seed = rng }
    end,
    models = knobs.start == "fixed" and with_fixed_start(task.models) or task.models,
    pretrain = check.merge(SGD, task.pretrain or {}),
    fit = check.merge(SGD, { steps = 10000, clip = 1 }),
    base = { labels = knobs.savings, d = USUAL_INPUTS, r = 30 },
    labels = { 100, 300, 1000, 3000, 10000 },
    vary = {
      { name = "r", label = "r, directions that matter", values = { 10, 20, 30, 40 } },
      { name = "d", label = "d, inputs", values = { 70, 100, 150, 200 }, relative = true }, -- as in the paper
    },
    unlabelled = knobs.unlabelled,
    shift = knobs.shift,
    decimals = 2,
    stored = task.rates and rates_for(task.rates, knobs.savings),
    stored_for = { unlabelled = 10000, shift = 0 },
  }))
end
