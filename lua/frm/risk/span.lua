-- The directions that Jacobians span: the rank of H, and rows that lie outside it.
local check = require "frm.base.check"
local core = require "frm.core"
local graphs = require "frm.risk.graphs"
local jacobian = require "frm.risk.jacobian"
local metric = require "frm.risk.metric"
local trace = require "frm.tensor.trace"

local span = {}

local QR_BUDGET, LARGEST_GRAM = 2e10, 1024
local ZERO_EIGENVALUE = { f32 = 1e-6, f64 = 1e-14 } -- beside the largest
local SPAN_ROUNDING = { f32 = 1e-3, f64 = 1e-6 }

---@param problem Problem
---@param leaves Tensor[]
---@param anchors Batch
---@param transform fun(blocks: Jacobian): Tensor
---@return Tensor
local function of_anchors(problem, leaves, anchors, transform)
  local function transformed(at) return transform(metric.anchoring(problem, at.leaves, at).blocks) end
  return trace.staged(transformed) { leaves = leaves, x = anchors.x, y = anchors.y }
end

---@param problem Problem
---@param leaves Tensor[]
---@param anchors Batch
---@return integer? rank of H; nil where finding it would cost more than the fit
function span.rank(problem, leaves, anchors)
  local parameters = problem.adapted_size
  local jacobian_rows = #anchors.x * problem:inspect(anchors).outputs
  local qr_is_cheap = parameters <= LARGEST_GRAM and jacobian_rows * parameters ^ 2 <= QR_BUDGET
  if problem.damping == 0 or qr_is_cheap then
    local basis = core.op.whitener(of_anchors(problem, leaves, anchors, jacobian.stacked))
    return math.floor(basis:diagonal():ne(0):sum():item())
  end
  if jacobian_rows > LARGEST_GRAM or metric.is_kronecker(problem) then return nil end
  local gram = of_anchors(problem, leaves, anchors, function(blocks) return jacobian.gram(blocks, blocks) end)
  local eigenvalues = gram:eigh()
  return math.floor(eigenvalues:gt(eigenvalues:max() * ZERO_EIGENVALUE[problem.model.dtype]):sum():item())
end

---Without damping, a row that the anchors do not span would need an infinite spread.
---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch|{ anchors?: Batch }
function span.require_spanned(problem, leaves, rows)
  if not problem.functional or not metric.is_hessian(problem) or problem.damping > 0 then return end
  local loss_may_be_flat = problem.loss_name == "custom" and metric.is_curved(problem)
  if not rows.anchors and not loss_may_be_flat then return end

  local function jacobian_of(at) return jacobian.stacked(select(2, graphs.linearize(problem, at.leaves, at))) end
  local spanning = of_anchors(problem, leaves, rows.anchors or rows, jacobian.stacked)
  local wanted = trace.staged(jacobian_of) { leaves = leaves, x = rows.x, y = rows.y }
  local basis = core.op.whitener(spanning)
  local rebuilt = wanted:matmul(basis):matmul(spanning:matmul(basis):transpose():matmul(spanning))
  local slack = (spanning:abs():max(1) + wanted:abs() + rebuilt:abs()) * SPAN_ROUNDING[wanted:dtype()]
  local outside = ((wanted - rebuilt):abs():gt(slack) * basis:diagonal():eq(0)):max(2)
  if outside:max():item() == 0 then return end
  local outputs = #wanted // #rows.x
  check.fail("%s: row %d moves in a direction that no anchor does; set damping above 0, or give more anchors",
    problem.where, (outside:argmax():item() - 1) // outputs + 1)
end

return span
