-- SGD and Adam. The steps run in C; Lua is visited only between runs of them.
local axes = require "frm.tensor.axes"
local check = require "frm.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local random = require "frm.random"
local risk = require "frm.learn.risk"
local text = require "frm.text"
local trace = require "frm.trace"
local tree = require "frm.tree"

---@class GradientDescent: Solver
---@field problem Problem
---@field rows Rows
---@field total integer steps to take
---@field refresh? integer steps between new spreads, while they are held fixed
---@field trainer core.Trainer
---@field stride integer steps in the next run
---@field first_loss? number
---@field loss? number the mean over the latest run
local GradientDescent = {}
GradientDescent.__index = GradientDescent

local DEFAULT_STEPS, DEFAULT_RATE = 1000, 0.01
local RUN_SECONDS = 0.01 -- short enough for the explorer to answer keys in between
local BLOW_UP = 1e12

local WEIGHTING = { "whiten", "volume", "kept" }

---@param problem Problem
---@param leaves Tensor[]
---@param rows Rows
---@return Weighting
local function weigh(problem, leaves, rows)
  return problem:compiled("weighting", function(at, x, anchors)
    return risk.weighting((risk.spread(problem, at, x, anchors)))
  end)(leaves, rows.x, rows.anchors)
end

---The rows that steps draw from, and the loss on a batch of each.
---@param self GradientDescent
---@param batch integer
---@param rng Rng
---@return { rows: Tensor, group: integer, batch: integer }[] feeds
---@return fun(leaves: Tensor[], ...: Tensor): Tensor loss
local function objective(self, batch, rng)
  local problem, rows = self.problem, self.rows
  local feeds = { { rows = rows.x, group = 1, batch = batch }, { rows = rows.y, group = 1, batch = batch } }
  if self.refresh then
    local weighting = weigh(problem, problem.start, rows)
    for _, name in ipairs(WEIGHTING) do feeds[#feeds + 1] = { rows = weighting[name], group = 1, batch = batch } end
    return feeds, function(leaves, x, y, whiten, volume, kept)
      local residuals = problem:residuals(problem:model_at(leaves)(x, rng), y)
      return risk.functional(problem, residuals, { whiten = whiten, volume = volume, kept = kept })
    end
  end
  local anchors = rows.anchors or (problem.options.risk == "frm" and batch < #rows.x and rows.x)
  if anchors then feeds[3] = { rows = anchors, group = 2, batch = #anchors } end
  return feeds, function(leaves, x, y, own_anchors) return risk.value(problem, leaves, x, y, own_anchors, rng) end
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
    total = options.steps or DEFAULT_STEPS,
  }, GradientDescent)
  if options.risk == "frm" and not options.metric_gradient then
    self.refresh = options.refresh or math.max(10, #rows.x // batch)
  end
  rng = rng or random.rng(options.seed)
  local feeds, loss = objective(self, batch, rng:child "model")
  local program = core.trace(function()
    local leaves = tree.map(problem.start, trace.input)
    local batches = tree.map(feeds, function(feed)
      return core.input({ feed.batch, table.unpack(feed.rows:shape(), 2) }, feed.rows:dtype())
    end)
    local value = loss(leaves, table.unpack(batches))
    return core.compile(axes.join(leaves, batches), { value, table.unpack(trace.gradients(value, 1, leaves)) })
  end)
  self.trainer = core.trainer(program, nil, problem.start, feeds, { method = method, momentum = options.momentum },
    rng:child("batches").stream)
  return self
end

---@return Tensor[]
function GradientDescent:parameters()
  return self.trainer:parameters()
end

---@param count integer
---@return Tensor losses
function GradientDescent:run(count)
  local rate = self.problem.options.rate or DEFAULT_RATE
  local function give_up(message)
    check.fail("%s: %s; try a lower rate than %s, or rescale the data", self.problem.where, message, text.number(rate))
  end
  local fine, losses = pcall(self.trainer.run, self.trainer, create.full({ count }, rate))
  if not fine then
    local diverged = tostring(losses):match "training diverged.*"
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

---@return boolean finished
function GradientDescent:advance()
  self.steps = self.trainer:steps()
  local count = math.min(self.stride, self.total - self.steps)
  if count == 0 then return true end
  if self.refresh then
    count = math.min(count, self.refresh - self.steps % self.refresh)
    if self.steps > 0 and self.steps % self.refresh == 0 then
      local weighting = weigh(self.problem, self:parameters(), self.rows)
      for i, name in ipairs(WEIGHTING) do self.trainer:replace_feed(2 + i, weighting[name]) end
    end
  end
  local started = core.clock()
  self.loss = self:run(count):mean():item()
  local affordable = RUN_SECONDS * count / math.max(core.clock() - started, 1e-6)
  self.steps = self.steps + count
  self.stride = math.max(1, math.floor(math.min(affordable, self.total / 100, self.steps / 4)))
  return self.steps >= self.total
end

return GradientDescent
