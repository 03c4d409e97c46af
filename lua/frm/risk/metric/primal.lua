-- The metric as a Cholesky factor, P by P: for few parameters.
local core = require "frm.core"
local create = require "frm.tensor.create"
local jacobian = require "frm.risk.jacobian"

---@class PrimalMetric: Metric
---@field lower Tensor L, with L L' = M in the coordinates of `basis`
---@field basis? Tensor without damping: coordinates in which H is near I

local primal = {}

---@param dense Tensor [rows, outputs, P]
---@return Tensor [rows * outputs, P]
local function stacked(dense)
  return dense:reshape { -1, dense:shape()[3] }
end

---Without damping, S is the same in any coordinates, and under any generalized inverse of H. So
---those from a QR factorization may be held constant, and the gradient stays exact.
---@param anchoring Anchoring
---@return PrimalMetric
function primal.new(anchoring)
  local problem, anchors = anchoring.problem, jacobian.dense(anchoring.blocks)
  local given, size = problem.options.metric --[[@as Tensor]], problem.adapted_size
  if core.is_tensor(given) then return { solver = "primal", lower = core.tensor(given, anchors:dtype()):cholesky() } end
  local rows, identity = stacked(anchors), create.eye(size, anchors:dtype())
  local basis = problem.damping == 0 and core.op.whitener(rows) * math.sqrt(#anchors) or nil
  rows = basis and rows:matmul(basis) or rows
  local hessian = rows:transpose():matmul(rows) / #anchors
  local ridge = basis and basis:diagonal():eq(0) or hessian:trace() * (problem.damping / size)
  return { solver = "primal", basis = basis, lower = (hessian + identity * ridge):cholesky() }
end

---@param self PrimalMetric
---@param rows Tensor [n, P]
---@return Tensor half [P, n], whose columns' products are those of the rows under M^-1
local function half_solve(self, rows)
  return self.lower:solve_lower((self.basis and rows:matmul(self.basis) or rows):transpose())
end

---@param self PrimalMetric
---@param _ Problem
---@param blocks Jacobian
---@return Tensor
function primal.half(self, _, blocks)
  local dense = jacobian.dense(blocks)
  return half_solve(self, stacked(dense)):transpose():reshape(dense:shape())
end

---@param self PrimalMetric
---@param problem Problem
---@param blocks Jacobian
---@return Tensor
function primal.spread(self, problem, blocks)
  local rows, outputs = jacobian.measure(blocks)
  if outputs == 1 then
    return half_solve(self, stacked(jacobian.dense(blocks))):square():sum(1):reshape { rows, 1, 1 }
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
  return (self.basis and self.basis:matmul(solved) or solved):transpose()
end

return primal
