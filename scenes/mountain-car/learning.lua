-- One trial of the mountain-car scene: a linear value function, learned from temporal differences by SGD.
local car = require "mountain-car.car"
local frm = require "frm"

local learning = {}

local TRANSITIONS = 20000
local TEST_STATES = 5000
local STEPS = 10000
local CHECKS = 20
local BATCH = 256
local DAMPING = 0.001

learning.CHECKED_STEPS = frm.range(CHECKS) * (STEPS // CHECKS)

local value = frm.nn.dense(car.FEATURES, 1, { init = "zeros", bias = false, dtype = "f32" })

-- Its x is the features of a state, then those of the next, through which no gradient flows.
local semi_gradient = frm.model {
  params = value.params, dtype = "f32",
  forward = function(p, x)
    local here = x:slice(2, 1, car.FEATURES):matmul(p.weight)
    local following = x:slice(2, car.FEATURES + 1):matmul(p.weight)
    return here - following:stop_gradient()
  end,
}

---V(s) - gamma V(s') should be the reward, -1. That is a linear regression, which FRM weighs.
---@param point { sampling: string, layout: string, method: string }
---@param rng Rng
---@return Model
---@return Dataset
local function pose(point, rng)
  local features, following = car.transitions(car.states(rng, TRANSITIONS, point.sampling), point.layout)
  local rewards = frm.full({ TRANSITIONS, 1 }, -1, "f32")
  if point.method == "semi" then
    return semi_gradient, frm.dataset { x = frm.concat({ features, following }, 2), y = rewards }
  end
  local data = frm.dataset { x = features - following, y = rewards }
  if point.method == "erm" then return value, data end
  local weights = frm.fit(value, data, { risk = "frm", damping = DAMPING, quiet = true }).weights
  local roots = assert(weights):sqrt():unsqueeze(2):astype "f32"
  return value, frm.dataset { x = data.x * roots, y = data.y * roots }
end

---@param step number
---@return string field of a trial's result
function learning.error_at(step)
  return ("at %d"):format(step)
end

---@param point table
---@param rng Rng
---@return table result the root mean squared `error`, the same at each checked step, and the `weights`
function learning.trial(point, rng)
  local model, data = pose(point, rng:child "train")
  local unseen = car.states(rng:child "test", TEST_STATES, point.sampling)
  local features = car.features(unseen, point.layout)
  local truth = car.values(unseen)
  local result = {}
  local function measure(progress)
    result.error = (features:matmul(progress.model.params.weight) - truth):square():mean():sqrt():item()
    result[learning.error_at(progress.step)] = result.error
  end
  local fit = frm.fit(model, data, {
    optimizer = "sgd", momentum = 0, rate = point.rate, batch = BATCH, steps = STEPS,
    every = STEPS // CHECKS, callback = measure, quiet = true,
  })
  local is_shown = point.seed == 1 and not point.searching
  if is_shown then result.weights = fit.params.weight:totable() end
  return result
end

return learning
