-- The paper's way: conjugate gradients on Hessian-vector products, with implicit gradients. Neither
-- H nor a Gram matrix is ever formed.
local axes = require "frm.tensor.axes"
local core = require "frm.core"
local jacobian = require "frm.risk.jacobian"
local reshaping = require "frm.tensor.reshaping"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

---@class IterativeMetric: Metric
---@field leaves Tensor[]
---@field anchors Batch
---@field root? Tensor
---@field ridge Tensor what the damping adds to H's diagonal

local cg = {}

local DEFAULT_STEPS = 50
local SOLVED = { f32 = 1e-13, f64 = 1e-30 } -- of the squared length that a residual began with

---@param problem Problem
---@return integer
function cg.steps(problem)
  return problem.options.cg_steps or DEFAULT_STEPS
end

---@param anchoring Anchoring
---@return IterativeMetric
function cg.new(anchoring)
  local problem = anchoring.problem
  local ridge = jacobian.own_grams(anchoring.blocks):trace():mean() * (problem.damping / problem.adapted_size)
  return { solver = "cg", leaves = anchoring.leaves, anchors = anchoring.anchors, root = anchoring.root, ridge = ridge }
end

---@param self IterativeMetric
---@param problem Problem
---@return fun(vectors: Tensor): Tensor multiply M times each row of [n, P]
local function multiplier(self, problem)
  local bound = axes.join(self.leaves)
  local variables = tree.map(problem.adapted, function(position)
    bound[position] = core.op.variable(bound[position])
    return bound[position]
  end)
  local output = problem:output(problem:model_at(bound), self.anchors)
  local function pull(cotangent)
    return reshaping.concat(tree.map(trace.gradients(output, cotangent, variables), reshaping.flatten))
  end
  local vector = core.input({ problem.adapted_size }, self.ridge:dtype())
  local probe = trace.probe({ #output, output:size() // #output, 1 }, output:dtype())
  local pushed = trace.gradients(pull(probe), vector, { probe })[1]
  if self.root then pushed = self.root:matmul(self.root:transpose():matmul(pushed)) end
  local product = pull(pushed / #output) + vector * self.ridge
  return function(vectors) return core.map_rows({ product }, { vector }, { vectors })[1] end
end

---A fixed number of steps, unrolled. A row that has converged stands still.
---@param multiply fun(vectors: Tensor): Tensor
---@param vectors Tensor
---@param steps integer
---@return Tensor solution which derivatives treat as a constant
local function iterate(multiply, vectors, steps)
  local solution = core.tensor(0, vectors:dtype())
  local residual, direction = vectors, vectors
  local length = residual:square():sum(2, true)
  local negligible = length * SOLVED[vectors:dtype()]
  for _ = 1, steps do
    local moving = length:gt(negligible)
    local product = multiply(direction)
    local stride = moving:where(length / (direction * product):sum(2, true), 0)
    solution = solution + direction * stride
    residual = residual - product * stride
    local shorter = residual:square():sum(2, true)
    direction = residual + direction * moving:where(shorter / length, 0)
    length = shorter
  end
  return solution:stop_gradient()
end

---@param self IterativeMetric
---@param problem Problem
---@param vectors Tensor
---@return Tensor
function cg.solve(self, problem, vectors)
  return iterate(multiplier(self, problem), vectors, cg.steps(problem))
end

---J Z' + Z J' - Z M Z' is stationary at Z = J M^-1, so its first derivative needs none of Z's.
---@param self IterativeMetric
---@param problem Problem
---@param blocks Jacobian
---@return Tensor
function cg.spread(self, problem, blocks)
  local dense = jacobian.dense(blocks)
  local multiply = multiplier(self, problem)
  local flat = iterate(multiply, dense:reshape { -1, problem.adapted_size }, cg.steps(problem))
  local solved = flat:reshape(dense:shape())
  local half = jacobian.row_products(dense - multiply(flat):reshape(dense:shape()) / 2, solved)
  return half + half:transpose()
end

---@param self IterativeMetric
---@param problem Problem
---@param blocks Jacobian
---@return Tensor shortfall the largest relative residual that the steps leave
function cg.shortfall(self, problem, blocks)
  local vectors = jacobian.stacked(blocks)
  local lengths = vectors:norm(2)
  local missed = multiplier(self, problem)(cg.solve(self, problem, vectors)) - vectors
  return (missed:norm(2) / (lengths + lengths:eq(0))):max()
end

return cg
