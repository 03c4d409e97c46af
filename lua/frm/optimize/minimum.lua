-- Whether a sum of squares is at a minimum, and if it is not, what is the matter.
local box = require "frm.optimize.box"
local core = require "frm.core"
local create = require "frm.tensor.create"
local endings = require "frm.optimize.endings"
local errors = require "frm.base.errors"
local probes = require "frm.optimize.probes"
local reshaping = require "frm.tensor.reshaping"
local starts = require "frm.optimize.starts"

local minimum = {}

local ROUNDING = 1e-15 -- of the terms that make up an output
local EXACT = 100 -- such roundings
local SWAMPED = 1e-3 -- of the targets' length, in the rounding of the outputs
local NO_GAIN, NO_EFFECT = 1e-4, 1e-7 -- of the residuals' length
local NO_CHANGE = 1e-11 -- of the sum of squares
local SMALL_STEP, NO_STEP = 1e-3, 1e-7 -- of a parameter's value, and of its size
local BEYOND_THE_DATA = 100 -- times their largest value
local NUDGE = 1e-4 -- of the residuals' length, for a difference of Jacobians
local SLIGHT = 1e-6 -- of a parameter: so small a change moves the outputs as the Jacobian says
local JERKY = 0.1 -- of that move, by which they may miss it
local DOWNWARD = -1e-3 -- a curvature, where that of Gauss and Newton is 1

---@param squares Squares
---@param point Point
---@return number length that rounding alone could give the residuals
local function rounding_of(squares, point)
  local terms = point.design:abs():matmul(point.theta:abs()):norm():item()
  local targets = squares.weights and 0 or squares.rows.y:norm():item()
  return (terms + targets) * ROUNDING
end

---@param squares Squares
---@param point Point
---@return number noise a smaller change of the sum of squares means nothing
function minimum.noise(squares, point)
  local rounding = rounding_of(squares, point)
  return point.sum * NO_CHANGE + rounding * (2 * math.sqrt(point.sum) + rounding)
end

---@param squares Squares
---@param point Point
---@return Ground
local function ground_of(squares, point)
  local function at(step)
    local theta = squares:move(point.theta, step)
    return squares:sum(theta), theta
  end
  return {
    theta = point.theta, value = point.sum, at = at, noise = minimum.noise(squares, point),
    sizes = probes.sizes(squares.problem, point.theta),
  }
end

---@param squares Squares
---@param point Point
---@param step Tensor
---@return boolean
local function gains_nothing(squares, point, step)
  local spare = point.design:matmul(step):norm():item() - math.sqrt(point.sum) * NO_GAIN
  return spare <= 0 or spare <= rounding_of(squares, point)
end

---@param squares Squares
---@param point Point
---@return boolean level an unrestrained step promises nothing
function minimum.is_level(squares, point)
  return gains_nothing(squares, point, (squares:full_step(point)))
end

---@param problem Problem
---@param theta Tensor
---@return Tensor free 1 for each parameter that is neither frozen nor on a bound
local function free_of(problem, theta)
  local limits = problem.limits
  return limits and limits:movable() - limits:on_bound(theta) or create.ones { problem.size }
end

---@param point Point
---@param step Tensor
---@return Tensor
local function along_edge(point, step)
  return point.tangent and point.tangent:matmul(step) or step
end

---Parameters that stand in for each other everywhere, as in a * b * x, do no harm: there is a line of minima. Those
---that do so only here have met a plateau or a saddle, or have run away.
---@param squares Squares
---@param point Point
---@return Tensor[] directions in which the outputs stay the same; none if the model has as many everywhere
local function lost_directions(squares, point)
  local problem = squares.problem
  local _, dropped = squares:full_step(point)
  if dropped and #dropped == 0 then return {} end
  local free = free_of(problem, point.theta)
  local design = point.design * free
  dropped = dropped or select(2, core.lstsq(design, point.residuals))
  local rank, count = problem.size - #dropped, free:sum():item()
  if rank == count then return {} end
  local held = { theta = point.theta, free = free, tangent = point.tangent }
  local is_constrained = count < problem.size or point.tangent
  local is_dead = rank == 0 and not is_constrained
  if not is_dead and rank >= starts.typical(squares:sample(), held).rank then return {} end
  local directions = {}
  for _, column in ipairs(dropped) do
    if free[column]:item() == 1 then
      local own = create.range(problem.size):eq(column)
      table.insert(directions, along_edge(point, own - core.lstsq(design, design:column(column))))
    end
  end
  return directions
end

