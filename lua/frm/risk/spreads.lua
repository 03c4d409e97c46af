-- Where a risk gets each row's spread. FRM's kind is here: J M^-1 J' at fixed parameters, for any number of rows.
local anchors = require "frm.risk.anchors"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local graphs = require "frm.risk.graphs"
local indicators = require "frm.risk.indicators"
local kronecker = require "frm.risk.kronecker"
local metric = require "frm.risk.metric"

local spreads = {}

local VALUES_AT_ONCE = 2e6 -- in one part's Jacobians

---@class Spreads a kind of spread. The `rng` samples anchors; without it, all are used.
---@field weigh fun(problem: Problem, leaves: Tensor[], rows: Rows, rng?: Rng): Weighting, Learned? the training rows'
---@field at fun(problem: Problem, leaves: Tensor[], rows: Batch, anchors: Batch, learned?: Learned): Spread new rows'
---@field traced fun(problem: Problem, leaves: Tensor[], rows: Batch, given: Scoring): Spread, Tensor and the quantity
---@field regress fun(linear: Regressing): Weighed the whole fit at once, for a linear model of one output
---@field learns? boolean they are learned from residuals, so no gradient goes through all of them
---@field check? fun(problem: Problem, facts: Facts) refuses a model that they do not suit
spreads.Kind = {}

---@param fields table
---@return Spreads
function spreads.kind(fields)
  return setmetatable(fields, spreads.Kind)
end

---@param problem Problem
---@param leaves Tensor[]
---@param anchor_rows Batch
---@param count integer rows whose spreads will be wanted
---@return Metric
function spreads.metric(problem, leaves, anchor_rows, count)
  if metric.is_kronecker(problem) then return kronecker.metric(problem, leaves, anchor_rows) end
  return problem:compiled("metric " .. count, function(at, rows)
    local outputs = problem.classifies and 1 or problem:inspect(rows).outputs
    return metric.new(metric.anchoring(problem, at, rows), count * outputs)
  end)(leaves, anchor_rows)
end

---Applies a compiled function to parts of the rows, small enough for their Jacobians.
---@param problem Problem
---@param name string
---@param fixed table passed whole
---@param rows table
---@param fn fun(fixed: table, part: table): any
---@param extra_cost? number values that fn holds for each row, besides those behind its spread
---@return any joined
function spreads.by_parts(problem, name, fixed, rows, fn, extra_cost)
  local size = math.max(1, math.floor(VALUES_AT_ONCE / (problem.row_cost + (extra_cost or 0))))
  return chunks.map(rows, size, function(part) return problem:compiled(name, fn)(fixed, part) end)
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param anchor_rows Batch
---@return Spread
function spreads.against(problem, leaves, rows, anchor_rows)
  if metric.is_kronecker(problem) then
    return kronecker.spreads(kronecker.metric(problem, leaves, anchor_rows), problem, leaves, rows)
  end
  if indicators.suit(problem, anchor_rows) then return indicators.spread(problem, leaves, anchor_rows, rows) end
  local function spread_of_part(fixed, part)
    local _, blocks = graphs.linearize(problem, fixed.leaves, part)
    return graphs.spread_under(problem, fixed.metric, blocks)
  end
  local fixed = { leaves = leaves, metric = spreads.metric(problem, leaves, anchor_rows, #rows.x) }
  return spreads.by_parts(problem, "spread", fixed, { x = rows.x, y = rows.y }, spread_of_part)
end

---A row that is one of few anchors has a far smaller spread than the others. So when anchors are
---sampled from the rows, each half of the rows gets its anchors from the other half.
---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param count integer
---@param rng Rng
---@return Spread
local function crosswise(problem, leaves, rows, count, rng)
  local function against(half, other)
    local anchor_rows = chunks.take(rows, other:slice(1, 1, math.min(count, #rows.x // 2)))
    return spreads.against(problem, leaves, chunks.take(rows, half), anchor_rows)
  end
  local order = rng:permutation(#rows.x)
  local first = order:slice(1, 1, #rows.x // 2)
  local second = order:slice(1, #first + 1)
  return chunks.take(chunks.join { against(first, second), against(second, first) }, order:argsort())
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Rows
---@param rng? Rng
---@return Spread
function spreads.all(problem, leaves, rows, rng)
  local batch = { x = rows.x, y = rows.y }
  if metric.is_kronecker(problem) then
    return spreads.against(problem, leaves, batch, anchors.draw(problem, rows, rng))
  end
  local sampled = rng and anchors.sample_size(problem, rows)
  if rng and sampled and not rows.anchors then return crosswise(problem, leaves, batch, sampled, rng) end
  if not rows.anchors and indicators.suit(problem, batch) then return indicators.spread(problem, leaves, batch) end
  local needs_parts = rows.anchors and (sampled or #rows.x > anchors.FEW)
  if needs_parts then return spreads.against(problem, leaves, batch, anchors.draw(problem, rows, rng)) end
  return problem:compiled("all spreads", function(at, all, anchor_rows)
    return (graphs.spread(problem, at, all, { anchors = anchor_rows }))
  end)(leaves, batch, rows.anchors)
end

spreads.functional = spreads.kind {
  at = spreads.against,
  traced = graphs.spread,
  weigh = function(problem, leaves, rows, rng)
    local weigh = problem:compiled("weigh", function(spread) return graphs.weighting(problem, spread) end)
    return weigh(spreads.all(problem, leaves, rows, rng))
  end,
  regress = function(linear)
    local regression = core.regress(linear.x, linear.y, {
      intercept = linear.intercept, levels = linear.levels, standard_errors = linear.standard_errors,
      spreads = linear.weights and linear.function_part / linear.weights or linear.function_part,
    })
    return { regression = regression, shares = core.tensor { 0, 1, 0 } }
  end,
}

return spreads
