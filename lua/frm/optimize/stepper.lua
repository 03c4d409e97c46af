-- Gradient steps on any traced objective. The steps run in C; Lua is visited only between runs of them.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local errors = require "frm.base.errors"
local schedule = require "frm.optimize.schedule"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"
local Update = require "frm.optimize.update"

---@alias Feed { rows: Tensor, group: integer, batch: integer } feeds of one group draw the same rows

---@class Step what one step computes
---@field value Tensor the number that is reported
---@field objective? Tensor the one that is lowered, where that differs
---@field carried? table the next step's

---@class Objective
---@field leaves Tensor[]
---@field fixed? table<integer, boolean> the positions of leaves that are not trained
---@field carried table tensors that each step hands to the next
---@field feeds Feed[]
---@field buckets? Buckets choose the rows of the first feed's group, and where that feed's last axis is cut
---@field step fun(leaves: Tensor[], batches: Tensor[], carried: table): Step traced
---@field project? fun(leaves: Tensor[]): Tensor[] traced
---@field check_start? fun() fails if it can tell just why the first step is not finite
---@field bad_start string what to try when the first step is not finite

---@class Stepper
---@field name string
---@field steps integer taken so far
---@field total integer
---@field bytes integer that a step keeps for its values
---@field losses? Tensor of the latest run of steps
---@field trainer core.Trainer holds the trained leaves, and then the tensors of `extras`
---@field private where string
---@field private objective Objective
---@field private trained integer[] positions among the leaves
---@field private extras Structure of what the objective carries, and the optimizer's states
---@field private programs table<integer, core.Program> with buckets, the step for each width
---@field private update? Update unless the engine has the optimizer as a kernel
---@field private rates fun(first: integer, count: integer): Tensor
---@field private peak_rate number
---@field private stride integer steps in the next run
---@field private first_loss? number
local Stepper = {}
Stepper.__index = Stepper

Stepper.DEFAULT_STEPS = 1000

local RUN_SECONDS = 0.01 -- short enough for the explorer to answer keys in between
local FEWEST_RUNS = 100
local BLOW_UP = 1e12 -- times the first loss

