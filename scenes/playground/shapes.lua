-- The generated data sets. Each is a true function with one or two parameters, and a way to place its inputs.
local frm = require "frm"

local shapes = {}

shapes.REACH = 3 -- every coordinate lies within about so much of 0

---@class DataShape
---@field classes? integer none for a curve
---@field params table<string, number> the true function's
---@field spreads table<string, number> each parameter's deviation between points, when the noise is 1
---@field inputs fun(rng: Rng, n: integer): Tensor [n, 1 or 2]
---@field truth fun(p: table, x: Tensor): Tensor [n, 1]: the class or the height. Each of p is a number or [n, 1]

---@param radius Tensor [n, 1]
---@param angle Tensor [n, 1]
---@return Tensor points [n, 2]
local function polar(radius, angle)
  return frm.concat({ radius * angle:cos(), radius * angle:sin() }, 2)
end

---@param x Tensor [n, 2]
---@param angle Tensor|number
---@return Tensor across how far each point lies in that direction
local function along(x, angle)
  return x:column(1) * frm.cos(angle) + x:column(2) * frm.sin(angle)
end

---@param rng Rng
---@param n integer
---@param count integer
---@return Tensor groups [n, 1], each from 0 to count - 1
local function random_groups(rng, n, count)
  return rng:uniform({ n, 1 }, 0, count):floor()
end

---@type table<string, DataShape>
local SHAPES = {}

SHAPES.rings = {
  classes = 2,
  params = { radius = 1.6 },
  spreads = { radius = 1.5 },
  inputs = function(rng, n)
    local inner = rng:uniform { n, 1 }:sqrt() * 1.2
    local outer = rng:uniform({ n, 1 }, 2, 2.8)
    return polar(random_groups(rng, n, 2):where(outer, inner), rng:uniform({ n, 1 }, 0, 2 * math.pi))
  end,
  truth = function(p, x) return x:norm(2, true):gt(p.radius) + 1 end,
}

local TWIST = 2.6 -- radians that an arm turns for each unit of radius

SHAPES.spirals = {
  classes = 2,
  params = { twist = TWIST },
  spreads = { twist = 2 },
  inputs = function(rng, n)
    local radius = rng:uniform({ n, 1 }, 0.1, 1) ^ 0.7 * 2.8
    local arm = random_groups(rng, n, 2) * math.pi
    return polar(radius, arm + radius * TWIST + rng:normal({ n, 1 }, 0, 0.15))
  end,
  truth = function(p, x) return along(x, x:norm(2, true) * p.twist):lt(0) + 1 end,
}

SHAPES.xor = {
  classes = 2,
  params = { tilt = 0 },
  spreads = { tilt = 1 },
  inputs = function(rng, n)
    local signs = rng:bernoulli({ n, 2 }, 0.5) * 2 - 1
    return signs * rng:uniform({ n, 2 }, 0.2, 2.8)
  end,
  truth = function(p, x) return (along(x, p.tilt) * along(x, p.tilt + math.pi / 2)):lt(0) + 1 end,
}

local THIRD = 2 * math.pi / 3

SHAPES.blobs = {
  classes = 3,
  params = { tilt = math.pi / 2 },
  spreads = { tilt = 1.5 },
  inputs = function(rng, n)
    local centres = polar(frm.full({ n, 1 }, 1.6), random_groups(rng, n, 3) * THIRD + math.pi / 2)
    return centres + rng:normal({ n, 2 }, 0, 0.5)
  end,
  truth = function(p, x)
    local nearness = { along(x, p.tilt), along(x, p.tilt + THIRD), along(x, p.tilt + 2 * THIRD) }
    return frm.concat(nearness, 2):argmax(2, true)
  end,
}

SHAPES.wave = {
  params = { height = 1.5, speed = 1.5 },
  spreads = { height = 1, speed = 0.5 },
  inputs = function(rng, n) return rng:uniform({ n, 1 }, -2.8, 2.8) end,
  truth = function(p, x) return (x * p.speed):sin() * p.height end,
}

local FAR_SHARE = 0.15 -- of the points on the line. The others crowd in its middle, which favours FRM.

SHAPES.line = {
  params = { slope = 0.5, offset = 0 },
  spreads = { slope = 1.5, offset = 0.3 },
  inputs = function(rng, n)
    local is_far = rng:bernoulli({ n, 1 }, FAR_SHARE)
    return rng:uniform({ n, 1 }, -1, 1) * is_far:where(2.8, 0.6)
  end,
  truth = function(p, x) return x * p.slope + p.offset end,
}

---@param name string
---@return DataShape? shape nil for a sketch
function shapes.named(name)
  return SHAPES[name]
end

---@param shape DataShape
---@param rng Rng
---@param n integer
---@param amount number
---@return table params each [n, 1]
local function own_parameters(shape, rng, n, amount)
  local params = {}
  for name, value in pairs(shape.params) do
    params[name] = rng:child(name):normal { n, 1 } * (amount * shape.spreads[name]) + value
  end
  return params
end

---@param shape DataShape
---@param y Tensor
---@param rng Rng
---@param amount number
---@return Tensor y for classes, that share of the labels is drawn again at random
local function with_output_noise(shape, y, rng, amount)
  if not shape.classes then return y + rng:normal(y:shape()) * amount end
  local is_redrawn = rng:uniform(y:shape()):lt(amount)
  return is_redrawn:where(random_groups(rng, #y, shape.classes) + 1, y)
end

---The noise has a stream of its own, so the same points stay on screen while its knobs are turned.
---@param shape DataShape
---@param noise { noise_in: "outputs"|"inputs"|"parameters", noise: number }
---@param rng Rng
---@param n integer
---@return Dataset
function shapes.sample(shape, noise, rng, n)
  local x = shape.inputs(rng:child "inputs", n)
  local noise_rng = rng:child "noise"
  local params = shape.params
  if noise.noise_in == "parameters" then params = own_parameters(shape, noise_rng, n, noise.noise) end
  local y = shape.truth(params, x)
  if noise.noise_in == "outputs" then y = with_output_noise(shape, y, noise_rng, noise.noise) end
  if noise.noise_in == "inputs" then x = x + noise_rng:normal(x:shape()) * noise.noise end
  return frm.dataset { x = x, y = y }
end

return shapes
