-- What frm.fit returns.
local adapt = require "frm.risk.adapt"
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local create = require "frm.tensor.create"
local dataset = require "frm.data.dataset"
local diagnose = require "frm.fit.diagnose"
local explain = require "frm.risk.explain"
local metric = require "frm.risk.metric"
local model = require "frm.model"
local noise = require "frm.risk.noise"
local notice = require "frm.base.notice"
local random = require "frm.tensor.random"
local risk = require "frm.risk.graphs"
local setup = require "frm.risk.setup"
local span = require "frm.risk.span"
local spreads = require "frm.risk.spreads"
local student = require "frm.tensor.student"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local weighting = require "frm.risk.weighting"

---@class Fit
---@field model Model the fitted one
---@field params table
---@field data Dataset the rows that it was trained on
---@field risk string
---@field value number the risk on the training rows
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
---@field history Check[]
---@field notes string[]
---@field h? Model for a model given as { h, f }: the representation
---@field f? Model
---@field g? Model|table the regularizer's, as trained
---@field mode? string
---@field pretrained? Pretrained
---@field regularization? number the regularizer's loss at the end, on the unlabelled rows
---@field multiplier? number constrained: the weight at which the joint mode would have the same solution
---@field package problem Problem
---@field package rows Rows
---@field package anchors? Batch
---@field package learned? Noise
---@field package leaves Tensor[]
local Fit = { __name = "fit" }
Fit.__index = Fit

local ROWS_AT_ONCE = 4096

---@param self Fit
---@param solver Solver|LeastSquares
local function measure_frm(self, solver)
  local problem, rows, leaves = self.problem, self.rows, self.leaves
  local rng = self.converged == nil and random.rng(problem.options.seed):child "result" or nil -- gradient steps sample
  self.anchors = rng and spreads.anchors(problem, rows, rng) or rows.anchors or { x = rows.x, y = rows.y }
  span.require_spanned(problem, leaves, rows)
  local weights, learned = solver.once and solver.weights, solver.learned -- a linear model's do not change
  if not weights then weights, learned = noise.weighting(problem, leaves, rows, rng) end
  local quantity = chunks.map({ x = rows.x, y = rows.y }, ROWS_AT_ONCE, function(part)
    return problem:compiled("quantity", function(at, own)
      return risk.quantity(problem, problem:model_at(at), own)
    end)(leaves, part)
  end)
  self.weights = weighting.weights(weights)
  diagnose.require_movable(problem, self.weights)
  self.weights = self.weights / self.weights:mean()
  self.damping = (problem.options.metric or "hessian") == "hessian" and problem.damping or 0
  self.value = risk.functional(problem, quantity, rows.y, weights):item()
  self.noise = not problem.classifies and risk.distance(problem:residuals(quantity, rows.y), weights):item() or nil
  self.solver, self.learned = problem.solver, learned
  if not learned then return end
  self.shares, self.noise = noise.named(learned.shares), learned.variance and learned.variance:item() or self.noise
  self.notes[#self.notes + 1] = learned.note
end

---@param training Training
---@return Fit
function Fit.new(training)
  local problem, rows, solver, supervisor = training.problem, training.rows, training.solver, training.supervisor
  local leaves = supervisor:parameters()
  local fitted = problem:model_at(leaves)
  local self = setmetatable({
    model = fitted, params = fitted.params, risk = problem.options.risk or "erm", problem = problem, rows = rows,
    leaves = leaves, error = problem:error(leaves, rows), notes = {}, history = supervisor.history,
    data = training.train,
    optimizer = solver.name, steps = solver.steps, converged = solver.converged,
    best_step = supervisor.best and supervisor.best.step,
    validation = supervisor.validation and problem:error(leaves, supervisor.validation),
  }, Fit)
  if problem.functional then
    measure_frm(self, solver)
  elseif problem.classifies then
    self.value = problem:mean(leaves, rows)
  elseif problem.loss_name == "squared" or problem.loss_name == "custom" then
    self.value, self.noise = self.error, problem.loss_name == "squared" and self.error or nil
  else
    self.value, self.noise = self.error, problem:average("squared", function(output, y)
      return problem:residuals(output, y):square():mean()
    end, leaves, rows)
  end
  diagnose.add_notes(self, training, leaves, self.anchors)
  return self
end

---The fitted model's output; for a classifier, its logits.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3 }, y = { 2, 4, 6 } }):predict { 10 }
---@param x Array
---@return Tensor
function Fit:predict(x)
  return self.model(x)
end

---The error on other rows: the mean loss, or the share that a classifier gets wrong.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2 }, y = { 2, 4 } }):evaluate(frm.dataset { x = { 3 }, y = { 7 } })
---@param data Dataset
---@return number
function Fit:evaluate(data)
  return self.problem:error(self.leaves, setup.batch(self.problem, dataset.check("evaluate", data)))
