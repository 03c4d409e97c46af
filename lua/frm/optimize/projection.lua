-- The option `project`, as a function of theta, for least squares.
local core = require "frm.core"
local create = require "frm.tensor.create"
local model = require "frm.model"
local probes = require "frm.optimize.probes"
local random = require "frm.tensor.random"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

local projection = {}

local NUDGE = 1e-8 -- of a parameter's size
local SAME = { f32 = 1e-5, f64 = 1e-12 } -- likewise

---@param problem Problem
---@param theta Tensor
---@return Tensor
local function projected(problem, theta)
  local subject = model.project(problem.where, problem:model_at(problem:unflatten(theta)), problem.options.project)
  return problem.flatten((tree.flatten(subject)))
end

---@param problem Problem
---@param theta Tensor
---@return Tensor
function projection.apply(problem, theta)
  return problem:compiled("project", function(at) return projected(problem, at) end)(theta)
end

---A function that shrinks the parameters at every call, say, marks out no set to search in.
---@param problem Problem
---@return boolean constrains it leaves its own results alone, near the start at least
function projection.is_constraint(problem)
  local start = problem.flatten(problem.start)
  local sizes = probes.sizes(problem, start)
  local shake = random.rng(0):normal { problem.size } * sizes
  for _, theta in ipairs { start, start + shake, start - shake } do
    local once = projection.apply(problem, theta)
    local change = (projection.apply(problem, once) - once):abs()
    if change:gt(once:abs() * SAME[problem.model.dtype]):max():item() > 0 then return false end
  end
  return true
end

---Just outside the allowed set, the projection's own Jacobian keeps only the directions along its edge.
---@param problem Problem
---@param theta Tensor
---@param pull Tensor the direction in which the parameters would like to move
---@return Tensor? tangent [parameters, parameters]; nil if they are free to follow the pull
function projection.tangent(problem, theta, pull)
  local sizes = probes.sizes(problem, theta)
  local shares = pull * sizes
  local nudged = theta + shares / shares:abs():max() * sizes * NUDGE
  local slopes = trace.public.jacobian(function(at) return projected(problem, at) end)
  local tangent = problem:compiled("tangent", slopes)(nudged)
  if core.find_nonfinite(tangent) or tangent == create.eye(problem.size) then return nil end
  return tangent
end

return projection
