-- Lowering a regularizer's loss alone, over h and g.
local check = require "frm.base.check"
local Checkpoint = require "frm.regularize.checkpoint"
local core = require "frm.core"
local explain = require "frm.risk.explain"
local fit_options = require "frm.fit.options"
local model = require "frm.model"
local parts = require "frm.regularize.parts"
local random = require "frm.tensor.random"
local regularizers = require "frm.regularize.regularizer"
local Stepper = require "frm.optimize.stepper"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@class Pretrained
---@field h Model
---@field g? Model|table
---@field loss number on the unlabelled rows, as regularizer:evaluate gives it
---@field steps integer
---@field history { step: integer, loss: number }[] means over the batches since the entry before
local Pretrained = { __name = "pretrained" }
Pretrained.__index = Pretrained

---@return string
function Pretrained:__tostring()
  return ("pre-trained in %s; regularizer's loss %s\n%s"):format(text.count(self.steps, "step"),
    text.number(self.loss, 6), self.h:describe_parameters())
end

---@class Pretraining
---@field regularizer Regularizer
---@field options PretrainOptions
---@field solver Stepper
---@field history { step: integer, loss: number }[]
---@field finished boolean
---@field rows Tensor
---@field rng Rng
---@field private checkpoint? Checkpoint
---@field private at fun(leaves: Tensor[]): Model
---@field private every integer steps between entries of the history
---@field sum number of the losses since the last entry
local Pretraining = { __name = "pretraining" }
Pretraining.__index = Pretraining

local DEFAULT_CHECKS = 100

---@param where string
---@param h Model
---@param regularizer Regularizer
---@param unlabelled Array|Dataset|Generator
---@param options? PretrainOptions
---@return Pretraining
function Pretraining.new(where, h, regularizer, unlabelled, options)
  options = check.options(where, options, fit_options.PRETRAIN)
  if #tree.flatten(model.check(where, h)) == 0 then check.fail("%s: h has no parameters to learn", where) end
  local joined = parts.join({ h = h, g = regularizers.check(where, regularizer).g }, h.dtype)
  local rng, at, feeds = random.from(where, options.seed):child "pretrain", parts.rebuilder(joined), {}
  local rows = regularizers.unlabelled(where, unlabelled, h.dtype, rng)
  local batch = Stepper.feed(feeds, rows, math.min(options.batch or regularizers.DEFAULT_BATCH, #rows), 1)
  local solver = explain(function()
    return Stepper.new(where, {
      leaves = tree.flatten(joined), carried = {}, feeds = feeds,
      bad_start = "Check the regularizer's domain (roots and logarithms at 0)",
      step = function(leaves, batches)
        local own = parts.of(at(leaves))
        local value = regularizer:value(own.h, own.g, batch(batches), rng:child "loss")
        if not core.depends(value, (tree.flatten(own.h))) then
          check.fail("%s: %s does not depend on h, so it cannot train it", where, regularizer:describe_loss())
        end
        return { value = value }
      end,
      project = (regularizer.project or options.project) and function(leaves)
        return (tree.flatten(model.project(where, at(leaves), regularizer.project or false, options.project)))
      end,
    }, options --[[@as FitOptions]], rng)
  end)
  local self = setmetatable({
    regularizer = regularizer, options = options, solver = solver, rows = rows, rng = rng, at = at, history = {},
    every = options.every or math.max(1, solver.total // DEFAULT_CHECKS), sum = 0, finished = false,
  }, Pretraining)
  self.checkpoint = options.checkpoint and Checkpoint.open(where, self, joined)
  self.finished = solver.steps == solver.total
  return self
end

---@return Parts parts h and g as they stand
function Pretraining:parts()
  return parts.of(self.at((self.solver:state())))
end

---@return integer steps taken so far
function Pretraining:steps()
  return self.solver.steps
end

---Takes a few steps, for about a hundredth of a second at most.
---@param most? integer steps
---@return boolean finished
function Pretraining:advance(most)
  check.receiver(self, Pretraining, "pretraining:advance()")
  check.value("advance", "the number of steps", most, "count")
  if self.finished then return true end
  local solver, history = self.solver, self.history
  self.finished = solver:advance(math.min(self.every - solver.steps % self.every, most or self.every))
  self.sum = self.sum + solver.losses:sum():item()
  if self.finished or solver.steps % self.every == 0 then
    local since = solver.steps - (#history > 0 and history[#history].step or 0)
    history[#history + 1], self.sum = { step = solver.steps, loss = self.sum / since }, 0
    local callback = self.options.callback
    if callback and callback(check.merge(history[#history], self:parts())) == true then self.finished = true end
  end
  if self.checkpoint then self.checkpoint:keep(self) end
  return self.finished
end

---@return Pretrained
function Pretraining:result()
  local own = self:parts()
  return setmetatable({
    h = own.h, g = own.g, steps = self:steps(), history = self.history,
    loss = self.regularizer:evaluate(own.h, self.rows, { g = own.g, batch = self.options.batch, seed = self.rng }),
  }, Pretrained)
end

return Pretraining
