-- FRM's spreads for a linear model of many indicators. Without damping they are leverages, which the sparse
-- regression finds without forming H.
local core = require "frm.core"
local create = require "frm.tensor.create"
local jacobian = require "frm.risk.jacobian"
local metric = require "frm.risk.metric"

local indicators = {}

---@param problem Problem
---@param anchors Batch
---@return boolean
function indicators.suit(problem, anchors)
  local is_undamped = problem.damping == 0 and metric.is_hessian(problem)
  if not is_undamped or problem.classifies or metric.is_curved(problem) then return false end
  local facts = problem:inspect(anchors)
  local is_plain = facts.linear and facts.outputs == 1 and problem.adapted_size == problem.size
  return is_plain and problem.model.dtype == "f64" and core.has_indicators(anchors.x)
end

---@param problem Problem
---@param leaves Tensor[]
---@param anchors Batch
---@param rows? Batch by default the anchors
---@return Spread
function indicators.spread(problem, leaves, anchors, rows)
  local design = jacobian.design(problem, leaves, anchors)
  local regression = core.regress(design, create.zeros { #design }, { reach = not rows })
  local reach = regression.reach
  if rows then reach = jacobian.design(problem, leaves, rows):matmul(regression.root):square():sum(2) end
  problem.solver = "primal"
  problem.row_cost = problem.size
  return { matrix = (reach * #design):reshape { -1, 1, 1 } }
end

return indicators
