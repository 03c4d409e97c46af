-- The pictures of an analysis: the fit, its residuals, and how well its intervals are calibrated.
local core = require "frm.core"
local create = require "frm.tensor.create"
local extent = require "frm.figure.extent"
local figure = require "frm.figure"
local methods = require "frm.analysis.methods"
local student = require "frm.tensor.student"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local RISKS = { "erm", "frm", "adaptive" }
local LEVEL, MOST_GROUPS, LEAST_GROUP = 0.9, 8, 20

---@param analysis Analysis
---@param shown Dataset
---@return Figure
local function curves(analysis, shown)
  local low, high = extent.range(shown.y, 0.1)
  local grid = create.linspace(shown.x:min():item(), shown.x:max():item(), 160):unsqueeze(2)
  local drawn = figure.figure {
    title = "Fit", note = "90% intervals", x = shown.x_names[1],
    y = { label = shown.y_names[1], min = low, max = high },
    { kind = "points", x = shown.x, y = shown.y, color = "dim" },
  }
  for _, risk in ipairs(RISKS) do
    local predicted = methods.predict(analysis.form, analysis.estimates[risk], grid)
    local reach = methods.half_width(analysis.estimates[risk], predicted, LEVEL)
    for _, edge in ipairs { predicted.value - reach, predicted.value + reach } do
      drawn:add { kind = "line", x = grid, y = edge, color = risk, dashed = true, marker = "none", background = true }
    end
    drawn:add { kind = "line", x = grid, y = predicted.value, color = risk, label = text.risk(risk) }
  end
  return drawn
end

---@param analysis Analysis
---@param shown Dataset
---@param predicted Prediction by the recommended method
---@return Figure
local function against_prediction(analysis, shown, predicted)
  local ends = core.tensor { predicted.value:min(), predicted.value:max() }
  return figure.figure {
    title = "Fit", x = "prediction by " .. text.risk(analysis.verdict.method), y = shown.y_names[1],
    { kind = "points", x = predicted.value, y = shown.y, color = "dim" },
    { kind = "line", x = ends, y = ends, dashed = true, label = "ideal" },
  }
end

---@param values Tensor
---@param order Tensor
---@return Tensor means of equal groups, in that order
local function by_group(values, order)
  local groups = math.max(1, math.min(MOST_GROUPS, #values // LEAST_GROUP))
  local group = (create.range(#values) * groups / #values):ceil()
  return values:take(order):scatter(group, 1, groups) / create.ones({ #values }):scatter(group, 1, groups)
end

---@param shown Dataset
---@param predictions table<string, Prediction>
---@param estimates table<string, TableEstimate>
---@return Figure
local function residuals(shown, predictions, estimates)
  local along = predictions.erm.value
  local order = along:argsort()
  local drawn = figure.figure {
    title = "Residuals", note = "each method's mean 90% interval", x = "ERM's prediction", y = "ERM's residual",
    { kind = "points", x = along, y = shown.y:flatten() - along, color = "dim" },
  }
  for _, risk in ipairs(RISKS) do
    local shift = predictions[risk].value - along
    local reach = methods.half_width(estimates[risk], predictions[risk], LEVEL)
    for side, edge in ipairs { shift + reach, shift - reach } do
      drawn:add {
        kind = "line", x = by_group(along, order), y = by_group(edge, order), color = risk,
        label = side == 1 and text.risk(risk) or nil,
      }
    end
  end
  return drawn
end

---@alias Outcome { value: Tensor, size: Tensor } each row's prediction, and its error in deviations

---@param label string
---@return Axis
local function percent_axis(label)
  return { label = label, within = { 0, 100 } }
end

---@param outcomes table<string, Outcome>
---@param spare number
---@param note string
---@return Figure
local function calibration(outcomes, spare, note)
  local levels = create.range(5, 95, 5):totable()
  local reaches = core.tensor(tree.map(levels, function(level) return student.reach(level / 100, spare) end))
  local drawn = figure.figure {
    title = "Calibration", note = note, x = percent_axis "level of the interval, %",
    y = percent_axis "rows inside it, %",
    { kind = "line", x = { 0, 100 }, y = { 0, 100 }, dashed = true, label = "ideal" },
  }
  for _, risk in ipairs(RISKS) do
    local inside = outcomes[risk].size:unsqueeze(2):le(reaches):mean(1) * 100
    drawn:add { kind = "line", x = levels, y = inside, color = risk, label = text.risk(risk) }
  end
  return drawn
end

---@param outcomes table<string, Outcome>
---@param spare number
---@param note string
---@return Figure
local function coverage(outcomes, spare, note)
  local order = outcomes.erm.value:argsort()
  local along = by_group(outcomes.erm.value, order)
  local drawn = figure.figure {
    title = "Coverage", note = note, x = "ERM's prediction", y = percent_axis "rows inside the 90% interval, %",
    { kind = "line", x = along, y = along * 0 + 100 * LEVEL, dashed = true, label = "ideal" },
  }
  for _, risk in ipairs(RISKS) do
    local inside = by_group(outcomes[risk].size:le(student.reach(LEVEL, spare)), order) * 100
    drawn:add { kind = #along > 1 and "line" or "points", x = along, y = inside, color = risk, label = text.risk(risk) }
  end
  return drawn
end

---@param analysis Analysis
---@param risk string
---@param shown Dataset
---@param predicted Prediction for those rows
---@return Outcome outcome on held-out rows, if there are any
local function outcome_of(analysis, risk, shown, predicted)
  if not analysis.validation then
    return { value = predicted.value, size = (shown.y:flatten() - predicted.value):abs() / predicted.deviation }
  end
  local held = analysis.validation.held[risk]:transpose()
  local value, miss, deviation = held[1], held[2], held[3]
  return { value = value, size = miss:abs() / deviation }
end

---@param analysis Analysis
---@return { name: string, figure: Figure }[] panes
return function(analysis)
  local shown = extent.thinned(analysis.data)
  local predictions, outcomes = {}, {}
  for _, risk in ipairs(RISKS) do
    predictions[risk] = methods.predict(analysis.form, analysis.estimates[risk], shown.x)
    outcomes[risk] = outcome_of(analysis, risk, shown, predictions[risk])
  end
  local spare = analysis.estimates.erm.spare
  local note = analysis.validation and "held-out rows" or "fitted rows"
  local has_one_input = #shown.x_names == 1 and not analysis.form.levels and not shown.group
  local recommended = methods.predict(analysis.form, analysis.estimates[analysis.verdict.method], shown.x, shown.group)
  local fitted = has_one_input and curves(analysis, shown) or against_prediction(analysis, shown, recommended)
  return {
    { name = "data", figure = fitted },
    { name = "residuals", figure = residuals(shown, predictions, analysis.estimates) },
    { name = "calibration", figure = calibration(outcomes, spare, note) },
    { name = "coverage", figure = coverage(outcomes, spare, note) },
  }
end
