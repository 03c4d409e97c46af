-- Logistic regression and FRM on rows whose y is a class, and the probabilities that they give to new rows.
local chunks = require "frm.tensor.chunks"
local coded = require "frm.data.coded"
local core = require "frm.core"
local create = require "frm.tensor.create"
local losses = require "frm.analysis.classes.losses"
local newton = require "frm.analysis.classes.newton"
local student = require "frm.tensor.student"

local methods = {}

methods.RISKS = { "erm", "frm" }

local VALUES_AT_ONCE, MOST_ROWS_AT_ONCE = 5e5, 8192 -- in the derivatives of one part
local PRIOR_DEVIATION = 2.5 -- under separation: of the log odds, for one deviation of any combination of the inputs

---@class Classifier
---@field risk string
---@field coefficients Tensor [columns, classes - 1]: of each later class's logit, less the first's
---@field spread_root? Tensor for FRM: a row's scaled leverage is |x spread_root|^2
---@field root? Tensor of the covariance of the coefficients, class after class
---@field freedom? number degrees of it, in that covariance
---@field converged? boolean

---@class ClassFit the two methods on the same rows
---@field erm Classifier
---@field frm Classifier
---@field separated boolean the likelihood has no maximum, so both were fitted with a penalty
---@field kept Tensor 0 for each column that was dropped
---@field to_basis Tensor [columns, rank]
---@field solutions table<string, ClassSolution> by risk; `runaway` is ERM's without the penalty
---@field tasks table<string, ClassTask>

---@param form Form a linear one
---@param x Tensor
---@param matrix Tensor a row for each coefficient
---@return Tensor product of the design and the matrix
function methods.product(form, x, matrix)
  if not form.intercept then return coded.product(x, form.levels, matrix) end
  return coded.product(x, form.levels, matrix:slice(1, 2)) + matrix[1]
end

