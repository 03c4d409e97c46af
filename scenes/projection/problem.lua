-- The problem of the projection scene: an odd-shaped cloud P of parameters, rows drawn from it, and its projection.
local frm = require "frm"

local problem = {}

---@class CloudShape
---@field bend number 1 for the crescent, 0 for a straight cloud
---@field lopsided number 1 spreads the parameters evenly along it; more crowds them at its head
---@field tail_b number where its tail ends, in units of the spread
---@field tail_c number

---@class Projection
---@field model Model
---@field centre Model P's projection
---@field variance number of P's functions about that
---@field source Generator of rows

problem.CRESCENT = { bend = 1, lopsided = 2, tail_b = 2, tail_c = 1.25 }
problem.GRID = frm.linspace(-0.995, 0.995, 200):unsqueeze(2) -- stands for uniform inputs

local ROWS = 200
local DRAWS = 20000 -- that stand for all of P
local THICKNESS = 0.1 -- of the cloud, in units of the spread
local MODELS = { curve = frm.formula "exp(b * x) + c", line = frm.formula "b * x + c" }

---A parabola, whose tail is then pulled to its place. The nearer a point is to the tail, the more it moves.
---@param rng Rng
---@param count integer
---@param spread number
---@param shape CloudShape
---@return { b: Tensor, c: Tensor }
function problem.draw_parameters(rng, count, spread, shape)
  local position = rng:uniform { count } ^ shape.lopsided -- from 0 at the head to 1 at the tail
  local pull = position:square()
  local along = position * 3 - 1
  local across = ((along - 0.5):square() - 1) * shape.bend
  local b = along + pull * (shape.tail_b - problem.CRESCENT.tail_b)
  local c = across + pull * (shape.tail_c - problem.CRESCENT.tail_c * shape.bend)
  return {
    b = 1 + spread * (b + rng:normal({ count }, 0, THICKNESS)),
    c = spread * (c + rng:normal({ count }, 0, THICKNESS)),
  }
end

---@param model Model
---@param params { b: Tensor, c: Tensor }
---@return Tensor functions [count, inputs]
function problem.functions_of(model, params)
  local function outputs(b, c) return model:with { b = b, c = c } (problem.GRID):flatten() end
  return frm.per_row(outputs)(params.b, params.c)
end

---The risk of Eq. 1, and so Eq. 6, is least at the best fit to P's mean function.
---@param knobs { model: string, spread: number }
---@param shape CloudShape
---@return Projection
function problem.pose(knobs, shape)
  local model = MODELS[knobs.model]
  local function draw(rng, count) return problem.draw_parameters(rng, count, knobs.spread, shape) end
  local drawn = problem.functions_of(model, draw(frm.rng(1), DRAWS))
  local centre = frm.fit(model, frm.dataset { x = problem.GRID, y = drawn:mean(1) }).model
  return {
    model = model, centre = centre, variance = (drawn - centre(problem.GRID):flatten()):square():mean():item(),
    source = frm.data.fgm {
      model = model, rows = ROWS, params = draw, inputs = function(rng, n) return rng:uniform({ n, 1 }, -1, 1) end,
    },
  }
end

---@param posed Projection
---@param exact Model
---@param taylor Model
---@param erm Model
---@return table<string, number> distances between functions, as shares of P's from its projection
function problem.distances(posed, exact, taylor, erm)
  local function apart(a, b)
    return math.sqrt((a(problem.GRID) - b(problem.GRID)):square():mean():item() / posed.variance)
  end
  return {
    gap = apart(exact, taylor), exact = apart(exact, posed.centre), taylor = apart(taylor, posed.centre),
    erm = apart(erm, posed.centre),
  }
end

return problem
