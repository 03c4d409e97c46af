-- What a function does along a line from a point, for the places where its derivatives do not tell.
local probes = {}

local SHORT_REACHES = { 1e-3, 1e-5, 1e-7 } -- of the parameters' sizes
local FAR_REACH = 10
local ALL_REACHES = { 1, 0.1, 1e-2, 1e-3, 1e-4, 1e-6 }
-- At four times the distance, a corner rises 4 times as much and a bowl 16 times. Rounding errors do not grow, and a
-- straight line out of a curved valley rises 256 times as much.
local FARTHER, LEAST_GROWTH, MOST_GROWTH = 4, 3, 24

---@class Ground a function around one point
---@field theta Tensor
---@field value number there
---@field noise number a smaller change of the value means nothing
---@field sizes Tensor of the parameters
---@field at fun(step: Tensor): number, Tensor the value after a step, NaN if there is none, and the place

---@param problem Problem
---@param theta Tensor
---@return Tensor sizes what counts as a large change of each parameter
function probes.sizes(problem, theta)
  local start = problem.flatten(problem.start)
  return theta:abs():maximum(start:abs() + start:eq(0))
end

---@param ground Ground
---@param direction Tensor
---@return Tensor unit the step that way in which one parameter changes by its own size, and none by more
local function unit_of(ground, direction)
  return direction / (direction:abs() / ground.sizes):max()
end

---@param ground Ground
---@param step Tensor
---@return boolean
local function rises_steadily(ground, step)
  local near = ground.at(step) - ground.value
  local far = ground.at(step * FARTHER) - ground.value
  return near > ground.noise and far < math.huge and far >= near * LEAST_GROWTH and far <= near * MOST_GROWTH
end

---@param ground Ground
---@param direction Tensor
---@return boolean lowest the function rises both ways, as from a bowl or a corner
function probes.is_lowest(ground, direction)
  local unit = unit_of(ground, direction)
  for _, reach in ipairs(SHORT_REACHES) do
    if rises_steadily(ground, unit * reach) and rises_steadily(ground, unit * -reach) then return true end
  end
  return false
end

---@param ground Ground
---@param direction Tensor
---@return Tensor? lower a place on the line where the function is clearly lower
function probes.find_lower(ground, direction)
  local unit = unit_of(ground, direction)
  for _, reach in ipairs(ALL_REACHES) do
    for sign = 1, -1, -2 do
      local value, theta = ground.at(unit * (sign * reach))
      if value < ground.value - ground.noise then return theta end
    end
  end
end

---@param ground Ground
---@param direction Tensor
---@return boolean endless the function has levelled out that way, and rises on the way back
function probes.levels_out(ground, direction)
  local unit = unit_of(ground, direction)
  local highest = ground.value + ground.noise
  local far_ahead, reached = ground.at(unit * FAR_REACH)
  local is_unhindered = reached == ground.theta + unit * FAR_REACH
  return is_unhindered and far_ahead <= highest and ground.at(unit) <= highest and ground.at(-unit) > highest
end

---@param ground Ground
---@param direction Tensor
---@return boolean level the function is the same far out on both sides
function probes.is_level(ground, direction)
  local step = unit_of(ground, direction) * FAR_REACH
  return math.max(ground.at(step), (ground.at(-step))) <= ground.value + ground.noise
end

---@param ground Ground
---@param direction Tensor
---@return boolean at_edge the function has no finite value just beside the point
function probes.is_at_edge(ground, direction)
  local step = unit_of(ground, direction) * SHORT_REACHES[#SHORT_REACHES]
  local is_finite = ground.at(step) + ground.at(-step) < math.huge
  return not is_finite
end

return probes
