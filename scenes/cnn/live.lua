-- The run to watch: ERM and FRM train the same network on the same eight images.
local task = require "cnn.task"

local STEPS_IN_A_FRAME = 2
local STEPS_BETWEEN_CHECKS = 6

---@class CnnLearner
---@field training Training
---@field model? Model
---@field train number[] errors, at each of the live run's `checked_steps`
---@field test number[]

---@class CnnLive: Live
---@field problem CnnProblem
---@field learners table<string, CnnLearner> by method
---@field steps integer taken so far
---@field checked_steps integer[]
---@field zero number the test error of always predicting 0
local Live = { METHODS = { "erm", "frm" } }
Live.__index = Live

---@param run Run
---@return CnnLive
function Live.new(run)
  local problem = task.problem(run.images, { setting = "base" }, run.rng:child "live")
  local self = setmetatable({ problem = problem, learners = {}, checked_steps = {} }, Live)
  self.zero = task.error_of_zero(problem)
  for _, method in ipairs(Live.METHODS) do
    local training = task.training(problem, method, run.knobs[method .. "_rate"])
    self.learners[method] = { training = training, train = {}, test = {} }
  end
  self:advance_to(0)
  return self
end

---@param steps integer
function Live:advance_to(steps)
  local is_checked = steps % STEPS_BETWEEN_CHECKS == 0
  self.steps = steps
  if is_checked then table.insert(self.checked_steps, steps) end
  for _, learner in pairs(self.learners) do
    local training = learner.training
    while training:steps() < steps do training:advance(steps - training:steps()) end
    learner.model = training:model()
    if is_checked then
      local train, test = task.errors(self.problem, learner.model(self.problem.x))
      table.insert(learner.train, train)
      table.insert(learner.test, test)
    end
  end
end

---@return boolean finished
function Live:step()
  self:advance_to(self.steps + STEPS_IN_A_FRAME)
  return self.steps >= task.STEPS
end

---@param method string
---@param count integer
---@return Tensor outputs [count] for the first images, of which the first eight are the labelled ones
function Live:outputs(method, count)
  return self.learners[method].model(self.problem.x:slice(1, 1, count)):flatten()
end

---@param method string
---@param part "train"|"test"
---@return number error as the method's network stands
function Live:error(method, part)
  return self.learners[method][part][#self.checked_steps]
end

return Live
