-- The task of the autoencoder scene: its models, its regularizer and its learning rates.
local frm = require "frm"

---h projects x on r directions, and f weighs their squares. The regularizer rebuilds x from the projection.
---@param setting { d: integer, r: integer }
---@param rng Rng
---@return Pair
---@return Regularizer
local function models(setting, rng)
  local function dense(name, inputs, outputs)
    return frm.nn.dense(inputs, outputs, { bias = false, init = "uniform", dtype = "f32", seed = rng:child(name) })
  end
  local h = dense("w", setting.d, setting.r)
  local f = frm.nn.sequential { frm.square, dense("a", setting.r, 1) }
  local decoder = dense("v", setting.r, setting.d)
  return { h = h, f = f }, frm.regularizers.autoencoder(decoder, { orthonormal = 0.1 })
end

return {
  models = models,
  pretrain = { steps = 5000, rate = 0.03 },
  lemma = 6,
  paper_runs = 1000,
  rates = { -- as size=paper finds them, by arm and case
    end_to_end = {
      base = 0.03, labels100 = 0.03, labels1000 = 0.1, labels3000 = 0.1, labels10000 = 0.1,
      r10 = 0.1, r20 = 0.1, r40 = 0.03, d70 = 0.03, d150 = 0.03, d200 = 0.03,
    },
    regularized = {
      base = 0.01, labels100 = 0.01, labels1000 = 0.03, labels3000 = 0.03, labels10000 = 0.03,
      r10 = 0.03, r20 = 0.03, r40 = 0.003, d70 = 0.003, d150 = 0.01, d200 = 0.01,
    },
  },
  live_rates = { -- by the number of labels; docs/regularization-experiments.md says how they were searched
    [10] = { end_to_end = 0.03, regularized = 0.01 },
    [20] = { end_to_end = 0.1, regularized = 0.03 },
    [50] = { end_to_end = 0.1, regularized = 0.03 },
    [100] = { end_to_end = 0.1, regularized = 0.03 },
    [200] = { end_to_end = 0.3, regularized = 0.03 },
  },
}
