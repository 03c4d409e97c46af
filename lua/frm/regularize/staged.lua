-- A fit of { h, f } in progress: first any pre-training, and then the fit to the labels.
local check = require "frm.base.check"
local explain = require "frm.risk.explain"
local measure = require "frm.risk.measure"
local parts = require "frm.regularize.parts"
local setup = require "frm.risk.setup"
local text = require "frm.base.text"
local Training = require "frm.fit.training"

---@class Staged with the methods of a training
---@field plan Plan
---@field data Dataset
---@field training? Training once any pre-training has finished
---@field finished boolean
local Staged = { __name = "training" }
Staged.__index = Staged

local TOLERANCE = 0.02 -- of tau, which noisy steps cannot meet exactly

---@param plan Plan
---@param data Dataset
---@return Staged
function Staged.new(plan, data)
  local self = setmetatable({ plan = plan, data = data, finished = false }, Staged)
  local problem = plan:ready()
  if problem then
    self.training = Training.new(problem, data)
  else -- bad labelled rows should not wait for the end of pre-training
    problem = plan:pose(plan:start())
    explain(problem, function() setup.require_finite_start(problem, setup.batch(problem, data)) end)
  end
  return self
end

---@return Training|Pretraining stage the one in progress
function Staged:stage()
  return self.training or assert(self.plan.pretraining)
end

---@param most? integer steps
---@return boolean finished
function Staged:advance(most)
  check.receiver(self, Staged, "training:advance()")
  if self.training then
    self.finished = self.training:advance(most)
  elseif self.plan.pretraining:advance(most) then
    self.training = Training.new(self.plan:ready() --[[@as Problem]], self.data)
  end
  return self.finished
end

---@return integer steps on the labelled rows, so far
function Staged:steps()
  return self.training and self.training:steps() or 0
end

---@param trained? Model what the labelled steps have made
---@return Model joined f after h
function Staged:complete(trained)
  local plan = self.plan
  if trained and plan.mode ~= "frozen" then return trained end
  local joined = parts.join({ h = plan:start(), f = parts.of(plan.joined).f }, plan.joined.dtype)
  return trained and joined:with(trained.params) or joined
end

---@return Model model f after h, as they stand
function Staged:model()
  return self:complete(self.training and self.training:model())
end

---@param data? Dataset by default the training rows
---@return number error as the model stands
function Staged:error(data)
  if self.training then return self.training:error(data) end
  local problem = self.plan:pose(self.plan:start())
  return measure.error(problem, problem.start, setup.batch(problem, data or self.data))
end

---@param fit Fit
---@param plan Plan
---@return string? note
local function broken_constraint(fit, plan)
  local tau = plan.options.tau --[[@as number]]
  if fit.regularization <= tau + TOLERANCE * math.abs(tau) then return nil end
  local advice = 'take more steps, or let the rate fall (schedule = "linear")'
  if plan.pretrained.loss > tau then
    advice = ("pre-training alone reached only %s, so raise tau or pre-train for longer"):format(
      text.number(plan.pretrained.loss))
  end
  return ("the constraint does not hold: the regularizer's loss is %s, above tau = %s; %s"):format(
    text.number(fit.regularization), text.number(tau), advice)
end

---@return Fit
function Staged:result()
  if not self.training then check.fail "result: pre-training has not finished, so there is no fit yet" end
  local plan = self.plan
  local fit = self.training:result()
  fit.model = self:complete(fit.model)
  fit.params = fit.model.params
  fit.h = parts.of(fit.model).h
  fit.f = parts.of(fit.model).f
  fit.g = plan.pretrained and plan.pretrained.g
  fit.mode = plan.mode
  fit.pretrained = plan.pretrained

  local regularization = self.training.problem.regularization
  if regularization then
    local leaves, carried = self.training.supervisor:companions()
    fit.g = regularization:g_at(leaves, fit.model.dtype)
    if regularization.tau then fit.multiplier = regularization:multiplier(carried.multiplier):item() end
  end
  if plan.unlabelled then
    local settings = { g = fit.g, batch = plan.options.unlabelled_batch, seed = plan.options.seed }
    fit.regularization = plan.options.regularizer:evaluate(fit.h, plan.unlabelled, settings)
  end
  local note = plan.mode == "constrained" and broken_constraint(fit, plan)
  if note then table.insert(fit.notes, note) end
  return fit
end

return Staged
