-- The parameters of a model on a table, by Levenberg-Marquardt, with or without weights for the rows.
local check = require "frm.base.check"
local dataset = require "frm.data.dataset"
local estimate = require "frm.fit.estimate"
local forms = require "frm.fit.table.forms"
local precision = require "frm.fit.precision"
local Problem = require "frm.risk.problem"
local reshaping = require "frm.tensor.reshaping"
local risks = require "frm.risk"
local spreads = require "frm.risk.spreads"
local Training = require "frm.fit.training"
local weighting = require "frm.risk.weighting"

local descent = {}

---A length of residuals that is this many times another's is really the greater.
descent.CLEARLY_LONGER = 1.001

local MOST_STEPS = { erm = 1500, frm = 500, adaptive = 500 } -- ERM may have to search, and the others start from it

---The solver knows no weights, so each row's y is two numbers: its target times its weight's root, and that root.
---@param subject Model
---@param x Tensor
---@param y Tensor
---@return Tensor
local function weighted_residual(subject, x, y)
  return y:column(1) - y:column(2) * subject(x):reshape { -1, 1 }
end

---A weighted residual has a smaller Jacobian too, which would undo the weight. So the spreads come from the model's.
---@param form Form
---@param risk Risk
---@return Risk risk for weighted residuals
local function for_weighted_rows(form, risk)
  if not risk.spreads then return risk end
  local function weigh(problem, leaves, rows)
    local roots = rows.y:column(2):flatten()
    local target = rows.y:column(1):flatten()
    local value, columns = forms.linearize(form, problem.flatten(leaves), rows.x)
    local linear = {
      x = columns, y = target / roots - value, weights = roots:square(), target_length = target:norm():item(),
    }
    local found = estimate.spreads(estimate.under_risks(linear)(risk), { columns = columns })
    return weighting.of({ matrix = found:reshape { -1, 1, 1 } }, 0)
  end
  return setmetatable(check.merge(risk, { spreads = spreads.kind { weigh = weigh } }), getmetatable(risk))
end

---@param form Form
---@param name string of the risk
---@param is_weighted boolean
---@return Problem
local function problem_of(form, name, is_weighted)
  form.problems = form.problems or {}
  local key = is_weighted and "weighted " .. name or name
  if form.problems[key] then return form.problems[key] end
  local options = { risk = name, optimizer = "lm", damping = 0, steps = form.steps or MOST_STEPS[name] }
  options.bounds = form.bounds
  if is_weighted then
    options.risk = for_weighted_rows(form, risks.public.risk(name))
    options.residual = weighted_residual
  end
  form.problems[key] = Problem.new(forms.parametric(form).where, form.model, options)
  return form.problems[key]
end

---@class Descending
---@field start? Tensor replaces the model's own parameters
---@field watch? fun(training: Training) called between the steps

---@param problem Problem
---@param data Dataset
---@param options Descending
---@return Training finished
local function train(problem, data, options)
  local training = Training.new(problem, data, { start = options.start and problem:unflatten(options.start) })
  repeat
    if options.watch then options.watch(training) end
  until training:advance()
  return training
end

---@param training Training
---@return Tensor theta
local function theta_of(training)
  return training.problem.flatten(training.solver:parameters())
end

---@param form Form
---@param data Dataset
---@param name string of the risk
---@param options Descending
---@return Training finished
local function train_weighted(form, data, name, options)
  local roots = precision.relative(data):sqrt()
  local rows = dataset.of_finite(data.x, reshaping.stack({ data.y:flatten() * roots, roots }, 2))
  local problem = problem_of(form, name, true)
  local direct = train(problem, rows, options)
  if options.start or problem:inspect(rows).linear then return direct end
  -- Only the search without weights can tell that a minimum explains too little, and look for a better one.
  local unweighted = train(problem_of(form, name, false), dataset.of_finite(data.x, data.y), options)
  local other = train(problem, rows, check.merge(options, { start = theta_of(unweighted) }))
  return other:error() * descent.CLEARLY_LONGER < direct:error() and other or direct
end

---@param form Form with a model
---@param data Dataset
---@param name string of the risk
---@param options Descending
---@return { theta: Tensor, solver: Solver }
function descent.run(form, data, name, options)
  local training = data.weights and train_weighted(form, data, name, options)
    or train(problem_of(form, name, false), data, options)
  return { theta = theta_of(training), solver = training.solver }
end

return descent
