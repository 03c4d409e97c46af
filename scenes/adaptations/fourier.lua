-- A short Fourier series, points that each come from their own, and the two ways to pass through all of them.
local frm = require "frm"

local WAVES = 2 -- frequencies of the model
local SPIKY_WAVES = 200 -- and of the over-parameterized one
local GRID = frm.linspace(0, 1, 601):unsqueeze(2)

local fourier = { GRID = GRID }

local waves = frm.nn.fourier(WAVES, 1)
local all_waves = frm.nn.fourier(SPIKY_WAVES, 1)
local SMOOTH = ((frm.range(2 * SPIKY_WAVES) - 1) % SPIKY_WAVES):lt(WAVES) -- which of all_waves are in waves

---@param x Tensor
---@return Tensor features [rows, 5]
local function features(x)
  return frm.concat({ waves(x), frm.ones { #x, 1 } }, 2)
end

local series = frm.model {
  params = { weights = { 1, 0.5, 0.3, -0.4, 0 } },
  forward = function(p, x) return (features(x) * p.weights):sum(2, true) end,
}

---@param weights Tensor
---@return Tensor values on the grid
function fourier.curve(weights)
  return series:with { weights = weights } (GRID)
end

---Points crowd the middle, so that they differ in how far they can move the series.
---@param knobs table
---@param rng Rng
---@return Dataset
function fourier.sample(knobs, rng)
  return frm.data.fgm {
    model = series, rows = knobs.points, noise = knobs.noise,
    inputs = function(input_rng, n) return input_rng:uniform({ n, 2 }):mean(2, true) end,
  }:sample(rng)
end

---@param design Tensor the features of the data
---@param at Tensor those of some places
---@return Tensor directions [places, 5] in which the weights move each place's value most cheaply
local function cheapest_directions(design, at)
  local metric = design:transpose():matmul(design) / #design
  return metric:solve(at:transpose()):transpose()
end

---Eq. 10 by alternation: each point moves the centre as little as it can, and the centre goes to their mean.
---@param data Dataset
---@return { centre: Tensor, adapted: Tensor, move: fun() } hyper_model
function fourier.start_hyper_model(data)
  local design = features(data.x)
  local hyper = { centre = frm.zeros { 2 * WAVES + 1 } }
  local directions = cheapest_directions(design, design)
  directions = directions / (directions * design):sum(2, true)
  function hyper.move()
    if hyper.adapted then hyper.centre = hyper.adapted:mean(1) end
    hyper.adapted = hyper.centre + directions * (data.y - (design * hyper.centre):sum(2, true))
  end
  hyper.move()
  return hyper
end

---@param x Tensor
---@param data Dataset
---@return Tensor spreads [rows, 1] as FRM finds them from the data's inputs, where their mean is 1
local function spreads(x, data)
  local at = features(x)
  return (cheapest_directions(features(data.x), at) * at):mean(2, true)
end

---The interpolant of least norm, where gradient descent from 0 ends, when many faint waves join the model's.
---@param data Dataset
---@param strength number of the faint waves together, against one of the model's
---@param follows_spread? boolean the faint waves are stronger where FRM's spread is larger
---@return Tensor stable its part in the model's waves, on the grid
---@return Tensor spiky the rest
function fourier.interpolate(data, strength, follows_spread)
  local function faint(x)
    local even = all_waves(x) * (1 - SMOOTH) * math.sqrt(strength / (SPIKY_WAVES - WAVES))
    return follows_spread and even * spreads(x, data):sqrt() or even
  end
  local design = frm.concat({ features(data.x), faint(data.x) }, 2)
  local dual = design:matmul(design:transpose()):solve(data.y)
  return features(GRID):matmul(features(data.x):transpose():matmul(dual)),
    faint(GRID):matmul(faint(data.x):transpose():matmul(dual))
end

---@param data Dataset
---@param risk string
---@return Tensor values on the grid of the series that frm.fit finds
function fourier.fitted(data, risk)
  return frm.fit(series, data, { risk = risk, quiet = true }):predict(GRID)
end

---@param data Dataset
---@param values Tensor on the grid
---@return Tensor misses [rows] of the points, each at its nearest place on the grid
function fourier.misses(data, values)
  local places = (data.x:flatten() * (#GRID - 1)):round() + 1
  return (values:take(places) - data.y):abs():flatten()
end

---@param values Tensor
---@return number root_mean_square
function fourier.size(values)
  return values:square():mean():sqrt():item()
end

return fourier
