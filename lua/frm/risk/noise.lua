-- Adaptive FRM: each row's spread is a mix of three parts, whose shares are learned.
-- docs/mathematics.md has the definitions.
local core = require "frm.core"
local create = require "frm.tensor.create"
local jacobian = require "frm.risk.jacobian"
local risk = require "frm.risk.graphs"
local spreads = require "frm.risk.spreads"
local tree = require "frm.base.tree"
local weighting = require "frm.risk.weighting"

local noise = {}

noise.PARTS = { "offset", "function", "slope" }

---@class Noise
---@field shares Tensor [3], in the order of PARTS
---@field mean_spread Tensor of FRM's S
---@field scales Tensor[] 1 / H_jj over the number of varying columns, for each adapted parameter
---@field variance? Tensor of a held-out row whose spread is 1
---@field note? string why nothing was learned

local LEAST_SPARE_ROWS = 3

---@param plain core.Regression the unweighted one
---@param slope_part Tensor
---@param target_length number
---@return string? note why the shares cannot be learned
function noise.obstacle(plain, slope_part, target_length)
  local reason = plain.rows - plain.rank < LEAST_SPARE_ROWS and "fewer than 3 rows are spare"
    or plain.residual_length <= 1e-13 * math.max(target_length, plain.target_length) and "the fit is exact"
    or slope_part:sum():item() == 0 and "no input varies"
  return reason and reason .. ", so adaptive FRM puts all the noise in the offset, as ERM does" or nil
end

---@param shares Tensor
---@return table<string, number>
function noise.named(shares)
  local named = {}
  for i, share in ipairs(shares:totable()) do named[noise.PARTS[i]] = share end
  return named
end

---Needs a trace.
---@param blocks Jacobian the anchors'
---@return Tensor[] scales
local function slope_scales(blocks)
  local squares, varying = jacobian.column_moments(blocks)
  local count = varying[1]:sum()
  for i = 2, #varying do count = count + varying[i]:sum() end
  return tree.map(squares, function(square, i) return varying[i] / ((square + square:eq(0)) * count:maximum(1)) end)
end

---@param shares Tensor
---@param function_part Tensor
---@param slope_part Tensor
---@return Spread
local function mix(shares, function_part, slope_part)
  shares = shares:astype(slope_part:dtype())
  return { matrix = (shares[1] + shares[2] * function_part + shares[3] * slope_part):reshape { -1, 1, 1 } }
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param scales Tensor[]
---@return { slope: Tensor, residuals?: Tensor }
local function examine(problem, leaves, rows, scales)
  return spreads.by_parts(problem, "slope", { leaves = leaves, scales = scales }, { x = rows.x, y = rows.y },
    function(at, part)
      local output, blocks = risk.linearize(problem, at.leaves, part)
      return {
        slope = jacobian.weighted_squares(blocks, at.scales),
        residuals = part.y and problem:residuals(output, part.y):flatten(),
      }
    end)
end

---@param spread Spread
---@return Tensor part [rows], with mean 1
---@return Tensor mean
local function function_part(spread)
  local mean = spread.matrix:mean()
  mean = mean + mean:eq(0)
  return spread.matrix:flatten() / mean, mean
end

---@param learned Noise gets its shares
---@param design Tensor without columns, for held-out rows
---@param y Tensor
---@param part Tensor
---@param seen { slope: Tensor, residuals: Tensor }
local function learn_shares(learned, design, y, part, seen)
  local residuals = seen.residuals:astype "f64"
  local plain = core.regress(design, residuals, {})
  learned.note = noise.obstacle(plain, seen.slope, y:astype("f64"):norm():item())
  local fitted = learned.note and plain
    or core.regress(design, residuals, { function_part = part:astype "f64", slope_part = seen.slope:astype "f64" })
  learned.shares = fitted.shares or core.tensor { 1, 0, 0 }
  if design:size() == 0 then learned.variance = core.tensor(fitted.residual_length ^ 2 / #y) end
end

---Each row's weight under either functional risk.
---@param problem Problem
---@param leaves Tensor[]
---@param rows Rows adaptive FRM learns from `held`, if they are there
---@param rng? Rng samples anchors; without it, all are used
---@return Weighting
---@return Noise?
function noise.weighting(problem, leaves, rows, rng)
  local spread = spreads.all(problem, leaves, rows, rng)
  if problem.options.risk ~= "adaptive" then
    return problem:compiled("weigh", function(own) return risk.weighting(problem, own) end)(spread)
  end
  local anchors =
    rng and spreads.anchors(problem, rows, rng:child "noise") or rows.anchors or { x = rows.x, y = rows.y }
  local scales = problem:compiled("scales", function(at, own)
    return slope_scales(select(2, risk.linearize(problem, at, own)))
  end)(leaves, anchors)
  local part, mean = function_part(spread)
  local learned, seen = { scales = scales, mean_spread = mean }, examine(problem, leaves, rows, scales)
  if rows.held then
    local held_part, held_mean = function_part(spreads.against(problem, leaves, rows.held, anchors))
    learned.mean_spread = held_mean
    learn_shares(learned, create.zeros { #held_part, 0 }, rows.held.y, held_part,
      examine(problem, leaves, rows.held, scales))
  else
    learn_shares(learned, problem:design(leaves, rows):astype "f64", rows.y, part, seen)
  end
  return weighting.of(mix(learned.shares, part, seen.slope), problem.options.floor or 0), learned
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch any
---@param anchors Batch
---@param learned Noise
---@return Spread
function noise.spread(problem, leaves, rows, anchors, learned)
  local part = spreads.against(problem, leaves, rows, anchors).matrix:flatten() / learned.mean_spread
  return mix(learned.shares, part, examine(problem, leaves, rows, learned.scales).slope)
end

---The same as a graph, differentiable in all but the shares. Needs a trace.
---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param anchors? Batch
---@param shares Tensor
---@return Spread
---@return Tensor output
function noise.traced_spread(problem, leaves, rows, anchors, shares)
  local spread, output = risk.spread(problem, leaves, rows, anchors)
  local scales = slope_scales(select(2, risk.linearize(problem, leaves, anchors or rows)))
  local slope = jacobian.weighted_squares(select(2, risk.linearize(problem, leaves, rows)), scales)
  return mix(shares, function_part(spread), slope), output
end

return noise
