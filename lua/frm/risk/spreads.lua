-- Every row's spread at fixed parameters, for any number of rows, and which anchors stand behind it.
local chunks = require "frm.tensor.chunks"
local metric = require "frm.risk.metric"
local risk = require "frm.risk.graphs"

local spreads = {}

local VALUES_AT_ONCE = 2e6 -- in one part's Jacobians
local FEW_ANCHORS, LEAST_SAMPLE = 1024, 128
local REFRESH_BUDGET, STEP_BUDGET = 1e10, 1e7 -- multiplications to form H

---@param problem Problem
---@param rows Rows
---@return boolean
function spreads.are_constant(problem, rows)
  return problem:inspect(rows).linear and not problem.classifies
    and (problem.loss_name ~= "custom" or not metric.is_curved(problem))
end

---@param problem Problem
---@param rows Rows
---@return integer? count of the anchors that are sampled at a time; nil if all are used
function spreads.sample_size(problem, rows)
  local options, pool = problem.options, #(rows.anchors or rows).x
  local wanted, in_batches = options.anchor_batch, (options.batch or math.huge) < #rows.x
  if not wanted then
    local side, size = pool * problem:inspect(rows).outputs, problem.adapted_size
    local budget = problem.exact and in_batches and STEP_BUDGET or REFRESH_BUDGET
    if spreads.are_constant(problem, rows) and problem.damping == 0 then return nil end
    if problem.damping == 0 and not (problem.exact and in_batches) then return nil end
    if size <= side and side * size ^ 2 <= budget then return nil end
    if side <= FEW_ANCHORS and (rows.anchors or not in_batches) then return nil end
    wanted = math.min(math.max(in_batches and options.batch or 0, LEAST_SAMPLE), rows.anchors and pool or pool // 2)
  end
  if wanted >= pool or wanted == 0 then return nil end
  return rows.anchors and wanted or math.min(wanted, pool // 2)
end

---@param problem Problem
---@param leaves Tensor[]
---@param anchors Batch
---@param count integer rows whose spreads will be wanted
---@return Metric
function spreads.metric(problem, leaves, anchors, count)
  return problem:compiled("metric " .. count, function(at, own)
    local outputs = problem.classifies and 1 or problem:inspect(own).outputs
    return metric.new(metric.anchoring(problem, at, own), count * outputs)
  end)(leaves, anchors)
end

---Applies a compiled function to parts of the rows, small enough for their Jacobians.
---@param problem Problem
---@param name string
---@param at table passed whole
---@param rows table
---@param fn fun(at: table, part: table): any
---@param extra_cost? number values that fn holds for each row, besides those behind its spread
---@return any joined
function spreads.by_parts(problem, name, at, rows, fn, extra_cost)
  local size = math.max(1, math.floor(VALUES_AT_ONCE / (problem.row_cost + (extra_cost or 0))))
  return chunks.map(rows, size, function(part) return problem:compiled(name, fn)(at, part) end)
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param anchors Batch
---@return Spread
function spreads.against(problem, leaves, rows, anchors)
  local at = { leaves = leaves, metric = spreads.metric(problem, leaves, anchors, #rows.x) }
  return spreads.by_parts(problem, "spread", at, { x = rows.x, y = rows.y }, function(fixed, part)
    return risk.spread_under(problem, fixed.metric, (select(2, risk.linearize(problem, fixed.leaves, part))))
  end)
end

---@param problem Problem
---@param rows Rows
---@param rng Rng
---@return Batch anchors all of them, or a sample
function spreads.anchors(problem, rows, rng)
  local pool, count = rows.anchors or { x = rows.x, y = rows.y }, spreads.sample_size(problem, rows)
  return count and chunks.take(pool, rng:permutation(#pool.x):slice(1, 1, count)) or pool
end

---A row that is one of few anchors has a far smaller spread than the others. So when anchors are
---sampled from the rows, each half of the rows gets its anchors from the other half.
---@param problem Problem
---@param leaves Tensor[]
---@param rows Rows
---@param count integer
---@param rng Rng
---@return Spread
local function crosswise(problem, leaves, rows, count, rng)
  local order, middle, all = rng:permutation(#rows.x), #rows.x // 2, { x = rows.x, y = rows.y }
  local first, second = order:slice(1, 1, middle), order:slice(1, middle + 1)
  return chunks.take(chunks.join {
    spreads.against(problem, leaves, chunks.take(all, first), chunks.take(all, second:slice(1, 1, count))),
    spreads.against(problem, leaves, chunks.take(all, second), chunks.take(all, first:slice(1, 1, count))),
  }, order:argsort())
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Rows
---@param rng? Rng samples anchors; without it, all are used
---@return Spread
function spreads.all(problem, leaves, rows, rng)
  local count, all = rng and spreads.sample_size(problem, rows), { x = rows.x, y = rows.y }
  if not count and (not rows.anchors or #rows.x <= FEW_ANCHORS) then
    return problem:compiled("all spreads", function(at, own, anchors)
      return (risk.spread(problem, at, own, anchors))
    end)(leaves, all, rows.anchors)
  end
  if not rows.anchors then return crosswise(problem, leaves, rows, count --[[@as integer]], rng --[[@as Rng]]) end
  local anchors = rng and spreads.anchors(problem, rows, rng) or rows.anchors
  return spreads.against(problem, leaves, all, anchors --[[@as Batch]])
end

return spreads
