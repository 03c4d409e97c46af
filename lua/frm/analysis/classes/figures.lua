-- The pictures of a classifier: how far its probabilities can be trusted, how well they rank, and where FRM differs.
local create = require "frm.tensor.create"
local extent = require "frm.figure.extent"
local figure = require "frm.figure"
local methods = require "frm.analysis.classes.methods"
local scores = require "frm.analysis.classes.scores"
local text = require "frm.base.text"

local MOST_BINS, LEAST_BIN = 10, 20
local MOST_POINTS = 2000

---@param label string
---@return Axis
local function share_axis(label)
  return { label = label, min = 0, max = 1 }
end

---@param label string
---@return Layer
local function diagonal(label)
  return { kind = "line", x = { 0, 1 }, y = { 0, 1 }, dashed = true, color = "dim", label = label }
end

---@param count integer
---@return Tensor positions few enough to draw, with both ends
local function some_of(count)
  return create.linspace(1, count, math.min(count, MOST_POINTS)):round()
end

---@class ClassClaim what a method says of each row
---@field probability Tensor
---@field holds Tensor 1 where it came true

---Of two classes, the claim is that a row has the second. Of more, it is that a row has its likeliest.
---@param log_probabilities Tensor
---@param y Tensor
---@return ClassClaim
local function claim_of(log_probabilities, y)
  local class = log_probabilities:shape()[2] == 2 and y * 0 + 2 or log_probabilities:argmax(2, true)
  return { probability = log_probabilities:gather(class, 2):flatten():exp(), holds = class:eq(y):flatten() }
end

---@param outcomes ClassOutcomes
---@param classes string[]
---@param note string
---@return Figure
local function reliability(outcomes, classes, note)
  local has_two = #classes == 2
  local drawn = figure.figure {
    title = "Reliability", note = note, diagonal "ideal",
    x = share_axis("probability of " .. (has_two and classes[2] or "the likeliest class")),
    y = share_axis(has_two and "share that is " .. classes[2] or "share that has that class"),
  }
  local rows = #outcomes.y
  local count = math.max(1, math.min(MOST_BINS, rows // LEAST_BIN))
  local bins = (create.range(rows) * count / rows):ceil()
  for _, risk in ipairs(methods.RISKS) do
    local claim = claim_of(outcomes[risk], outcomes.y)
    local order = claim.probability:argsort()
    local function total(values) return (outcomes.weights * values):take(order):scatter(bins, 1, count) end
    drawn:add {
      kind = count > 1 and "line" or "points", color = risk, label = text.risk(risk),
      x = total(claim.probability) / total(1), y = total(claim.holds) / total(1),
    }
  end
  return drawn
end

---@param outcomes ClassOutcomes
---@param classes string[]
---@param note string
---@return Figure
local function roc(outcomes, classes, note)
  local drawn = figure.figure {
    title = "ROC curve", note = note, diagonal "chance", legend = "bottom-right",
    x = share_axis(("share of %s taken for %s"):format(classes[1], classes[2])),
    y = share_axis(("share of %s found"):format(classes[2])),
  }
  local function above(weights)
    local shares = 1 - weights:cumsum():pad(1, 1, 0) / weights:sum()
    return shares:take(some_of(#shares))
  end
  for _, risk in ipairs(methods.RISKS) do
    local first, second = scores.by_odds(outcomes[risk], outcomes.y, outcomes.weights)
    drawn:add { kind = "line", x = above(first), y = above(second), color = risk, label = text.risk(risk) }
  end
  return drawn
end

---@param outcomes ClassOutcomes
---@param classes string[]
---@param note string
---@return Figure
local function by_class(outcomes, classes, note)
  local drawn = figure.figure {
    title = "Classes found", note = note, x = "the class's place in the report",
    y = share_axis "share of its rows found",
  }
  for _, risk in ipairs(methods.RISKS) do
    local confusion = scores.confusion(outcomes[risk], outcomes.y, outcomes.weights)
    local found = confusion:diagonal() / confusion:sum(2)
    drawn:add { kind = "points", x = create.range(#classes), y = found, color = risk, label = text.risk(risk) }
  end
  return drawn
end

---@param outcomes ClassOutcomes
---@param note string
---@return Figure
local function erm_against_frm(outcomes, note)
  local shown = some_of(#outcomes.y)
  local function of_true_class(risk) return outcomes[risk]:gather(outcomes.y, 2):flatten():take(shown):exp() end
  return figure.figure {
    title = "Probability of the true class", note = note, x = share_axis "by ERM", y = share_axis "by FRM",
    { kind = "points", x = of_true_class "erm", y = of_true_class "frm", color = "accent" }, diagonal "equal",
  }
end

---@param analysis ClassAnalysis of two classes and one input
---@return Figure
local function curves(analysis)
  local shown = extent.thinned(analysis.data)
  local grid = create.linspace(shown.x:min():item(), shown.x:max():item(), 160):unsqueeze(2)
  local drawn = figure.figure {
    title = "Fit", x = shown.x_names[1], y = "probability of " .. analysis.data.classes[2],
    { kind = "points", x = shown.x, y = shown.y - 1, color = "dim" },
  }
  for _, risk in ipairs(methods.RISKS) do
    local probability = methods.log_probabilities(analysis.form, analysis.fit[risk], grid):column(2):exp()
    drawn:add { kind = "line", x = grid, y = probability, color = risk, label = text.risk(risk) }
  end
  return drawn
end

---@param analysis ClassAnalysis
---@return ClassOutcomes
local function on_fitted_rows(analysis)
  local data = analysis.data
  local outcomes = { y = data.y, weights = methods.weights(data) }
  for _, risk in ipairs(methods.RISKS) do
    outcomes[risk] = methods.log_probabilities(analysis.form, analysis.fit[risk], data.x)
  end
  return outcomes
end

---@param analysis ClassAnalysis
---@return { name: string, figure: Figure }[] panes
return function(analysis)
  local classes = analysis.data.classes --[[@as string[] ]]
  local outcomes = analysis.validation and analysis.validation.outcomes or on_fitted_rows(analysis)
  local note = analysis.validation and "held-out rows" or "fitted rows"
  local panes = {
    { name = "reliability", figure = reliability(outcomes, classes, note) },
    #classes == 2 and { name = "roc", figure = roc(outcomes, classes, note) }
      or { name = "classes", figure = by_class(outcomes, classes, note) },
    { name = "methods", figure = erm_against_frm(outcomes, note) },
  }
  local has_curves = #classes == 2 and #analysis.data.x_names == 1
  if has_curves then table.insert(panes, { name = "data", figure = curves(analysis) }) end
  return panes
end
