-- The task of the masked scene: its models, its regularizer and its learning rates.
local frm = require "frm"

---h squares r projections of the other inputs. f weighs them, and the regularizer sums them to guess the first.
---@param setting { d: integer, r: integer }
---@param rng Rng
---@return Pair
---@return Regularizer
local function models(setting, rng)
  local function dense(name, inputs, outputs)
    return frm.nn.dense(inputs, outputs, { bias = false, init = "uniform", dtype = "f32", seed = rng:child(name) })
  end
  local function without_first(x) return x:slice(2, 2) end
  local h = frm.nn.sequential { without_first, dense("w", setting.d - 1, setting.r), frm.square }
  local f = dense("a", setting.r, 1)
  local sum = frm.model { params = {}, forward = function(_, code) return code:sum(2, true) end }
  return { h = h, f = f }, frm.regularizers.masked(sum, { columns = { 1 } })
end

return {
  models = models,
  with_sum = true,
  pretrain = { steps = 20000, rate = 0.03, clip = 1, weight_decay = 3e-4 },
  lemma = 7,
  paper_runs = 200,
  rates = { -- as size=paper finds them, by arm and case
    end_to_end = {
      base = 0.03, labels100 = 0.03, labels1000 = 0.1, labels3000 = 0.1, labels10000 = 0.1,
      r10 = 0.1, r20 = 0.1, r40 = 0.03, d70 = 0.03, d150 = 0.03, d200 = 0.03,
    },
    regularized = {
      base = 0.01, labels100 = 0.01, labels1000 = 0.03, labels3000 = 0.03, labels10000 = 0.03,
      r10 = 0.01, r20 = 0.03, r40 = 0.01, d70 = 0.01, d150 = 0.01, d200 = 0.03,
    },
  },
  live_rates = { -- by the number of labels; docs/regularization-experiments.md says how they were searched
    [10] = { end_to_end = 0.03, regularized = 0.01 },
    [20] = { end_to_end = 0.1, regularized = 0.03 },
    [50] = { end_to_end = 0.1, regularized = 0.03 },
    [100] = { end_to_end = 0.1, regularized = 0.03 },
    [200] = { end_to_end = 0.3, regularized = 0.01 },
  },
}
