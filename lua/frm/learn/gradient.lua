-- SGD and Adam. The steps run in C; Lua is visited only between runs of them.
local axes = require "frm.tensor.axes"
local check = require "frm.check"
local core = require "frm.core"
local noise = require "frm.learn.noise"
local random = require "frm.random"
local risk = require "frm.learn.risk"
local schedule = require "frm.learn.schedule"
local spreads = require "frm.learn.spreads"
local text = require "frm.text"
local trace = require "frm.trace"
local tree = require "frm.tree"

---@class GradientDescent: Solver
---@field problem Problem
---@field rows Rows
---@field rng Rng
---@field refresh? integer steps between new spreads, while they are held fixed
---@field rates fun(first: integer, count: integer): Tensor
---@field peak_rate number
---@field trainer core.Trainer
---@field stride integer steps in the next run
---@field used boolean[] for each parameter
---@field first_loss? number
local GradientDescent = {}
GradientDescent.__index = GradientDescent

local DEFAULT_STEPS = 1000
local RUN_SECONDS = 0.01 -- short enough for the explorer to answer keys in between
local BLOW_UP, ROWS_IN_LEVEL = 1e12, 2000

---@alias Feed { rows: Tensor, group: integer, batch: integer }

---@param feeds Feed[] gets one for each tensor
---@param rows table
---@param batch integer
---@param group integer
---@return fun(batches: Tensor[]): table rebuild gives a batch of `rows` from those of all the feeds
local function feed(feeds, rows, batch, group)
  local leaves, structure = tree.flatten(rows)
  local first = #feeds + 1
  for _, leaf in ipairs(leaves) do feeds[#feeds + 1] = { rows = leaf, group = group, batch = batch } end
  return function(batches) return tree.build(structure, axes.part(batches, first, #batches)) end
end

---@param self GradientDescent
---@return Weighting
local function weigh(self)
  local leaves = self.trainer and self:parameters() or self.problem.start
  return (noise.weighting(self.problem, leaves, self.rows, self.rng:child("anchors"):child(self.steps)))
end

---@param self GradientDescent
---@param feeds Feed[] gets the rows that steps draw from: x and y first
---@param batch integer
---@return fun(leaves: Tensor[], batches: Tensor[]): Tensor, RiskTerms? loss as risk.value
local function objective(self, feeds, batch)
  local problem, rows, rng = self.problem, self.rows, self.rng:child "model"
  local all, functional = { x = rows.x, y = rows.y }, problem.functional
  if functional and (self.refresh or spreads.are_constant(problem, rows)) then
    local own, weights = feed(feeds, all, batch, 1), feed(feeds, weigh(self), batch, 1)
    return function(leaves, batches) return risk.frozen(problem, leaves, own(batches), weights(batches), rng) end
  end
  local sampled = functional and spreads.sample_size(problem, rows)
  if sampled and not rows.anchors and batch + sampled <= #rows.x then -- drawn together, so that none is both
    feed(feeds, all, batch + sampled, 1)
    return function(leaves, batches)
      local x, y = batches[1], batches[2]
      return risk.value(problem, leaves, x:slice(1, 1, batch), y:slice(1, 1, batch),
        { x = x:slice(1, batch + 1), y = y:slice(1, batch + 1) }, rng)
    end
  end
  feed(feeds, all, batch, 1)
  local pool = functional and (rows.anchors or ((sampled or batch < #rows.x) and all))
  local anchors = pool and feed(feeds, pool, sampled or #pool.x, 2)
  return function(leaves, batches)
    return risk.value(problem, leaves, batches[1], batches[2], anchors and anchors(batches) or nil, rng)
  end
end

---The logarithm of a batch's own D would give batches with large residuals less weight, and bias the
---fit. So the gradient divides by a running mean of D from earlier batches.
---@param distance Tensor
---@param level Tensor that mean; 0 before the first step
---@param batch integer
---@return Tensor term that stands for log D
---@return Tensor next_level
local function steady_level(distance, level, batch)
  level = level:gt(0):where(level, distance):stop_gradient()
  return distance / level + level:log() - 1, level + (distance - level) * math.min(batch / ROWS_IN_LEVEL, 0.1)
end

---@param problem Problem
---@param state Tensor[] the parameters, and the level
---@param feeds Feed[]
---@param loss fun(leaves: Tensor[], batches: Tensor[]): Tensor, RiskTerms?
---@param batch? integer rows, if they are not all
---@return core.Program
local function compile_step(problem, state, feeds, loss, batch)
  return core.trace(function()
    local inputs = tree.map(state, trace.input)
    local leaves, level = axes.part(inputs, 1, #inputs - 1), inputs[#inputs]
    local batches = tree.map(feeds, function(own)
      return core.input({ own.batch, table.unpack(own.rows:shape(), 2) }, own.rows:dtype())
    end)
    local value, terms = loss(leaves, batches)
    if batch and terms and not problem.options.scale then
      value, level = steady_level(terms.distance:astype(level:dtype()), level, batch)
      value = value + terms.volume
    end
    return core.compile(axes.join(inputs, batches), axes.join({ value }, trace.gradients(value, 1, leaves), { level }))
  end)
end

---@param problem Problem
---@param state Tensor[]
---@return core.Program?
local function compile_projection(problem, state)
  return problem.options.project and core.trace(function()
    local inputs = tree.map(state, trace.input)
    local subject = problem:model_at(inputs)
    local projected = problem.options.project(subject.params)
    check.value(problem.where, "what project returns", projected, "table!")
    return core.compile(inputs, axes.join(tree.flatten(subject:with(projected)), { inputs[#inputs] }))
  end)
end

---@param problem Problem
---@param rows Rows
---@param rng? Rng
---@return GradientDescent
function GradientDescent.new(problem, rows, rng)
  local options = problem.options
  local method, batch = options.optimizer == "sgd" and "sgd" or "adam", math.min(options.batch or #rows.x, #rows.x)
  local self = setmetatable({
    name = method == "sgd" and "SGD" or "Adam", problem = problem, rows = rows, steps = 0, stride = 1,
    total = options.steps or DEFAULT_STEPS, rng = rng or random.rng(options.seed),
  }, GradientDescent)
  self.rates, self.peak_rate = schedule(problem.where, options, self.total)
  if problem.functional and not problem.exact and (rows.held or not spreads.are_constant(problem, rows)) then
    self.refresh = options.refresh or math.max(10, #rows.x // batch)
  end
  local feeds = {}
  local loss = objective(self, feeds, batch)
  local state = axes.join(problem.start, { core.tensor(0, problem.model.dtype) })
  local program = compile_step(problem, state, feeds, loss, batch < #rows.x and batch or nil)
  local unused = problem:inspect(rows).unused
  self.used = tree.map(problem.names, function(name) return not check.index_of(unused, name) end)
  self.trainer = core.trainer(program, compile_projection(problem, state), state, feeds, {
    method = method, momentum = options.momentum, clip = options.clip, weight_decay = options.weight_decay, carried = 1,
  }, self.rng:child("batches").stream)
  return self
end

---@return Tensor[] leaves with the unused ones as they began, whatever weight decay has done
function GradientDescent:parameters()
  local trained = self.trainer:parameters()
  return tree.map(self.problem.start, function(start, i) return self.used[i] and trained[i] or start end)
end

---@param count integer
---@return Tensor losses
function GradientDescent:run(count)
  local function give_up(message)
    check.fail("%s: %s; try a lower rate than %s, or rescale the data", self.problem.where, message,
      text.number(self.peak_rate))
  end
  local fine, losses = pcall(self.trainer.run, self.trainer, self.rates(self.steps + 1, count))
  if not fine then
    local diverged = tostring(losses):match "training diverged.*"
    if diverged and self.trainer:steps() == 0 then
      check.fail("%s: at the starting parameters %s. Check the model's domain (roots and logarithms at 0), and give "
        .. "FRM a scale if the fit is exact", self.problem.where, diverged:match ": (.*)")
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
function GradientDescent:advance(most)
  self.steps = self.trainer:steps()
  local count = math.min(self.stride, self.total - self.steps, most or self.total)
  if count == 0 then return true end
  if self.refresh then
    count = math.min(count, self.refresh - self.steps % self.refresh)
    if self.steps > 0 and self.steps % self.refresh == 0 then
      for i, rows in ipairs((tree.flatten(weigh(self)))) do self.trainer:replace_feed(2 + i, rows) end
    end
  end
  local started = core.clock()
  self.losses = self:run(count)
  local affordable = RUN_SECONDS * count / math.max(core.clock() - started, 1e-6)
  self.steps = self.steps + count
  self.stride = math.max(1, math.floor(math.min(affordable, self.total / 100, self.steps / 4)))
  return self.steps >= self.total
end

return GradientDescent
