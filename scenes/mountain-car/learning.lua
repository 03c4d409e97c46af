-- Learning the car's values: a linear function of its features, fitted to temporal differences by SGD.
-- The sweep's trials and the live run both use it.
local car = require "mountain-car.car"
local frm = require "frm"

local learning = {}

local TRIAL = { transitions = 20000, test_states = 5000, steps = 10000 }
local CHECKS = 20
local BATCH = 256
local DAMPING = 0.001

local RATES = { -- by sampling and layout
  uniform = { uniform = { erm = 256, frm = 1024, semi = 64 }, dense = { erm = 256, frm = 512, semi = 32 } },
  episodes = { uniform = { erm = 512, frm = 128, semi = 64 }, dense = { erm = 256, frm = 128, semi = 128 } },
}

learning.METHODS = { "erm", "frm", "semi" }
learning.STYLES = {
  erm = { color = "erm", label = "ERM" },
  frm = { color = "frm", label = "FRM" },
  semi = { color = "accent", label = "TD" },
}
learning.CHECKED_STEPS = frm.range(CHECKS) * (TRIAL.steps // CHECKS)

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

---@class CarSetting
---@field sampling string "uniform" or "episodes"
---@field layout string "uniform" or "dense"

---@class CarExperience
---@field features Tensor [transitions, FEATURES] of the states that the car was in
---@field following Tensor the discounted features of the states that came next
---@field test { features: Tensor, values: Tensor } other states, and their true values

---@param setting CarSetting
---@param method string
---@return number rate the one that the search at size=paper chose
function learning.stored_rate(setting, method)
  return RATES[setting.sampling][setting.layout][method]
end

---@param setting CarSetting
---@param size { transitions: integer, test_states: integer }
---@param rng Rng
---@return CarExperience
function learning.experience(setting, size, rng)
  local seen = car.states(rng:child "train", size.transitions, setting.sampling)
  local unseen = car.states(rng:child "test", size.test_states, setting.sampling)
  local features, following = car.transitions(seen, setting.layout)
  local test = { features = car.features(unseen, setting.layout), values = car.values(unseen) }
  return { features = features, following = following, test = test }
end

---V(s) - gamma V(s') should be the reward, -1. That is a linear regression, which FRM weighs.
---@param experience CarExperience
---@param method string
---@return Model
---@return Dataset
local function pose(experience, method)
  local features, following = experience.features, experience.following
  local rewards = frm.full({ #features, 1 }, -1, "f32")
  if method == "semi" then
    return semi_gradient, frm.dataset { x = frm.concat({ features, following }, 2), y = rewards }
  end
  local data = frm.dataset { x = features - following, y = rewards }
  if method == "erm" then return value, data end
  local weights = frm.fit(value, data, { risk = "frm", damping = DAMPING, quiet = true }).weights
  local roots = assert(weights):sqrt():unsqueeze(2):astype "f32"
  return value, frm.dataset { x = data.x * roots, y = data.y * roots }
end

---@param experience CarExperience
---@param method string
---@param options FitOptions with the `rate` and the number of `steps`
---@return Training
function learning.training(experience, method, options)
  local model, data = pose(experience, method)
  local descent = { optimizer = "sgd", momentum = 0, batch = BATCH, quiet = true }
  return frm.training(model, data, frm.lists.merge(descent, options))
end

---@param experience CarExperience
---@param weights Tensor [FEATURES, 1]
---@return number error the root mean squared distance from the true values of the test states
function learning.error(experience, weights)
  local test = experience.test
  return (test.features:matmul(weights) - test.values):square():mean():sqrt():item()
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
  local experience = learning.experience(point, TRIAL, rng)
  local result = {}
  local function measure(progress)
    result.error = learning.error(experience, progress.model.params.weight)
    result[learning.error_at(progress.step)] = result.error
  end
  local training = learning.training(experience, point.method,
    { rate = point.rate, steps = TRIAL.steps, every = TRIAL.steps // CHECKS, callback = measure })
  repeat until training:advance()
  local fit = training:result()
  local is_shown = point.seed == 1 and not point.searching
  if is_shown then result.weights = fit.params.weight:totable() end
  return result
end

return learning
