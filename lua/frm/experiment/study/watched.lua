-- One trial of a study, a frame at a time. In the first half of the frames the regularizer pre-trains h, while the
-- other arm learns from the labels alone. In the second half the pre-trained h learns from the same labels.
local fitting = require "frm.fit"
local loss = require "frm.risk.loss"
local pretraining = require "frm.regularize"

---@class ErrorCurve
---@field steps integer[] of training on the labels
---@field errors number[] on the unseen rows, after each

---@class WatchedTrial
---@field source StudySource
---@field unlabelled Dataset
---@field unseen Dataset
---@field baseline number the error on those of always predicting their mean
---@field pretrained Parts h and g, as pre-training has left them so far
---@field is_pretraining boolean
---@field curves table<string, ErrorCurve> by arm
---@field private trial StudyTrial
---@field private rates table<string, number> by arm
---@field private pretraining Pretraining
---@field private trainings table<string, Staged> by arm
---@field private frame integer within this half
local Watched = {}
Watched.__index = Watched

local FRAMES = 50 -- in each half

---Most of the change comes early in training, so early frames take few steps.
---@param training Pretraining|Staged
---@param total? integer its steps; a solver that has no fixed number finishes in the last frame
---@param frame integer
local function advance_to(training, total, frame)
  local goal = math.ceil((total or FRAMES) * (frame / FRAMES) ^ 3)
  while not training.finished and training:steps() < goal do training:advance(goal - training:steps()) end
  while not training.finished and frame == FRAMES do training:advance() end
end

---@private
---@param arm string
function Watched:record(arm)
  local training = self.trainings[arm]
  local predictions = self.trial:in_units(training:model()(self.unseen.x))
  local targets = self.trial:in_units(self.unseen.y)
  table.insert(self.curves[arm].steps, training:steps())
  table.insert(self.curves[arm].errors, loss.public.mse(predictions, targets):item())
end

---@private
---@param arm string
---@param h Model
function Watched:begin(arm, h)
  self.trainings[arm] = self.trial:fit(fitting.public.training, h, self.rates[arm]) --[[@as Staged]]
  self:record(arm)
end

---@param trial StudyTrial
---@param rates table<string, number> by arm
---@return WatchedTrial
function Watched.new(trial, rates)
  local self = setmetatable({
    trial = trial, rates = rates, source = trial.source, unlabelled = trial:unlabelled(), unseen = trial:unseen(),
    pretraining = trial:pretrain(pretraining.pretraining), is_pretraining = true, trainings = {}, frame = 0,
    curves = { end_to_end = { steps = {}, errors = {} }, regularized = { steps = {}, errors = {} } },
  }, Watched)
  self.pretrained = self.pretraining:parts()
  self.baseline = trial:in_units(self.unseen.y):var():item()
  self:begin("end_to_end", trial.models.h)
  return self
end

---@private
---@param arm string
function Watched:train(arm)
  local training = self.trainings[arm]
  advance_to(training, training:stage().solver.total, self.frame)
  self:record(arm)
end

---@return boolean finished
function Watched:step()
  self.frame = self.frame + 1
  if not self.is_pretraining then
    self:train "regularized"
    return self.frame >= FRAMES
  end
  self:train "end_to_end"
  advance_to(self.pretraining, self.pretraining.solver.total, self.frame)
  self.pretrained = self.pretraining:parts()
  if self.frame == FRAMES then
    self.is_pretraining = false
    self.frame = 0
    self:begin("regularized", self.pretrained.h --[[@as Model]])
  end
  return false
end

return Watched
