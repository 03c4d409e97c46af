-- What a fit says about new rows: its predictions, their noise and their intervals.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local dataset = require "frm.data.dataset"
local estimate = require "frm.fit.estimate"
local explain = require "frm.risk.explain"
local measure = require "frm.risk.measure"
local model = require "frm.model"
local random = require "frm.tensor.random"
local setup = require "frm.risk.setup"
local span = require "frm.risk.span"
local text = require "frm.base.text"
local uncertainty = require "frm.fit.uncertainty"
local weighting = require "frm.risk.weighting"

---@class FitPrediction
local methods = {}

local DEFAULT_LEVEL = 0.9

---The fitted model's output; for a classifier, its logits.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3 }, y = { 2, 4, 6 } }):predict { 10 }
---@param self Fit
---@param x Array
---@return Tensor
function methods.predict(self, x)
  dataset.require_same_columns("predict", self.data, x)
  return self.model(x)
end

---The error on other rows: the mean loss, or the share that a classifier gets wrong.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2 }, y = { 2, 4 } }):evaluate(frm.dataset { x = { 3 }, y = { 7 } })
---@param self Fit
---@param data Dataset
---@return number
function methods.evaluate(self, data)
  dataset.require_same_columns("evaluate", self.data, data)
  local rows = setup.batch(self.problem, dataset.check("evaluate", data))
  return measure.error(self.problem, self.leaves, rows)
end

---@param fit Fit
---@param where string
---@param x Array
---@return Spread? spread nil for a risk without spreads
---@return Tensor prediction
local function spread_at(fit, where, x)
  local problem = fit.problem
  if not fit.noise or problem.options.residual then
    check.fail("%s: this fit has no noise level for y, as its loss is not one of y - prediction", where)
  end
  dataset.require_same_columns(where, fit.data, x)
  x = model.as_rows(x, fit.model.dtype)
  if not setup.has_rows_like(x, fit.rows) then
    check.fail("%s: x has shape %s, but the fitted rows had shape %s", where, text.shape(x:shape()),
      text.shape(fit.rows.x:shape()))
  end
  local spreads = problem.risk.spreads
  if not spreads then return nil, fit.model(x) end
  local anchors_span_all = (fit.rank or 0) >= problem.adapted_size
  if not anchors_span_all then span.require_spanned(problem, fit.leaves, { x = x, anchors = fit.anchors }) end
  return explain(problem, spreads.at, problem, fit.leaves, { x = x }, fit.anchors, fit.learned), fit.model(x)
end

---@param fit Fit
---@param where string
---@param x Array
---@return Tensor variances in units of the fit's noise, shaped as the prediction
---@return Tensor prediction
local function variances_at(fit, where, x)
  local spread, prediction = spread_at(fit, where, x)
  if not spread then return create.ones(prediction:shape(), fit.model.dtype), prediction end
  return weighting.variances(spread, fit.problem.floor):reshape(prediction:shape()), prediction
end

---The standard deviation of y that the fit assumes at x: the same everywhere for ERM, and growing
---with the spread for FRM. The parameters' own uncertainty is not in it.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }, { risk = "frm" }):deviation { 9 }
---@param self Fit
---@param x Array
---@return Tensor [rows, outputs]
function methods.deviation(self, x)
  return (variances_at(self, "deviation", x) * self.noise):sqrt()
end

---The ends of an interval that holds a new row's y with the given probability. It includes the
---parameters' uncertainty, except after gradient steps or with several outputs.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }):interval({ 9 }, 0.8)
---@param self Fit
---@param x Array
---@param level? number 0.9 by default
---@return Tensor lower
---@return Tensor upper
function methods.interval(self, x, level)
  check.value("interval", "the level", level, "fraction")
  local variances, prediction = variances_at(self, "interval", x)
  local fitted, deviations = { spare = math.huge }, (variances * self.noise):sqrt()
  local has_one_output = self.rows.y:size() == #self.rows.y
  if self.converged ~= nil and has_one_output and self.noise > 0 then
    fitted = uncertainty.estimate(self)
    fitted.deviation = math.sqrt(self.noise * fitted.regression.rows / fitted.spare)
    local design = { columns = uncertainty.design(self, model.as_rows(x, "f64")) }
    deviations = estimate.deviations(fitted, design, variances:flatten():astype "f64")
  end
  local half_widths = estimate.half_widths(fitted, deviations, level or DEFAULT_LEVEL)
  half_widths = half_widths:astype(self.model.dtype):reshape(prediction:shape())
  return prediction - half_widths, prediction + half_widths
end

---New rows at x, with the noise that the fit assumes: for FRM, each row's own parameters are drawn
---around the fitted ones, and act through the linearized model.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }, { risk = "frm" }):sample { 9 }
---@param self Fit
---@param x Array
---@param seed? Rng|integer
---@return Dataset
function methods.sample(self, x, seed)
  local spread, prediction = spread_at(self, "sample", x)
  local rng = random.from("sample", seed)
  local outputs = prediction:size() // #prediction
  local draws = rng:normal({ #prediction, outputs, 1 }, nil, nil, self.model.dtype)
  if spread then draws = weighting.colour(spread, self.problem.floor, draws, rng) end
  return dataset.new("sample", x, prediction + draws:reshape(prediction:shape()) * math.sqrt(self.noise))
end

return methods
