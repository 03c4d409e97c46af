-- Newton's method for a linear classifier. Both risks are convex while the spreads are held, and those are renewed
-- before each step, as in frm.fit.
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local lenient = require "frm.tensor.lenient"

local newton = {}

local MOST_STEPS, MOST_HALVINGS = 100, 30
local NO_GAIN = 1e-13 -- in the mean loss
local SLIGHT_GAIN, ROUNDING = 1e-8, 1e-13
local FLAT = 1e-12 -- of the greatest curvature: with less along a step, rounding will soon spoil the steps
local STILL_MOVING = 0.05 -- in a logit: along a separating direction each step adds about 1, whatever it gains
local SLOPE_LEFT = 0.1
local JITTERS, TINY = { 0, 1e-15, 1e-13, 1e-10, 1e-6 }, 1e-300

---@class ClassPart some of the rows, few enough to work on at once
---@field basis Tensor [rows, rank]: the design, in columns that are orthonormal over all rows
---@field y Tensor [rows, 1], like the rest
---@field shares Tensor each row's part of the whole weight
---@field leverages Tensor
---@field spreads Tensor

---@class ClassTask
---@field loss ClassLoss
---@field parts ClassPart[]
---@field penalty? Tensor its curvature
---@field may_run_away? boolean
---@field on_step? fun()

---@class ClassSolution
---@field theta Tensor [classes - 1, rank]
---@field curvature Tensor of the mean loss and any penalty, by the flattened theta
---@field spread_scale number the mean of the spreads, which they were divided by
---@field converged boolean
---@field running_away? number if the loss has no minimum, the share of the rows whose logits grow without end

---@param part ClassPart
---@param theta Tensor
---@return Tensor
local function logits_of(part, theta)
  return part.basis:matmul(theta:transpose())
end

