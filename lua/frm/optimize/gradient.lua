-- Gradient steps on a risk: which rows, weights and anchors each step gets.
local advice = require "frm.risk.advice"
local anchors = require "frm.risk.anchors"
local axes = require "frm.tensor.axes"
local Buckets = require "frm.optimize.buckets"
local check = require "frm.base.check"
local kronecker_step = require "frm.risk.kronecker.step"
local levels = require "frm.optimize.levels"
local model = require "frm.model"
local objective = require "frm.risk.objective"
local random = require "frm.tensor.random"
local Renewal = require "frm.optimize.renewal"
local room = require "frm.optimize.room"
local setup = require "frm.risk.setup"
local Squares = require "frm.optimize.squares"
local Stepper = require "frm.optimize.stepper"
local tree = require "frm.base.tree"

---@class GradientDescent: Solver
---@field stepper Stepper
---@field refresh? number steps between renewals
---@field private problem Problem
---@field private rows Rows
---@field private batch integer
---@field private rng Rng
---@field private renewal? Renewal of what the steps hold fixed
local GradientDescent = {}
GradientDescent.__index = GradientDescent

local ROWS, ANCHORS = 1, 2 -- groups of feeds
local FEEDS_BEFORE_HELD = 2 -- x and y
local BAD_START = "Check the model's domain (roots and logarithms at 0). FRM needs adapted parameters that move the "
  .. "output, and a scale if the fit is exact"

---@private
---@return Weighting|KroneckerMetric held what the next steps hold fixed
function GradientDescent:renew()
  local leaves = self.stepper and self:parameters() or self.problem.start
  return self.renewal.make(leaves, self.rng:child("anchors"):child(self.steps), self.steps)
end