---@param data Dataset
---@return Tensor weights [rows]
function methods.weights(data)
  return data.weights or create.ones { #data }
end

---The root of a least-squares fit makes the columns orthonormal, so that neither their units nor their correlations
---trouble Newton's method. It also drops the dependent ones.
---@param form Form
---@param data Dataset
---@param shares Tensor
---@return Tensor to_basis
---@return Tensor kept
local function orthonormalize(form, data, shares)
  local regression = core.regress(data.x, data.y,
    { intercept = form.intercept, levels = form.levels, spreads = data.weights and 1 / (shares * #data) })
  local root = regression.root
  if regression.own_root then
    root = chunks.join({ root:transpose(), create.eye(#root) * regression.own_root }):transpose()
  end
  local used = {}
  for column, length in ipairs(root:abs():max(1):totable()) do
    if length > 0 then table.insert(used, column) end
  end
  return root:take(#used > 0 and used or { 1 }, 2) * math.sqrt(#data), regression.kept
end

---@param form Form
---@param data Dataset
---@param shares Tensor
---@param to_basis Tensor
---@return ClassPart[]
local function parts_of(form, data, shares, to_basis)
  local size = math.min(math.ceil(VALUES_AT_ONCE / (#form.labels * (#data.classes - 1))), MOST_ROWS_AT_ONCE)
  local parts = {}
  for rows in chunks.each({ x = data.x, y = data.y, shares = shares:unsqueeze(2) }, size) do
    local basis = methods.product(form, rows.x, to_basis)
    local leverages = basis:square():sum(2, true)
    table.insert(parts, { basis = basis, y = rows.y, shares = rows.shares, leverages = leverages, spreads = leverages })
  end
  return parts
end

---A normal prior on the differences between the classes' logits, so that it does not matter which comes first.
---@param logits integer
---@param rank integer
---@param rows number
---@return Tensor curvature
local function penalty_of(logits, rank, rows)
  local between = ((create.eye(logits) - 1 / (logits + 1)) * 2):reshape { logits, 1, logits, 1 }
  local curvature = between * create.eye(rank):reshape { 1, rank, 1, rank }
  return curvature:reshape { logits * rank, logits * rank } / (PRIOR_DEVIATION ^ 2 * rows)
end

---@param form Form
---@param data Dataset
---@param parts ClassPart[]
---@param near Classifier
---@return Tensor theta whose logits are nearest to that classifier's
local function project(form, data, parts, near)
  local logits = methods.product(form, data.x, near.coefficients)
  local theta, done = core.tensor(0), 0
  for _, part in ipairs(parts) do
    theta = (logits:slice(1, done + 1, done + #part.y) * part.shares):transpose():matmul(part.basis) + theta
    done = done + #part.y
  end
  return theta
end

---@class ClassFitting
---@field near? ClassFit to rows that include these; the fits start from it
---@field counted? boolean each weight is a number of rows
---@field on_step? fun()

---@param form Form
---@param data Dataset
---@param options ClassFitting
---@return ClassFit
function methods.fit(form, data, options)
  local weights, near = methods.weights(data), options.near
  local shares = weights / weights:max()
  shares = shares / shares:sum()
  local to_basis, kept = orthonormalize(form, data, shares)
  local parts = parts_of(form, data, shares, to_basis)
  local logits, rank = #data.classes - 1, to_basis:shape()[2]
  local fit = { to_basis = to_basis, kept = kept, solutions = {}, tasks = {}, separated = near and near.separated }

  local function solve(risk)
    local loss = losses[risk]
    local rows = options.counted and weights:sum():item() or #data
    local penalty = fit.separated and penalty_of(logits, rank, rows) * loss.unit ^ 2 or nil
    local start = near and project(form, data, parts, near[risk])
      or risk == "frm" and fit.solutions.erm.theta / loss.unit or create.zeros { logits, rank }
    fit.tasks[risk] = { loss = loss, parts = parts, penalty = penalty, on_step = options.on_step }
    fit.tasks[risk].may_run_away = risk == "erm" and not penalty -- FRM has a minimum just when ERM has
    local solution = newton.minimize(fit.tasks[risk], start)
    fit.solutions[risk] = solution
    fit[risk] = {
      risk = risk, coefficients = to_basis:matmul(solution.theta:transpose()), converged = solution.converged,
      spread_root = loss.spreads and to_basis / math.sqrt(solution.spread_scale),
    }
  end

  solve "erm"
  if fit.solutions.erm.running_away then
    fit.separated = true
    fit.solutions.runaway = fit.solutions.erm
    solve "erm"
  end
  solve "frm"
  fit.separated = fit.separated == true
  return fit
end

---@param form Form
---@param classifier Classifier
---@param x Tensor
---@return Tensor logits
---@return Tensor spreads
local function logits_and_spreads(form, classifier, x)
  local logits = methods.product(form, x, classifier.coefficients)
  if not classifier.spread_root then return logits, create.ones { #x, 1 } end
  return logits, methods.product(form, x, classifier.spread_root):square():sum(2, true)
end

---@param form Form
---@param classifier Classifier
---@param x Tensor
---@return Tensor log_probabilities [rows, classes]
function methods.log_probabilities(form, classifier, x)
  return chunks.map(x, MOST_ROWS_AT_ONCE, function(part)
    return losses[classifier.risk].log_probabilities(logits_and_spreads(form, classifier, part))
  end)
end

---The interval is made for the logit, so it stays between 0 and 1.
---@param form Form
---@param classifier Classifier of two classes, with its root
---@param x Tensor
---@param level number
---@return Tensor low end of the confidence interval of the second class's probability, [rows]
---@return Tensor high
function methods.interval(form, classifier, x, level)
  local logits, spreads = logits_and_spreads(form, classifier, x)
  local deviations = methods.product(form, x, classifier.root --[[@as Tensor]]):square():sum(2, true):sqrt()
  local reach = deviations * student.reach(level, classifier.freedom)
  local function probability(at) return losses[classifier.risk].log_probabilities(at, spreads):transpose()[2]:exp() end
  return probability(logits - reach), probability(logits + reach)
end

return methods
