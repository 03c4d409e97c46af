-- The task of the autoencoder scene: its data, its models, and how they are trained.
local frm = require "frm"

local SIZES = {
  small = { seeds = 4, runs = 16 },
  paper = { seeds = 10, runs = 1000, search = { seeds = 3, rates = { 0.001, 0.003, 0.01, 0.03, 0.1, 0.3 } } },
}
local LAYER = { bias = false, init = "uniform", dtype = "f32" }
local SGD = { optimizer = "sgd", schedule = "linear", batch = 100 }

---h projects x on r directions, and f weighs their squares. The regularizer rebuilds x from the projection.
---@param setting { d: integer, r: integer }
---@param rng Rng
---@return Pair
---@return Regularizer
local function models(setting, rng)
  local function dense(name, inputs, outputs)
    return frm.nn.dense(inputs, outputs, frm.lists.merge(LAYER, { seed = rng:child(name) }))
  end
  local h = dense("w", setting.d, setting.r)
  local f = frm.nn.sequential { frm.square, dense("a", setting.r, 1) }
  local decoder = dense("v", setting.r, setting.d)
  return { h = h, f = f }, frm.regularizers.autoencoder(decoder, { orthonormal = 0.1 })
end

---@param knobs { unlabelled: integer, shift: number, size: string }
---@param rates table stored ones, by arm and case
---@return Study
return function(knobs, rates)
  return frm.experiment.study(frm.lists.merge(SIZES[knobs.size], {
    name = "autoencoder",
    data = function(setting, rng)
      return frm.data.quadratic { d = setting.d, r = setting.r, seed = rng }
    end,
    models = models,
    pretrain = frm.lists.merge(SGD, { steps = 5000, rate = 0.03 }),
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
