-- frm.fit, frm.training and frm.objective.
local check = require "frm.check"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local diagnose = require "frm.learn.diagnose"
local explain = require "frm.learn.explain"
local fit_options = require "frm.learn.options"
local noise = require "frm.learn.noise"
local notice = require "frm.notice"
local Problem = require "frm.learn.problem"
local Progress = require "frm.learn.progress"
local risk = require "frm.learn.risk"
local setup = require "frm.learn.setup"
local span = require "frm.learn.span"
local trace = require "frm.trace"
local Training = require "frm.learn.training"
local tree = require "frm.tree"

---@class frm.fitting
local M = {}

---@class fitting
---@field watcher? fun(training: Training) told of every stretch of frm.fit, from before the first
local fitting = { public = M }

---@param where string
---@param model Model
---@param options? FitOptions
---@return Problem
local function pose(where, model, options)
  options = check.options(where, options, fit_options.FIT)
  fit_options.require_risk(where, options)
  return Problem.new(where, model, options)
end

---frm.fit, a little at a time: call :advance() until it returns true, then :result().
---
---    frm.training(frm.linear(1), frm.dataset { x = { 1, 2 }, y = { 3, 5 } }, { rate = 0.1 }):advance()
---@param model Model
---@param data Dataset|Generator
---@param options? FitOptions
---@return Training
function M.training(model, data, options)
  local problem = pose("frm.training", model, options)
  return Training.new(problem, dataset.check("frm.training", data, problem.options.seed))
end

---@param training Training
local function finish(training)
  local watcher = fitting.watcher
  local progress <close> = not (watcher or training.problem.options.quiet) and Progress.new() or nil
  if watcher then watcher(training) end
  while not training.finished do
    training:advance()
    if watcher then watcher(training) elseif progress then progress:update(training) end
  end
end

---@param where string
---@param model Model
---@param options? FitOptions
---@return fun(data: Dataset|Generator): Fit
local function fitter(where, model, options)
  local problem = pose(where, model, options)
  return function(data)
    local training = Training.new(problem, dataset.check(where, data, problem.options.seed))
    finish(training)
    local fit = training:result()
    if not problem.options.quiet then notice.each(fit.notes) end
    return fit
  end
end

---Fits a model, which is left unchanged. Linear and small models need no learning rate. Options:
---risk ("erm", "frm" or "adaptive"), loss, residual; for FRM damping, anchors, adapt, floor, scale,
---metric, solver, metric_gradient; for gradient steps optimizer ("adam" or "sgd"), rate, schedule, steps,
---batch, clip, weight_decay; validation, patience, callback.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 50, 80, 200 }, y = { 190, 300, 580 } }, { risk = "frm" })
---@param model Model
---@param data Dataset|Generator
---@param options? FitOptions
---@return Fit
function M.fit(model, data, options)
  return fitter("frm.fit", model, options)(data)
end

---frm.fit as a function of the data alone. It traces and compiles once for datasets of one shape.
---
---    frm.fitter(frm.linear(1), { risk = "frm" })(frm.dataset { x = { 50, 80, 200 }, y = { 190, 300, 580 } })
---@param model Model
---@param options? FitOptions
---@return fun(data: Dataset|Generator): Fit
function M.fitter(model, options)
  return fitter("frm.fit", model, options)
end

---@param problem Problem
---@param rows Rows
---@return Tensor value
---@return Tensor[] gradients
---@return Tensor? kept
local function evaluate(problem, rows)
  setup.require_finite_start(problem, rows)
  span.require_spanned(problem, problem.start, rows)
  local learned = problem.options.risk == "adaptive" and select(2, noise.weighting(problem, problem.start, rows))
  return trace.staged(function(at)
    local leaves = trace.variables(at.leaves)
    if not problem.functional then
      local value = risk.value(problem, leaves, at.x, at.y)
      return value, trace.gradients(value, 1, leaves)
    end
    local spread, quantity = (learned and noise.traced_spread or risk.spread)(problem, leaves, { x = at.x, y = at.y },
      at.anchors, learned and learned.shares or nil)
    local weights = risk.weighting(problem, spread)
    local value = risk.functional(problem, quantity, at.y, weights)
    return value, trace.gradients(value, 1, leaves), weights.kept
  end)(check.merge(rows, { leaves = problem.start }))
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
  options = check.options("frm.objective", options, fit_options.RISK)
  fit_options.require_risk("frm.objective", options)
  local problem = Problem.new("frm.objective", model, options)
  return explain(function()
    local rows = setup.rows(problem, dataset.check("frm.objective", data, options.seed))
    local value, gradients, kept = evaluate(problem, rows)
    if kept then
      diagnose.require_movable(problem, kept)
      if not options.quiet then
        notice.each { diagnose.stuck_rows(kept) }
        notice.each { diagnose.unfinished_cg(problem, problem.start, rows, rows.anchors or rows) }
      end
    end
    for i, gradient in ipairs(gradients) do
      if core.find_nonfinite(gradient) then
        check.fail("frm.objective: the risk is %s, and its gradient by %s is not finite; %s", value:item(),
          problem.names[i], value:item() == -math.huge and "an exact fit needs a scale" or "check the model's domain")
      end
    end
    return value:item(), tree.build(tree.without_models(problem.structure), gradients)
  end)
end

return fitting