---@param squares Squares
---@param point Point
---@return Tensor idle 1 for each free parameter that would have no effect, even if it changed by its own size
local function idle_of(squares, point)
  local problem = squares.problem
  local effects = point.design:norm(1) * probes.sizes(problem, point.theta)
  local least = math.sqrt(point.sum) * NO_EFFECT + rounding_of(squares, point) * EXACT
  return effects:le(least) * free_of(problem, point.theta)
end

---@param squares Squares
---@param point Point
---@param direction Tensor in which it is no minimum
---@param otherwise? string
---@return string ending
local function explain(squares, point, direction, otherwise)
  local problem, theta = squares.problem, point.theta
  local involved = endings.involved(problem, theta, direction)
  local idle = idle_of(squares, point)
  if (idle * involved):max():item() > 0 then return endings.flat(problem, theta, idle) end
  if probes.is_at_edge(ground_of(squares, point), direction) then return endings.edge(problem, theta, involved) end
  return endings.if_far(problem, theta, involved) or otherwise or endings.merged(problem, theta, involved)
end

---@param squares Squares
---@param point Point
---@return string? ending if a parameter has run far beyond the data
local function ending_if_far(squares, point)
  local problem, theta, rows = squares.problem, point.theta, squares.rows
  local largest_datum = math.max(rows.x:abs():max():item(), rows.y:abs():max():item())
  return endings.if_far(problem, theta, theta:abs():gt(largest_datum * BEYOND_THE_DATA) * free_of(problem, theta))
end

---@param squares Squares
---@param point Point
---@param change Tensor of the parameters, a slight one
---@return boolean jerks the outputs do not follow the Jacobian
local function jerks(squares, point, change)
  local expected = point.design:matmul(change)
  local length = expected:norm():item()
  local nearby = length > rounding_of(squares, point) * EXACT and squares:point(point.theta + change)
  if not nearby then return false end
  return (point.residuals - nearby.residuals - expected):norm():item() > length * JERKY
end

