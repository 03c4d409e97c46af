-- How well a classifier's coefficients are known: their covariance, standard errors, intervals and p-values.
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local create = require "frm.tensor.create"
local methods = require "frm.analysis.classes.methods"
local newton = require "frm.analysis.classes.newton"
local reshaping = require "frm.tensor.reshaping"
local serial = require "frm.analysis.serial"
local student = require "frm.tensor.student"

local uncertainty = {}

local LEVEL = 0.95
local NORMAL = 1e12 -- degrees of freedom
local UNBOUNDED = 30 -- times its standard error under the penalty: a coefficient with more has no finite estimate
local JITTER, TINY = 1e-12, 1e-300

---@alias ErrorBasis "likelihood"|"sandwich"|"groups"|"time" what the standard errors rest on

---@param data Dataset
---@param counted boolean
---@param risk string
---@return ErrorBasis
function uncertainty.basis(data, counted, risk)
  if data.group then return "groups" end
  if data.time then return "time" end
  return risk == "erm" and (counted or not data.weights) and "likelihood" or "sandwich"
end

---@param fit ClassFit
---@param root Tensor a row for each value of theta
---@return Tensor root a row for each coefficient
local function in_own_units(fit, root)
  local rank, parts = fit.to_basis:shape()[2], {}
  for first = 1, #root, rank do table.insert(parts, fit.to_basis:matmul(root:slice(1, first, first + rank - 1))) end
  return reshaping.concat(parts)
end

---@param curvature Tensor
---@return Tensor root of its inverse
local function inverse_root(curvature)
  return newton.factor(curvature):solve_lower(create.eye(#curvature), true)
end

---@param form Form
---@param data Dataset
---@param fit ClassFit
---@return SerialPlan
local function plan_series(form, data, fit)
  local chances = methods.log_probabilities(form, fit.erm, data.x):exp()
  local residuals = (data.y:eq(create.range(#data.classes)) - chances):transpose()
  local strongest
  for class = 2, #data.classes do
    local plan = serial.plan(data.time, residuals[class])
    if not strongest or plan.correlation > strongest.correlation then strongest = plan end
  end
  return strongest
end

---@param form Form
---@param data Dataset
---@param fit ClassFit
---@param options { risk: string, counted: boolean }
---@return Tensor covariance of the gradient of the mean loss
---@return number freedom
local function gradient_covariance(form, data, fit, options)
  local task, theta = fit.tasks[options.risk], fit.solutions[options.risk].theta
  local size = theta:size()
  local scores, covariance, done = {}, create.zeros { size, size }, 0
  local by_group = data.group and create.zeros { #data.group_names, size }
  for i, part in ipairs(task.parts) do
    local own, first, last = newton.scores(task, theta, part), done + 1, done + #part.y
    if by_group then
      by_group = by_group + own:scatter(data.group:slice(1, first, last):unsqueeze(2), 1, #by_group)
    elseif data.time then
      scores[i] = own
    else
      if options.counted then own = own / data.weights:slice(1, first, last):sqrt():unsqueeze(2) end
      covariance = covariance + own:transpose():matmul(own)
    end
    done = last
  end
  if by_group then
    local groups, rows = #data.group_names, options.counted and data.weights:sum():item() or #data
    local correction = groups / (groups - 1) * (rows - 1) / math.max(rows - size, 1)
    return by_group:transpose():matmul(by_group) * correction, groups - 1
  end
  if not data.time then return covariance, NORMAL end
  local plan = plan_series(form, data, fit)
  local totals = serial.totals(plan, chunks.join(scores))
  return totals:transpose():matmul(totals), plan.freedom
end

---@param form Form
---@param data Dataset
---@param fit ClassFit
---@param options { risk: string, counted: boolean }
---@return Tensor root of the covariance of theta
---@return number freedom
local function covariance_root(form, data, fit, options)
  local bread = inverse_root(fit.solutions[options.risk].curvature)
  local by_likelihood = bread / math.sqrt(options.counted and data.weights:sum():item() or #data)
  if uncertainty.basis(data, options.counted, options.risk) == "likelihood" then return by_likelihood, NORMAL end
  local meat, freedom = gradient_covariance(form, data, fit, options)
  local whitened = bread:transpose():matmul(meat):matmul(bread)
  local variances, directions = ((whitened + whitened:transpose()) / 2):eigh()
  return bread:matmul(directions * variances:maximum(0):sqrt()), freedom
end

---@param root Tensor
---@return Tensor lengths of its rows, whose squares may be beyond the range of numbers
local function lengths_of(root)
  local unit = root:abs():max(2, true):maximum(TINY)
  return (root / unit):norm(2) * unit:flatten()
end

---@param ratio number of an estimate to its standard error
---@param freedom number
---@return number
local function p_value(ratio, freedom)
  if freedom < NORMAL then return student.p_value(ratio, freedom) end
  return 2 * math.exp(core.tensor(-math.abs(ratio)):log_normal_cdf():item())
end

---@param fit ClassFit
---@return Tensor unbounded 1 for each coefficient that runs away without the penalty
local function unbounded_of(fit)
  if not fit.separated then return create.zeros { fit.erm.coefficients:size() } end
  local function deviations(curvature)
    return lengths_of(in_own_units(fit, inverse_root(curvature + create.eye(#curvature) * JITTER)))
  end
  return deviations(fit.solutions.runaway.curvature):gt(deviations(fit.solutions.erm.curvature) * UNBOUNDED)
end

---@class ClassCoefficient NaN stands for what is not known
---@field class string
---@field label string
---@field value number
---@field standard_error number
---@field low number at 95%
---@field high number
---@field p_value number
---@field dropped boolean
---@field unbounded boolean

---Also gives the classifier its `root` and `freedom`, unless the classes are separated.
---@param form Form
---@param data Dataset
---@param fit ClassFit
---@param options { risk: string, counted: boolean }
---@return ClassCoefficient[] coefficients class after class
function uncertainty.coefficients(form, data, fit, options)
  local classifier = fit[options.risk] ---@type Classifier
  local root, freedom = covariance_root(form, data, fit, options)
  root = in_own_units(fit, root)
  if not fit.separated then classifier.root, classifier.freedom = root, freedom end
  local errors, unbounded, kept = lengths_of(root):totable(), unbounded_of(fit):totable(), fit.kept:totable()
  local reach, columns, listed = student.reach(LEVEL, freedom), #form.labels, {}
  for i, value in ipairs(classifier.coefficients:transpose():flatten():totable()) do
    local column = (i - 1) % columns + 1
    local is_known = kept[column] == 1 and unbounded[i] == 0 and classifier.converged
    local deviation = is_known and errors[i] or 0 / 0
    listed[i] = {
      class = data.classes[(i - 1) // columns + 2], label = form.labels[column], value = value,
      standard_error = deviation, low = value - reach * deviation, high = value + reach * deviation,
      p_value = is_known and p_value(value / deviation, freedom) or 0 / 0,
      dropped = kept[column] == 0, unbounded = unbounded[i] == 1,
    }
  end
  return listed
end

return uncertainty
