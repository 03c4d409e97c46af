-- One draw of the pictures, on which a network with the chosen regularizer and one without it are trained in step.
local frm = require "frm"
local rates = require "regularizers.rates"
local task = require "regularizers.task"

local ARMS = frm.experiment.arms.NAMES
local PRETRAINING_STRIDE = 16 -- gradient steps in one visible step
local LABELLED_STRIDE = 8
local SHOWN_ROWS = 300

---@class StrokesLive
---@field pictures PictureTask
---@field h Model as the unlabelled rows leave it, or as it ends where there is no pre-training
---@field shown Dataset noisy pictures that no training sees
---@field clean Tensor the same without noise
---@field curves table<string, { steps: integer[], accuracies: number[] }> by arm, on the test rows
---@field private trainings table<string, Staged> by arm
---@field private test Dataset
---@field private is_joint boolean
local Live = {}
Live.__index = Live

---@param run Run
---@return StrokesLive
function Live.new(run)
  local knobs = run.knobs
  local rng = run.rng:child "live"
  local pictures = task.pictures(knobs, knobs.regularizer)
  local self = setmetatable({ pictures = pictures, trainings = {}, curves = {} }, Live)
  self.test = task.test_rows(pictures, rng)
  self.shown, self.clean = pictures.sample(SHOWN_ROWS, rng:child "shown")
  for _, arm in ipairs(ARMS) do
    local point = { regularizer = knobs.regularizer, arm = arm, rate = rates[knobs.pictures][knobs.regularizer][arm] }
    self.trainings[arm], self.h = task.begin(knobs, pictures, point, rng)
    self.curves[arm] = { steps = {}, accuracies = {} }
    self:measure(arm)
  end
  self.is_joint = task.mode(knobs, { regularizer = knobs.regularizer, arm = "regularized" }) == "joint"
  return self
end

---@private
---@param arm string
function Live:measure(arm)
  local training = self.trainings[arm]
  local guesses = training:model()(self.test.x):argmax(2, true)
  table.insert(self.curves[arm].steps, training:steps())
  table.insert(self.curves[arm].accuracies, 100 * guesses:eq(self.test.y):mean():item())
end

---@return boolean
function Live:is_pretraining()
  return self.trainings.regularized.training == nil
end

---Takes a fixed number of steps, so that a replay passes through the same pictures.
---@param training Staged
---@param stride integer
local function advance_stage(training, stride)
  local stage = training:stage()
  local goal = stage:steps() + stride
  while not stage.finished and stage:steps() < goal do training:advance(goal - stage:steps()) end
end

---@private
function Live:follow_h()
  self.h = self.h:with(self.trainings.regularized:model().params.h)
end

---The plain arm needs no pre-training, so it sets off at once.
---@return boolean finished
function Live:step()
  local plain = self.trainings.end_to_end
  local regularized = self.trainings.regularized
  if not plain.finished then
    advance_stage(plain, LABELLED_STRIDE)
    self:measure "end_to_end"
  end
  if self:is_pretraining() then
    advance_stage(regularized, PRETRAINING_STRIDE)
    self:follow_h()
    return false
  end
  advance_stage(regularized, LABELLED_STRIDE)
  self:measure "regularized"
  if self.is_joint then self:follow_h() end
  return regularized.finished
end

---@param arm string
---@return number percent of the test rows that it gets right, as it stands
function Live:accuracy(arm)
  local accuracies = self.curves[arm].accuracies
  return accuracies[#accuracies]
end

---@return Tensor weights [units, pixels] of h's one matrix
function Live:weights()
  local matrix
  frm.map_params(self.h, function(values)
    if values:rank() == 2 then matrix = values end
    return values
  end)
  return #matrix == self.pictures.units and matrix or matrix:transpose()
end

---@return number percent of the shown pictures whose nearest code is that of a picture of the same class
function Live:alike_neighbours()
  local distances = frm.space.distances(self.h(self.shown.x))
  local nearest = frm.eye(SHOWN_ROWS):where(math.huge, distances):argmin(2)
  return 100 * self.shown.y:take(nearest):eq(self.shown.y):mean():item()
end

return Live
