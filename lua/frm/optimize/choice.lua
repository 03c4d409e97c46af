-- Which optimizer fits a problem: the one that is named, or else one that needs no learning rate where that can be.
local check = require "frm.base.check"
local GradientDescent = require "frm.optimize.gradient"
local optimizers = require "frm.optimize"
local projection = require "frm.optimize.projection"
local setup = require "frm.risk.setup"

local choice = {}

---@class Outset
---@field rng? Rng
---@field start? Tensor[] replaces the model's own parameters, where no rate is needed

---@param problem Problem
---@param rows Batch
---@return boolean unless the model's graph stands in the way, it is fitted without gradient steps
function choice.needs_no_rate(problem, rows)
  local named = optimizers.named(problem.where, problem.options.optimizer)
  local asks_for_steps = named and named.step or optimizers.stepwise_option(problem.options) or problem.regularization
  return not asks_for_steps and setup.is_small_or_linear(problem, rows)
end

---@param facts Facts
---@return string? feature of the model that only gradient steps can follow
local function stepwise_feature(facts)
  if facts.random then return "dropout or other draws" end
  if facts.semi_gradient then return "stop_gradient" end
end

---@param optimizer Optimizer with a solver
---@param problem Problem
---@param rows Rows
---@return string? obstacle
local function obstacle_to(optimizer, problem, rows)
  if problem.options.project and not optimizer.projects then
    return ("project does not apply to '%s'"):format(optimizer.name)
  end
  if problem.options.project and not projection.is_constraint(problem) then
    return "project changes its own results again, so it needs the optimizer 'adam' or 'sgd'"
  end
  return optimizer.obstacle and optimizer.obstacle(problem, rows)
end

---@param problem Problem
---@param rows Rows
---@return Optimizer
local function automatic(problem, rows)
  if not choice.needs_no_rate(problem, rows) then return optimizers.default() end
  local facts = problem:inspect(rows)
  if stepwise_feature(facts) or problem:mixes_rows(rows) then return optimizers.default() end
  local work = #rows.x * facts.outputs * problem.size ^ 2
  for _, name in ipairs(optimizers.registry:names()) do
    local optimizer = optimizers.public.optimizer(name)
    local affordable = optimizer.budget and (problem.size <= setup.SMALL or work <= optimizer.budget)
    if affordable and not obstacle_to(optimizer, problem, rows) then return optimizer end
  end
  return optimizers.default()
end

---@param problem Problem
---@param rows Rows
---@param optimizer Optimizer
local function require_solvable(problem, rows, optimizer)
  local where, options = problem.where, problem.options
  local stepwise = optimizers.stepwise_option(options)
  if stepwise then check.fail("%s: %s does not apply to '%s'", where, stepwise, optimizer.name) end
  if problem.regularization then
    check.fail("%s: the %s mode needs the optimizer 'adam' or 'sgd'", where, options.mode)
  end
  problem:require_separate_rows(rows)
  local feature = stepwise_feature(problem:inspect(rows))
  if feature then check.fail("%s: a model with %s needs the optimizer 'adam' or 'sgd'", where, feature) end
  local obstacle = obstacle_to(optimizer, problem, rows)
  if obstacle then check.fail("%s: %s", where, obstacle) end
end

---@param problem Problem
---@param rows Rows
---@return Optimizer
function choice.optimizer(problem, rows)
  local named = optimizers.named(problem.where, problem.options.optimizer)
  if not named then return automatic(problem, rows) end
  if named.solver then require_solvable(problem, rows, named) end
  return named
end

---@param optimizer Optimizer
---@param problem Problem
---@param rows Rows
---@param from Outset
---@return Solver
function choice.begin(optimizer, problem, rows, from)
  if optimizer.solver then return optimizer.solver(problem, rows, from.start) end
  return GradientDescent.new(optimizer, problem, rows, from.rng)
end

return choice
