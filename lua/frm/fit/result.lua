-- What frm.fit returns. Its methods are in prediction.lua, uncertainty.lua and adaptations.lua.
local adaptations = require "frm.fit.adaptations"
local anchors = require "frm.risk.anchors"
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local diagnose = require "frm.fit.diagnose"
local graphs = require "frm.risk.graphs"
local measure = require "frm.risk.measure"
local metric = require "frm.risk.metric"
local objective = require "frm.risk.objective"
local passes = require "frm.risk.passes"
local prediction = require "frm.fit.prediction"
local random = require "frm.tensor.random"
local recipe = require "frm.fit.recipe"
local Scored = require "frm.risk.scored"
local shares = require "frm.risk.shares"
local span = require "frm.risk.span"
local text = require "frm.base.text"
local uncertainty = require "frm.fit.uncertainty"
local weighting = require "frm.risk.weighting"

---@class Fit: FitPrediction, FitUncertainty, FitAdaptations
---@field model Model the fitted one
---@field params table
---@field data Dataset the rows that it was trained on
---@field risk string
---@field value number the risk on the training rows, with any penalty
---@field penalty? number that penalty alone
---@field error number the mean loss on them; for a classifier, the share that it gets wrong
---@field validation? number the same on the held-out rows
---@field noise? number the variance of a row whose spread is 1; not for classifiers
---@field weights? Tensor FRM: each row's weight, with mean 1
---@field shares? table<string, number> adaptive: of the noise, in "offset", "function" and "slope"
---@field damping? number FRM
---@field solver? string FRM: how the metric was inverted
---@field rank? integer of H; for ERM, of the Jacobian where least squares was used
---@field optimizer string
---@field steps integer
---@field best_step? integer the one that early stopping went back to
---@field converged? boolean
---@field blurred? boolean an input is too far from 0 for the Jacobian to tell its powers apart
---@field ending? string what the optimizer saw, if it finished at no minimum
---@field history Check[]
---@field notes string[]
---@field h? Model for a model given as { h, f }: the representation
---@field f? Model
---@field g? Model|table the regularizer's, as trained
---@field mode? string
---@field pretrained? Pretrained
---@field regularization? number the regularizer's loss at the end, on the unlabelled rows
---@field multiplier? number constrained: the weight at which the joint mode would have the same solution
---@field problem Problem this and the rest are for its methods
---@field rows Rows
---@field leaves Tensor[]
---@field anchors? Batch
---@field weighting? Weighting
---@field learned? Learned
---@field validation_rows? Rows
---@field recipe Recipe
---@field begin fun(problem: Problem, data: Dataset): Training to follow the recipe with
---@field estimates? OutputEstimate[] kept from the first interval, like the next
---@field calibrations? Calibration[]
---@field is_cautioned? boolean a note has said that its deviation is too small
local Fit = check.merge(prediction, uncertainty.methods, adaptations, { __name = "fit" })
Fit.__index = Fit

---@param fit Fit
---@return Tensor quantity that the risk weighs, for every training row
local function training_quantity(fit)
  local problem = fit.problem
  local function of_part(leaves, rows) return graphs.quantity(problem, problem:model_at(leaves), rows) end
  local rows = { x = fit.rows.x, y = fit.rows.y }
  local at_once = not problem.functional and select(2, problem:mixes_rows(rows))
  local size = at_once and #rows.x or measure.rows_at_once(problem, rows.x)
  return passes.make(problem, { name = "quantity", is_long = false, of_part = of_part }, function(compiled)
    return chunks.map(rows, size, function(part) return compiled(fit.leaves, part) end)
  end)
end

---@param fit Fit
---@param solver Solver
local function measure_with_spreads(fit, solver)
  local problem, rows, leaves = fit.problem, fit.rows, fit.leaves
  local samples_anchors = solver.total ~= nil -- as its gradient steps did
  local rng = samples_anchors and random.rng(problem.options.seed):child "result" or nil
  fit.anchors = anchors.draw(problem, rows, rng)
  span.require_spanned(problem, leaves, rows)
  if solver.final_weights then
    fit.weighting, fit.learned = solver.final_weights.weights, solver.final_weights.learned
  else
    fit.weighting, fit.learned = problem:weigh(leaves, rows, rng)
  end
  local weights = weighting.weights(fit.weighting)
  diagnose.require_movable(problem, weights)
  fit.weights = weights / weights:mean()
  fit.damping = (metric.is_hessian(problem) or metric.is_kronecker(problem)) and problem.damping or 0
  fit.solver = problem.solver

  local quantity = training_quantity(fit)
  fit.value = objective.of_quantity(problem, leaves, quantity, rows.y, { weights = fit.weighting }):item()
  if not problem.classifies then fit.noise = Scored.new(problem, quantity, rows.y, fit.weighting):distance():item() end
  if not fit.learned then return end
  fit.shares = shares.named(fit.learned.shares)
  fit.noise = fit.learned.variance or fit.noise
  if fit.learned.note then table.insert(fit.notes, fit.learned.note) end
