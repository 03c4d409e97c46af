-- The five modes of fitting { h, f }: what is pre-trained, and which problem the labels then pose.
local check = require "frm.base.check"
local fit_options = require "frm.fit.options"
local model = require "frm.model"
local parts = require "frm.regularize.parts"
local Pretraining = require "frm.regularize.pretraining"
local Problem = require "frm.risk.problem"
local Regularization = require "frm.regularize.regularization"
local regularizers = require "frm.regularize.regularizer"
local Staged = require "frm.regularize.staged"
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

---@param where string
---@param pair table
---@return Model
local function join(where, pair)
  pair = check.options(where .. ": { h, f }", pair, { h = "table!", f = "function!" })
  local f = tree.is_model(pair.f) and pair.f or model.fixed(function(code) return pair.f(code) end)
  return parts.join { h = model.check(where .. ": h", pair.h), f = f }
end

---@param where string
---@param options FitOptions
---@param mode string
local function check_mode(where, options, mode)
  if not options.regularizer then
    local needs_none = mode == "end_to_end" or mode == "frozen"
    if not needs_none then check.fail('%s: mode "%s" needs a regularizer', where, mode) end
    if options.unlabelled ~= nil and not options.mode then
      check.fail("%s: unlabelled rows need a regularizer", where)
    end
    return
  end
  regularizers.check(where, options.regularizer)
  if options.weight and not options.mode then
    check.fail('%s: weight is for the joint mode; add mode = "joint"', where)
  end
  if options.tau and not options.mode then
    check.fail('%s: tau is for the constrained mode; add mode = "constrained"', where)
  end
  if mode == "constrained" and not options.tau then
    check.fail("%s: the constrained mode needs tau, the most that the regularizer's loss may be", where)
  end
  check.options(where .. ": pretrain", options.pretrain, fit_options.PRETRAIN)
end

---@param where string
---@param pair Pair
---@param options FitOptions
---@return Plan
function Plan.new(where, pair, options)
  local mode = options.mode or (options.regularizer and "pretrain" or "end_to_end")
  local self = setmetatable({ where = where, options = options, mode = mode, joined = join(where, pair) }, Plan)
  check_mode(where, options, mode)
  if not options.regularizer or mode == "end_to_end" then return self end
  self.unlabelled = regularizers.unlabelled(where, options.unlabelled, self.joined.dtype, options.seed)
  if PRETRAINS[mode] then
    local inherited = { seed = options.seed, quiet = options.quiet, batch = options.unlabelled_batch }
    local h = parts.of(self.joined).h --[[@as Model]]
    self.pretraining =
      Pretraining.new(where, h, options.regularizer, self.unlabelled, check.merge(inherited, options.pretrain or {}))
  end
  return self
end

---@param h Model
---@return Problem
function Plan:pose(h)
  local options = self.options
  local f = parts.of(self.joined).f --[[@as Model]]
  if self.mode == "frozen" then
    local on_fixed_codes = model.public.model {
      params = { f = f.params }, dtype = self.joined.dtype,
      forward = function(p, x, rng) return f.forward(p.f, h(x), rng) end,
    }
    return Problem.new(self.where, on_fixed_codes, options)
  end
  local problem = Problem.new(self.where, parts.join({ h = h, f = f }, self.joined.dtype), options)
  if self.mode == "joint" or self.mode == "constrained" then
    problem.regularization = Regularization.new {
      regularizer = options.regularizer, g = (self.pretrained or options.regularizer).g, rows = self.unlabelled,
      batch = options.unlabelled_batch, weight = options.weight or 1,
      tau = self.mode == "constrained" and options.tau or nil,
    }
  end
  return problem
end

---@return Model h that the labelled steps start from
function Plan:start()
  if self.pretrained then return self.pretrained.h end
  local current = self.pretraining and self.pretraining:parts() or parts.of(self.joined)
  return current.h --[[@as Model]]
end

---@return Problem? problem nil until pre-training has finished
function Plan:ready()
  if self.pretraining and not self.pretraining.finished then return nil end
  if self.pretraining and not self.pretrained then self.pretrained = self.pretraining:result() end
  self.problem = self.problem or self:pose(self:start())
  return self.problem
end

---@param data Dataset
---@return Staged
function Plan:training(data)
  return Staged.new(self, data)
end

return Plan
