-- The mountain car under a fixed policy, which pushes the way that the car is moving.
local frm = require "frm"

local car = { DISCOUNT = 0.99, LEFT = -1.2, GOAL = 0.5, FASTEST = 0.07 }

local CENTRES = 15 -- along each axis

---@param x number
---@param v number
---@return number x
---@return number v
function car.move(x, v)
  v = math.max(-car.FASTEST, math.min(car.FASTEST, v + (v >= 0 and 0.001 or -0.001) - 0.0025 * math.cos(3 * x)))
  if x + v <= car.LEFT then return car.LEFT, 0 end
  return x + v, v
end

---Each move costs 1 until the goal.
---@param states Tensor [rows, 2]: position and velocity
---@return Tensor values [rows, 1]
function car.values(states)
  local values = {}
  for i, state in ipairs(states:totable()) do
    local x, v, moves = state[1], state[2], 0
    while x < car.GOAL do moves, x, v = moves + 1, car.move(x, v) end
    values[i] = (car.DISCOUNT ^ moves - 1) / (1 - car.DISCOUNT)
  end
  return frm.tensor(values):unsqueeze(2)
end

---@param rng Rng
---@param rows integer
---@param sampling string "uniform", or "episodes" that start at rest in the valley
---@return Tensor states
function car.states(rng, rows, sampling)
  if sampling == "uniform" then
    return frm.stack({ rng:uniform({ rows }, car.LEFT, car.GOAL), rng:uniform({ rows }, -1, 1) * car.FASTEST }, 2)
  end
  local states, x, v = {}, car.GOAL, 0
  for i = 1, rows do
    if x >= car.GOAL then x, v = rng:uniform({ 1 }, -0.6, -0.4):item(), 0 end
    states[i], x, v = { x, v }, car.move(x, v)
  end
  return frm.tensor(states)
end

---Gaussian bumps that sum to 1. They are products of one bump along each axis.
---@param states Tensor
---@param layout string "uniform", or "dense" in the middle
---@return Tensor features f32 [rows, 225]
function car.features(states, layout)
  local centres = frm.linspace(-1, 1, CENTRES)
  local bumps = frm.nn.rbf((layout == "dense" and centres * centres:abs() or centres):unsqueeze(2), 1 / 7,
    { normalize = true })
  local across = bumps((states:slice(2, 1, 1) - car.LEFT) * (2 / (car.GOAL - car.LEFT)) - 1):astype "f32"
  return (across:unsqueeze(3) * bumps(states:slice(2, 2, 2) / car.FASTEST):astype("f32"):unsqueeze(2))
    :reshape { #states, -1 }
end

---@param states Tensor
---@param layout string
---@return Tensor features
---@return Tensor following the discounted features of the next states, and zeros at the goal
function car.transitions(states, layout)
  local moved = states:totable()
  for i, state in ipairs(moved) do moved[i] = { car.move(state[1], state[2]) } end
  local after = frm.tensor(moved)
  local kept = (after:slice(2, 1, 1):lt(car.GOAL) * car.DISCOUNT):astype "f32"
  return car.features(states, layout), car.features(after, layout) * kept
end

return car
