-- Each row's smallest change to the parameters, in the functional metric, that fits it (Eq. 10).
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local graphs = require "frm.risk.graphs"
local jacobian = require "frm.risk.jacobian"
local metric = require "frm.risk.metric"
local reshaping = require "frm.tensor.reshaping"
local spreads = require "frm.risk.spreads"
local weighting = require "frm.risk.weighting"

local adapt = {}

local MOST_RESTORATIONS, MOST_SLIDES = 40, 200
local LEAST_STRIDE, LONGEST_STRIDE = 1e-7, 10
local ROUNDING = { f32 = 1e-6, f64 = 1e-14 }
local STILL_FITS = 100 -- times the tolerance that restoring aims for
local FLAT = 1e4 -- times the rounding: a smaller gain shows only in the slide

---@alias Adapting { leaves: Tensor[], metric: Metric }
---@alias Move Tensor [rows, 2, P]: each row's change, and M times it, so that M itself is never needed

---@class Standing where each row is, and where the linearized model would send it
---@field at Move
---@field restore Move the shortest step that fits the row
---@field slide Move the step to the shortest change with the same output
---@field misfit Tensor [rows, 1, 1]

---@param problem Problem
---@param fitted Adapting
---@param rows Batch|{ at?: Move }
---@param floor number
---@return Standing|{ restore: Move }
local function stand(problem, fitted, rows, floor)
  local changes = rows.at and rows.at:slice(2, 1, 1)
  local changed = changes and problem:unflatten(changes:squeeze(2), problem.adapted)
  local output, blocks = graphs.linearize(problem, fitted.leaves, rows, nil, changed)
  local dense = jacobian.dense(blocks)
  local residuals = problem:residuals(output, rows.y):unsqueeze(3)
  local weights = weighting.of(graphs.spread_under(problem, fitted.metric, blocks), floor)
  local function shortest(needed)
    local pull = (dense * weighting.solve(weights, needed)):sum(2)
    return reshaping.stack({ metric.solver(fitted.metric).solve(fitted.metric, problem, pull), pull }, 2)
  end
  if not changes then return { restore = shortest(residuals) } end
  return {
    at = rows.at, restore = shortest(residuals), slide = shortest(dense:matmul(changes:transpose())) - rows.at,
    misfit = residuals:norm({ 2, 3 }, true),
  }
end

---@param problem Problem
---@param fitted Adapting
---@param rows Batch
---@param at? Move by default none, for the first-order step, which honours `floor`
---@return Standing
local function stand_all(problem, fitted, rows, at)
  local floor = at and 0 or problem.floor
  local function stand_part(fixed, part) return stand(problem, fixed, part, floor) end
  local values_for_each_row = problem.adapted_size * (problem:inspect(rows).outputs + 6)
  local all = { x = rows.x, y = rows.y, at = at }
  return spreads.by_parts(problem, "adapt", fitted, all, stand_part, values_for_each_row)
end

---@param problem Problem
---@param fitted Adapting
---@param rows Batch
---@return Tensor changes [rows, P], to first order
function adapt.linearized(problem, fitted, rows)
  return stand_all(problem, fitted, rows).restore:slice(2, 1, 1):squeeze(2)
end

---@param a Move
---@param b Move
---@return Tensor product a' M b for each row, [rows, 1, 1]
local function inner(a, b)
  return (a:slice(2, 1, 1) * b:slice(2, 2, 2)):sum(3, true)
end

---@param better Tensor
---@param tried Standing
---@param standing Standing
---@return Standing
local function choose(better, tried, standing)
  local chosen = {}
  for name, values in pairs(standing) do chosen[name] = better:where(tried[name], values) end
  return chosen
end

---Newton's steps onto the parameters that fit each row, shortened where they overshoot.
---@param stand_at fun(at: Move): Standing
---@param at Move
---@param tolerance Tensor
---@return Standing
local function restore(stand_at, at, tolerance)
  local standing = stand_at(at)
  local stride = create.ones(standing.misfit:shape(), at:dtype())
  for _ = 1, MOST_RESTORATIONS do
    local moving = standing.misfit:gt(tolerance) * stride:gt(LEAST_STRIDE)
    if moving:max():item() == 0 then break end
    local tried = stand_at(standing.at + standing.restore * stride)
    local better = tried.misfit:lt(standing.misfit)
    standing = choose(better, tried, standing)
    stride = better:where((stride * 2):minimum(1), stride / 4)
  end
  return standing
end

---Fits each row, then slides along the parameters that fit it while the change gets shorter, with
---Barzilai and Borwein's step length.
---@param problem Problem
---@param fitted Adapting
---@param rows Batch
---@return Tensor changes [rows, P]
---@return Tensor unfitted 1 for each row that no parameters were found to fit
function adapt.exact(problem, fitted, rows)
  local dtype = problem.model.dtype
  local outputs = problem:inspect(rows).outputs
  if outputs > problem.adapted_size then
    check.fail("adaptations: %d parameters cannot fit %d outputs exactly", problem.adapted_size, outputs)
  end
  local rounding = ROUNDING[dtype]
  local function stand_at(at) return stand_all(problem, fitted, rows, at) end
  local start = create.zeros({ #rows.x, 2, problem.adapted_size }, dtype)
  local tolerance = (stand_at(start).misfit:max() + rows.y:abs():max()) * rounding
  local standing = restore(stand_at, start, tolerance)
  local stride = standing.misfit:le(tolerance * STILL_FITS)
  for _ = 1, MOST_SLIDES do
    local length = inner(standing.at, standing.at)
    local gap = inner(standing.slide, standing.slide)
    local moving = gap:gt(length * rounding ^ 1.5) * stride:gt(LEAST_STRIDE)
    if moving:max():item() == 0 then break end
    local tried = restore(stand_at, standing.at + standing.slide * stride, tolerance)
    local gain = length - inner(tried.at, tried.at)
    local flat = gain:abs():lt(length * rounding * FLAT)
    local shorter = flat:where(inner(tried.slide, tried.slide):lt(gap), gain:gt(0))
    local better = tried.misfit:le(tolerance * STILL_FITS) * shorter
    local step = tried.at - standing.at
    local secant = inner(step, step) / inner(step, standing.slide - tried.slide)
    stride = better:where(secant:gt(0):where(secant:minimum(LONGEST_STRIDE), 1), stride / 4)
    standing = choose(better, tried, standing)
  end
  return standing.at:slice(2, 1, 1):squeeze(2), standing.misfit:gt(tolerance * STILL_FITS):flatten()
end

return adapt
