-- The functional metric M = H + damping * trace(H) / P * I, in its primal form: a Cholesky factor.
-- docs/mathematics.md has the definitions.
local core = require "frm.core"
local create = require "frm.tensor.create"

---@class Metric
---@field lower Tensor L, with L L' = M in the coordinates of `basis`
---@field basis? Tensor without damping: coordinates in which H is near I
local Metric = {}
Metric.__index = Metric

---@param jacobian Tensor [rows, outputs, P]
---@return Tensor [rows * outputs, P]
local function stacked(jacobian)
  return jacobian:reshape { -1, jacobian:shape()[3] }
end

---@param anchors Tensor their Jacobian, [m, outputs, P]
---@return integer rank of H
function Metric.rank(anchors)
  return math.floor(core.op.whitener(stacked(anchors)):diagonal():ne(0):sum():item())
end

---Without damping, S is the same in any coordinates, and under any generalized inverse of H. So
---those from a QR factorization may be held constant, and the gradient stays exact.
---@param anchors Tensor their Jacobian, [m, outputs, P]
---@param damping number
---@return Metric
function Metric.new(anchors, damping)
  local rows, size = stacked(anchors), anchors:shape()[3]
  local identity = create.eye(size, anchors:dtype())
  local basis = damping == 0 and core.op.whitener(rows) * math.sqrt(#anchors) or nil
  rows = basis and rows:matmul(basis) or rows
  local hessian = rows:transpose():matmul(rows) / #anchors
  local ridge = basis and basis:diagonal():eq(0) or hessian:trace() * (damping / size)
  return setmetatable({ basis = basis, lower = (hessian + identity * ridge):cholesky() }, Metric)
end

---@param rows Tensor [n, P]
---@return Tensor half [P, n], whose columns' products are those of the rows under M^-1
function Metric:half_solve(rows)
  return self.lower:solve_lower((self.basis and rows:matmul(self.basis) or rows):transpose())
end

---@param jacobian Tensor [rows, outputs, P]
---@return Tensor spread J M^-1 J' for each row, [rows, outputs, outputs]
function Metric:spread(jacobian)
  local half = self:half_solve(stacked(jacobian))
  if jacobian:shape()[2] == 1 then return half:square():sum(1):reshape { #jacobian, 1, 1 } end
  half = half:transpose():reshape(jacobian:shape())
  return half:matmul(half:transpose())
end

---@param rows Tensor [n, P]
---@return Tensor solved M^-1 times each row, [n, P]
function Metric:solve(rows)
  local solved = self.lower:solve_lower(self:half_solve(rows), true)
  return (self.basis and self.basis:matmul(solved) or solved):transpose()
end

---@param anchors Tensor their Jacobian
---@param jacobian Tensor
---@return integer? row the first that the anchors do not span
function Metric.first_outside(anchors, jacobian)
  local spanning, rows = stacked(anchors), stacked(jacobian)
  local basis = core.op.whitener(spanning)
  local dropped = basis:diagonal():eq(0)
  local rebuilt = rows:matmul(basis):matmul(spanning:matmul(basis):transpose():matmul(spanning))
  local scale = spanning:abs():max(1) + rows:abs() + rebuilt:abs()
  local outside = ((rows - rebuilt):abs():gt(scale * (rows:dtype() == "f32" and 1e-3 or 1e-6)) * dropped):max(2)
  if outside:max():item() == 0 then return nil end
  return math.floor((outside:argmax():item() - 1) // jacobian:shape()[2]) + 1
end

return Metric
