-- Matrices: the last two axes. Any axes before them are a batch.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local text = require "frm.base.text"

local op = core.op

-- Makes a factorization refuse a matrix that is singular but for rounding.
local STRICT = { first = true }

-- How far mirrored elements may differ, as a share of the greatest element.
local ASYMMETRY = { f64 = 1e-4, f32 = 1e-2 }

---@class frm.linalg
local M = {}

---The matrix product. A vector counts as a row on the left, and as a column on the right.
---
---    frm.matmul({ { 1, 2 }, { 3, 4 } }, { { 1 }, { 1 } })
---@param a Array
---@param b Array
---@return Tensor
function M.matmul(a, b)
  local left = core.shape(a)
  local right = core.shape(b)
  local left_is_vector = #left == 1
  local right_is_vector = #right == 1
  if not (left_is_vector or right_is_vector) then return op.matmul(a, b) end
  local right_rows = right[math.max(#right - 1, 1)]
  if left[#left] ~= right_rows then
    check.fail("matmul: shapes %s and %s do not fit", text.shape(left), text.shape(right))
  end
  if left_is_vector then a = op.reshape(a, { shape = { 1, left[1] } }) end
  if right_is_vector then b = op.reshape(b, { shape = { right[1], 1 } }) end
  local product = op.matmul(a, b)
  if left_is_vector then product = product:squeeze(-2) end
  if right_is_vector then product = product:squeeze(-1) end
  return product
end

---The diagonal of a square matrix.
---
---    frm.diagonal { { 1, 2 }, { 3, 4 } }
---@param x Array
---@return Tensor
function M.diagonal(x)
  local shape = core.shape(x)
  local rank = #shape
  local size = shape[rank]
  local is_square = rank >= 2 and shape[rank - 1] == size
  if not is_square then check.fail("diagonal: shape %s is not square", text.shape(shape)) end
  x = core.tensor(x)
  local column_of_each_row = create.range(size):reshape(axes.only(rank, rank - 1, size))
  return x:gather(column_of_each_row, -1):squeeze(-1)
end

---The sum of the diagonal.
---
---    frm.trace { { 1, 2 }, { 3, 4 } }
---@param x Array
---@return Tensor
function M.trace(x)
  return M.diagonal(x):sum(-1)
end

---The lower-triangular L with L L' = x, for a positive definite x. It reads x's lower triangle.
---A matrix that is singular to within rounding is an error.
---
---    frm.cholesky { { 4, 2 }, { 2, 5 } }
---@param x Array
---@return Tensor
function M.cholesky(x)
  return op.cholesky(x, STRICT)
end

---The solvers take matrices, so a vector goes in as one column and comes back as a vector.
---@param solver function
---@param a Array
---@param b Array
---@param attributes? table
---@return Tensor
local function solve_with(solver, a, b, attributes)
  if core.rank(b) ~= 1 then return solver(a, b, attributes) end
  local column = core.tensor(b):unsqueeze(2)
  return solver(a, column, attributes):squeeze(2)
end

---The x with a x = b. An `a` that is singular to within rounding is an error.
---
---    frm.solve({ { 2, 1 }, { 1, 3 } }, { 3, 5 })
---@param a Array
---@param b Array
---@return Tensor
function M.solve(a, b)
  return solve_with(op.solve, a, b, STRICT)
end

---The x with L x = b for a lower-triangular L, or with L' x = b if `transposed`.
---
---    frm.solve_lower({ { 2, 0 }, { 1, 1 } }, { 2, 3 })
---@param lower Array
---@param b Array
---@param transposed? boolean
---@return Tensor
function M.solve_lower(lower, b, transposed)
  check.value("solve_lower", "transposed", transposed, "boolean")
  return solve_with(op.solve_lower, lower, b, { first = transposed })
end

---The inverse. A matrix that is singular to within rounding is an error.
---
---    frm.inv { { 2, 0 }, { 0, 4 } }
---@param x Array
---@return Tensor
function M.inv(x)
  local shape = M.diagonal(x):shape()
  local identity = create.eye(shape[#shape], core.dtype(x))
  return op.solve(x, identity:broadcast(core.shape(x)), STRICT)
end

---For functions that read one triangle, and would answer for another matrix than the one given.
---@param where string
---@param x Tensor
local function check_symmetric(where, x)
  local shape = x:shape()
  local is_square = #shape >= 2 and shape[#shape] == shape[#shape - 1]
  if core.is_traced(x) or not is_square or x:size() == 0 then return end
  local greatest = x:abs():max({ -2, -1 }, true)
  local lopsided = (x - x:transpose()):abs():gt(greatest * ASYMMETRY[x:dtype()])
  if lopsided:sum():item() > 0 then check.fail("%s: the matrix is not symmetric", where) end
end

---The logarithm of the determinant of a symmetric, positive definite matrix. A singular one is an error.
---
---    frm.logdet { { 4, 2 }, { 2, 5 } }
---@param x Array
---@return Tensor
function M.logdet(x)
  x = core.tensor(x)
  check_symmetric("logdet", x)
  return M.diagonal(M.cholesky(x)):log():sum(-1) * 2
end

---Least squares by QR. Also lists the columns that earlier ones explain, which get 0. Not traceable.
---
---    frm.lstsq({ { 1, 0 }, { 1, 1 }, { 1, 2 } }, { 1, 3, 5 })
---@type fun(design: Array, target: Array): Tensor, integer[]
M.lstsq = core.lstsq

---Eigenvalues of a symmetric matrix, rising, and eigenvectors as columns. Not traceable.
---
---    frm.eigh { { 2, 1 }, { 1, 2 } }
---@param x Array
---@return Tensor values
---@return Tensor vectors
function M.eigh(x)
  x = core.tensor(x)
  check_symmetric("eigh", x)
  return core.eigh(x)
end

return M
