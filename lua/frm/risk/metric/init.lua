-- The functional metric M = H + damping * trace(H) / P * I, and the choice of a way to invert it.
-- A metric is a plain table of tensors, so that compiled functions can pass it on. Everything here
-- needs a trace. docs/mathematics.md has the definitions.
local cg = require "frm.risk.metric.cg"
local core = require "frm.core"
local jacobian = require "frm.risk.jacobian"
local landmarks = require "frm.risk.metric.landmarks"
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
---@field new? fun(anchoring: Anchoring): Metric
---@field spread fun(self: any, problem: Problem, blocks: Jacobian): Tensor J M^-1 J' for each row
---@field solve fun(self: any, problem: Problem, vectors: Tensor): Tensor M^-1 times each row of [n, P]
---@field own_spread? fun(self: any, blocks: Jacobian): Tensor in place of `spread`, for rows that are the anchors
---@field half? fun(self: any, problem: Problem, blocks: Jacobian): Tensor F with F F' = J M^-1 J'

---@type table<string, MetricSolver>
local SOLVERS = {
  primal = require "frm.risk.metric.primal", dual = require "frm.risk.metric.dual",
  cg = cg, landmarks = landmarks, identity = require "frm.risk.metric.identity",
  kronecker = require "frm.risk.kronecker",
}

---@param problem Problem
---@return boolean hessian the metric is H itself: not its Kronecker form, the identity or the user's own
function metric.is_hessian(problem)
  return (problem.options.metric or "hessian") == "hessian"
end

---@param problem Problem
---@return boolean
function metric.is_kronecker(problem)
  return problem.options.metric == "kronecker"
end

metric.is_curved = loss.is_curved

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
  local root = loss.root_at(problem, output)
  if root then blocks = jacobian.premultiply(blocks, root:transpose()) end
  return { problem = problem, leaves = leaves, anchors = anchors, blocks = blocks, root = root }
end

---@param problem Problem
---@param outputs integer
---@return boolean low_rank each row's spread is better kept as a factor than as a matrix
function metric.has_many_outputs(problem, outputs)
  return outputs > problem.adapted_size and not problem.classifies and problem.floor > 0
end

---@param problem Problem
---@param outputs integer
---@return boolean allowed the metric may be approximated by landmarks, as gradient steps renew it again and again
function metric.may_use_landmarks(problem, outputs)
  local solver = problem.options.solver or "auto"
  local is_free = solver == "auto" and metric.is_hessian(problem) and not metric.has_many_outputs(problem, outputs)
  return solver == "landmarks" or (is_free and problem.damping > 0 and problem.renews_metric == true)
end

---@param anchoring Anchoring
---@param vectors number rows times outputs, whose spreads are wanted
---@return string solver the exact one that needs the fewest multiplications
---@return number multiplications
local function cheapest(anchoring, vectors)
  local anchors, outputs, width = jacobian.measure(anchoring.blocks)
  local size = anchoring.problem.adapted_size + 0.0 -- as floats, the costs cannot overflow
  local side = anchors * outputs + 0.0
  local primal = size ^ 2 * (side + vectors + size / 3)
  local dual = side * (side + vectors) * width + side ^ 2 * (vectors + side / 3)
  local iterative = 4 * cg.steps(anchoring.problem) * size * anchors * vectors
  if primal <= math.min(dual, iterative) then return "primal", primal end
  if dual <= iterative then return "dual", dual end
  return "cg", iterative
end

---Judged on the anchors' own spreads, so that a row's spread does not depend on how many others are wanted.
---@param anchoring Anchoring
---@return boolean
local function are_landmarks_cheaper(anchoring)
  local anchors, outputs, width = jacobian.measure(anchoring.blocks)
  local side = anchors * outputs
  local _, exact = cheapest(anchoring, side)
  return anchors > landmarks.count(outputs) and 2 * side * landmarks.cost(outputs, width) < exact
end

---The solver that needs the fewest multiplications.
---@param anchoring Anchoring
---@param vectors integer rows times outputs, whose spreads are wanted
---@return string
local function choose(anchoring, vectors)
  local problem = anchoring.problem
  local options = problem.options
  if options.metric == "identity" then return "identity" end
  if (options.solver or "auto") ~= "auto" then return options.solver end
  local _, outputs = jacobian.measure(anchoring.blocks)
  if problem.damping == 0 or core.is_tensor(options.metric) or metric.has_many_outputs(problem, outputs) then
    return "primal"
  end
  if metric.may_use_landmarks(problem, outputs) and are_landmarks_cheaper(anchoring) then return "landmarks" end
  return (cheapest(anchoring, vectors))
end

---@param anchoring Anchoring
---@param vectors integer rows times outputs, whose spreads are wanted
---@return Metric
function metric.new(anchoring, vectors)
  local problem = anchoring.problem
  local name = choose(anchoring, vectors)
  local anchors, outputs, width, held = jacobian.measure(anchoring.blocks)
  local held_for_each_output = {
    identity = held,
    primal = problem.adapted_size,
    dual = held + anchors * outputs,
    landmarks = held + 2 * landmarks.count(outputs) * outputs,
    cg = problem.adapted_size + anchors * width,
  }
  local by_landmarks = (anchors * outputs + vectors) * landmarks.cost(outputs, width)
  problem.metric_work = name == "landmarks" and by_landmarks or select(2, cheapest(anchoring, vectors))
  problem.solver = name
  problem.row_cost = outputs * (outputs + held_for_each_output[name])
  return SOLVERS[name].new(anchoring)
end

---@param self Metric
---@return MetricSolver
function metric.solver(self)
  return SOLVERS[self.solver]
end

return metric