---@param part ClassPart
---@param by_logit Tensor [rows, classes - 1]
---@return Tensor by_coefficient [rows, (classes - 1) * rank]
local function lift(part, by_logit)
  if by_logit:shape()[2] == 1 then return part.basis * by_logit end
  return (by_logit:unsqueeze(3) * part.basis:unsqueeze(2)):reshape { #by_logit, -1 }
end

---@param part ClassPart
---@param rows RowLosses
---@return Tensor
local function curvature_of(part, rows)
  local logits, rank = rows.diagonal:shape()[2], part.basis:shape()[2]
  local blocks = lift(part, rows.diagonal * part.shares):transpose():matmul(part.basis)
  if logits == 1 then return blocks end
  local on_diagonal = create.eye(logits):reshape { logits, 1, logits, 1 }
  local curvature = (blocks:reshape { logits, rank, 1, rank } * on_diagonal):reshape { logits * rank, logits * rank }
  for _, outer in ipairs(rows.outers) do
    local lifted = lift(part, outer.v)
    curvature = curvature + (lifted * (outer.weight * part.shares)):transpose():matmul(lifted)
  end
  return curvature
end

---@param task ClassTask
---@param theta Tensor
---@return number scale
local function renew_spreads(task, theta)
  if not task.loss.spreads then return 1 end
  local total, moved = 0, 0
  for _, part in ipairs(task.parts) do
    part.spreads = task.loss.spreads(logits_of(part, theta), part.y, part.leverages)
    total = total + (part.spreads * part.shares):sum():item()
    moved = moved + (part.spreads:gt(0) * part.shares):sum():item()
  end
  for _, part in ipairs(task.parts) do part.spreads = part.spreads * (moved / total) end
  return total / moved
end

---@class ClassPoint
---@field theta Tensor
---@field value number
---@field rows RowLosses[] for each part

---@param task ClassTask
---@param theta Tensor
---@return ClassPoint
local function point_at(task, theta)
  local point = { theta = theta, value = 0, rows = {} }
  if task.penalty then point.value = task.penalty:matmul(theta:flatten()):matmul(theta:flatten()):item() / 2 end
  for i, part in ipairs(task.parts) do
    point.rows[i] = task.loss.of_rows(logits_of(part, theta), part.y, part.spreads)
    point.value = point.value + (point.rows[i].value * part.shares):sum():item()
  end
  return point
end

---@param task ClassTask
---@param point ClassPoint
---@return Tensor gradient
---@return Tensor curvature
local function derivatives(task, point)
  local size = point.theta:size()
  local curvature = task.penalty or create.zeros { size, size }
  local gradient = task.penalty and task.penalty:matmul(point.theta:flatten()) or create.zeros { size }
  for i, part in ipairs(task.parts) do
    if task.on_step then task.on_step() end
    gradient = gradient + (point.rows[i].slope * part.shares):transpose():matmul(part.basis):flatten()
    curvature = curvature + curvature_of(part, point.rows[i])
  end
  return gradient, curvature
end

---@param task ClassTask
---@param point ClassPoint
---@param step Tensor
---@return ClassPoint? lower
local function descend(task, point, step)
  for halvings = 0, MOST_HALVINGS do
    local tried = point_at(task, point.theta + step / 2 ^ halvings)
    if tried.value < point.value + ROUNDING then return tried end
  end
end

---Near a minimum, a step leaves no slope. Where the loss only levels off, each leaves about a third of it.
---@param task ClassTask
---@param theta Tensor after a step
---@param step Tensor
---@param gain number that it promised, which is next to none
---@return number? share of the rows whose logits run away; nil at a minimum
local function running_away(task, theta, step, gain)
  local share, slope = 0, 0
  for _, part in ipairs(task.parts) do
    share = share + (logits_of(part, step):abs():max(2, true):gt(STILL_MOVING) * part.shares):sum():item()
  end
  if share == 0 then return nil end
  for i, rows in ipairs(point_at(task, theta).rows) do
    slope = slope + (rows.slope * logits_of(task.parts[i], step) * task.parts[i].shares):sum():item()
  end
  return slope < -SLOPE_LEFT * gain and share or nil
end

---@param curvature Tensor
---@return Tensor root Cholesky's, after adding as little to the diagonal as rounding makes necessary
function newton.factor(curvature)
  local size = math.max(curvature:diagonal():max():item(), TINY)
  for _, jitter in ipairs(JITTERS) do
    local fine, root = errors.attempt(lenient.cholesky, curvature + create.eye(#curvature) * (size * jitter))
    if fine then return root end
  end
  return create.eye(#curvature) * math.sqrt(size)
end

---@param task ClassTask
---@param start Tensor
---@return ClassSolution
function newton.minimize(task, start)
  local solution = { theta = start, converged = false, spread_scale = renew_spreads(task, start) }
  local spreads_move = task.loss.spreads and #start > 1
  local point = point_at(task, start) ---@type ClassPoint?
  for _ = 1, MOST_STEPS do
    ---@cast point ClassPoint
    local gradient, curvature = derivatives(task, point)
    solution.theta, solution.curvature = point.theta, curvature
    local root = newton.factor(curvature)
    local half = root:solve_lower(gradient:unsqueeze(2))
    local step = -root:solve_lower(half, true):reshape(start:shape())
    local gain = half:square():sum():item()
    local is_flat = gain < SLIGHT_GAIN and gain < FLAT * (curvature:max() * step:square():sum()):item()
    if task.may_run_away and (is_flat or gain < NO_GAIN) then
      solution.running_away = running_away(task, point.theta + step, step, gain)
      if solution.running_away then break end
    end
    if gain < NO_GAIN then
      solution.theta, solution.converged = point.theta + step, true
      break
    end
    point = descend(task, point, step)
    if not point then break end
    if spreads_move then
      solution.spread_scale = renew_spreads(task, point.theta)
      point = point_at(task, point.theta)
    end
  end
  return solution
end

---@param task ClassTask
---@param theta Tensor
---@param part ClassPart
---@return Tensor scores [rows, coefficients]: each row's part of the gradient of the mean loss
function newton.scores(task, theta, part)
  return lift(part, task.loss.of_rows(logits_of(part, theta), part.y, part.spreads).slope * part.shares)
end

return newton
