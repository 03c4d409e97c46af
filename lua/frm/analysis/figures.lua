-- The pictures of an analysis: the fit, its residuals, how well its intervals are calibrated, and the diagnostics.
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local create = require "frm.tensor.create"
local diagnostics = require "frm.analysis.diagnostics"
local extent = require "frm.figure.extent"
local figure = require "frm.figure"
local methods = require "frm.analysis.methods"
local reshaping = require "frm.tensor.reshaping"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local validate = require "frm.analysis.validate"

local RISKS = methods.RISKS
local COLORS = { erm = "erm", frm = "frm", adaptive = "adaptive", guarded = "accent" }
local PERCENTS = create.range(5, 95, 5):totable() -- the levels at which intervals are tried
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
    for _, edge in ipairs { methods.interval(analysis.estimates[risk], predicted, LEVEL) } do
      drawn:add {
        kind = "line", x = grid, y = edge, color = COLORS[risk], dashed = true, marker = "none", background = true,
      }
    end
    drawn:add { kind = "line", x = grid, y = predicted.value, color = COLORS[risk], label = text.risk(risk) }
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
    for side, edge in ipairs { methods.interval(estimates[risk], predictions[risk], LEVEL) } do
      drawn:add {
        kind = "line", x = by_group(along, order), y = by_group(edge - along, order), color = COLORS[risk],
        label = side == 1 and text.risk(risk) or nil,
      }
    end
  end
  return drawn
end

---@class Outcome
---@field value Tensor each row's prediction
---@field inside Tensor [rows, PERCENTS]: 1 where the interval of that level holds the row

---@param label string
---@return Axis
local function percent_axis(label)
  return { label = label, within = { 0, 100 } }
end

---@param outcomes table<string, Outcome>
---@param note string
---@return Figure
local function calibration(outcomes, note)
  local drawn = figure.figure {
    title = "Calibration", note = note, x = percent_axis "level of the interval, %",
    y = percent_axis "rows inside it, %",
    { kind = "line", x = { 0, 100 }, y = { 0, 100 }, dashed = true, label = "ideal" },
  }
  for _, risk in ipairs(RISKS) do
    local inside = outcomes[risk].inside:mean(1) * 100
    drawn:add { kind = "line", x = PERCENTS, y = inside, color = COLORS[risk], label = text.risk(risk) }
  end
  return drawn
end

---@param outcomes table<string, Outcome>
---@param note string
---@return Figure
local function coverage(outcomes, note)
  local order = outcomes.erm.value:argsort()
  local place_of_level = check.index_of(PERCENTS, 100 * LEVEL) --[[@as integer]]
  local along = by_group(outcomes.erm.value, order)
  local drawn = figure.figure {
    title = "Coverage", note = note, x = "ERM's prediction", y = percent_axis "rows inside the 90% interval, %",
    { kind = "line", x = along, y = along * 0 + 100 * LEVEL, dashed = true, label = "ideal" },
  }
  for _, risk in ipairs(RISKS) do
    local at_level = outcomes[risk].inside:column(place_of_level):flatten()
    drawn:add {
      kind = #along > 1 and "line" or "points", x = along, y = by_group(at_level, order) * 100, color = COLORS[risk],
      label = text.risk(risk),
    }
  end
  return drawn
end

---@param y Tensor
---@param value Tensor
---@param interval fun(level: number): Tensor, Tensor
---@return Outcome
local function outcome_of(y, value, interval)
  local inside = tree.map(PERCENTS, function(percent)
    local low, high = interval(percent / 100)
    return y:flatten():ge(low) * y:flatten():le(high)
  end)
  return { value = value, inside = reshaping.stack(inside, 2) }
end

---The first round of folds is run again, since the report needs only one level.
---@param analysis Analysis with a validation
---@return table<string, Outcome> outcomes by risk
local function held_out_outcomes(analysis)
  local plan = check.merge(analysis.tested.plan, { repeats = 1 })
  plan.progress = nil
  local parts = {}
  validate.each_fold(analysis.form, analysis.tested.data, plan, function(held)
    parts[held.risk] = parts[held.risk] or {}
    table.insert(parts[held.risk], outcome_of(held.rows.y, held.value, held.interval))
  end)
  local outcomes = {}
  for risk, of_folds in pairs(parts) do outcomes[risk] = chunks.join(of_folds) end
  return outcomes
end

---@param shown Dataset
---@param predictions table<string, Prediction>
---@param estimates table<string, TableEstimate>
---@return table<string, Outcome> outcomes by risk
local function fitted_outcomes(shown, predictions, estimates)
  local outcomes = {}
  for risk, predicted in pairs(predictions) do
    local function interval(level) return methods.interval(estimates[risk], predicted, level) end
    outcomes[risk] = outcome_of(shown.y, predicted.value, interval)
  end
  return outcomes
end

---@param analysis Analysis
---@return { name: string, figure: Figure }[] panes
return function(analysis)
  local form, estimates = analysis.form, analysis.estimates
  local shown = extent.thinned(analysis.data)
  local function predict(risk) return methods.predict(form, estimates[risk], shown.x, shown.group, shown.weights) end
  local predictions = {}
  for _, risk in ipairs(RISKS) do predictions[risk] = predict(risk) end
  local outcomes = analysis.validation and held_out_outcomes(analysis) or fitted_outcomes(shown, predictions, estimates)
  local note = analysis.validation and "held-out rows" or "fitted rows"
  local has_one_input = #shown.x_names == 1 and not form.levels and not shown.group
  local fitted = has_one_input and curves(analysis, shown)
    or against_prediction(analysis, shown, predict(analysis.verdict.method))
  local panes = {
    { name = "data", figure = fitted },
    { name = "residuals", figure = residuals(shown, predictions, estimates) },
    { name = "calibration", figure = calibration(outcomes, note) },
    { name = "coverage", figure = coverage(outcomes, note) },
  }
  local influence = diagnostics.influence(analysis)
  if influence then
    table.insert(panes, { name = "quantiles", figure = diagnostics.quantiles(influence) })
    table.insert(panes, { name = "leverage", figure = diagnostics.leverage(influence, estimates.erm.regression.rank) })
  end
  return panes
end
