-- What an FRM fit says about each row's own parameters.
local adapt = require "frm.risk.adapt"
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local dataset = require "frm.data.dataset"
local diagnose = require "frm.fit.diagnose"
local explain = require "frm.risk.explain"
local metric = require "frm.risk.metric"
local notice = require "frm.base.notice"
local setup = require "frm.risk.setup"
local spreads = require "frm.risk.spreads"

---@class FitAdaptations
local methods = {}

---@param fit Fit
---@param where string
---@param count integer rows that the metric is for
---@return Metric
local function fitted_metric(fit, where, count)
  local problem = fit.problem
  if problem.risk.spreads ~= spreads.functional then
    check.fail("%s: only under FRM is all the noise in the parameters; ERM equals FRM that adapts just the offset",
      where)
  end
  if problem.classifies then check.fail("%s: a classifier has margins, but no residuals or noise level", where) end
  return explain(problem, spreads.metric, problem, fit.leaves, fit.anchors, count)
end

---The covariance that FRM assumes for a row's own parameters: noise * M^-1, over the adapted
---parameters in the order of their names.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }, { risk = "frm" }):covariance()
---@param self Fit
---@return Tensor
function methods.covariance(self)
  local problem = self.problem
  local invert = problem:compiled("covariance", function(measure)
    return metric.solver(measure).solve(measure, problem, create.eye(problem.adapted_size, self.model.dtype))
  end)
  return explain(problem, invert, fitted_metric(self, "covariance", problem.adapted_size)) * self.noise
end

---For each row, the parameters nearest to the fitted ones, in the functional metric, that fit it.
---They have the form that model:per_row takes. For a non-linear model this is the first-order step,
---unless `exact` is set.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }, { risk = "frm" }):adaptations()
---@param self Fit
---@param data? Dataset by default the training rows
---@param options? { exact?: boolean }
---@return table params
function methods.adaptations(self, data, options)
  options = check.options("adaptations", options, { exact = "boolean" })
  local problem = self.problem
  local rows = { x = self.rows.x, y = self.rows.y }
  if data then rows = setup.batch(problem, dataset.check("adaptations", data)) end
  local fitted = { leaves = self.leaves, metric = fitted_metric(self, "adaptations", #rows.x) }
  local changes, unsettled = explain(problem, options.exact and adapt.exact or adapt.linearized, problem, fitted, rows)
  if unsettled then notice.each { diagnose.unsettled_rows(unsettled) } end
  local adapted = {}
  for i, change in ipairs(problem:unflatten(changes, problem.adapted)) do
    local position = problem.adapted[i]
    adapted[position] = change + self.leaves[position]
  end
  return problem:named(adapted)
end

return methods