end

---@param fit Fit
local function measure_without_spreads(fit)
  local problem, rows, leaves = fit.problem, fit.rows, fit.leaves
  if problem.risk.squares then -- the mean loss, which needs no pass of its own
    fit.value = (problem.classifies and measure.loss(problem, leaves, rows) or fit.error) + (fit.penalty or 0)
  else
    fit.value = objective.of_quantity(problem, leaves, training_quantity(fit), rows.y, {}):item()
  end
  if problem.loss_name == "squared" then
    fit.noise = fit.error
  elseif problem.loss_name ~= "custom" and not problem.classifies then
    fit.noise = measure.squared_error(problem, leaves, rows)
  end
end

---@param training Training
---@param begin fun(problem: Problem, data: Dataset): Training
---@return Fit
function Fit.new(training, begin)
  local problem, solver, supervisor = training.problem, training.solver, training.supervisor
  local leaves = supervisor:parameters()
  local fitted = problem:model_at(leaves)
  local self = setmetatable({
    model = fitted, params = fitted.params, risk = problem.risk.name, data = training.train,
    error = measure.error(problem, leaves, training.rows),
    validation = supervisor.validation and measure.error(problem, leaves, supervisor.validation),
    penalty = problem.options.penalty and objective.penalty(problem, leaves):item(),
    optimizer = solver.name, steps = solver.steps, converged = supervisor:has_converged(), ending = solver.ending,
    blurred = solver.blurred,
    best_step = supervisor.best and supervisor.best.step, history = supervisor.history, notes = {},
    problem = problem, rows = training.rows, leaves = leaves,
    validation_rows = supervisor.validation, recipe = recipe.record(training, fitted), begin = begin,
  }, Fit)
  if problem.functional then measure_with_spreads(self, solver) else measure_without_spreads(self) end
  diagnose.add_notes(self, solver, supervisor.stopped ~= nil or self.converged ~= solver.converged)
  return self
end

---@param fit Fit
---@return string
local function describe_method(fit)
  local facts = { text.count(#fit.rows.x, "row"), ("%s in %s"):format(fit.optimizer, text.count(fit.steps, "step")) }
  if fit.best_step then table.insert(facts, "best at step " .. text.count(fit.best_step)) end
  if fit.solver then table.insert(facts, ("%s solver, damping %s"):format(fit.solver, text.number(fit.damping))) end
  if fit.rank then table.insert(facts, "rank " .. fit.rank) end
  return ("%s fit: %s"):format(text.risk(fit.risk), table.concat(facts, ", "))
end

---@param fit Fit
---@return string
local function describe_errors(fit)
  local line = "  risk " .. text.number(fit.value, 6)
  if fit.penalty then line = line .. ", with a penalty of " .. text.number(fit.penalty, 6) end
  line = ("%s; %s %s"):format(line, measure.error_name(fit.problem), text.number(fit.error, 6))
  if fit.validation then line = line .. ", held out " .. text.number(fit.validation, 6) end
  return line
end

---@param fit Fit
---@return string
local function describe_regularizer(fit)
  local line = ("  mode %s; regularizer's loss %s"):format(fit.mode, text.number(fit.regularization, 6))
  if fit.pretrained then line = line .. ", after pre-training " .. text.number(fit.pretrained.loss, 6) end
  if fit.multiplier then line = line .. "; multiplier " .. text.number(fit.multiplier) end
  return line
end

---@return string
function Fit:__tostring()
  local lines = { describe_method(self), self.model:describe_parameters(), describe_errors(self) }
  if self.regularization then table.insert(lines, describe_regularizer(self)) end
  if self.shares then
    local format = "  noise: offset %.2f, function %.2f, slope %.2f"
    table.insert(lines, format:format(table.unpack(self.learned.shares:totable())))
  end
  for _, note in ipairs(self.notes) do table.insert(lines, "  note: " .. note) end
  return table.concat(lines, "\n")
end

return Fit
