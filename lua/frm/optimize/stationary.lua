-- Whether the place where Newton's method has stopped is a minimum of the risk, and if it is not, what is the matter.
local create = require "frm.tensor.create"
local endings = require "frm.optimize.endings"
local minimum = require "frm.optimize.minimum"
local probes = require "frm.optimize.probes"

local stationary = {}

---@class Expansion: Ground a risk to second order, in the parameters that their limits leave free
---@field gradient Tensor
---@field hessian Tensor
---@field free Tensor
---@field scale Tensor of each parameter, in which its own curvature is 1
---@field curvatures Tensor rising
---@field directions Tensor a column for each, in that scale
---@field has_corners boolean

local LEAST_RESTRAINT = 1e-12
local WEAK = 1e-6 -- a curvature in scaled parameters
local NO_STEP = 1e-6 -- of each parameter
local MOST_PROBED = 8 -- directions of each kind
local CLEAR_GAIN = 1e3 -- times the noise

---It takes each curvature by its size, so that it moves away from saddles.
---@param near Expansion
---@param restraint number
---@return Tensor step
function stationary.step(near, restraint)
  local along = (near.gradient / near.scale):matmul(near.directions)
  return -near.directions:matmul(along / (near.curvatures:abs() + restraint)) / near.scale * near.free
end

---@param near Expansion
---@param step Tensor
---@return Tensor[] directions in which the derivatives leave a doubt
local function doubtful_directions(near, step)
  local found = {}
  local function add(direction)
    direction = direction * near.free
    if direction:abs():max():item() > 0 then table.insert(found, direction) end
  end
  local has_come_to_rest = step:abs():le(near.theta:abs() * NO_STEP):min():item() == 1
  if not has_come_to_rest then
    add(step)
    add(near.theta)
  end
  local order = near.curvatures:argsort()
  for i = 1, math.min(#order, MOST_PROBED) do
    local which = order[i]:item()
    if near.curvatures[which]:item() < WEAK then add(near.directions:column(which):flatten() / near.scale) end
  end
  local effects = near.free:where(near.hessian:diagonal():abs() * near.sizes:square(), math.huge)
  order = effects:argsort()
  for i = 1, math.min(#order, MOST_PROBED) do
    if effects[order[i]:item()]:item() < near.noise then add(create.range(#order):eq(order[i])) end
  end
  return found
end

---A loss that gives up on far rows, or that only counts mistakes, is level without being least.
---@param problem Problem
---@param near Expansion
---@return boolean
local function is_on_plateau(problem, near)
  local is_convex_loss = problem.risk.squares and problem.loss_name ~= "custom"
  if is_convex_loss or near.value == 0 or near.free:max():item() == 0 then return false end
  if not near.has_corners then return near.hessian:abs():max():item() == 0 and near.gradient:abs():max():item() == 0 end
  for position = 1, problem.size do
    if not probes.is_level(near, create.range(problem.size):eq(position)) then return false end
  end
  return true
end

---@param squares Squares of the same model and rows
---@param near Expansion
---@param suspected boolean least squares has found no minimum
---@return string? ending nil at a minimum
---@return Tensor? lower a place to go on from
function stationary.judge(squares, near, suspected)
  local problem, theta = squares.problem, near.theta
  local step = stationary.step(near, LEAST_RESTRAINT)
  local directions = doubtful_directions(near, step)
  for _, direction in ipairs(directions) do
    local lower = probes.find_lower(near, direction)
    if lower then return endings.STALLED, lower end
  end
  if is_on_plateau(problem, near) then return endings.flat(problem, theta, near.free) end

  local model_may_be_flat = not problem.options.penalty and not problem:inspect(squares.rows).linear
  local point = model_may_be_flat and squares:point(theta)
  local ending = point and minimum.judge_model(squares, point, near, suspected)
  if ending then return ending end
  for _, direction in ipairs(directions) do
    if probes.levels_out(near, direction) or probes.levels_out(near, -direction) then
      return endings.runaway(problem, theta, endings.involved(problem, theta, direction))
    end
  end
  local promises_more = -near.gradient:matmul(step):item() > near.noise * CLEAR_GAIN
  if promises_more and not near.has_corners and not probes.is_lowest(near, step) then return endings.STALLED end
end

return stationary