---@param feeds Feed[] gets one for each tensor
---@param rows table|Tensor
---@param batch? integer by default each step gets the whole of every tensor
---@param group integer
---@return fun(batches: Tensor[]): any rebuild gives a batch of `rows` from those of all the feeds
function Stepper.feed(feeds, rows, batch, group)
  local leaves, structure = tree.flatten(rows)
  local first = #feeds + 1
  for _, leaf in ipairs(leaves) do table.insert(feeds, { rows = leaf, group = group, batch = batch or #leaf }) end
  return function(batches) return tree.build(structure, axes.part(batches, first, #batches)) end
end

---@private
---@param leaves Tensor[]
---@return Tensor[] trained
function Stepper:trained_of(leaves)
  return tree.map(self.trained, function(position) return leaves[position] end)
end

---@private
---@param state Tensor[] as the trainer holds it
---@return Tensor[] leaves the fixed ones too
---@return { carried: table, states?: table[] } extras
function Stepper:unpack(state)
  local leaves = axes.join(self.objective.leaves)
  for i, position in ipairs(self.trained) do leaves[position] = state[i] end
  return leaves, tree.build(self.extras, axes.part(state, #self.trained + 1, #state))
end

---@private
---@param state Tensor[]
---@param width? integer of the first feed's last axis, if it is cut
---@return core.Program
function Stepper:compile_step(state, width)
  return core.trace(function()
    local inputs = tree.map(state, trace.input)
    local leaves, extras = self:unpack(inputs)
    local batches = tree.map(self.objective.feeds, function(feed, i)
      local shape = { feed.batch, table.unpack(feed.rows:shape(), 2) }
      if width and i == 1 then shape[#shape] = width end
      return core.input(shape, feed.rows:dtype())
    end)
    inputs = axes.join(inputs, batches)

    local step = self.objective.step(leaves, batches, extras.carried)
    local trained = self:trained_of(leaves)
    local changes = trace.gradients(step.objective or step.value, 1, trained)
    extras.carried = step.carried or extras.carried
    if self.update then -- the program then gives the next values in place of gradients
      local rate = core.input({}, "f64")
      table.insert(inputs, rate)
      changes, extras.states = self.update:apply(trained, changes, extras.states, rate)
    end
    return core.compile(inputs, axes.join({ step.value }, changes, (tree.flatten(extras))))
  end)
end

---@private
---@param state Tensor[]
---@return core.Program?
function Stepper:compile_projection(state)
  if not self.objective.project then return nil end
  return core.trace(function()
    local inputs = tree.map(state, trace.input)
    local leaves, extras = self:unpack(inputs)
    local projected = self:trained_of(self.objective.project(leaves))
    return core.compile(inputs, axes.join(projected, (tree.flatten(extras))))
  end)
end

---All are compiled at the start, so that a lack of memory shows at once. They share one block of it.
---Each trace takes its own part of the random stream, so saving one would change the dropout of every seeded run.
---@private
---@param state Tensor[]
function Stepper:compile_for_buckets(state)
  self.programs = {}
  for _, width in ipairs(self.objective.buckets.widths) do
    self.programs[width] = self:compile_step(state, width)
    self.trainer:switch(self.programs[width], {})
  end
end

---@param where string
---@param optimizer Optimizer
---@param objective Objective
---@param options FitOptions
---@param rng Rng orders the rows
---@return Stepper
function Stepper.new(where, optimizer, objective, options, rng)
  local self = setmetatable({
    name = optimizer.name, where = where, objective = objective, trained = {}, steps = 0, stride = 1,
    total = options.steps or Stepper.DEFAULT_STEPS,
  }, Stepper)
  self.rates, self.peak_rate = schedule(where, options, self.total)
  for position in ipairs(objective.leaves) do
    if not (objective.fixed and objective.fixed[position]) then table.insert(self.trained, position) end
  end
  local trained = self:trained_of(objective.leaves)
  if not optimizer.kernel then self.update = Update.new(where, optimizer, trained, options) end

  local extras
  extras, self.extras = tree.flatten { carried = objective.carried, states = self.update and self.update.states }
  local state = axes.join(trained, extras)
  local settings = {
    method = optimizer.kernel or "program", carried = #extras,
    momentum = options.momentum, clip = options.clip, weight_decay = options.weight_decay,
  }
  local program = self:compile_step(state)
  self.bytes = select(2, program:size())
  self.trainer = core.trainer(program, self:compile_projection(state), state, objective.feeds, settings,
    rng:child("batches").stream)
  if objective.buckets then self:compile_for_buckets(state) end
  return self
end

---@param index integer
---@param rows Tensor of the same shape as the feed's last ones
function Stepper:replace_feed(index, rows)
  local feeds = self.objective.feeds
  feeds[index].rows = rows
  local is_drawn_here = self.objective.buckets and feeds[index].group == feeds[1].group
  if not is_drawn_here then self.trainer:replace_feed(index, rows) end
end

---@private
function Stepper:load_next_bucket()
  local feeds = self.objective.feeds
  local rows, width = self.objective.buckets:at(self.steps)
  local batches = {}
  for i, feed in ipairs(feeds) do
    if feed.group == feeds[1].group then batches[i] = feed.rows:take(rows) end
  end
  batches[1] = batches[1]:slice(batches[1]:rank(), 1, width)
  self.trainer:switch(self.programs[width], batches)
end

---@return Tensor[] leaves
---@return table carried
function Stepper:state()
  local leaves, extras = self:unpack(self.trainer:parameters())
  return leaves, extras.carried
end

---@private
---@param what string
function Stepper:give_up(what)
  errors.raise("diverged", "%s: %s; try a lower rate than %s, or rescale the data", self.where, what,
    text.number(self.peak_rate))
end

---@private
---@param count integer
---@return Tensor losses
function Stepper:run(count)
  local fine, outcome = errors.try(self.trainer.run, self.trainer, self.rates(self.steps + 1, count))
  if not fine then
    if outcome.kind ~= "diverged" then errors.rethrow(outcome) end
    if outcome.item > 1 then self:give_up(outcome.text) end
    if self.objective.check_start then self.objective.check_start() end
    local suspects = self.update and "the loss, its gradient or the optimizer's step" or "the loss or its gradient"
    check.fail("%s: at the starting parameters %s is not finite. %s", self.where, suspects, self.objective.bad_start)
  end
  local losses = outcome ---@type Tensor
  self.first_loss = self.first_loss or losses[1]:item()
  local blown = losses:gt(BLOW_UP * (1 + math.abs(self.first_loss)))
  if blown:max():item() > 0 then
    local at = blown:argmax():item()
    self:give_up(("training diverged at step %d: the loss grew from %s to %s"):format(self.steps + at,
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
  if self.objective.buckets then
    count = 1
    self:load_next_bucket()
  end
  local started = core.clock()
  self.losses = self:run(count)
  local affordable = RUN_SECONDS * count / math.max(core.clock() - started, 1e-6)
  self.steps = self.steps + count
  self.stride = math.max(1, math.floor(math.min(affordable, self.total / FEWEST_RUNS, self.steps / 4)))
  return self.steps >= self.total
end

return Stepper
