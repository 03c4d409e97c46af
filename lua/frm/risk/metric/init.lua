-- The functional metric M = H + damping * trace(H) / P * I, and the choice of a way to invert it.
-- A metric is a plain table of tensors, so that compiled functions can pass it on. Everything here
-- needs a trace. docs/mathematics.md has the definitions.
local cg = require "frm.risk.metric.cg"
local core = require "frm.core"
local jacobian = require "frm.risk.jacobian"
local loss = require "frm.risk.loss"

local metric = {}

---@class Metric
---@field solver string

---@class Anchoring what a metric is made from
---@field problem Problem
---@field leaves Tensor[]
---@field anchors Batch
---@field blocks Jacobian the anchors', times `root` transposed
---@field root? Tensor of the loss's curvature at each anchor, where that is not the identity

---@class MetricSolver
---@field new fun(anchoring: Anchoring): Metric
---@field spread fun(self: any, problem: Problem, blocks: Jacobian): Tensor J M^-1 J' for each row
---@field solve fun(self: any, problem: Problem, vectors: Tensor): Tensor M^-1 times each row of [n, P]
---@field half? fun(self: any, problem: Problem, blocks: Jacobian): Tensor F with F F' = J M^-1 J'

---@type table<string, MetricSolver>
local SOLVERS = {
  primal = require "frm.risk.metric.primal", dual = require "frm.risk.metric.dual",
  cg = cg, identity = require "frm.risk.metric.identity",
}

---@param problem Problem
---@return boolean
function metric.is_curved(problem)
  if problem.classifies then return problem.options.curvature == "loss" end
  return problem.loss_name ~= "squared" and problem.options.curvature ~= "identity"
end

---@param problem Problem
---@param leaves Tensor[]
---@param anchors Batch
---@param known? { output: Tensor, blocks: Jacobian } at the anchors, if they are at hand
---@return Anchoring
function metric.anchoring(problem, leaves, anchors, known)
  local output, blocks
  if known then
    output, blocks = known.output, known.blocks
  else
    output, blocks = jacobian.of(problem, { leaves = leaves, chosen = problem.adapted }, anchors)
  end
  local root = metric.is_curved(problem)
    and (problem.classifies and loss.cross_entropy_root(output) or loss.root(loss.curvature(problem.mean_loss, output)))
  return {
    problem = problem, leaves = leaves, anchors = anchors, root = root or nil,
    blocks = root and jacobian.premultiply(blocks, root:transpose()) or blocks,
  }
end

---@param problem Problem
---@param outputs integer
---@return boolean low_rank each row's spread is better kept as a factor than as a matrix
function metric.has_many_outputs(problem, outputs)
  return outputs > problem.adapted_size and not problem.classifies and (problem.options.floor or 0) > 0
end

---The solver that needs the fewest multiplications.
---@param anchoring Anchoring
---@param vectors integer rows times outputs, whose spreads are wanted
---@return string
local function choose(anchoring, vectors)
  local problem, options = anchoring.problem, anchoring.problem.options
  if options.metric == "identity" then return "identity" end
  if (options.solver or "auto") ~= "auto" then return options.solver end
  local anchors, outputs, width = jacobian.measure(anchoring.blocks)
  if problem.damping == 0 or core.is_tensor(options.metric) or metric.has_many_outputs(problem, outputs) then
    return "primal"
  end
  local size, side = problem.adapted_size + 0.0, anchors * outputs + 0.0
  local primal = size ^ 2 * (side + vectors + size / 3)
  local dual = side * (side + vectors) * width + side ^ 2 * (vectors + side / 3)
  local iterative = 4 * cg.steps(problem) * size * anchors * vectors
  return primal <= math.min(dual, iterative) and "primal" or dual <= iterative and "dual" or "cg"
end

---@param anchoring Anchoring
---@param vectors integer rows times outputs, whose spreads are wanted
---@return Metric
function metric.new(anchoring, vectors)
  local problem, name = anchoring.problem, choose(anchoring, vectors)
  local anchors, outputs, width = jacobian.measure(anchoring.blocks)
  local held =
    ({ identity = width, dual = width + anchors * outputs, cg = problem.adapted_size + anchors * width })[name]
  problem.solver, problem.row_cost = name, outputs * (outputs + (held or problem.adapted_size))
  return SOLVERS[name].new(anchoring)
end

---@param self Metric
---@return MetricSolver
function metric.solver(self)
  return SOLVERS[self.solver]
end

return metric
