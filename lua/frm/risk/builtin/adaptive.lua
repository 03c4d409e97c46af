-- Adaptive FRM: each row's spread is a mix of three parts, whose shares are learned from the residuals.
-- docs/mathematics.md has the definitions.
local anchors = require "frm.risk.anchors"
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local functional_risk = require "frm.risk.builtin.frm"
local graphs = require "frm.risk.graphs"
local jacobian = require "frm.risk.jacobian"
local risks = require "frm.risk"
local shares = require "frm.risk.shares"
local spreads = require "frm.risk.spreads"
local tree = require "frm.base.tree"
local weighting = require "frm.risk.weighting"

---@class Learned
---@field shares Tensor [3], in the order of shares.PARTS
---@field mean_spread Tensor of FRM's S
---@field scales Tensor[] 1 / H_jj over the number of varying columns, for each adapted parameter
---@field variance? number of a held-out row whose spread is 1
---@field note? string why nothing was learned

---Needs a trace.
---@param problem Problem
---@param leaves Tensor[]
---@param anchor_rows Batch
---@return Tensor[] scales
local function slope_scales(problem, leaves, anchor_rows)
  local _, blocks = graphs.linearize(problem, leaves, anchor_rows)
  local squares, varying = jacobian.column_moments(blocks)
  local count = varying[1]:sum()
  for i = 2, #varying do count = count + varying[i]:sum() end
  return tree.map(squares, function(square, i) return varying[i] / ((square + square:eq(0)) * count:maximum(1)) end)
end

---@param values Tensor the shares
---@param function_part Tensor
---@param slope_part Tensor
---@return Spread
local function mix(values, function_part, slope_part)
  local mixed = shares.mix(values:astype(slope_part:dtype()), function_part, slope_part)
  return { matrix = mixed:reshape { -1, 1, 1 } }
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param scales Tensor[]
---@return { slope: Tensor, residuals?: Tensor }
local function examine(problem, leaves, rows, scales)
  local function examine_part(fixed, part)
    local output, blocks = graphs.linearize(problem, fixed.leaves, part)
    return {
      slope = jacobian.weighted_squares(blocks, fixed.scales),
      residuals = part.y and problem:residuals(output, part.y):flatten(),
    }
  end
  local fixed = { leaves = leaves, scales = scales }
  return spreads.by_parts(problem, "slope", fixed, { x = rows.x, y = rows.y }, examine_part)
end

---@param spread Spread
---@return Tensor part [rows], with mean 1
---@return Tensor mean
local function function_part(spread)
  local mean = spread.matrix:mean()
  mean = mean + mean:eq(0)
  return spread.matrix:flatten() / mean, mean
end

---@param design Tensor without columns, for held-out rows
---@param y Tensor
---@param part Tensor
---@param seen { slope: Tensor, residuals: Tensor }
---@return Weighed
local function learn(design, y, part, seen)
  local residuals = seen.residuals:astype "f64"
  return shares.learn {
    x = design, y = residuals, plain = core.regress(design, residuals, {}),
    function_part = part:astype "f64", slope_part = seen.slope:astype "f64",
    target_length = y:astype("f64"):norm():item(),
  }
end

local learned_spreads = spreads.kind { learns = true, regress = shares.learn }

---@param problem Problem
---@param facts Facts
function learned_spreads.check(problem, facts)
  if problem.classifies or facts.outputs > 1 then
    check.fail('%s: adaptive FRM is for one output that is a quantity; use risk = "frm"', problem.where)
  end
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Rows the shares are learned from `held`, if they are there
---@param rng? Rng
---@return Weighting
---@return Learned
function learned_spreads.weigh(problem, leaves, rows, rng)
  local part, mean_spread = function_part(spreads.all(problem, leaves, rows, rng))
  local anchor_rows = anchors.draw(problem, rows, rng and rng:child "noise")
  local scales = problem:compiled("scales", function(...) return slope_scales(problem, ...) end)(leaves, anchor_rows)
  local seen = examine(problem, leaves, rows, scales)
  local held = rows.held
  local weighed, variance
  if held then
    local held_part
    held_part, mean_spread = function_part(spreads.against(problem, leaves, held, anchor_rows))
    weighed = learn(create.zeros { #held_part, 0 }, held.y, held_part, examine(problem, leaves, held, scales))
    variance = weighed.regression.residual_length ^ 2 / #held.y
  else
    weighed = learn(jacobian.design(problem, leaves, rows):astype "f64", rows.y, part, seen)
  end
  local learned = {
    shares = weighed.shares, note = weighed.note, scales = scales, mean_spread = mean_spread, variance = variance,
  }
  return weighting.of(mix(learned.shares, part, seen.slope), problem.floor), learned
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param anchor_rows Batch
---@param learned Learned
---@return Spread
function learned_spreads.at(problem, leaves, rows, anchor_rows, learned)
  local part = spreads.against(problem, leaves, rows, anchor_rows).matrix:flatten() / learned.mean_spread
  return mix(learned.shares, part, examine(problem, leaves, rows, learned.scales).slope)
end

---Differentiable in all but the shares.
---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param given Scoring
---@return Spread
---@return Tensor output
function learned_spreads.traced(problem, leaves, rows, given)
  local spread, output = graphs.spread(problem, leaves, rows, given)
  local scales = slope_scales(problem, leaves, given.anchors or rows)
  local _, blocks = graphs.linearize(problem, leaves, rows)
  return mix(given.shares, function_part(spread), jacobian.weighted_squares(blocks, scales)), output
end

return risks.public.risk {
  name = "adaptive", order = 3, squares = true, classes = true, spreads = learned_spreads,
  score = functional_risk.score,
}