---@private
---@param feeds Feed[] gets the rows that steps draw from: x and y first
---@return fun(batches: Tensor[]): Batch, Scoring unpack gives a step's rows, and their weights or anchors
function GradientDescent:feed(feeds)
  local problem, rows, batch = self.problem, self.rows, self.batch
  local all = { x = rows.x, y = rows.y }
  if not problem.functional then
    local rows_of = Stepper.feed(feeds, all, batch, ROWS)
    return function(batches) return rows_of(batches), {} end
  end
  if self.renewal then
    local rows_of = Stepper.feed(feeds, all, batch, ROWS)
    if self.renewal.holds_metric then
      local metric_of = Stepper.feed(feeds, self:renew(), nil, ANCHORS)
      return function(batches) return rows_of(batches), { metric = metric_of(batches) } end
    end
    local weights_of = Stepper.feed(feeds, self:renew(), batch, ROWS)
    return function(batches) return rows_of(batches), { weights = weights_of(batches) } end
  end

  local sampled = anchors.sample_size(problem, rows)
  local keeps_apart = sampled and not rows.anchors and anchors.are_few(problem, sampled)
  if keeps_apart and batch + sampled <= #rows.x then -- drawn together, so that none is both
    local rows_of = Stepper.feed(feeds, all, batch + sampled, ROWS)
    return function(batches)
      local drawn = rows_of(batches)
      local function part(first, last)
        return { x = drawn.x:slice(1, first, last), y = drawn.y:slice(1, first, last) }
      end
      return part(1, batch), { anchors = part(batch + 1) }
    end
  end
  local rows_of = Stepper.feed(feeds, all, batch, ROWS)
  local anchor_themselves = not rows.anchors and not sampled and batch == #rows.x
  if anchor_themselves then return function(batches) return rows_of(batches), {} end end
  local pool = rows.anchors or all
  local anchors_of = Stepper.feed(feeds, pool, sampled or #pool.x, ANCHORS)
  return function(batches) return rows_of(batches), { anchors = anchors_of(batches) } end
end

---@private
---@return Buckets? buckets if the fit was told the rows' lengths
function GradientDescent:buckets()
  local problem = self.problem
  if not problem.options.lengths then return nil end
  if problem.functional and not self.renewal then
    check.fail("%s: lengths does not go with metric_gradient, which draws its anchors with each batch", problem.where)
  end
  return Buckets.new(problem.where, problem.options.lengths, self.rows.x, self.batch, self.rng:child "buckets")
end

---@private
---@return Objective
function GradientDescent:objective()
  local problem, feeds = self.problem, {}
  local unpack = self:feed(feeds)
  local model_rng = self.rng:child "model"
  local function step(leaves, batches, carried)
    local rows, scoring = unpack(batches)
    scoring.rng = model_rng
    if self.batch < #self.rows.x then carried = levels.follow(problem.where, scoring, carried, self.batch) end
    local value, stand_in
    if scoring.metric then
      value, stand_in = kronecker_step.value(problem, leaves, rows, scoring)
      -- A regularizer builds on the value alone, so that must have the gradient.
      if problem.regularization then value = value:stop_gradient() + (stand_in - stand_in:stop_gradient()) end
    else
      value = objective.value(problem, leaves, rows, scoring)
    end
    return { value = value, objective = stand_in, carried = carried }
  end
  local function project(leaves)
    return (tree.flatten(model.project(problem.where, problem:model_at(leaves), problem.options.project)))
  end
  local function check_start()
    local has_row_slopes = problem.size <= setup.SMALL and not problem:mixes_rows(self.rows)
    if has_row_slopes then Squares.new(problem, self.rows):require_finite_slopes(problem.flatten(problem.start)) end
  end
  return {
    leaves = problem.start, carried = levels.start(problem.model.dtype), feeds = feeds, step = step,
    buckets = self:buckets(),
    project = problem.options.project and project, check_start = check_start, bad_start = BAD_START,
  }
end

---Besides the frozen ones, parameters that nothing uses are left alone, even by weight decay.
---@param problem Problem
---@param rows Rows
---@return table<integer, boolean> fixed
local function fixed_leaves(problem, rows)
  local fixed = check.merge(problem.limits and problem.limits.frozen or {})
  if problem.regularization or problem.options.penalty then return fixed end
  for _, name in ipairs(problem:inspect(rows).unused) do fixed[check.index_of(problem.names, name)] = true end
  return fixed
end

---@private
---@param optimizer Optimizer
---@param problem Problem
---@param rows Rows
---@param rng? Rng
---@return GradientDescent
function GradientDescent.begin(optimizer, problem, rows, rng)
  local options, limits = problem.options, problem.limits
  local self = setmetatable({
    problem = problem, rows = rows, steps = 0,
    batch = math.min(options.batch or #rows.x, #rows.x), rng = rng or random.rng(options.seed),
  }, GradientDescent)
  problem.renews_metric = problem.functional and not anchors.give_constant_spreads(problem, rows)
  self.renewal = Renewal.choose(problem, rows, self.batch)
  self.refresh = self.renewal and self.renewal.period

  local lowered = self:objective()
  if problem.regularization then lowered = problem.regularization:added_to(lowered, problem, self.rng) end
  lowered.fixed = fixed_leaves(problem, rows)
  if limits and next(limits.ranges) then
    local project = lowered.project or axes.join
    lowered.project = function(leaves) return limits:clip(project(leaves)) end
  end
  self.stepper = Stepper.new(problem.where, optimizer, lowered, options, self.rng)
  self.name = self.stepper.name
  self.total = self.stepper.total
  self.note = advice.on_metric(problem, rows, { batch = self.batch, total = self.total, refresh = self.refresh })
  return self
end

---@param optimizer Optimizer
---@param problem Problem
---@param rows Rows
---@param rng? Rng
---@return GradientDescent
function GradientDescent.new(optimizer, problem, rows, rng)
  local function begin(tried, some) return GradientDescent.begin(optimizer, tried, some, rng) end
  return room.begin(begin, problem, rows)
end

---@return Tensor[] leaves
function GradientDescent:parameters()
  return axes.part(self.stepper:state(), 1, #self.problem.start)
end

---@return Tensor[] leaves that a regularizer trains beside the model's
---@return table carried
function GradientDescent:companions()
  local leaves, carried = self.stepper:state()
  return axes.part(leaves, #self.problem.start + 1, #leaves), carried
end

function GradientDescent:renew_feeds()
  for i, held in ipairs((tree.flatten(self:renew()))) do
    self.stepper:replace_feed(FEEDS_BEFORE_HELD + i, held)
  end
end

---@param most? integer steps
---@return boolean finished
function GradientDescent:advance(most)
  local stepper = self.stepper
  self.steps = stepper.trainer:steps()
  if self.renewal and self.steps < stepper.total then
    most = math.min(most or stepper.total, self.renewal:next_after(self.steps) - self.steps)
    if self.steps > 0 and self.renewal:next_after(self.steps - 1) == self.steps then self:renew_feeds() end
  end
  local finished = stepper:advance(most)
  self.steps = stepper.steps
  self.losses = stepper.losses
  return finished
end

return GradientDescent
