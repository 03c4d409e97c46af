-- The task of the masked scene: its data, its models, and how they are trained.
local frm = require "frm"

local SIZES = {
  small = { seeds = 4, runs = 16 },
  paper = { seeds = 10, runs = 200, search = { seeds = 3, rates = { 0.001, 0.003, 0.01, 0.03, 0.1, 0.3 } } },
}
local LAYER = { bias = false, init = "uniform", dtype = "f32" }
local SGD = { optimizer = "sgd", schedule = "linear", batch = 100 }

---h squares r projections of the other inputs. f weighs them, and the regularizer sums them to guess the first.
---@param setting { d: integer, r: integer }
---@param rng Rng
---@return Pair
---@return Regularizer
local function models(setting, rng)
  local function dense(name, inputs, outputs)
    return frm.nn.dense(inputs, outputs, frm.lists.merge(LAYER, { seed = rng:child(name) }))
  end
  local function without_first(x) return x:slice(2, 2) end
  local h = frm.nn.sequential { without_first, dense("w", setting.d - 1, setting.r), frm.square }
  local f = dense("a", setting.r, 1)
  local sum = frm.model { params = {}, forward = function(_, code) return code:sum(2, true) end }
  return { h = h, f = f }, frm.regularizers.masked(sum, { columns = { 1 } })
end

---@param knobs { unlabelled: integer, shift: number, size: string }
---@param rates table stored ones, by arm and case
---@return Study
return function(knobs, rates)
  return frm.experiment.study(frm.lists.merge(SIZES[knobs.size], {
    name = "masked",
    data = function(setting, rng)
      return frm.data.quadratic { d = setting.d, r = setting.r, with_sum = true, seed = rng }
    end,
    models = models,
    pretrain = frm.lists.merge(SGD, { steps = 20000, rate = 0.03, clip = 1, weight_decay = 3e-4 }),
    fit = frm.lists.merge(SGD, { steps = 10000, clip = 1 }),
    base = { labels = 300, d = 100, r = 30 },
    labels = { 100, 300, 1000, 3000, 10000 },
    vary = {
      { name = "r", label = "r, features", values = { 10, 20, 30, 40 } },
      { name = "d", label = "d, inputs", values = { 70, 100, 150, 200 }, relative = true }, -- as in the paper
    },
    unlabelled = knobs.unlabelled,
    shift = knobs.shift,
    decimals = 2,
    stored = rates,
    stored_for = { unlabelled = 10000, shift = 0 },
  }))
end