end

---@param self Fit
---@param name string
---@param count integer rows that the metric is for
---@return Adapting
local function fitted_metric(self, name, count)
  if self.risk ~= "frm" then
    check.fail("%s: only under FRM is all the noise in the parameters; ERM equals FRM that adapts just the offset",
      name)
  end
  if self.problem.classifies then check.fail("%s: a classifier has margins, but no residuals or noise level", name) end
  return { leaves = self.leaves, metric = explain(function()
    return spreads.metric(self.problem, self.leaves, self.anchors, count)
  end) }
end

---@param self Fit
---@param name string
---@param x Array
---@return Spread? spread nil for ERM
---@return Tensor prediction
local function spread_at(self, name, x)
  if not self.noise or self.problem.options.residual then
    check.fail("%s: this fit has no noise level for y, as its loss is not one of y - prediction", name)
  end
  x = model.as_rows(x, self.model.dtype)
  if #x == 0 or core.signature { x[1] } ~= core.signature { self.rows.x[1] } then
    check.fail("%s: x has shape %s, but the fitted rows had shape %s", name, text.shape(x:shape()),
      text.shape(self.rows.x:shape()))
  end
  if self.anchors and (self.rank or 0) < self.problem.adapted_size then
    span.require_spanned(self.problem, self.leaves, { x = x, anchors = self.anchors })
  end
  local spread = self.risk ~= "erm" and explain(function()
    return (self.learned and noise.spread or spreads.against)(self.problem, self.leaves, { x = x }, self.anchors,
      self.learned)
  end) or nil
  return spread, self.model(x)
end

---The standard deviation of y that the fit assumes at x: the same everywhere for ERM, and growing
---with the spread for FRM. The parameters' own uncertainty is not in it.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }, { risk = "frm" }):deviation { 9 }
---@param x Array
---@return Tensor [rows, outputs]
function Fit:deviation(x)
  local spread, prediction = spread_at(self, "deviation", x)
  if not spread then return create.full(prediction:shape(), math.sqrt(self.noise), self.model.dtype) end
  return (weighting.variances(spread, self.problem.options.floor or 0) * self.noise):sqrt():reshape(prediction:shape())
end

---The ends of an interval that holds a new row's y with the given probability. It includes the
---parameters' uncertainty, except after gradient steps or with several outputs.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }):interval({ 9 }, 0.8)
---@param x Array
---@param level? number 0.9 by default
---@return Tensor lower
---@return Tensor upper
function Fit:interval(x, level)
  check.value("interval", "the level", level, "fraction")
  local deviation, prediction, rows, spare = self:deviation(x), self:predict(x), self.rows, math.huge
  if self.converged ~= nil and rows.y:size() == #rows.y and self.noise > 0 then
    local function design(at) return self.problem:design(self.leaves, { x = model.as_rows(at, "f64") }) end
    local variances = self:deviation(rows.x):astype("f64"):square()
    local fitted = core.regress(design(rows.x), rows.y:astype "f64", { spreads = variances })
    local uncertainty = design(x):matmul(fitted.root):square():sum(2):reshape(deviation:shape())
    spare = fitted.rows - fitted.rank
    deviation = ((deviation:square() + uncertainty) * (fitted.rows / spare)):sqrt():astype(self.model.dtype)
  end
  local reach = deviation * student.reach(level or 0.9, spare)
  return prediction - reach, prediction + reach
