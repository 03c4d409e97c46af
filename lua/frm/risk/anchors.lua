-- Which anchors stand behind the functional metric: all of them while that is cheap, and else a sample.
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local jacobian = require "frm.risk.jacobian"
local kronecker = require "frm.risk.kronecker"
local landmarks = require "frm.risk.metric.landmarks"
local metric = require "frm.risk.metric"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

local anchors = {}

anchors.FEW = 1024

local LEAST_SAMPLE = 128
local REFRESH_BUDGET, STEP_BUDGET = 4e9, 1e7 -- multiplications to form H
local PLENTY = 4 -- anchors for each adapted parameter
local MOST_VALUES = 2e7 -- in the anchors' Jacobians
local KRONECKER_SAMPLE = 4096

---@param problem Problem
---@param rows Rows
---@return boolean constant the spreads do not depend on the parameters
function anchors.give_constant_spreads(problem, rows)
  local curvature_varies = problem.loss_name == "custom" and metric.is_curved(problem)
  return problem:inspect(rows).linear and not problem.classifies and not curvature_varies
end

---@param problem Problem
---@param rows Rows
---@return integer width of the Jacobian
local function width_of(problem, rows)
  problem.jacobian_width = problem.jacobian_width or core.trace(function()
    local at = { leaves = tree.map(problem.start, trace.input), chosen = problem.adapted }
    local _, blocks = jacobian.of(problem, at, { x = trace.input(rows.x), y = trace.input(rows.y) })
    return (select(3, jacobian.measure(blocks)))
  end)
  return problem.jacobian_width
end

---@param problem Problem
---@param rows Rows
---@return number count of the anchors that a refresh can afford
local function afforded_by_refresh(problem, rows)
  local outputs, size = problem:inspect(rows).outputs, problem.adapted_size
  local vectors = 0
  if not check.index_of({ "dual", "cg" }, problem.options.solver) then
    vectors = math.min(REFRESH_BUDGET / size ^ 2, MOST_VALUES / size)
  end
  if metric.may_use_landmarks(problem, outputs) then
    local width = width_of(problem, rows)
    vectors = math.max(vectors, math.min(REFRESH_BUDGET / landmarks.cost(outputs, width), MOST_VALUES / width))
  end
  return math.max(vectors, anchors.FEW) // outputs
end

---The count does not fall as the rows grow, so that more rows never take less time.
---@param problem Problem
---@param rows Rows
---@return number count of the anchors that can be afforded at a time
---@return boolean keeps_apart a sample is needed, however few the rows
local function afforded(problem, rows)
  local batch, outputs = problem.options.batch or math.huge, problem:inspect(rows).outputs
  local in_batches = batch < #rows.x
  local metric_at_each_step = problem.exact and in_batches
  if problem.damping == 0 and (anchors.give_constant_spreads(problem, rows) or not metric_at_each_step) then
    return math.huge, false
  end
  local least = math.max(in_batches and batch or 0, LEAST_SAMPLE)
  local vectors = #rows.x * outputs
  local rows_would_weigh_alike = not rows.anchors and problem.adapted_size > vectors
  if rows_would_weigh_alike and in_batches then return least, true end
  if not metric_at_each_step then
    return math.max(least, afforded_by_refresh(problem, rows)), rows_would_weigh_alike and vectors > anchors.FEW
  end
  if rows.anchors and #rows.anchors.x * outputs <= anchors.FEW then return math.huge, false end
  return math.max(least, math.min(STEP_BUDGET / problem.adapted_size ^ 2, anchors.FEW) // outputs), false
end

---@param problem Problem
---@param rows Rows
---@return integer count
local function kronecker_sample(problem, rows)
  local batch = problem.options.batch or #rows.x
  local metric_at_each_step = problem.exact and batch < #rows.x
  return metric_at_each_step and math.max(batch, LEAST_SAMPLE) or KRONECKER_SAMPLE
end

---@param problem Problem
---@param rows Rows
---@return integer? count of the anchors that are sampled at a time; nil if all are used
function anchors.sample_size(problem, rows)
  local pool = #(rows.anchors or rows).x
  if metric.is_kronecker(problem) then
    local count = problem.options.anchor_batch or kronecker_sample(problem, rows)
    return count < pool and count or nil
  end
  local most = rows.anchors and pool or pool // 2 -- sampled rows must leave others to weigh
  local wanted = problem.options.anchor_batch
  if wanted then return wanted < pool and most > 0 and math.min(wanted, most) or nil end
  local count, keeps_apart = afforded(problem, rows)
  if keeps_apart then count = math.min(count, most) end
  return count < pool and count > 0 and math.floor(count) or nil
end

---@param problem Problem
---@param count integer sampled for a step
---@return boolean few a row that is among them would get a far smaller spread; a sample of the user's counts as that
function anchors.are_few(problem, count)
  return problem.options.anchor_batch ~= nil or count <= LEAST_SAMPLE or count < PLENTY * problem.adapted_size
end

---@param problem Problem
---@param rows Rows
---@param rng? Rng without it, all are used
---@return Batch anchors all of them, or a sample
function anchors.draw(problem, rows, rng)
  local pool = rows.anchors or { x = rows.x, y = rows.y }
  local count = rng and anchors.sample_size(problem, rows)
  if not (rng and count) then return pool end
  if metric.is_kronecker(problem) then rng = rng:child "kronecker" end -- a fit keeps the very sample that weighed it
  local sample = chunks.take(pool, rng:permutation(#pool.x):slice(1, 1, count))
  kronecker.pool_sizes[sample] = #pool.x
  return sample
end

return anchors
