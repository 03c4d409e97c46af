-- Newton's method on the exact risk of a small model, in f64. It starts where least squares ends,
-- and takes each curvature by its size, so that it moves away from saddles.
local core = require "frm.core"
local least_squares = require "frm.learn.least_squares"
local risk = require "frm.learn.risk"
local trace = require "frm.trace"

---@class Newton: Solver
---@field problem Problem
---@field rows Rows
---@field approach LeastSquares holds the parameters throughout
---@field approached boolean
---@field restraint number
local Newton = {}
Newton.__index = Newton

local DEFAULT_STEPS = 2500

---@param problem Problem
---@param rows Rows
---@return Newton
function Newton.new(problem, rows)
  return setmetatable({
    name = "Newton", problem = problem, rows = rows, approach = least_squares.new(problem, rows),
    approached = false, steps = 0, restraint = 1e-6, converged = false,
  }, Newton)
end

---@return Tensor[]
function Newton:parameters()
  return self.approach:parameters()
end

---@return boolean moved
function Newton:descend()
  local problem, rows, theta = self.problem, self.rows, self.approach.theta
  local function value(at, x, y, anchors) return risk.value(problem, problem:unflatten(at), x:astype "f64", y, anchors) end
  local function evaluate(name, fn, at) return problem:compiled(name, fn)(at, rows.x, rows.y, table.unpack { rows.anchors }) end

  local current = evaluate("risk", value, theta):item()
  if current == -math.huge then return false end -- an exact fit
  local gradient, hessian = evaluate("curvature", function(...)
    return trace.public.grad(value)(...), trace.public.hessian(value)(...)
  end, theta)
  if core.find_nonfinite(hessian) then return false end
  local scale = hessian:diagonal():abs():sqrt()
  scale = scale + scale:eq(0)
  local curvatures, directions = (hessian / scale / scale:unsqueeze(2)):eigh()
  local along = (gradient / scale):matmul(directions)
  repeat
    local step = -directions:matmul(along / (curvatures:abs() + self.restraint)) / scale
    local promised = -gradient:matmul(step):item()
    local fine, reached = pcall(evaluate, "risk", value, theta + step)
    if fine and reached:item() <= current + 1e-13 then
      self.approach.theta, self.restraint = theta + step, math.max(self.restraint / 10, 1e-12)
      return promised > 1e-14
    end
    self.restraint = self.restraint * 10
  until self.restraint > 1e12
  return false
end

---@return boolean finished
function Newton:advance()
  self.steps = self.steps + 1
  if self.approached then self.converged = not self:descend() else self.approached = self.approach:advance() end
  return self.converged or self.steps >= (self.problem.options.steps or DEFAULT_STEPS)
end

return Newton