---Far along a valley without end, a term such as 1 - exp(-tiny) moves in steps of rounding, each with a false minimum.
---@param squares Squares
---@param point Point
---@return string? ending
local function judge_staircase(squares, point)
  local ending = not point.tangent and ending_if_far(squares, point)
  if not ending then return nil end
  local changes = (point.theta * SLIGHT * free_of(squares.problem, point.theta)) * create.eye(#point.theta)
  for i = 1, #changes do
    if jerks(squares, point, changes[i]) and jerks(squares, point, -changes[i]) then return ending end
  end
end

---Far along a valley without end, rounding hides what is left to gain. The columns are then nearly dependent.
---@param squares Squares
---@param point Point
---@return string? ending
local function judge_far(squares, point)
  local theta = point.theta
  local free = free_of(squares.problem, theta)
  local ending = ending_if_far(squares, point)
  if not ending then return nil end
  local typical = starts.typical(squares:sample(), { theta = theta, free = free, tangent = point.tangent })
  return starts.sure_rank(point.design * free) < typical.rank and ending or nil
end

---An exact fit is a minimum, unless it is only the limit of ever steeper or ever straighter curves.
---@param squares Squares
---@param point Point
---@return string? ending
local function judge_exact(squares, point)
  local idle = idle_of(squares, point)
  local ground = ground_of(squares, point)
  ground.noise = (rounding_of(squares, point) * EXACT) ^ 2
  for position, flag in ipairs(idle:totable()) do
    local own = create.range(#idle):eq(position)
    local runs = flag == 1 and probes.levels_out(ground, own * point.theta)
    if runs then return endings.runaway(squares.problem, point.theta, own) end
  end
  return judge_far(squares, point)
end

---Gauss and Newton leave out the curvature of the model itself, so they take a saddle for a minimum. A start that is
---as symmetric as the rows leads straight to one.
---@param squares Squares
---@param point Point
---@return Tensor? lower a place nearby
local function way_off_saddle(squares, point)
  local problem = squares.problem
  if point.tangent then return nil end
  local basis = core.op.whitener(point.design * free_of(problem, point.theta)):transpose()
  local nudge = math.sqrt(point.sum) * NUDGE
  local pulls = {}
  for i = 1, problem.size do
    local nearby = box.move(point.theta, basis[i] * nudge, problem.limits)
    local fine, design = errors.attempt(squares.system, squares, nearby)
    if not fine then return nil end
    pulls[i] = point.residuals:matmul(design)
  end
  local bends = (reshaping.stack(pulls) - point.residuals:matmul(point.design)):matmul(basis:transpose()) / nudge
  if core.find_nonfinite(bends) then return nil end
  local curvatures, directions = (create.eye(problem.size) - (bends + bends:transpose()) / 2):eigh()
  if curvatures:min():item() > DOWNWARD then return nil end
  local steepest = directions:column(curvatures:argmin():item()):flatten()
  return probes.find_lower(ground_of(squares, point), steepest:matmul(basis))
end

---At a corner, or where a column vanishes as in a ^ 2 at 0, a step promises a gain that is not there. It is a minimum
---if that is due to one parameter, and the squares rise both ways when the others follow it.
---@param squares Squares
---@param point Point
---@param step Tensor
---@return boolean
local function is_lowest_despite(squares, point, step)
  local lengths = point.design:norm(1)
  local pulls = point.residuals:matmul(point.design):abs() / (lengths + lengths:eq(0))
  local others = create.range(#step):eq((pulls * free_of(squares.problem, point.theta)):argmax()):eq(0)
  local of_others = box.least_squares(point.design * others, point.residuals, point.theta, squares.problem.limits)
  if not gains_nothing(squares, point, of_others) then return false end
  return probes.is_lowest(ground_of(squares, point), along_edge(point, step))
end

---@param squares Squares
---@param point Point
---@param ground Ground
---@return string? ending
---@return Tensor? lower a place nearby to go on from
local function judge_rank(squares, point, ground)
  for _, direction in ipairs(lost_directions(squares, point)) do
    if not probes.is_lowest(ground, direction) then
      return explain(squares, point, direction), probes.find_lower(ground, direction)
    end
  end
end

---What the model's Jacobian tells about the place where another risk has stopped falling.
---@param squares Squares
---@param point Point
---@param ground Ground of that risk
---@param suspected boolean least squares has found no minimum
---@return string? ending
function minimum.judge_model(squares, point, ground, suspected)
  local problem, theta = squares.problem, point.theta
  local staircase = judge_staircase(squares, point)
  if staircase then return staircase end
  local free, idle = free_of(problem, theta), idle_of(squares, point)
  local rank = starts.sure_rank(point.design * (free - idle))
  if rank == free:sum():item() then return nil end
  local typical = starts.typical(squares:sample(), { theta = theta, free = free })
  if typical.design and rank >= typical.rank then return nil end
  for position, flag in ipairs(idle:totable()) do
    local matters_elsewhere = flag == 1 and (not typical.design or typical.design:column(position):norm():item() > 0)
    if matters_elsewhere and not probes.is_lowest(ground, create.range(#idle):eq(position)) then
      return endings.flat(problem, theta, idle)
    end
  end
  local ending = judge_far(squares, point) or judge_rank(squares, point, ground)
  local has_merged = suspected and idle:max():item() == 0
  return ending or (has_merged and endings.merged(problem, theta, free) or nil)
end

---@param squares Squares
---@param point Point
---@return boolean exact the residuals are no more than rounding
function minimum.is_exact(squares, point)
  return math.sqrt(point.sum) <= rounding_of(squares, point) * EXACT
end

---Terms that cancel can grow until their rounding hides the residuals, and then every test of a minimum passes.
---@param squares Squares
---@param point Point
---@return string? ending
local function judge_swamped(squares, point)
  local targets = squares.rows.y:norm():item()
  local is_swamped = not squares.weights and targets > 0 and rounding_of(squares, point) * EXACT > targets * SWAMPED
  if not is_swamped then return nil end
  return endings.if_far(squares.problem, point.theta, free_of(squares.problem, point.theta))
end

---@param squares Squares
---@param point Point where the steps have ended
---@return string? ending nil at a minimum
---@return Tensor? lower a place nearby to go on from
function minimum.judge(squares, point)
  local swamped = judge_swamped(squares, point) or judge_staircase(squares, point)
  if swamped then return swamped end
  if minimum.is_exact(squares, point) then return judge_exact(squares, point) end
  local ground = ground_of(squares, point)
  local ending, lower = judge_rank(squares, point, ground)
  if ending then return ending, lower end

  local step = squares:full_step(point)
  local is_short = step:abs():le(point.theta:abs() * SMALL_STEP + ground.sizes * NO_STEP):min():item() == 1
  if is_short and gains_nothing(squares, point, step) then
    lower = way_off_saddle(squares, point)
    local is_saddle = lower and squares:point(lower) -- and not just short of a bound with an infinite slope
    if is_saddle then return endings.SADDLE, lower end
    return nil
  end
  if is_lowest_despite(squares, point, step) then return nil end
  return explain(squares, point, along_edge(point, step), endings.STALLED)
end

---@param squares Squares
---@param point Point where the steps have run out
---@return string ending
function minimum.explain_unfinished(squares, point)
  local problem = squares.problem
  local step = squares:full_step(point)
  local growing = endings.involved(problem, point.theta, step) * (step * point.theta):gt(point.theta:square())
  return endings.if_far(problem, point.theta, growing) or endings.OUT_OF_STEPS
end

return minimum
