-- What FRM makes of each row's spread S. Every field has the rows as its first axis.
local create = require "frm.tensor.create"
local lenient = require "frm.tensor.lenient"
local woodbury = require "frm.risk.woodbury"

local weighting = {}

---@class Spread one of the two
---@field matrix? Tensor [rows, outputs, outputs]: S - floor * I
---@field factor? Tensor [rows, outputs, P]: F, with F F' the same

---@class Weighting a W for each row, with W' W = S^-1
---@field whiten Tensor [rows, outputs, outputs]: W; or [rows, 1, 1], and W = whiten * (I - left right)
---@field left? Tensor [rows, outputs, P]
---@field right? Tensor [rows, P, outputs]
---@field variances Tensor [rows, outputs]: S's diagonal; 1 where S = 0
---@field volume Tensor [rows]: logdet S
---@field kept Tensor [rows]: 0 where S = 0, which has no finite weight

---Woodbury's identity, in Andrews' square-root form: one P by P factorization for each row.
---@param factor Tensor
---@param floor number
---@return Weighting
local function of_factor(factor, floor)
  local rows, outputs, size = table.unpack(factor:shape())
  local dtype = factor:dtype()
  local identity = create.eye(size, dtype)
  local turned = factor:transpose()
  local lower = woodbury.factor(turned:matmul(factor), identity, floor) -- the factor is in coordinates where M = I
  return {
    whiten = create.full({ rows, 1, 1 }, floor ^ -0.5, dtype),
    left = (lower + identity * floor ^ 0.5):solve_lower(turned):transpose(),
    right = lower:solve_lower(turned),
    variances = weighting.variances({ factor = factor }, floor),
    volume = lower:diagonal():log():sum(2) * 2 + (outputs - size) * math.log(floor),
    kept = create.ones({ rows }, dtype),
  }
end

---@param spread Spread
---@param floor number
---@return Weighting
function weighting.of(spread, floor)
  if spread.factor then return of_factor(spread.factor, floor) end
  local rows, outputs = table.unpack(spread.matrix:shape())
  local identity = create.eye(outputs, spread.matrix:dtype())
  local matrix = spread.matrix + identity * floor
  local stuck = (outputs == 1 and matrix or matrix:trace()):le(0):reshape { rows, 1, 1 }
  local safe = matrix + identity * stuck
  local kept = -stuck + 1
  if outputs == 1 then
    return {
      whiten = kept / safe:sqrt(), variances = safe:squeeze(3), volume = safe:log():flatten(), kept = kept:flatten(),
    }
  end
  local lower = lenient.cholesky(safe)
  return {
    whiten = lower:solve_lower(identity:broadcast(safe:shape())) * kept,
    variances = safe:diagonal(), volume = lower:diagonal():log():sum(-1) * 2, kept = kept:flatten(),
  }
end

---@param spread Spread
---@param floor number
---@return Tensor variances S's diagonal, [rows, outputs]
function weighting.variances(spread, floor)
  if spread.factor then return spread.factor:square():sum(3) + floor end
  local has_one_output = spread.matrix:size() == #spread.matrix
  return (has_one_output and spread.matrix:squeeze(3) or spread.matrix:diagonal()) + floor
end

---@param spread Spread
---@param floor number
---@param noise Tensor [rows, outputs, 1], standard normal
---@param rng Rng
---@return Tensor noise with covariance S
function weighting.colour(spread, floor, noise, rng)
  local factor, dtype = spread.factor, noise:dtype()
  if factor then
    return noise * floor ^ 0.5 + factor:matmul(rng:normal({ #factor, factor:shape()[3], 1 }, nil, nil, dtype))
  end
  local matrix = spread.matrix + create.eye(noise:shape()[2], dtype) * floor
  return matrix:matmul(weighting.of(spread, floor).whiten:transpose():matmul(noise))
end

---@param self Weighting
---@param columns Tensor [rows, outputs, any]
---@return Tensor whitened W times them
function weighting.apply(self, columns)
  if not self.left then return self.whiten:matmul(columns) end
  return (columns - self.left:matmul(self.right:matmul(columns))) * self.whiten
end

---@param self Weighting
---@param columns Tensor [rows, outputs, any]
---@return Tensor solved S^-1 times them
function weighting.solve(self, columns)
  if not self.left then return self.whiten:transpose():matmul(self.whiten:matmul(columns)) end
  return (columns - self.right:transpose():matmul(self.right:matmul(columns))) * self.whiten:square()
end

---@param self Weighting
---@return Tensor weights the trace of S^-1, [rows]
function weighting.weights(self)
  local weights = self.whiten:square():sum { 2, 3 }
  if not self.left then return weights end
  return weights * (-self.right:square():sum { 2, 3 } + self.left:shape()[2])
end

return weighting
