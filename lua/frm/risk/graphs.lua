-- The graphs behind FRM's spreads: every function here needs a trace. docs/mathematics.md has the definitions.
local classify = require "frm.risk.classify"
local jacobian = require "frm.risk.jacobian"
local kronecker = require "frm.risk.kronecker"
local metric = require "frm.risk.metric"
local weighting = require "frm.risk.weighting"

local graphs = {}

---What a risk weighs: the output, or under a functional risk a classifier's margins.
---@param problem Problem
---@param output Tensor
---@param y Tensor
---@return Tensor
function graphs.quantity_of(problem, output, y)
  if problem.classifies and problem.functional then return classify.margins(output, y, problem.options.margin) end
  return output
end

---@param problem Problem
---@param subject Model
---@param rows Batch
---@param rng? Rng
---@return Tensor
function graphs.quantity(problem, subject, rows, rng)
  return graphs.quantity_of(problem, problem:output(subject, rows, rng), rows.y)
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param rng? Rng
---@param changes? Tensor[] each row's own, to each adapted parameter
---@return Tensor quantity
---@return Jacobian
function graphs.linearize(problem, leaves, rows, rng, changes)
  local at = { leaves = leaves, chosen = problem.adapted, changes = changes }
  return jacobian.of(problem, at, rows, function(subject, row) return graphs.quantity(problem, subject, row, rng) end)
end

---@param problem Problem
---@param measure Metric
---@param blocks Jacobian
---@return Spread
function graphs.spread_under(problem, measure, blocks)
  local solver = metric.solver(measure)
  local _, outputs = jacobian.measure(blocks)
  if solver.half and metric.has_many_outputs(problem, outputs) then
    return { factor = solver.half(measure, problem, blocks) }
  end
  return { matrix = solver.spread(measure, problem, blocks) }
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param given { anchors?: Batch, rng?: Rng }
---@return Spread
---@return Tensor quantity
local function kronecker_spread(problem, leaves, rows, given)
  local measure = kronecker.metric(problem, leaves, given.anchors or rows)
  local draws_fit = given.rng and problem.draws_keep_layers
  local pass = kronecker.pass(measure, problem, leaves, rows, { rng = draws_fit and given.rng or nil })
  if given.rng and not draws_fit then
    return pass.spread, graphs.quantity(problem, problem:model_at(leaves), rows, given.rng)
  end
  return pass.spread, graphs.quantity_of(problem, pass.output, rows.y)
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param given { anchors?: Batch, rng?: Rng } by default the rows are their own anchors
---@return Spread
---@return Tensor quantity
function graphs.spread(problem, leaves, rows, given)
  if metric.is_kronecker(problem) then return kronecker_spread(problem, leaves, rows, given) end
  local quantity, blocks = graphs.linearize(problem, leaves, rows, given.rng)
  local anchors_are_linearized = not given.anchors and not problem.classifies
  local known = anchors_are_linearized and { output = quantity, blocks = blocks } or nil
  local anchoring = metric.anchoring(problem, leaves, given.anchors or rows, known)
  local measure = metric.new(anchoring, quantity:size())
  local own_spread = not given.anchors and metric.solver(measure).own_spread
  if own_spread then return { matrix = own_spread(measure, blocks) }, quantity end
  return graphs.spread_under(problem, measure, blocks), quantity
end

---@param problem Problem
---@param spread Spread
---@param steady_mean? fun(mean: Tensor): Tensor see classify.weighting
---@return Weighting
function graphs.weighting(problem, spread, steady_mean)
  if problem.classifies then return classify.weighting(weighting.variances(spread, problem.floor), steady_mean) end
  return weighting.of(spread, problem.floor)
end

return graphs
