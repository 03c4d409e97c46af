-- frm.fit, its stepwise and repeated forms, and frm.objective.
local check = require "frm.base.check"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local diagnose = require "frm.fit.diagnose"
local drive = require "frm.fit.drive"
local explain = require "frm.risk.explain"
local fit_options = require "frm.fit.options"
local grouped_fit = require "frm.fit.groups.result"
local notice = require "frm.base.notice"
local objective = require "frm.risk.objective"
local Problem = require "frm.risk.problem"
local risks = require "frm.risk"
local setup = require "frm.risk.setup"
local span = require "frm.risk.span"
local table_fit = require "frm.fit.table.result"
local trace = require "frm.tensor.trace"
local Training = require "frm.fit.training"

---@class frm.fitting
local M = {}

---@alias Pair { h: Model, f: Model|function } a representation, and the predictor that reads it

---@class fitting
---@field plan_pair fun(where: string, pair: Pair, options: FitOptions): Plan set by regularize/, which builds on this
local fitting = { public = M }

local OPTIONS = check.merge(fit_options.FIT, fit_options.REGULARIZED)

---@param where string
---@param model Model|Pair
---@param options FitOptions
---@return fun(data: Dataset): Training begin
local function pose(where, model, options)
  local is_pair = type(model) == "table" and not getmetatable(model) and (model.h or model.f)
  if is_pair then
    local plan = fitting.plan_pair(where, model --[[@as Pair]], options)
    return function(data) return plan:training(data) --[[@as Training]] end
  end
  for _, name in ipairs(check.sorted_keys(fit_options.REGULARIZED)) do
    if options[name] ~= nil then
      check.fail("%s: %s needs the model in two parts, { h = representation, f = predictor }", where, name)
    end
  end
  local problem = Problem.new(where, model --[[@as Model]], options)
  return function(data) return Training.new(problem, data) end
end

---@param where string
---@param options? FitOptions
---@param rules table<string, Rule>
---@return FitOptions
local function checked(where, options, rules)
  options = check.options(where, options, rules)
  fit_options.require_risk(where, options)
  return options
end

---frm.fit, a little at a time: call :advance() until it returns true, then :result().
---
---    frm.training(frm.linear(1), frm.dataset { x = { 1, 2 }, y = { 3, 5 } }, { rate = 0.1 }):advance()
---@param model Model|Pair
---@param data Dataset|Generator
---@param options? FitOptions
---@return Training
function M.training(model, data, options)
  options = checked("frm.training", options, OPTIONS)
  local begin = pose("frm.training", model, options)
  return begin(dataset.check("frm.training", data, options.seed))
end

---@param model Model|Pair
---@param options FitOptions
---@return fun(data: Dataset): Fit, string? fit_to also gives the note that it has shown already
local function choose_fitter(model, options)
  local risk = options.risk and risks.registry:resolve("frm.fit", options.risk)
  if risk and risk.between then return grouped_fit.fitter("frm.fit", model --[[@as Model]], risk, options) end
  if risk and risk.blends then return table_fit.fitter("frm.fit", model --[[@as Model]], risk, options) end
  local begin = pose("frm.fit", model, options)
  local fit_weighted
  return function(data)
    if data.weights then
      risk = risk or risks.public.risk "erm"
      fit_weighted = fit_weighted or table_fit.fitter("frm.fit", model --[[@as Model]], risk, options)
      local fit = fit_weighted(data) --[[@as Fit]]
      return fit
    end
    local training = begin(data)
    local solver = training.solver
    local first_note = solver and solver.total and solver.note -- on slow steps: of more use before them than after
    if not options.quiet then notice.each { first_note } end
    drive.finish(training, options.quiet)
    return training:result(), first_note
  end
end

---frm.fit as a function of the data alone. It pre-trains once, and compiles once for datasets of one shape.
---
---    frm.fitter(frm.linear(1), { risk = "frm" })(frm.dataset { x = { 50, 80, 200 }, y = { 190, 300, 580 } })
---@param model Model|Pair
---@param options? FitOptions
---@return fun(data: Dataset|Generator): Fit
function M.fitter(model, options)
  options = checked("frm.fit", options, OPTIONS)
  local fit_to = choose_fitter(model, options)
  return function(data)
    local fit, shown = fit_to(dataset.check("frm.fit", data, options.seed))
    for _, note in ipairs(options.quiet and {} or fit.notes) do
      if note ~= shown then notice.each { note } end
    end
    return fit
  end
end

local fitter = M.fitter

---Fits a model, which is left unchanged. Linear and small models need no learning rate. Options:
---risk ("erm", "frm", "adaptive", "guarded" or a frm.risk), loss, residual, penalty, freeze, bounds; for FRM
---damping, anchors, adapt, floor, scale, metric ("kronecker" suits large networks), solver, metric_gradient;
---for gradient steps optimizer ("adam", "sgd" or a
---frm.optimizer), rate, schedule, steps, batch, clip, weight_decay; validation, patience, callback. A model given as
---{ h = ..., f = ... } also takes regularizer, unlabelled, mode ("end_to_end", "pretrain", "frozen", "joint" or
---"constrained"), pretrain, weight and tau. For a dataset with groups, the risk "grouped" gives each group its own
---parameters, and "intercepts" only its own offset.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 50, 80, 200 }, y = { 190, 300, 580 } }, { risk = "frm" })
---@param model Model|Pair
---@param data Dataset|Generator
---@param options? FitOptions
---@return Fit
function M.fit(model, data, options)
  return fitter(model, options)(data)
end

---@param problem Problem
---@param rows Rows
---@return Tensor value
---@return Tensor[] gradients
---@return Tensor? kept 0 for each row without spread
local function differentiate(problem, rows)
  local shares = objective.shares(problem, problem.start, rows)
  local function with_gradients(at)
    local leaves = trace.variables(at.leaves)
    local scoring = { anchors = at.anchors, shares = shares }
    local value, weights = objective.value(problem, leaves, { x = at.x, y = at.y }, scoring)
    return value, trace.gradients(value, 1, leaves), weights and weights.kept
  end
  return trace.staged(with_gradients)(check.merge(rows, { leaves = problem.start }))
end

---@param problem Problem
---@param data Dataset
---@return number value
---@return table gradient
local function evaluate(problem, data)
  local rows = setup.rows(problem, data)
  setup.require_finite_start(problem, rows)
  span.require_spanned(problem, problem.start, rows)
  local value, gradients, kept = differentiate(problem, rows)
  if kept then diagnose.require_movable(problem, kept) end
  if kept and not problem.options.quiet then
    notice.each { diagnose.stuck_rows(kept) }
    notice.each { diagnose.unfinished_cg(problem, problem.start, rows, rows.anchors or rows) }
  end
  for i, gradient in ipairs(gradients) do
    if core.find_nonfinite(gradient) then
      local advice = value:item() == -math.huge and "an exact fit needs a scale" or "check the model's domain"
      check.fail("frm.objective: the risk is %s, and its gradient by %s is not finite; %s", value:item(),
        problem.names[i], advice)
    end
  end
  return value:item(), problem:named(gradients)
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
  options = checked("frm.objective", options, fit_options.RISK)
  local problem = Problem.new("frm.objective", model, options)
  if problem.risk.between or problem.risk.blends then
    check.fail("frm.objective: the risk '%s' has no single value", problem.risk.name)
  end
  return explain(problem, evaluate, problem, dataset.check("frm.objective", data, options.seed))
end

return fitting
