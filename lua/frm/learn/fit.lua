-- frm.fit and frm.objective, and the choice of solver.
local check = require "frm.check"
local dataset = require "frm.data.dataset"
local diagnose = require "frm.learn.diagnose"
local Fit = require "frm.learn.result"
local GradientDescent = require "frm.learn.gradient"
local least_squares = require "frm.learn.least_squares"
local Newton = require "frm.learn.newton"
local notice = require "frm.notice"
local Problem = require "frm.learn.problem"
local risk = require "frm.learn.risk"
local setup = require "frm.learn.setup"
local trace = require "frm.trace"
local tree = require "frm.tree"

---@class frm.fitting
local M = {}

---@class fitting
---@field watcher? fun(training: Training) told of every stretch of frm.fit, from before the first
local fitting = { public = M }

-- Beyond this many multiplications, even a linear model is trained by gradient steps.
local DIRECT_BUDGET = 2e11

---@param problem Problem
---@param rows Rows
---@param rng? Rng
---@return Solver
function fitting.solver(problem, rows, rng)
  local options, linear = problem.options, problem:is_linear(rows.x)
  local stepwise = options.rate or options.batch or options.momentum
  local direct = options.optimizer == "lm"
  if direct and stepwise then check.fail("%s: rate, batch and momentum do not apply to 'lm'", problem.where) end
  if (options.optimizer or "auto") == "auto" and not stepwise then
    direct = (problem.size <= risk.SMALL or (linear and rows.y:size() * problem.size ^ 2 <= DIRECT_BUDGET))
      and not problem:mixes_rows(rows.x)
  end
  if not direct then return GradientDescent.new(problem, rows, rng) end
  problem:require_separate_rows(rows.x)
  local exact = options.risk == "frm" and options.metric_gradient and not linear
  return exact and Newton.new(problem, rows) or least_squares.new(problem, rows)
end

---@class Training a fit in progress
---@field problem Problem
---@field rows Rows
---@field data Dataset
---@field solver Solver
---@field finished boolean
local Training = { __name = "training" }
Training.__index = Training
fitting.methods = Training

---@param where string
---@param model Model
---@param data Dataset|Generator
---@param options? FitOptions
---@return Training
local function begin(where, model, data, options)
  options = check.options(where, options, setup.FIT_OPTIONS)
  local problem = Problem.new(where, model, options)
  data = dataset.check(where, data, options.seed)
  local rows = setup.rows(problem, data)
  setup.require_finite_start(problem, rows)
  local solver = risk.explaining(function() return fitting.solver(problem, rows) end)
  return setmetatable({ problem = problem, rows = rows, data = data, solver = solver, finished = false }, Training)
end

---frm.fit, a little at a time: call :advance() until it returns true, then :result().
---
---    frm.training(frm.linear(1), frm.dataset { x = { 1, 2 }, y = { 3, 5 } }, { rate = 0.1 }):advance()
---@param model Model
---@param data Dataset|Generator
---@param options? FitOptions
---@return Training
function M.training(model, data, options)
  return begin("frm.training", model, data, options)
end

---Takes a few steps, for about a hundredth of a second at most.
---@return boolean finished
function Training:advance()
  self.finished = self.finished or risk.explaining(function() return self.solver:advance() end)
  return self.finished
end

---@return integer steps taken so far
function Training:steps()
  return self.solver.steps
end

---@return Model model as it stands
function Training:model()
  return self.problem:model_at(self.solver:parameters())
end

---@param data? Dataset by default the training rows
---@return number error the mean squared one, as the model stands
function Training:error(data)
  return self.problem:error(self.solver:parameters(), data or self.rows)
end

---@return Fit
function Training:result()
  return risk.explaining(function() return Fit.new(self.problem, self.rows, self.solver) end)
end

---Fits a model, which is left unchanged. Linear and small models need no learning rate. Options:
---risk ("erm" or "frm"); for FRM damping, anchors, adapt, floor, scale, metric_gradient; for gradient
---steps optimizer ("adam" or "sgd"), rate, steps, batch, momentum.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 50, 80, 200 }, y = { 190, 300, 580 } }, { risk = "frm" })
---@param model Model
---@param data Dataset|Generator
---@param options? FitOptions
---@return Fit
function M.fit(model, data, options)
  local training = begin("frm.fit", model, data, options)
  local watcher = fitting.watcher or function(_) end
  watcher(training)
  while not training.finished do
    training:advance()
    watcher(training)
  end
  local fit = training:result()
  if not training.problem.options.quiet then notice.each(fit.notes) end
  return fit
end

---A risk at the model's own parameters, and its exact gradient, named as the parameters are.
---
---    frm.objective(frm.linear(1), frm.dataset { x = { 1, 2, 4 }, y = { 1, 3, 4 } }, { risk = "frm" })
---@param model Model
---@param data Dataset|Generator
---@param options? FitOptions those that define the risk
---@return number value
---@return table gradient
function M.objective(model, data, options)
  options = check.options("frm.objective", options, setup.RISK_OPTIONS)
  local problem = Problem.new("frm.objective", model, options)
  local rows = setup.rows(problem, dataset.check("frm.objective", data, options.seed))
  setup.require_finite_start(problem, rows)
  local value, gradients, kept = risk.explaining(function()
    setup.require_spanned(problem, problem.start, rows)
    return trace.staged(function(at)
      local leaves = trace.variables(at.leaves)
      local total = risk.value(problem, leaves, at.x, at.y, at.anchors)
      return total, trace.gradients(total, 1, leaves),
        options.risk == "frm" and risk.weighting((risk.spread(problem, leaves, at.x, at.anchors))).kept
    end)(check.merge(rows, { leaves = problem.start }))
  end)
  if kept then
    diagnose.require_movable(problem, kept)
    if not options.quiet then notice.each { diagnose.stuck_rows(kept) } end
  end
  return value:item(), tree.build(problem.structure, gradients).params
end

return fitting
