-- What frm.fit returns.
local check = require "frm.check"
local create = require "frm.tensor.create"
local diagnose = require "frm.learn.diagnose"
local model = require "frm.model"
local risk = require "frm.learn.risk"
local setup = require "frm.learn.setup"
local text = require "frm.text"
local trace = require "frm.trace"
local tree = require "frm.tree"

---@class Fit
---@field model Model the fitted one
---@field params table
---@field risk string
---@field value number the risk on the training rows
---@field error number the mean squared error on them
---@field noise number the variance of a row whose spread is 1
---@field weights? Tensor FRM: each row's weight, with mean 1
---@field damping? number FRM
---@field rank? integer of H; for ERM, of the Jacobian where least squares was used
---@field optimizer string
---@field steps integer
---@field converged? boolean
---@field notes string[]
---@field package problem Problem
---@field package rows Rows
---@field package leaves Tensor[]
local Fit = { __name = "fit" }
Fit.__index = Fit

---@param problem Problem
---@param rows Rows
---@param solver Solver
---@return Fit
function Fit.new(problem, rows, solver)
  local leaves = solver:parameters()
  local fitted, squared = problem:model_at(leaves), problem:error(leaves, rows)
  local self = setmetatable({
    model = fitted, params = fitted.params, risk = problem.options.risk or "erm", problem = problem, rows = rows,
    leaves = leaves, value = squared, error = squared, noise = squared, notes = {},
    optimizer = solver.name, steps = solver.steps, converged = solver.converged,
  }, Fit)
  if self.risk == "frm" then
    setup.require_spanned(problem, leaves, rows)
    local value, distance, weights = trace.staged(function(at)
      local spread, prediction = risk.spread(problem, at.leaves, at.x, at.anchors)
      local residuals, weighting = problem:residuals(prediction, at.y), risk.weighting(spread)
      return risk.functional(problem, residuals, weighting), risk.distance(residuals, weighting),
        weighting.whiten:square():sum { 2, 3 }
    end)(check.merge(rows, { leaves = leaves }))
    diagnose.require_movable(problem, weights)
    self.value, self.noise, self.damping = value:item(), distance:item(), problem.damping
    self.weights = weights / weights:mean()
  end
  diagnose.add_notes(self, problem, rows, leaves)
  return self
end

---The fitted model's output.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3 }, y = { 2, 4, 6 } }):predict { 10 }
---@param x Array
---@return Tensor
function Fit:predict(x)
  if getmetatable(self) ~= Fit then check.fail "call a fit's methods with a colon, as in fit:predict(x)" end
  return self.model(x)
end

---Runs fn(spread, prediction, metric, jacobian) at the fitted parameters.
---@param name string
---@param x Array
---@param fn fun(spread: Tensor, prediction: Tensor, metric: Metric, jacobian: Tensor): Tensor
---@return Tensor
function Fit:with_metric(name, x, fn)
  if self.risk ~= "frm" then
    check.fail("%s: an ERM fit has no functional metric; FRM with adapt set to the output's offset is its equal", name)
  end
  return risk.explaining(function()
    return trace.staged(function(at) return fn(risk.spread(self.problem, at.leaves, at.x, at.anchors)) end) {
      leaves = self.leaves, x = model.as_rows(x, self.model.dtype), anchors = self.rows.anchors or self.rows.x,
    }
  end)
end

---The standard deviation of y that the fit assumes at x: the same everywhere for ERM, and growing
---with the spread for FRM. The parameters' own uncertainty is not in it.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }, { risk = "frm" }):deviation { 3, 9 }
---@param x Array
---@return Tensor [rows, outputs]
function Fit:deviation(x)
  if self.risk ~= "frm" then return create.full(self:predict(x):shape(), math.sqrt(self.noise), self.model.dtype) end
  return self:with_metric("deviation", x, function(spread, prediction)
    return (spread:diagonal() * self.noise):sqrt():reshape(prediction:shape())
  end)
end

---The covariance that FRM assumes for a row's own parameters: noise * M^-1, over the adapted
---parameters in the order of their names.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }, { risk = "frm" }):covariance()
---@return Tensor
function Fit:covariance()
  return self:with_metric("covariance", self.rows.x:slice(1, 1, 1), function(_, _, metric, jacobian)
    return metric:solve(create.eye(jacobian:shape()[3], jacobian:dtype())) * self.noise
  end)
end

---For each row, the parameters nearest to the fitted ones, in the functional metric, that fit it.
---They have the form that model:per_row takes. For a non-linear model this is the first-order step.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }, { risk = "frm" }):adaptations()
---@param data? Dataset by default the training rows
---@return table params
function Fit:adaptations(data)
  local problem, rows = self.problem, data or self.rows
  local changes = self:with_metric("adaptations", rows.x, function(spread, prediction, metric, jacobian)
    local whiten = risk.weighting(spread).whiten
    local pull = whiten:transpose():matmul(whiten:matmul(problem:residuals(prediction, rows.y):unsqueeze(3)))
    return metric:solve((jacobian * pull):sum(2))
  end)
  local own = {}
  for i, change in ipairs(problem:unflatten(changes, problem.adapted)) do
    own[problem.adapted[i]] = change + self.leaves[problem.adapted[i]]
  end
  return tree.build(problem.structure, own).params
end

---@return string
function Fit:__tostring()
  local facts = { text.count(#self.rows.x, "row"), ("%s in %s"):format(self.optimizer, text.count(self.steps, "step")) }
  if self.damping then facts[#facts + 1] = "damping " .. text.number(self.damping) end
  if self.rank then facts[#facts + 1] = "rank " .. self.rank end
  local lines = {
    ("%s fit: %s"):format(self.risk:upper(), table.concat(facts, ", ")), self.model:describe_parameters(),
    ("  risk %s; mean squared error %s"):format(text.number(self.value, 6), text.number(self.error, 6)),
  }
  for _, note in ipairs(self.notes) do lines[#lines + 1] = "  note: " .. note end
  return table.concat(lines, "\n")
end

return Fit
