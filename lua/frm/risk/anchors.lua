-- Which anchors stand behind the functional metric: all of them while that is cheap, and else a sample.
local chunks = require "frm.tensor.chunks"
local metric = require "frm.risk.metric"

local anchors = {}

anchors.FEW = 1024

local LEAST_SAMPLE = 128
local REFRESH_BUDGET, STEP_BUDGET = 1e10, 1e7 -- multiplications to form H

---@param problem Problem
---@param rows Rows
---@return boolean constant the spreads do not depend on the parameters
function anchors.give_constant_spreads(problem, rows)
  local curvature_varies = problem.loss_name == "custom" and metric.is_curved(problem)
  return problem:inspect(rows).linear and not problem.classifies and not curvature_varies
end

---@param problem Problem
---@param rows Rows
---@param in_batches boolean
---@return boolean
local function can_afford_all(problem, rows, in_batches)
  local metric_at_each_step = problem.exact and in_batches
  if problem.damping == 0 and (anchors.give_constant_spreads(problem, rows) or not metric_at_each_step) then
    return true
  end
  local parameters = problem.adapted_size
  local jacobian_rows = #(rows.anchors or rows).x * problem:inspect(rows).outputs
  local budget = metric_at_each_step and STEP_BUDGET or REFRESH_BUDGET
  local rows_would_anchor_themselves = in_batches and not rows.anchors
  local primal_is_cheap = parameters <= jacobian_rows and jacobian_rows * parameters ^ 2 <= budget
  local dual_is_cheap = jacobian_rows <= anchors.FEW and not rows_would_anchor_themselves
  return primal_is_cheap or dual_is_cheap
end

---@param problem Problem
---@param rows Rows
---@return integer? count of the anchors that are sampled at a time; nil if all are used
function anchors.sample_size(problem, rows)
  local options = problem.options
  local pool = #(rows.anchors or rows).x
  local most = rows.anchors and pool or pool // 2 -- sampled rows must leave others to weigh
  local in_batches = (options.batch or math.huge) < #rows.x
  local wanted = options.anchor_batch
  if not wanted then
    if can_afford_all(problem, rows, in_batches) then return nil end
    wanted = math.min(math.max(in_batches and options.batch or 0, LEAST_SAMPLE), most)
  end
  if wanted >= pool or wanted == 0 then return nil end
  return math.min(wanted, most)
end

---@param problem Problem
---@param rows Rows
---@param rng? Rng without it, all are used
---@return Batch anchors all of them, or a sample
function anchors.draw(problem, rows, rng)
  local pool = rows.anchors or { x = rows.x, y = rows.y }
  local count = rng and anchors.sample_size(problem, rows)
  if not (rng and count) then return pool end
  return chunks.take(pool, rng:permutation(#pool.x):slice(1, 1, count))
end

return anchors
