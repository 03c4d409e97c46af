-- Gradient steps on a risk.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local model = require "frm.model"
local noise = require "frm.risk.noise"
local random = require "frm.tensor.random"
local risk = require "frm.risk.graphs"
local spreads = require "frm.risk.spreads"
local Stepper = require "frm.optimize.stepper"
local tree = require "frm.base.tree"

---@class GradientDescent: Solver
---@field problem Problem
---@field rows Rows
---@field rng Rng
---@field stepper Stepper
---@field used boolean[] for each parameter
local GradientDescent = {}
GradientDescent.__index = GradientDescent

local ROWS_IN_LEVEL = 2000
local BAD_START = "Check the model's domain (roots and logarithms at 0). FRM needs adapted parameters that move the "
  .. "output, and a scale if the fit is exact"

local feed = Stepper.feed

---@param self GradientDescent
---@return Weighting
local function weigh(self)
  local leaves = self.stepper and self:parameters() or self.problem.start
  return (noise.weighting(self.problem, leaves, self.rows, self.rng:child("anchors"):child(self.steps)))
end

---@param self GradientDescent
---@param feeds Feed[] gets the rows that steps draw from: x and y first
---@param batch integer
---@return fun(leaves: Tensor[], batches: Tensor[]): Tensor, RiskTerms? loss as risk.value
local function batch_risk(self, feeds, batch)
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

---@param self GradientDescent
---@param batch integer
---@return Objective
local function objective_of(self, batch)
  local problem, feeds = self.problem, {}
  local loss, project = batch_risk(self, feeds, batch), problem.options.project
  return {
    leaves = problem.start, carried = { level = core.tensor(0, problem.model.dtype) }, feeds = feeds,
    bad_start = BAD_START,
    step = function(leaves, batches, carried)
      local value, terms = loss(leaves, batches)
      if not terms or batch == #self.rows.x or problem.options.scale then return { value = value } end
      local term, level = steady_level(terms.distance:astype(carried.level:dtype()), carried.level, batch)
      return { value = term + terms.volume, carried = { level = level } }
    end,
    project = project and function(leaves)
      return (tree.flatten(model.project(problem.where, problem:model_at(leaves), project)))
    end,
  }
end

---@param problem Problem
---@param rows Rows
---@param rng? Rng
---@return GradientDescent
function GradientDescent.new(problem, rows, rng)
  local options = problem.options
  local batch = math.min(options.batch or #rows.x, #rows.x)
  local self = setmetatable({ problem = problem, rows = rows, steps = 0, rng = rng or random.rng(options.seed) },
    GradientDescent)
  if problem.functional and not problem.exact and (rows.held or not spreads.are_constant(problem, rows)) then
    self.refresh = options.refresh or math.max(10, #rows.x // batch)
  end
  local objective = objective_of(self, batch)
  if problem.penalty then objective = problem.penalty:added_to(objective, problem, self.rng) end
  self.stepper = Stepper.new(problem.where, objective, options, self.rng)
  self.name, self.total = self.stepper.name, self.stepper.total
  local unused = problem:inspect(rows).unused
  self.used = tree.map(problem.names, function(name) return problem.penalty or not check.index_of(unused, name) end)
  return self
end

---@return Tensor[] leaves with the unused ones as they began, whatever weight decay has done
function GradientDescent:parameters()
  local trained = self.stepper:state()
  return tree.map(self.problem.start, function(start, i) return self.used[i] and trained[i] or start end)
end

---@return Tensor[] leaves that a penalty trains beside the model's
---@return table carried
function GradientDescent:companions()
  local trained, carried = self.stepper:state()
  return axes.part(trained, #self.problem.start + 1, #trained), carried
end

---@param most? integer steps
---@return boolean finished
function GradientDescent:advance(most)
  local stepper = self.stepper
  self.steps = stepper.trainer:steps()
  if self.refresh and self.steps < stepper.total then
    most = math.min(most or stepper.total, self.refresh - self.steps % self.refresh)
    if self.steps > 0 and self.steps % self.refresh == 0 then
      for i, rows in ipairs((tree.flatten(weigh(self)))) do stepper.trainer:replace_feed(2 + i, rows) end
    end
  end
  local finished = stepper:advance(most)
  self.steps, self.losses = stepper.steps, stepper.losses
  return finished
end

return GradientDescent
