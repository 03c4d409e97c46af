-- The directions that Jacobians span: the rank of H, and rows that lie outside it.
local check = require "frm.base.check"
local core = require "frm.core"
local jacobian = require "frm.risk.jacobian"
local metric = require "frm.risk.metric"
local risk = require "frm.risk.graphs"
local trace = require "frm.tensor.trace"

local span = {}

local QR_BUDGET, LARGEST_GRAM = 2e10, 1024

---@param problem Problem
---@param leaves Tensor[]
---@param anchors Batch
---@param transform fun(blocks: Jacobian): Tensor
---@return Tensor
local function of_anchors(problem, leaves, anchors, transform)
  return trace.staged(function(at) return transform(metric.anchoring(problem, at.leaves, at).blocks) end) {
    leaves = leaves, x = anchors.x, y = anchors.y,
  }
end

---@param blocks Jacobian
---@return Tensor [rows * outputs, P]
local function stacked(blocks)
  local dense = jacobian.dense(blocks)
  return dense:reshape { -1, dense:shape()[3] }
end

---@param problem Problem
---@param leaves Tensor[]
---@param anchors Batch
---@return integer? rank of H; nil where finding it would cost more than the fit
function span.rank(problem, leaves, anchors)
  local side, size = #anchors.x * problem:inspect(anchors).outputs, problem.adapted_size
  if problem.damping == 0 or (size <= LARGEST_GRAM and side * size ^ 2 <= QR_BUDGET) then
    return math.floor(core.op.whitener(of_anchors(problem, leaves, anchors, stacked)):diagonal():ne(0):sum():item())
  end
  if side > LARGEST_GRAM then return nil end
  local values = of_anchors(problem, leaves, anchors, function(blocks) return jacobian.gram(blocks, blocks) end):eigh()
  return math.floor(values:gt(values:max() * (problem.model.dtype == "f32" and 1e-6 or 1e-14)):sum():item())
end

---Without damping, a row that the anchors do not span would need an infinite spread.
---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch|{ anchors?: Batch }
function span.require_spanned(problem, leaves, rows)
  local hessian = (problem.options.metric or "hessian") == "hessian"
  if not problem.functional or not hessian or problem.damping > 0 then return end
  if not (rows.anchors or (problem.loss_name == "custom" and metric.is_curved(problem))) then return end
  local spanning = of_anchors(problem, leaves, rows.anchors or rows, stacked)
  local own = trace.staged(function(at) return stacked(select(2, risk.linearize(problem, at.leaves, at))) end) {
    leaves = leaves, x = rows.x, y = rows.y,
  }
  local basis = core.op.whitener(spanning)
  local rebuilt = own:matmul(basis):matmul(spanning:matmul(basis):transpose():matmul(spanning))
  local slack = (spanning:abs():max(1) + own:abs() + rebuilt:abs()) * (own:dtype() == "f32" and 1e-3 or 1e-6)
  local outside = ((own - rebuilt):abs():gt(slack) * basis:diagonal():eq(0)):max(2)
  if outside:max():item() == 0 then return end
  check.fail("%s: row %d moves in a direction that no anchor does; set damping above 0, or give more anchors",
    problem.where, (outside:argmax():item() - 1) // (#own // #rows.x) + 1)
end

return span
