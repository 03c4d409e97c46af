-- The three methods on one table, each summed up as plain data from which predictions and their
-- intervals follow. A non-linear model goes through the same steps, on its Jacobian.
local core = require "frm.core"
local create = require "frm.tensor.create"
local noise = require "frm.risk.noise"
local Problem = require "frm.risk.problem"
local student = require "frm.tensor.student"
local Training = require "frm.fit.training"

local estimate = {}

estimate.RISKS = { "erm", "frm", "adaptive" }

---@class Form what is fitted: linear in the columns, unless there is a model
---@field intercept? boolean
---@field model? Model
---@field labels string[] of the coefficients
---@field formula? string the model, as text
---@field inputs? string[] its names for the columns of x
---@field problem? Problem kept, like the next, so that folds share compiled programs
---@field problems? table<string, Problem> by risk

---@class Estimate
---@field coefficients Tensor
---@field root Tensor deviation times this is a root of the coefficients' covariance
---@field deviation number of a row whose spread is 1; NaN without spare rows
---@field spare number rows less the rank
---@field shares Tensor offset, function and slope
---@field function_root Tensor the function part of a row's spread is |x function_root|^2
---@field slope_scales Tensor and the slope part |x * slope_scales|^2
---@field regression? core.Regression not saved, like the next three
---@field plain? core.Regression the unweighted one
---@field note? string
---@field converged? boolean

local MOST_STEPS = 500
local CLEAR_DEVIANCE = 6 -- about the 95% point for two more parameters

---@param x Tensor
---@param y Tensor
---@param intercept? boolean
---@param wanted table which of core.regress's optional results
---@return fun(risk: string): Estimate
local function estimator(x, y, intercept, wanted)
  local plain = core.regress(x, y, { intercept = intercept, reach = true, standard_errors = wanted.standard_errors })
  local scale = #x / math.max(plain.rank, 1)
  local function_part, slope_part, slope_scales = plain.reach * scale, core.slope_part(x)
  plain.reach = nil
  return function(risk)
    local fitted, shares, note =
      plain, { 1, 0, 0 }, risk == "adaptive" and noise.obstacle(plain, slope_part, wanted.size)
    local options = { intercept = intercept, standard_errors = wanted.standard_errors }
    if risk == "frm" then
      options.spreads, shares = function_part, { 0, 1, 0 }
    elseif risk == "adaptive" and not note then
      options.function_part, options.slope_part = function_part, slope_part
    end
    if options.spreads or options.slope_part then fitted = core.regress(x, y, options) end
    fitted.spreads = nil
    local spare = fitted.rows - fitted.rank
    return {
      coefficients = fitted.coefficients, root = fitted.root, spare = spare,
      shares = fitted.shares or core.tensor(shares),
      deviation = spare > 0 and fitted.residual_length / math.sqrt(spare) or 0 / 0,
      function_root = plain.root * math.sqrt(scale), slope_scales = slope_scales, regression = fitted, plain = plain,
      note = note or nil,
    }
  end
end

---@param form Form
---@return Problem
local function problem_of(form)
  form.problem = form.problem or Problem.new("fit", form.model, {})
  return form.problem
end

---@param form Form
---@param coefficients Tensor
---@param x Tensor
---@return Tensor prediction [rows]
---@return Tensor design whose columns go with the coefficients, but for an intercept
function estimate.linearize(form, coefficients, x)
  if not form.model then
    local slopes = form.intercept and coefficients:slice(1, 2) or coefficients
    return x:matmul(slopes) + (form.intercept and coefficients[1] or 0), x
  end
  local problem = problem_of(form)
  local leaves = problem:unflatten(coefficients)
  return problem:compiled("output", function(at, rows) return problem:model_at(at)(rows):flatten() end)(leaves, x),
    problem:design(leaves, { x = x })
end

---@param form Form
---@param data Dataset
---@param options { standard_errors?: boolean, start?: Tensor } `start` replaces a model's own parameters
---@return table<string, Estimate> estimates by risk
function estimate.all(form, data, options)
  local estimates, wanted = {}, { standard_errors = options.standard_errors, size = 0 }
  if not form.model then
    local of = estimator(data.x, data.y, form.intercept, wanted)
    for _, risk in ipairs(estimate.RISKS) do estimates[risk] = of(risk) end
    return estimates
  end
  local problem, start = problem_of(form), options.start
  wanted.size = data.y:norm():item()
  for _, risk in ipairs(estimate.RISKS) do
    form.problems = form.problems or {}
    form.problems[risk] = form.problems[risk]
      or Problem.new("fit", form.model, { risk = risk, optimizer = "lm", damping = 0, steps = MOST_STEPS })
    local training = Training.new(form.problems[risk], data, nil, start and problem:unflatten(start))
    repeat until training:advance()
    local solver = training.solver
    local theta = Problem.flatten(solver:parameters())
    local prediction, design = estimate.linearize(form, theta, data.x)
    estimates[risk] = estimator(design, data.y:flatten() - prediction, false, wanted)(risk)
    estimates[risk].coefficients, estimates[risk].converged = theta, solver.converged
    start = estimates.erm.coefficients
  end
  return estimates
end

---A non-linear fit that went astray shows it: it did not converge, or least squares has not the least
---squares. Folds that start from it would be neither fair nor quick.
---@param estimates table<string, Estimate>
---@return boolean
function estimate.is_sound(estimates)
  if estimates.erm.converged == nil then return true end
  local lowest = math.min(estimates.frm.plain.target_length, estimates.adaptive.plain.target_length)
  return estimates.erm.converged == true and estimates.erm.plain.target_length <= lowest * 1.001
end

---@param estimates table<string, Estimate>
---@return boolean unequal adaptive FRM explains the residuals' sizes better than chance would
function estimate.noise_is_unequal(estimates)
  local adaptive = estimates.adaptive
  return not adaptive.note and adaptive.plain.deviance - adaptive.regression.deviance > CLEAR_DEVIANCE
end

---@param form Form
---@param design Tensor
---@param root Tensor
---@return Tensor squared_lengths of the rows of design times root
local function reach(form, design, root)
  local product = form.intercept and design:matmul(root:slice(1, 2)) + root[1] or design:matmul(root)
  return product:square():sum(2)
end

---@class Prediction each [rows]
---@field value Tensor
---@field noise Tensor a row's standard deviation
---@field deviation Tensor with the coefficients' uncertainty too

---@param form Form
---@param own Estimate
---@param x Tensor
---@return Prediction
function estimate.predict(form, own, x)
  local value, design = estimate.linearize(form, own.coefficients, x)
  local offset, function_share, slope = table.unpack(own.shares:totable())
  local spread = create.full({ #x }, offset)
  if function_share > 0 then spread = spread + reach(form, design, own.function_root) * function_share end
  if slope > 0 then spread = spread + (design * own.slope_scales):square():sum(2) * slope end
  return {
    value = value, noise = spread:sqrt() * own.deviation,
    deviation = (spread + reach(form, design, own.root)):sqrt() * own.deviation,
  }
end

---@param own Estimate
---@param predicted Prediction
---@param level number
---@return Tensor half_width of the interval that holds a new row's y with that probability
function estimate.half_width(own, predicted, level)
  return predicted.deviation * student.reach(level, own.spare)
end

return estimate
