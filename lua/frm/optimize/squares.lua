-- A problem's sum of squares on some rows, as a function of theta. All of it runs in f64.
local box = require "frm.optimize.box"
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local jacobian = require "frm.risk.jacobian"
local projection = require "frm.optimize.projection"
local weighting = require "frm.risk.weighting"

---@class Squares
---@field problem Problem
---@field rows Batch
---@field weights? Weighting
local Squares = {}
Squares.__index = Squares

---@class Point the model made linear at one place
---@field theta Tensor
---@field design Tensor [rows * outputs, parameters]
---@field residuals Tensor [rows * outputs]
---@field sum number of their squares
---@field solved? table the results of full_step
---@field tangent? Tensor while `project` binds: it turns a step for `design` into one for theta

local ROWS_IN_SAMPLE = 500

---@param problem Problem
---@param rows Batch
---@param weights? Weighting
---@return Squares
function Squares.new(problem, rows, weights)
  rows = { x = rows.x:astype "f64", y = rows.y }
  return setmetatable({ problem = problem, rows = rows, weights = weights }, Squares)
end

---@return Squares sample without weights, on few enough rows to try many values of theta
function Squares:sample()
  local x, y = self.rows.x, self.rows.y --[[@as Tensor]]
  if #x <= ROWS_IN_SAMPLE then return Squares.new(self.problem, self.rows) end
  local positions = create.linspace(1, #x, ROWS_IN_SAMPLE):floor()
  return Squares.new(self.problem, { x = x:take(positions), y = y:take(positions) })
end

---@param theta Tensor
---@return Tensor design
---@return Tensor residuals
function Squares:system(theta)
  local problem = self.problem
  return problem:compiled("system", function(values, x, y, weights)
    local at = { leaves = problem:unflatten(values), chosen = problem.all }
    local output, blocks = jacobian.of(problem, at, { x = x, y = y })
    local design = jacobian.dense(blocks)
    local residuals = problem:residuals(output, y):unsqueeze(3)
    if weights then
      design = weighting.apply(weights, design)
      residuals = weighting.apply(weights, residuals)
    end
    return design:reshape { -1, problem.size }, residuals:flatten()
  end)(theta, self.rows.x, self.rows.y, table.unpack { self.weights })
end

---@param theta Tensor
---@return number sum NaN where the model is not defined
function Squares:sum(theta)
  local problem = self.problem
  local compiled = problem:compiled("squares", function(values, x, y, weights)
    local output = problem:output(problem:model_at(problem:unflatten(values)), { x = x, y = y })
    local residuals = problem:residuals(output, y)
    if weights then residuals = weighting.apply(weights, residuals:unsqueeze(3)) end
    return residuals:square():sum()
  end)
  local fine, sum = errors.attempt(compiled, theta, self.rows.x, self.rows.y, table.unpack { self.weights })
  return fine and sum:item() or 0 / 0
end

---@param theta Tensor
---@return Point? point nil where the model or one of its slopes is not finite
function Squares:point(theta)
  local fine, design, residuals = errors.attempt(self.system, self, theta)
  if not fine or core.find_nonfinite(design) or core.find_nonfinite(residuals) then return nil end
  local point = { theta = theta, design = design, residuals = residuals, sum = residuals:square():sum():item() }
  if self.problem.options.project then
    point.tangent = projection.tangent(self.problem, theta, residuals:matmul(design))
    if point.tangent then point.design = design:matmul(point.tangent) end
  end
  return point
end

---Fails if a slope of the model is not finite, and names its row and parameter.
---@param theta Tensor
function Squares:require_finite_slopes(theta)
  local problem = self.problem
  local design = jacobian.design(problem, problem:unflatten(theta), self.rows)
  local position = core.find_nonfinite(design)
  if not position then return end
  local column = (position - 1) % problem.size + 1
  local row = (position - 1) // (design:size() // #self.rows.x) + 1
  local slope = design:flatten()[position]:item()
  local label = problem:label(column)
  check.fail("%s: in row %d the model's slope by %s is %s, at %s = %.6g. Start away from that edge of its domain, or "
    .. "leave out the row", problem.where, row, label, slope == slope and "infinite" or "not defined", label,
    theta[column]:item())
end

---@param theta Tensor
---@param step Tensor|number
---@return Tensor moved to where the bounds and `project` allow
function Squares:move(theta, step)
  local problem = self.problem
  if not problem.options.project then return box.move(theta, core.tensor(step), problem.limits) end
  return box.move(projection.apply(problem, theta + step), core.tensor(0), problem.limits)
end

---@param point Point
---@return Tensor step of Gauss and Newton, within the bounds
---@return integer[]? dropped the columns that others explain, if there are no bounds
function Squares:full_step(point)
  point.solved = point.solved or { box.least_squares(point.design, point.residuals, point.theta, self.problem.limits) }
  return point.solved[1], point.solved[2]
end

---Variable projection: the parameters that enter linearly need no search, since one solve gives their best values.
---@param theta Tensor
---@param linear Tensor 1 for each of those
---@return Tensor theta with those at their best
function Squares:settle(theta, linear)
  if linear:max():item() == 0 then return theta end
  local cleared = box.move(theta, -theta * linear, self.problem.limits) -- large values would cost digits
  local fine, design, residuals = errors.attempt(self.system, self, cleared)
  if not fine then return theta end
  design = linear:where(design, 0)
  if core.find_nonfinite(design) or core.find_nonfinite(residuals) then return theta end
  return self:move(cleared, (box.least_squares(design, residuals, cleared, self.problem.limits)))
end

return Squares
