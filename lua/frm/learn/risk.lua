-- The empirical and the functional risk, as graphs. Every function here but `damping` and
-- `explaining` needs a trace. docs/mathematics.md has the definitions.
local core = require "frm.core"
local create = require "frm.tensor.create"
local Metric = require "frm.learn.metric"
local Problem = require "frm.learn.problem"

local risk = {}

---Models up to this size need neither damping nor a learning rate.
risk.SMALL = 32

---@class Weighting what FRM makes of each row's spread S
---@field whiten Tensor [rows, outputs, outputs]: W with W' W = S^-1
---@field volume Tensor [rows]: logdet S
---@field kept Tensor [rows]: 0 where S = 0, which has no finite weight

---@param problem Problem
---@param x Tensor
---@return number
function risk.damping(problem, x)
  return problem.options.damping or ((problem.size <= risk.SMALL or problem:is_linear(x)) and 0 or 0.1)
end

---@param problem Problem
---@param leaves Tensor[]
---@param x Tensor
---@param anchors? Tensor by default x itself
---@param rng? Rng
---@return Tensor spread [rows, outputs, outputs]
---@return Tensor prediction
---@return Metric
---@return Tensor jacobian
function risk.spread(problem, leaves, x, anchors, rng)
  local prediction, blocks = problem:linearize(leaves, x, problem.adapted, rng)
  local jacobian = Problem.join(blocks)
  local anchored = anchors and Problem.join(select(2, problem:linearize(leaves, anchors, problem.adapted)))
  local metric = Metric.new(anchored or jacobian, problem.damping)
  local floor = create.eye(jacobian:shape()[2], jacobian:dtype()) * (problem.options.floor or 0)
  return metric:spread(jacobian) + floor, prediction, metric, jacobian
end

---@param spread Tensor
---@return Weighting
function risk.weighting(spread)
  local rows, outputs = #spread, spread:shape()[2]
  local identity = create.eye(outputs, spread:dtype())
  local stuck = (outputs == 1 and spread or spread:trace()):le(0):reshape { rows, 1, 1 }
  local safe, kept = spread + identity * stuck, -stuck + 1
  if outputs == 1 then return { whiten = kept / safe:sqrt(), volume = safe:log():flatten(), kept = kept:flatten() } end
  return {
    whiten = safe:cholesky():solve_lower(identity:broadcast(safe:shape())) * kept,
    volume = safe:logdet(), kept = kept:flatten(),
  }
end

---@param residuals Tensor [rows, outputs]
---@param weighting Weighting
---@return Tensor distance D: the mean squared residual, in units of each row's spread
function risk.distance(residuals, weighting)
  return weighting.whiten:matmul(residuals:unsqueeze(3)):square():sum() / (weighting.kept:sum() * residuals:shape()[2])
end

---@param problem Problem
---@param residuals Tensor [rows, outputs]
---@param weighting Weighting
---@return Tensor
function risk.functional(problem, residuals, weighting)
  local distance, scale = risk.distance(residuals, weighting), problem.options.scale
  local volume = weighting.volume:sum() / (weighting.kept:sum() * residuals:shape()[2])
  return (scale and distance / scale or distance:log()) + volume
end

---The chosen risk, differentiable through the Jacobians, the metric and the damping.
---@param problem Problem
---@param leaves Tensor[]
---@param x Tensor
---@param y Tensor
---@param anchors? Tensor
---@param rng? Rng
---@return Tensor
function risk.value(problem, leaves, x, y, anchors, rng)
  if problem.options.risk ~= "frm" then return problem:residuals(problem:model_at(leaves)(x, rng), y):square():mean() end
  local spread, prediction = risk.spread(problem, leaves, x, anchors, rng)
  return risk.functional(problem, problem:residuals(prediction, y), risk.weighting(spread))
end

local EXPLANATIONS = {
  ["cholesky: matrix (%d+) of %d+ is not positive definite"] =
    "the adapted parameters cannot move the outputs of row %1 independently; set floor above 0, or adapt more of them",
  ["cholesky: the matrix is not positive definite"] =
    "the functional metric is singular; raise damping, or start from parameters that move the output",
  ["least squares: a value is NaN or infinite"] =
    "the model's Jacobian is not finite; check its domain (logarithms, roots, divisions) and its starting parameters",
}

---Calls fn, rewording the failures of the linear algebra in terms of the fit.
---@param fn function
---@return any ...
function risk.explaining(fn)
  local results = table.pack(xpcall(fn, core.locate))
  if results[1] then return table.unpack(results, 2, results.n) end
  local message = results[2]
  for pattern, explanation in pairs(type(message) == "string" and EXPLANATIONS or {}) do
    message = message:gsub(pattern, explanation)
  end
  error(message, 0)
end

return risk
