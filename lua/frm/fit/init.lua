-- frm.fit, frm.pretrain, their stepwise forms, and frm.objective.
local check = require "frm.base.check"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local diagnose = require "frm.fit.diagnose"
local explain = require "frm.risk.explain"
local fit_options = require "frm.fit.options"
local noise = require "frm.risk.noise"
local notice = require "frm.base.notice"
local Plan = require "frm.regularize.modes"
local Pretraining = require "frm.regularize.pretraining"
local Problem = require "frm.risk.problem"
local Progress = require "frm.base.progress"
local risk = require "frm.risk.graphs"
local setup = require "frm.risk.setup"
local span = require "frm.risk.span"
local trace = require "frm.tensor.trace"
local Training = require "frm.fit.training"
local tree = require "frm.base.tree"

---@class frm.fitting
local M = {}

---@class fitting
---@field watcher? fun(training: Training|Pretraining) told of every stretch of frm.fit, from before the first
local fitting = { public = M }

local OPTIONS = check.merge(fit_options.FIT, fit_options.REGULARIZED)

---@alias Pair { h: Model, f: Model|function } a representation, and the predictor that reads it

---@param where string
---@param model Model|Pair
---@param options? FitOptions
---@return fun(data: Dataset|Generator): Training begin
---@return FitOptions
local function pose(where, model, options)
  options = check.options(where, options, OPTIONS)
  fit_options.require_risk(where, options)
  if type(model) == "table" and not getmetatable(model) and (model.h or model.f) then
    local plan = Plan.new(where, model --[[@as Pair]], options)
    return function(data) return plan:training(dataset.check(where, data, options.seed)) --[[@as Training]] end, options
  end
  for _, name in ipairs(check.sorted_keys(fit_options.REGULARIZED)) do
    if options[name] ~= nil then
      check.fail("%s: %s needs the model in two parts, { h = representation, f = predictor }", where, name)
    end
  end
  local problem = Problem.new(where, model --[[@as Model]], options)
  return function(data) return Training.new(problem, dataset.check(where, data, options.seed)) end, options
end

---frm.fit, a little at a time: call :advance() until it returns true, then :result().
---
---    frm.training(frm.linear(1), frm.dataset { x = { 1, 2 }, y = { 3, 5 } }, { rate = 0.1 }):advance()
---@param model Model|Pair
---@param data Dataset|Generator
---@param options? FitOptions
---@return Training
function M.training(model, data, options)
  return pose("frm.training", model, options)(data)
end

---@param training Training|Staged|Pretraining
---@param quiet? boolean
local function finish(training, quiet)
  local watcher = fitting.watcher
  local progress <close> = not (watcher or quiet) and Progress.new() or nil
  local function stage() return training.stage and training:stage() or training --[[@as Training]] end
  if watcher then watcher(stage()) end
  while not training.finished do
    training:advance()
    if watcher then watcher(stage()) elseif progress then progress:update(stage()) end
  end
end

---@param where string
---@param model Model|Pair
---@param options? FitOptions
---@return fun(data: Dataset|Generator): Fit
local function fitter(where, model, options)
  local begin, checked = pose(where, model, options)
  return function(data)
    local training = begin(data)
    finish(training, checked.quiet)
    local fit = training:result()
    if not checked.quiet then notice.each(fit.notes) end
    return fit
  end
end

---Fits a model, which is left unchanged. Linear and small models need no learning rate. Options:
---risk ("erm", "frm" or "adaptive"), loss, residual; for FRM damping, anchors, adapt, floor, scale,
---metric, solver, metric_gradient; for gradient steps optimizer ("adam" or "sgd"), rate, schedule, steps,
---batch, clip, weight_decay; validation, patience, callback. A model given as { h = ..., f = ... } also
---takes regularizer, unlabelled, mode ("end_to_end", "pretrain", "frozen", "joint" or "constrained"),
---pretrain, weight and tau.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 50, 80, 200 }, y = { 190, 300, 580 } }, { risk = "frm" })
---@param model Model|Pair
---@param data Dataset|Generator
---@param options? FitOptions
---@return Fit
function M.fit(model, data, options)
  return fitter("frm.fit", model, options)(data)
end

---frm.fit as a function of the data alone. It pre-trains once, and compiles once for datasets of one shape.
---
---    frm.fitter(frm.linear(1), { risk = "frm" })(frm.dataset { x = { 50, 80, 200 }, y = { 190, 300, 580 } })
---@param model Model|Pair
---@param options? FitOptions
---@return fun(data: Dataset|Generator): Fit
function M.fitter(model, options)
  return fitter("frm.fit", model, options)
end

---Trains h and the regularizer's g on unlabelled rows, and returns them as `h` and `g`, with the `loss`.
---It takes frm.fit's options for gradient steps.
---
---    frm.pretrain(frm.nn.dense(3, 1), frm.regularizers.autoencoder(frm.nn.dense(1, 3)), frm.rng():normal { 50, 3 })
---@param h Model
---@param regularizer Regularizer
---@param unlabelled Array|Dataset|Generator
---@param options? PretrainOptions
---@return Pretrained
function M.pretrain(h, regularizer, unlabelled, options)
  local pretraining = Pretraining.new("frm.pretrain", h, regularizer, unlabelled, options)
  finish(pretraining, pretraining.options.quiet)
  return pretraining:result()
end

---frm.pretrain, a little at a time: call :advance() until it returns true, then :result().
---
---    frm.pretraining(frm.nn.dense(3, 1), frm.regularizers.lp(), frm.rng():normal { 50, 3 }):advance()
---@param h Model
---@param regularizer Regularizer
---@param unlabelled Array|Dataset|Generator
---@param options? PretrainOptions
---@return Pretraining
function M.pretraining(h, regularizer, unlabelled, options)
  return Pretraining.new("frm.pretraining", h, regularizer, unlabelled, options)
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
---@param model Model|Pair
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
