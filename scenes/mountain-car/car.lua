-- The mountain car under a fixed policy, which pushes the way that the car is moving.
local frm = require "frm"

local CENTRES = 15 -- along each axis
local BUMP_WIDTH = 1 / 7 -- the distance between evenly spaced centres
local NEGLIGIBLE = 1e-20 -- smaller features are lost in rounding, and arithmetic near underflow is very slow
local PUSH = 0.001
local GRAVITY = 0.0025
local VALLEY = { -0.6, -0.4 } -- where episodes start

local car = { DISCOUNT = 0.99, LEFT = -1.2, GOAL = 0.5, FASTEST = 0.07, FEATURES = CENTRES * CENTRES }

---@param x number
---@param v number
---@return number x
---@return number v
function car.move(x, v)
  local push = v >= 0 and PUSH or -PUSH
  v = v + push - GRAVITY * math.cos(3 * x)
  v = math.max(-car.FASTEST, math.min(car.FASTEST, v))
  if x + v <= car.LEFT then return car.LEFT, 0 end
  return x + v, v
end

---The road whose slope gives the pull of gravity in `car.move`.
---@param x number|Tensor
---@return Tensor
function car.height(x)
  return frm.sin(3 * x)
end

---@param x number
---@param v number
---@return number[][] states the position and velocity, from this start until the goal
function car.trip(x, v)
  local states = { { x, v } }
  while x < car.GOAL do
    x, v = car.move(x, v)
    table.insert(states, { x, v })
  end
  return states
end

---The length of a trip, without the cost of listing its states.
---@param x number
---@param v number
---@return integer
local function moves_to_goal(x, v)
  local moves = 0
  while x < car.GOAL do
    x, v = car.move(x, v)
    moves = moves + 1
  end
  return moves
end

---Each move costs 1 until the goal.
---@param states Tensor [rows, 2]: position and velocity
---@return Tensor values [rows, 1]
function car.values(states)
  local values = frm.lists.map(states:totable(), function(state)
    return (car.DISCOUNT ^ moves_to_goal(state[1], state[2]) - 1) / (1 - car.DISCOUNT)
  end)
  return frm.tensor(values):unsqueeze(2)
end

---@param rng Rng
---@param rows integer
---@return Tensor states of episodes that start at rest in the valley, one after another
local function episode_states(rng, rows)
  local states = {}
  local x, v = car.GOAL, 0
  for i = 1, rows do
    if x >= car.GOAL then
      x = rng:uniform({ 1 }, table.unpack(VALLEY)):item()
      v = 0
    end
    states[i] = { x, v }
    x, v = car.move(x, v)
  end
  return frm.tensor(states)
end

---@param rng Rng
---@param rows integer
---@param sampling string "uniform" or "episodes"
---@return Tensor states
function car.states(rng, rows, sampling)
  if sampling ~= "uniform" then return episode_states(rng, rows) end
  local positions = rng:uniform({ rows }, car.LEFT, car.GOAL)
  local velocities = rng:uniform({ rows }, -1, 1) * car.FASTEST
  return frm.stack({ positions, velocities }, 2)
end

---Gaussian bumps that sum to 1. They are products of one bump along each axis.
---@param states Tensor
---@param layout string "uniform", or "dense" in the middle
---@return Tensor features f32 [rows, FEATURES]
function car.features(states, layout)
  local centres = frm.linspace(-1, 1, CENTRES)
  if layout == "dense" then centres = centres * centres:abs() end
  local bumps = frm.nn.rbf(centres:unsqueeze(2), BUMP_WIDTH, { normalize = true })
  local positions = (states:slice(2, 1, 1) - car.LEFT) * (2 / (car.GOAL - car.LEFT)) - 1
  local velocities = states:slice(2, 2, 2) / car.FASTEST
  local products = bumps(positions):astype("f32"):unsqueeze(3) * bumps(velocities):astype("f32"):unsqueeze(2)
  return (products * products:gt(NEGLIGIBLE)):reshape { #states, -1 }
end

---@param states Tensor
---@param layout string
---@return Tensor features
---@return Tensor following the discounted features of the next states, and zeros at the goal
function car.transitions(states, layout)
  local after = frm.tensor(frm.lists.map(states:totable(), function(state) return { car.move(state[1], state[2]) } end))
  local kept = (after:slice(2, 1, 1):lt(car.GOAL) * car.DISCOUNT):astype "f32"
  return car.features(states, layout), car.features(after, layout) * kept
end

return car
