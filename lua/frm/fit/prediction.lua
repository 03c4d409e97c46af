-- What a fit says about new rows: its predictions, their noise and their intervals.
local check = require "frm.base.check"
local dataset = require "frm.data.dataset"
local measure = require "frm.risk.measure"
local model = require "frm.model"
local noise = require "frm.fit.noise"
local random = require "frm.tensor.random"
local setup = require "frm.risk.setup"
local span = require "frm.risk.span"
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

---@class Calibrating
---@field calibration? Dataset rows that the fit has not seen, on which its errors are measured

---@param fit Fit
---@param where string
---@param x Array
---@param options? Calibrating
---@return Tensor x as rows
---@return Dataset? calibration
local function read_arguments(fit, where, x, options)
  local problem = fit.problem
  options = check.options(where, options, { calibration = "table" })
  if not fit.noise or problem.options.residual then
    check.fail("%s: this fit has no noise level for y, as its loss is not one of y - prediction", where)
  end
  dataset.require_same_columns(where, fit.data, x)
  x = model.as_rows(x, fit.model.dtype)
  setup.require_rows_like(where, x, fit.rows)
  local anchors_span_all = (fit.rank or 0) >= problem.adapted_size
  if not anchors_span_all then span.require_spanned(problem, fit.leaves, { x = x, anchors = fit.anchors }) end
  return x, options.calibration
end

---The standard deviation of each output at x: the same everywhere for ERM, and growing with the spread for FRM. The
---parameters' own uncertainty is not in it. A network's own rows understate it, so give that the option `calibration`:
---rows that it has not seen.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }, { risk = "frm" }):deviation { 9 }
---@param self Fit
---@param x Array
---@param options? Calibrating
---@return Tensor [rows, outputs]
function methods.deviation(self, x, options)
  local rows, calibration = read_arguments(self, "deviation", x, options)
  local variances = noise.variances(self, rows) * noise.levels(self, "deviation", calibration)
  return variances:sqrt():astype(self.model.dtype):reshape(self.model(rows):shape())
end

---The ends of an interval that holds a new row's y with the given probability, for each output. Least squares with a
---linear or a small model has Student's interval. Other fits measure their errors on rows that they have not seen:
---those of the option `calibration`, or else their validation rows, or else by fitting again with some rows left out.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }):interval({ 9 }, 0.8)
---@param self Fit
---@param x Array
---@param level? number 0.9 by default
---@param options? Calibrating
---@return Tensor lower
---@return Tensor upper
function methods.interval(self, x, level, options)
  check.value("interval", "the level", level, "fraction")
  local rows, calibration = read_arguments(self, "interval", x, options)
  local prediction = self.model(rows)
  local half_widths = noise.half_widths(self, rows, level or DEFAULT_LEVEL, calibration)
  half_widths = half_widths:astype(self.model.dtype):reshape(prediction:shape())
  return prediction - half_widths, prediction + half_widths
end

---New rows at x, with the noise that `deviation` states: for FRM, each row's own parameters are drawn
---around the fitted ones, and act through the linearized model.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 9 }, y = { 2, 5, 6, 15 } }, { risk = "frm" }):sample { 9 }
---@param self Fit
---@param x Array
---@param seed? Rng|integer
---@param options? Calibrating
---@return Dataset
function methods.sample(self, x, seed, options)
  local rows, calibration = read_arguments(self, "sample", x, options)
  local rng = random.from("sample", seed)
  local prediction = self.model(rows)
  local draws = rng:normal({ #rows, prediction:size() // #rows, 1 }, nil, nil, self.model.dtype)
  local spread = noise.spread(self, rows)
  if spread then draws = weighting.colour(spread, self.problem.floor, draws, rng) end
  local deviations = noise.levels(self, "sample", calibration):sqrt():astype(self.model.dtype)
  return dataset.new("sample", x, prediction + (draws:squeeze(3) * deviations):reshape(prediction:shape()))
end

return methods