end

---New rows at x, with the noise that the fit assumes: for FRM, each row's own parameters are drawn
---around the fitted ones, and act through the linearized model.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }, { risk = "frm" }):sample { 9 }
---@param x Array
---@param seed? Rng|integer
---@return Dataset
function Fit:sample(x, seed)
  local spread, prediction = spread_at(self, "sample", x)
  local rng, dtype = random.from("sample", seed), self.model.dtype
  local draws = rng:normal({ #prediction, prediction:size() // #prediction, 1 }, nil, nil, dtype)
  if spread then draws = weighting.colour(spread, self.problem.options.floor or 0, draws, rng) end
  return dataset.new("sample", x, prediction + draws:reshape(prediction:shape()) * math.sqrt(self.noise))
end

---The covariance that FRM assumes for a row's own parameters: noise * M^-1, over the adapted
---parameters in the order of their names.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }, { risk = "frm" }):covariance()
---@return Tensor
function Fit:covariance()
  local problem, measure = self.problem, fitted_metric(self, "covariance", self.problem.adapted_size).metric
  return explain(function()
    return problem:compiled("covariance", function(own)
      return metric.solver(own).solve(own, problem, create.eye(problem.adapted_size, self.model.dtype))
    end)(measure) * self.noise
  end)
end

---For each row, the parameters nearest to the fitted ones, in the functional metric, that fit it.
---They have the form that model:per_row takes. For a non-linear model this is the first-order step,
---unless `exact` is set.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }, { risk = "frm" }):adaptations()
---@param data? Dataset by default the training rows
---@param options? { exact?: boolean }
---@return table params
function Fit:adaptations(data, options)
  options = check.options("adaptations", options, { exact = "boolean" })
  local problem = self.problem
  local rows = data and setup.batch(problem, dataset.check("adaptations", data)) or { x = self.rows.x, y = self.rows.y }
  local at = fitted_metric(self, "adaptations", #rows.x)
  local changes, unsettled = explain(function()
    return (options.exact and adapt.exact or adapt.linearized)(problem, at, rows)
  end)
  if unsettled then notice.each { diagnose.unsettled_rows(unsettled) } end
  local own = {}
  for i, change in ipairs(problem:unflatten(changes, problem.adapted)) do
    own[problem.adapted[i]] = change + self.leaves[problem.adapted[i]]
  end
  return tree.build(tree.without_models(problem.structure), own)
end

---@return string
function Fit:__tostring()
  local facts = { text.count(#self.rows.x, "row"), ("%s in %s"):format(self.optimizer, text.count(self.steps, "step")) }
  if self.best_step then facts[#facts + 1] = "best at step " .. text.count(self.best_step) end
  if self.solver then facts[#facts + 1] = ("%s solver, damping %s"):format(self.solver, text.number(self.damping)) end
  if self.rank then facts[#facts + 1] = "rank " .. self.rank end
  local lines = {
    ("%s fit: %s"):format(text.risk(self.risk), table.concat(facts, ", ")), self.model:describe_parameters(),
    ("  risk %s; %s %s%s"):format(text.number(self.value, 6), self.problem:error_name(), text.number(self.error, 6),
      self.validation and (", held out " .. text.number(self.validation, 6)) or ""),
  }
  if self.regularization then
    lines[#lines + 1] = ("  mode %s; regularizer's loss %s%s%s"):format(self.mode, text.number(self.regularization, 6),
      self.pretrained and ", after pre-training " .. text.number(self.pretrained.loss, 6) or "",
      self.multiplier and "; multiplier " .. text.number(self.multiplier) or "")
  end
  if self.shares then
    lines[#lines + 1] = ("  noise: offset %.2f, function %.2f, slope %.2f"):format(
      table.unpack(self.learned.shares:totable()))
  end
  for _, note in ipairs(self.notes) do lines[#lines + 1] = "  note: " .. note end
  return table.concat(lines, "\n")
end

return Fit
