-- SGD and Adam on any traced objective. The steps run in C; Lua is visited only between runs of them.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local errors = require "frm.base.errors"
local schedule = require "frm.optimize.schedule"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

---@alias Feed { rows: Tensor, group: integer, batch: integer } feeds of one group draw the same rows

---@class Step what one step computes
---@field value Tensor the number that is reported
---@field objective? Tensor the one that is lowered, where that differs
---@field carried? table the next step's

---@class Objective
---@field leaves Tensor[] trained
---@field carried table tensors that each step hands to the next
---@field feeds Feed[]
---@field step fun(leaves: Tensor[], batches: Tensor[], carried: table): Step traced
---@field project? fun(leaves: Tensor[]): Tensor[] traced
---@field bad_start string what to try when the first step is not finite

---@class Stepper
---@field name string
---@field steps integer taken so far
---@field total integer
---@field losses? Tensor of the latest run of steps
---@field trainer core.Trainer
---@field private where string
---@field private objective Objective
---@field private rates fun(first: integer, count: integer): Tensor
---@field private peak_rate number
---@field private stride integer steps in the next run
---@field private first_loss? number
local Stepper = {}
Stepper.__index = Stepper

Stepper.DEFAULT_STEPS = 1000

local RUN_SECONDS = 0.01 -- short enough for the explorer to answer keys in between
local BLOW_UP = 1e12

---@param feeds Feed[] gets one for each tensor
---@param rows table|Tensor
---@param batch integer
---@param group integer
---@return fun(batches: Tensor[]): any rebuild gives a batch of `rows` from those of all the feeds
function Stepper.feed(feeds, rows, batch, group)
  local leaves, structure = tree.flatten(rows)
  local first = #feeds + 1
  for _, leaf in ipairs(leaves) do feeds[#feeds + 1] = { rows = leaf, group = group, batch = batch } end
  return function(batches) return tree.build(structure, axes.part(batches, first, #batches)) end
end

---@param objective Objective
---@param state Tensor[] the leaves, and then what is carried
---@return Tensor[] leaves
---@return table carried
local function split(objective, state)
  local count = #objective.leaves
  local _, structure = tree.flatten(objective.carried)
  return axes.part(state, 1, count), tree.build(structure, axes.part(state, count + 1, #state))
end

---@param objective Objective
---@param state Tensor[]
---@return core.Program
local function compile_step(objective, state)
  return core.trace(function()
    local inputs = tree.map(state, trace.input)
    local leaves, carried = split(objective, inputs)
    local batches = tree.map(objective.feeds, function(own)
      return core.input({ own.batch, table.unpack(own.rows:shape(), 2) }, own.rows:dtype())
    end)
    local step = objective.step(leaves, batches, carried)
    return core.compile(axes.join(inputs, batches), axes.join({ step.value },
      trace.gradients(step.objective or step.value, 1, leaves), (tree.flatten(step.carried or carried))))
  end)
end

---@param objective Objective
---@param state Tensor[]
---@return core.Program?
local function compile_projection(objective, state)
  return objective.project and core.trace(function()
    local inputs = tree.map(state, trace.input)
    local leaves, carried = split(objective, inputs)
    return core.compile(inputs, axes.join(objective.project(leaves), (tree.flatten(carried))))
  end)
end

---@param where string
---@param objective Objective
---@param options FitOptions
---@param rng Rng orders the rows
---@return Stepper
function Stepper.new(where, objective, options, rng)
  local method = options.optimizer == "sgd" and "sgd" or "adam"
  local self = setmetatable({
    name = method == "sgd" and "SGD" or "Adam", where = where, objective = objective, steps = 0, stride = 1,
    total = options.steps or Stepper.DEFAULT_STEPS,
  }, Stepper)
  self.rates, self.peak_rate = schedule(where, options, self.total)
  local state = axes.join(objective.leaves, (tree.flatten(objective.carried)))
  self.trainer = core.trainer(compile_step(objective, state), compile_projection(objective, state), state,
    objective.feeds, {
      method = method, momentum = options.momentum, clip = options.clip, weight_decay = options.weight_decay,
      carried = #state - #objective.leaves,
    }, rng:child("batches").stream)
  return self
end

---@return Tensor[] leaves
---@return table carried
function Stepper:state()
  return split(self.objective, self.trainer:parameters())
end

---@param count integer
---@return Tensor losses
function Stepper:run(count)
  local function give_up(message)
    errors.raise("diverged", "%s: %s; try a lower rate than %s, or rescale the data", self.where, message,
      text.number(self.peak_rate))
  end
  local fine, losses = pcall(self.trainer.run, self.trainer, self.rates(self.steps + 1, count))
  if not fine then
    local diverged = tostring(losses):match "training diverged.*"
    if diverged and self.trainer:steps() == 0 then
      check.fail("%s: at the starting parameters %s. %s", self.where, diverged:match ": (.*)", self.objective.bad_start)
    end
    if diverged then give_up(diverged) end
    error(losses, 0)
  end
  self.first_loss = self.first_loss or losses[1]:item()
  local blown = losses:gt(BLOW_UP * (1 + math.abs(self.first_loss)))
  if blown:max():item() > 0 then
    local at = blown:argmax():item()
    give_up(("training diverged at step %d: the loss grew from %s to %s"):format(self.steps + at,
      text.number(self.first_loss), text.number(losses[at]:item())))
  end
  return losses
end

---@param most? integer steps
---@return boolean finished
function Stepper:advance(most)
  self.steps = self.trainer:steps()
  local count = math.min(self.stride, self.total - self.steps, most or self.total)
  if count == 0 then return true end
  local started = core.clock()
  self.losses = self:run(count)
  local affordable = RUN_SECONDS * count / math.max(core.clock() - started, 1e-6)
  self.steps = self.steps + count
  self.stride = math.max(1, math.floor(math.min(affordable, self.total / 100, self.steps / 4)))
  return self.steps >= self.total
end

return Stepper
