-- A polynomial in inputs that lie far from 0, such as Unix times. Rounding leaves too little of the difference between
-- 1, t and t ^ 2 to solve for them. The same curves can be fitted in t less its mean, and then multiplied out.
local core = require "frm.core"
local create = require "frm.tensor.create"
local random = require "frm.tensor.random"
local reshaping = require "frm.tensor.reshaping"
local Squares = require "frm.optimize.squares"

local recentring = {}

local FAR = 10 -- an input's mean, over its range
local MOST_PARAMETERS = 64
local PROBES_FOR_EACH_PARAMETER = 8
local TOLERABLE = 0.1 -- of the targets' spread
local ROUNDING = 1e-12 -- of a column's length

---@param squares Squares
---@return Tensor? design with zeros for frozen parameters
local function movable_design(squares)
  local problem = squares.problem
  local point = squares:point(create.zeros { problem.size })
  return point and point.design * (problem.limits and problem.limits:movable() or 1)
end

---@param squares Squares
---@param x Tensor
---@return Tensor? design on those inputs, without weights
local function design_on(squares, x)
  return movable_design(Squares.new(squares.problem, { x = x, y = squares.rows.y:take(create.ones { #x }) }))
end

---Inputs on both sides of 0 tell the columns apart, and so show how the shifted ones are made of the model's own.
---@param squares Squares
---@param shift Tensor
---@return Tensor? expansion [parameters, parameters]; nil if a shift gives curves that the model cannot
local function expansion_of(squares, shift)
  local size, rng = squares.problem.size, random.rng(0)
  local x = squares.rows.x:take(rng:integers({ PROBES_FOR_EACH_PARAMETER * size }, 1, #squares.rows.x))
  x = shift:eq(0):where(x, shift * rng:uniform(x:shape(), -1, 1))
  local own, shifted = design_on(squares, x), design_on(squares, x - shift)
  if not own or not shifted then return nil end
  local lengths, columns = own:norm(1), {}
  for i = 1, size do
    local target = shifted:column(i):flatten()
    local shares = core.lstsq(own, target)
    local rounding = target:norm() * ROUNDING
    if (target - own:matmul(shares)):norm() > rounding then return nil end
    columns[i] = shares * (shares:abs() * lengths):gt(rounding)
  end
  return reshaping.stack(columns, 2)
end

---@param squares Squares of a linear model
---@return Tensor? theta whatever the bounds; nil unless a shift of the inputs tells more columns apart
---@return boolean? usable the model's own formula can still be computed with these values
function recentring.solve(squares)
  local problem, x = squares.problem, squares.rows.x
  if problem.size > MOST_PARAMETERS or problem.options.residual then return nil end
  local means, ranges = x:mean(1), x:max(1) - x:min(1)
  local shift = means * means:abs():gt(ranges * FAR) * ranges:gt(0)
  if shift:abs():max():item() == 0 then return nil end

  local own = movable_design(squares)
  local shifted = movable_design(Squares.new(problem, { x = x - shift, y = squares.rows.y }, squares.weights))
  if not own or not shifted then return nil end
  local frozen = problem.limits and problem.limits:movable():where(0, problem.limits.low)
    or create.zeros { problem.size }
  local _, targets = squares:system(frozen)
  local _, dropped = core.lstsq(own, targets)
  local coefficients, still_dropped = core.lstsq(shifted, targets)
  local expansion = #still_dropped < #dropped and expansion_of(squares, shift)
  if not expansion then return nil end
  local theta = frozen + expansion:matmul(coefficients)
  local _, residuals = squares:system(theta)
  local rounding = (targets - shifted:matmul(coefficients) - residuals):norm()
  return theta, rounding <= (targets - targets:mean()):norm() * TOLERABLE
end

return recentring
