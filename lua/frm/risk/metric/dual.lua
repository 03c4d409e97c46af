-- The metric through Woodbury's identity, on Gram matrices of Jacobians: for many parameters.
local create = require "frm.tensor.create"
local jacobian = require "frm.risk.jacobian"
local lenient = require "frm.tensor.lenient"

---@class DualMetric: Metric
---@field blocks Jacobian the anchors'
---@field gram Tensor G, among the anchors
---@field lower Tensor the Cholesky factor of G + anchors * ridge * I
---@field trace Tensor of H
---@field ridge Tensor what the damping adds to H's diagonal

local dual = {}

---@param anchoring Anchoring
---@return DualMetric
function dual.new(anchoring)
  local problem, blocks = anchoring.problem, anchoring.blocks
  local anchors = jacobian.measure(blocks)
  local gram = jacobian.gram(blocks, blocks)
  local identity = create.eye(#gram, gram:dtype())
  local trace = (gram * identity):sum() / anchors
  local ridge = trace * (problem.damping / problem.adapted_size)
  return {
    solver = "dual", blocks = blocks, gram = gram, trace = trace, ridge = ridge,
    lower = lenient.cholesky(gram + identity * (ridge * anchors)),
  }
end

---@param self DualMetric
---@param _ Problem
---@param blocks Jacobian
---@return Tensor
function dual.spread(self, _, blocks)
  local rows, outputs = jacobian.measure(blocks)
  if blocks == self.blocks then -- rows that are the anchors: the general form would cancel
    local inverse = self.lower:solve_lower(create.eye(#self.gram, self.gram:dtype()))
    local spread = jacobian.diagonal_blocks(self.lower:solve_lower(self.gram), inverse, outputs) * rows
    if outputs == 1 then return spread end
    return (spread + spread:transpose()) / 2
  end
  local half = self.lower:solve_lower(jacobian.gram(self.blocks, blocks))
  local row_grams = jacobian.own_grams(blocks)
  local spread = (row_grams - jacobian.diagonal_blocks(half, half, outputs)) / self.ridge
  if outputs > 1 then return spread end
  -- No eigenvalue of H exceeds its trace, so only rounding can take a spread below this.
  return spread:maximum(row_grams / (self.trace + self.ridge))
end

---@param self DualMetric
---@param _ Problem
---@param vectors Tensor
---@return Tensor
function dual.solve(self, _, vectors)
  local anchors = jacobian.dense(self.blocks):reshape { #self.gram, -1 }
  local shares = self.lower:solve_lower(self.lower:solve_lower(anchors:matmul(vectors:transpose())), true)
  return (vectors - shares:transpose():matmul(anchors)) / self.ridge
end

return dual
