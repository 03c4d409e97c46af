-- Fitting { h, f } in one of the five modes: first any pre-training, and then the fit to the labels.
local check = require "frm.base.check"
local explain = require "frm.risk.explain"
local fit_options = require "frm.fit.options"
local model = require "frm.model"
local parts = require "frm.regularize.parts"
local Penalty = require "frm.regularize.penalty"
local Pretraining = require "frm.regularize.pretraining"
local Problem = require "frm.risk.problem"
local regularizers = require "frm.regularize.regularizer"
local setup = require "frm.risk.setup"
local text = require "frm.base.text"
local Training = require "frm.fit.training"
local tree = require "frm.base.tree"

---@class Plan what the fits of one pair of models share, whatever their labelled rows
---@field where string
---@field options FitOptions
---@field mode string
---@field joined Model f after h, as they begin
---@field unlabelled? Tensor
---@field pretraining? Pretraining
---@field pretrained? Pretrained once that has finished
---@field private problem? Problem
local Plan = {}
Plan.__index = Plan

local PRETRAINS = { pretrain = true, frozen = true, constrained = true }
local TOLERANCE = 0.02 -- of tau, which noisy steps cannot meet exactly

---@param where string
---@param pair table
---@return Model
local function join(where, pair)
  pair = check.options(where .. ": { h, f }", pair, { h = "table!", f = "function!" })
  local f = tree.is_model(pair.f) and pair.f or model.fixed(function(code) return pair.f(code) end)
  return parts.join { h = model.check(where .. ": h", pair.h), f = f }
end

---@param where string
---@param pair { h: Model, f: Model|function }
---@param options FitOptions
---@return Plan
function Plan.new(where, pair, options)
  local mode = options.mode or (options.regularizer and "pretrain" or "end_to_end")
  local self = setmetatable({ where = where, options = options, mode = mode, joined = join(where, pair) }, Plan)
  if not options.regularizer then
    if mode == "end_to_end" and (options.mode or options.unlabelled == nil) or mode == "frozen" then return self end
    check.fail("%s: %s a regularizer", where, options.mode and ('mode "%s" needs'):format(mode)
      or "unlabelled rows need")
  end
  regularizers.check(where, options.regularizer)
  if not options.mode and (options.weight or options.tau) then
    check.fail('%s: %s; add mode = "%s"', where, options.weight and "weight is for the joint mode"
      or "tau is for the constrained mode", options.weight and "joint" or "constrained")
  end
  if mode == "constrained" and not options.tau then
    check.fail("%s: the constrained mode needs tau, the most that the regularizer's loss may be", where)
  end
  check.options(where .. ": pretrain", options.pretrain, fit_options.PRETRAIN)
  if mode == "end_to_end" then return self end
  self.unlabelled = regularizers.unlabelled(where, options.unlabelled, self.joined.dtype, options.seed)
  self.pretraining = PRETRAINS[mode] and Pretraining.new(where, parts.of(self.joined).h, options.regularizer,
    self.unlabelled, check.merge({ seed = options.seed, quiet = options.quiet, batch = options.unlabelled_batch },
      options.pretrain or {})) or nil
  return self
end

---@param h Model
---@return Problem
function Plan:pose(h)
  local options, f = self.options, parts.of(self.joined).f --[[@as Model]]
  if self.mode == "frozen" then
    return Problem.new(self.where, model.public.model {
      params = { f = f.params }, dtype = self.joined.dtype,
      forward = function(p, x, rng) return f.forward(p.f, h(x), rng) end,
    }, options)
  end
  local problem = Problem.new(self.where, parts.join({ h = h, f = f }, self.joined.dtype), options)
  if self.mode == "joint" or self.mode == "constrained" then
    problem.penalty = Penalty.new {
      regularizer = options.regularizer, g = (self.pretrained or options.regularizer).g, rows = self.unlabelled,
      batch = options.unlabelled_batch, weight = options.weight or 1,
      tau = self.mode == "constrained" and options.tau or nil,
    }
  end
  return problem
end

---@return Model h that the labelled steps start from
function Plan:start()
  return (self.pretrained or self.pretraining and self.pretraining:parts() or parts.of(self.joined)).h --[[@as Model]]
end

---@return Problem? problem nil until pre-training has finished
function Plan:ready()
  if self.pretraining and not self.pretraining.finished then return nil end
  self.pretrained = self.pretrained or self.pretraining and self.pretraining:result()
  self.problem = self.problem or self:pose(self:start())
  return self.problem
end

---@class Staged a fit of { h, f } in progress, with the methods of a training
---@field plan Plan
---@field data Dataset
---@field training? Training once any pre-training has finished
---@field finished boolean
local Staged = { __name = "training" }
Staged.__index = Staged

---@param data Dataset
---@return Staged
function Plan:training(data)
  local staged, problem = setmetatable({ plan = self, data = data, finished = false }, Staged), self:ready()
  if problem then
    staged.training = Training.new(problem, data)
  else -- bad labelled rows should not wait for the end of pre-training
    problem = self:pose(self:start())
    explain(function() setup.require_finite_start(problem, setup.batch(problem, data)) end)
  end
  return staged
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
  return problem:error(problem.start, setup.batch(problem, data or self.data))
end

---@param fit Fit
---@param plan Plan
---@return string? note
local function broken_constraint(fit, plan)
  local tau, reached = plan.options.tau --[[@as number]], plan.pretrained.loss
  if fit.regularization <= tau + TOLERANCE * math.abs(tau) then return nil end
  return ("the constraint does not hold: the regularizer's loss is %s, above tau = %s; %s"):format(
    text.number(fit.regularization), text.number(tau), reached > tau
      and ("pre-training alone reached only %s, so raise tau or pre-train for longer"):format(text.number(reached))
      or 'take more steps, or let the rate fall (schedule = "linear")')
end

---@return Fit
function Staged:result()
  if not self.training then check.fail "result: pre-training has not finished, so there is no fit yet" end
  local plan, fit = self.plan, self.training:result()
  local penalty, options = self.training.problem.penalty, plan.options
  fit.model = self:complete(fit.model)
  local own = parts.of(fit.model)
  fit.params, fit.h, fit.f, fit.mode, fit.pretrained = fit.model.params, own.h, own.f, plan.mode, plan.pretrained
  fit.g = plan.pretrained and plan.pretrained.g
  if penalty then
    local leaves, carried = self.training.supervisor:companions()
    fit.g = penalty:g_at(leaves, fit.model.dtype)
    fit.multiplier = penalty.tau and penalty:multiplier(carried.multiplier):item()
  end
  fit.regularization = plan.unlabelled and options.regularizer:evaluate(fit.h, plan.unlabelled,
    { g = fit.g, batch = options.unlabelled_batch, seed = options.seed })
  if plan.mode == "constrained" then fit.notes[#fit.notes + 1] = broken_constraint(fit, plan) end
  return fit
end

return Plan
