-- The run to watch: all three methods learn from the same transitions, while the car drives.
local car = require "mountain-car.car"
local frm = require "frm"
local learning = require "mountain-car.learning"

local SIZE = { transitions = 4000, test_states = 1000 }
local STEPS_IN_A_FRAME = 20
-- The stored rates are close to unstable ones, and on a fifth of the transitions they sometimes diverge.
local SHARE_OF_RATE = 0.5

---@class CarLearner
---@field training Training
---@field weights Tensor [FEATURES, 1]
---@field errors number[] at each of the live run's `steps`

---@class CarLive: Live
---@field experience CarExperience
---@field learners table<string, CarLearner> by method
---@field steps integer[] those at which the errors were measured
local Live = { STEPS = 3000, TRANSITIONS = SIZE.transitions }
Live.__index = Live

---@param run Run
---@return CarLive
function Live.new(run)
  local setting = { sampling = run.knobs.sampling, layout = run.knobs.layout }
  local experience = learning.experience(setting, SIZE, run.rng:child "live")
  local self = setmetatable({ experience = experience, learners = {}, steps = {} }, Live)
  for _, method in ipairs(learning.METHODS) do
    local rate = SHARE_OF_RATE * learning.stored_rate(setting, method)
    local training = learning.training(experience, method, { rate = rate, steps = Live.STEPS })
    self.learners[method] = { training = training, weights = frm.zeros { car.FEATURES, 1 }, errors = {} }
  end
  self:advance_to(0)
  return self
end

---@param step integer
function Live:advance_to(step)
  table.insert(self.steps, step)
  for _, learner in pairs(self.learners) do
    local training = learner.training
    while training:steps() < step do training:advance(step - training:steps()) end
    learner.weights = training:model().params.weight
    table.insert(learner.errors, learning.error(self.experience, learner.weights))
  end
end

---@return boolean finished
function Live:step()
  local step = self.steps[#self.steps] + STEPS_IN_A_FRAME
  self:advance_to(step)
  return step >= Live.STEPS
end

---@param method string
---@return number error of its values, as they stand
function Live:error(method)
  return self.learners[method].errors[#self.steps]
end

return Live
