-- One side of a layer's block of the Kronecker metric: the second moments of some vectors, and the matrices that
-- whiten them. Long vectors are cut into stretches, whose products with one another are left out.
local core = require "frm.core"
local create = require "frm.tensor.create"
local lenient = require "frm.tensor.lenient"
local tree = require "frm.base.tree"

local factor = {}

---@alias KroneckerFactor Tensor[] a square matrix for each stretch; or one vector, which is a diagonal
---A whitener's matrices are upper triangular, and may be cut into panels of columns without the zeros below them.

factor.LONGEST_STRETCH = 256

local PANEL = 64 -- columns
local ROUNDING = { f32 = 1e-6, f64 = 1e-14 } -- of a matrix's trace

---@param length integer
---@return integer count of its stretches
local function stretches_in(length)
  return math.ceil(length / factor.LONGEST_STRETCH)
end

---@param length integer
---@return number multiplications for each element that is whitened
function factor.cost(length)
  return length / stretches_in(length)
end

---@param vectors Tensor
---@param axis integer
---@return Tensor[] stretches along that axis
local function cut(vectors, axis)
  local length = vectors:shape()[axis]
  local count, stretches = stretches_in(length), {}
  for i = 1, count do stretches[i] = vectors:slice(axis, (i - 1) * length // count + 1, i * length // count) end
  return stretches
end

---@param vectors Tensor [count, length]
---@param is_diagonal? boolean
---@return KroneckerFactor sums of the products
function factor.products(vectors, is_diagonal)
  if is_diagonal then return { vectors:square():sum(1) } end
  return tree.map(cut(vectors, 2), function(stretch) return stretch:transpose():matmul(stretch) end)
end

---@param self KroneckerFactor
---@return Tensor trace in f64
function factor.trace(self)
  local total = core.tensor(0)
  for _, part in ipairs(self) do total = (part:rank() == 1 and part or part:diagonal()):astype("f64"):sum() + total end
  return total
end

---@class Damping the matrix `gain * moments + ridge * I - shift shift'`, in f64
---@field gain Tensor
---@field ridge Tensor
---@field shift? Tensor
---@field scale? Tensor multiplies the whitener

---@param whitener KroneckerFactor
---@return KroneckerFactor same with fewer multiplications, but more copying
function factor.in_panels(whitener)
  if whitener[1]:rank() == 1 then return whitener end
  local panels = {}
  for _, matrix in ipairs(whitener) do
    local first = 1
    for later = math.max((#matrix + PANEL // 2) // PANEL - 1, 0), 0, -1 do
      local last = #matrix - later * PANEL
      table.insert(panels, matrix:slice(1, 1, last):slice(2, first, last))
      first = last + 1
    end
  end
  return panels
end

---@param whitener KroneckerFactor
---@param vectors Tensor
---@param axis integer
---@return Tensor[] parts of the vectors along that axis: for each matrix, the one that it multiplies
local function parts_for(whitener, vectors, axis)
  local last = 0
  return tree.map(whitener, function(matrix)
    last = last + matrix:shape()[2]
    return vectors:slice(axis, last - #matrix + 1, last)
  end)
end

---@param moments KroneckerFactor
---@param damping Damping
---@return KroneckerFactor whitener W, with W W' the inverse of the damped matrix
function factor.whitener(moments, damping)
  local shifts = damping.shift and cut(damping.shift, 1)
  return tree.map(moments, function(part, i)
    local dtype, scale = part:dtype(), damping.scale or 1
    local matrix = part:astype "f64" * damping.gain
    if part:rank() == 1 then return (scale / (matrix + damping.ridge):sqrt()):astype(dtype) end
    local identity = create.eye(#part)
    local ridge = damping.ridge:maximum(matrix:trace() * ROUNDING[dtype]) -- less would not keep it definite
    if shifts then matrix = matrix - shifts[i]:unsqueeze(2) * shifts[i] end
    local inverse = lenient.cholesky(matrix + identity * ridge):solve_lower(identity)
    return (inverse * scale):astype(dtype):transpose()
  end)
end

---@param whitener? KroneckerFactor none leaves the vectors as they are
---@param vectors Tensor [..., length]
---@return Tensor[] stretches of vectors W
function factor.whiten(whitener, vectors)
  if not whitener then return { vectors } end
  if whitener[1]:rank() == 1 then return { vectors * whitener[1] } end
  return tree.map(parts_for(whitener, vectors, vectors:rank()), function(part, i) return part:matmul(whitener[i]) end)
end

---@param whitener? KroneckerFactor
---@param matrices Tensor [..., length, any]
---@return Tensor[] stretches of W' matrices
function factor.whiten_columns(whitener, matrices)
  if not whitener then return { matrices } end
  if whitener[1]:rank() == 1 then return { matrices * whitener[1]:unsqueeze(2) } end
  return tree.map(parts_for(whitener, matrices, matrices:rank() - 1), function(part, i)
    return whitener[i]:transpose():matmul(part)
  end)
end

return factor
