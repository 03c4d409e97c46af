-- Lowering a regularizer's loss alone, over h and g.
local check = require "frm.base.check"
local Checkpoint = require "frm.regularize.checkpoint"
local core = require "frm.core"
local explain = require "frm.risk.explain"
local fit_options = require "frm.fit.options"
local model = require "frm.model"
local optimizers = require "frm.optimize"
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
---@field optimizer Optimizer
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
---@param self Pretraining
---@param joined Model
---@return Objective
local function objective_of(where, self, joined)
  local regularizer, options = self.regularizer, self.options
  local at = parts.rebuilder(joined)
  local feeds = {}
  local batch = math.min(options.batch or regularizers.DEFAULT_BATCH, #self.rows)
  local rows_of = Stepper.feed(feeds, self.rows, batch, 1)
  local function step(leaves, batches)
    local current = parts.of(at(leaves))
    local value = regularizer:value(current.h, current.g, rows_of(batches), self.rng:child "loss")
    if not core.depends(value, (tree.flatten(current.h))) then
      check.fail("%s: %s does not depend on h, so it cannot train it", where, regularizer:describe_loss())
    end
    return { value = value }
  end
  local function project(leaves)
    return (tree.flatten(model.project(where, at(leaves), regularizer.project or false, options.project)))
  end
  return {
    leaves = tree.flatten(joined), carried = {}, feeds = feeds, step = step,
    project = (regularizer.project or options.project) and project,
    bad_start = "Check the regularizer's domain (roots and logarithms at 0)",
  }
end

---@param where string
---@param options PretrainOptions
---@return Optimizer
local function choose_optimizer(where, options)
  local optimizer = optimizers.named(where, options.optimizer) or optimizers.default()
  if not optimizer.step then
    check.fail("%s: pre-training takes gradient steps, so the optimizer cannot be '%s'", where, optimizer.name)
  end
  if options.checkpoint and not optimizer.kernel then
    check.fail("%s: a checkpoint can hold the state of 'adam' or 'sgd', but not that of '%s'", where, optimizer.name)
  end
  return optimizer
end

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
  local rng = random.from(where, options.seed):child "pretrain"
  local self = setmetatable({
    regularizer = regularizer, options = options, optimizer = choose_optimizer(where, options), rng = rng,
    rows = regularizers.unlabelled(where, unlabelled, h.dtype, rng), at = parts.rebuilder(joined),
    history = {}, sum = 0,
  }, Pretraining)
  self.solver = explain(nil, Stepper.new, where, self.optimizer, objective_of(where, self, joined), options, rng)
  self.every = options.every or math.max(1, self.solver.total // DEFAULT_CHECKS)
  if options.checkpoint then self.checkpoint = Checkpoint.open(where, self, joined) end
  self.finished = self.solver.steps == self.solver.total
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
  local until_entry = self.every - solver.steps % self.every
  self.finished = solver:advance(math.min(until_entry, most or until_entry))
  self.sum = self.sum + solver.losses:sum():item()
  if self.finished or solver.steps % self.every == 0 then
    local since = solver.steps - (#history > 0 and history[#history].step or 0)
    table.insert(history, { step = solver.steps, loss = self.sum / since })
    self.sum = 0
    local callback = self.options.callback
    if callback and callback(check.merge(history[#history], self:parts())) == true then self.finished = true end
  end
  if self.checkpoint then self.checkpoint:keep(self) end
  return self.finished
end

---@return Pretrained
function Pretraining:result()
  local trained = self:parts()
  local settings = { g = trained.g, batch = self.options.batch, seed = self.rng }
  return setmetatable({
    h = trained.h, g = trained.g, steps = self:steps(), history = self.history,
    loss = self.regularizer:evaluate(trained.h, self.rows, settings),
  }, Pretrained)
end

return Pretraining
