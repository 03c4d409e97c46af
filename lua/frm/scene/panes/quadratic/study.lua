-- The study of the regularization paper's appendix D, for any regularizer: its data, sizes and labelled training.
local check = require "frm.base.check"
local quadratic = require "frm.data.quadratic"
local study = require "frm.experiment.study"

local SEARCH = { seeds = 3, rates = { 0.001, 0.003, 0.01, 0.03, 0.1, 0.3 } }
local SGD = { optimizer = "sgd", schedule = "linear", batch = 100 }

---@param task QuadraticTask
---@param knobs { unlabelled: integer, shift: number, size: string }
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
    models = task.models,
    pretrain = check.merge(SGD, task.pretrain or {}),
    fit = check.merge(SGD, { steps = 10000, clip = 1 }),
    base = { labels = 300, d = 100, r = 30 },
    labels = { 100, 300, 1000, 3000, 10000 },
    vary = {
      { name = "r", label = "r, directions that matter", values = { 10, 20, 30, 40 } },
      { name = "d", label = "d, inputs", values = { 70, 100, 150, 200 }, relative = true }, -- as in the paper
    },
    unlabelled = knobs.unlabelled,
    shift = knobs.shift,
    decimals = 2,
    stored = task.rates,
    stored_for = { unlabelled = 10000, shift = 0 },
  }))
end
