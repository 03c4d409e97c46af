-- The empirical and the functional risk, as graphs: every function here needs a trace.
-- docs/mathematics.md has the definitions.
local classify = require "frm.risk.classify"
local jacobian = require "frm.risk.jacobian"
local metric = require "frm.risk.metric"
local weighting = require "frm.risk.weighting"

local risk = {}

---@alias RiskTerms { distance: Tensor, volume: Tensor } D and V

---@class Batch
---@field x Tensor
---@field y? Tensor

---What FRM weighs: the output, or a classifier's margins.
---@param problem Problem
---@param subject Model
---@param rows Batch
---@param rng? Rng
---@return Tensor
function risk.quantity(problem, subject, rows, rng)
  local output = problem:output(subject, rows, rng)
  return problem.classifies and classify.margins(problem, output, rows.y) or output
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param rng? Rng
---@param changes? Tensor[] each row's own, to each adapted parameter
---@return Tensor quantity
---@return Jacobian
function risk.linearize(problem, leaves, rows, rng, changes)
  return jacobian.of(problem, { leaves = leaves, chosen = problem.adapted, changes = changes }, rows,
    function(subject, row) return risk.quantity(problem, subject, row, rng) end)
end

---@param problem Problem
---@param measure Metric
---@param blocks Jacobian
---@return Spread
function risk.spread_under(problem, measure, blocks)
  local solver = metric.solver(measure)
  if solver.half and metric.has_many_outputs(problem, (select(2, jacobian.measure(blocks)))) then
    return { factor = solver.half(measure, problem, blocks) }
  end
  return { matrix = solver.spread(measure, problem, blocks) }
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param anchors? Batch by default the rows themselves
---@param rng? Rng
---@return Spread
---@return Tensor quantity
function risk.spread(problem, leaves, rows, anchors, rng)
  local quantity, blocks = risk.linearize(problem, leaves, rows, rng)
  local known = not (anchors or problem.classifies) and { output = quantity, blocks = blocks } or nil
  local measure = metric.new(metric.anchoring(problem, leaves, anchors or rows, known), quantity:size())
  return risk.spread_under(problem, measure, blocks), quantity
end

---@param problem Problem
---@param spread Spread
---@return Weighting
function risk.weighting(problem, spread)
  local floor = problem.options.floor or 0
  return problem.classifies and classify.weighting(weighting.variances(spread, floor)) or weighting.of(spread, floor)
end

---@param residuals Tensor [rows, outputs]
---@param weights Weighting
---@return Tensor distance D: the mean squared residual, in units of each row's spread
function risk.distance(residuals, weights)
  return weighting.apply(weights, residuals:unsqueeze(3)):square():sum() / (weights.kept:sum() * residuals:shape()[2])
end

---@param problem Problem
---@param quantity Tensor
---@param y Tensor
---@param weights Weighting
---@return Tensor risk
---@return RiskTerms? terms unless it classifies
function risk.functional(problem, quantity, y, weights)
  if problem.classifies then return classify.risk(quantity, weights) end
  local residuals, scale = problem:residuals(quantity, y), problem.options.scale
  local distance = risk.distance(residuals, weights)
  local volume = weights.volume:sum() / (weights.kept:sum() * residuals:shape()[2])
  return (scale and distance / scale or distance:log()) + volume, { distance = distance, volume = volume }
end

---The functional risk with each row's spread held fixed.
---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param weights Weighting
---@param rng? Rng
---@return Tensor risk
---@return RiskTerms?
function risk.frozen(problem, leaves, rows, weights, rng)
  return risk.functional(problem, risk.quantity(problem, problem:model_at(leaves), rows, rng), rows.y, weights)
end

---The chosen risk, differentiable through the Jacobians, the metric and the damping.
---@param problem Problem
---@param leaves Tensor[]
---@param x Tensor
---@param y Tensor
---@param anchors? Batch
---@param rng? Rng
---@return Tensor risk
---@return RiskTerms?
function risk.value(problem, leaves, x, y, anchors, rng)
  local rows = { x = x, y = y }
  if problem.options.risk ~= "frm" then return problem:loss(problem:output(problem:model_at(leaves), rows, rng), y) end
  local spread, quantity = risk.spread(problem, leaves, rows, anchors, rng)
  return risk.functional(problem, quantity, y, risk.weighting(problem, spread))
end

return risk
