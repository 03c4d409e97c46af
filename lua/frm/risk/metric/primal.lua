-- The metric as a Cholesky factor, P by P: for few parameters.
local core = require "frm.core"
local create = require "frm.tensor.create"
local jacobian = require "frm.risk.jacobian"
local lenient = require "frm.tensor.lenient"

---@class PrimalMetric: Metric
---@field lower Tensor L, with L L' = M in the coordinates of `basis`
---@field basis? Tensor without damping: coordinates in which H is near I

local primal = {}

---@param hessian Tensor H
---@param damping number
---@return Tensor metric M
function primal.damped(hessian, damping)
  return hessian + create.eye(#hessian, hessian:dtype()) * (hessian:trace() * (damping / #hessian))
end

---Without damping, S is the same in any coordinates, and under any generalized inverse of H. So
---those from a QR factorization may be held constant, and the gradient stays exact.
---@param anchoring Anchoring
---@return PrimalMetric
function primal.new(anchoring)
  local problem = anchoring.problem
  local anchors = jacobian.measure(anchoring.blocks)
  local rows = jacobian.stacked(anchoring.blocks)
  local given = problem.options.metric --[[@as Tensor]]
  if core.is_tensor(given) then return { solver = "primal", lower = core.tensor(given, rows:dtype()):cholesky() } end
  local basis
  if problem.damping == 0 then
    basis = core.op.whitener(rows) * math.sqrt(anchors)
    rows = rows:matmul(basis)
  end
  local hessian = rows:transpose():matmul(rows) / anchors
  if not basis then
    return { solver = "primal", lower = lenient.cholesky(primal.damped(hessian, problem.damping)) }
  end
  local unspanned = create.eye(problem.adapted_size, rows:dtype()) * basis:diagonal():eq(0)
  return { solver = "primal", basis = basis, lower = lenient.cholesky(hessian + unspanned) }
end

---@param self PrimalMetric
---@param rows Tensor [n, P]
---@return Tensor half [P, n], whose columns' products are those of the rows under M^-1
local function half_solve(self, rows)
  if self.basis then rows = rows:matmul(self.basis) end
  return self.lower:solve_lower(rows:transpose())
end

---@param self PrimalMetric
---@param _ Problem
---@param blocks Jacobian
---@return Tensor
function primal.half(self, _, blocks)
  local rows, outputs = jacobian.measure(blocks)
  return half_solve(self, jacobian.stacked(blocks)):transpose():reshape { rows, outputs, -1 }
end

---@param self PrimalMetric
---@param problem Problem
---@param blocks Jacobian
---@return Tensor
function primal.spread(self, problem, blocks)
  local rows, outputs = jacobian.measure(blocks)
  if outputs == 1 then
    return half_solve(self, jacobian.stacked(blocks)):square():sum(1):reshape { rows, 1, 1 }
  end
  local half = primal.half(self, problem, blocks)
  return jacobian.row_products(half, half)
end

---@param self PrimalMetric
---@param _ Problem
---@param vectors Tensor
---@return Tensor
function primal.solve(self, _, vectors)
  local solved = self.lower:solve_lower(half_solve(self, vectors), true)
  if self.basis then solved = self.basis:matmul(solved) end
  return solved:transpose()
end

return primal
