-- The two pictures by which analysts check least squares: are the errors normal, and does one row steer the fit?
local create = require "frm.tensor.create"
local core = require "frm.core"
local figure = require "frm.figure"
local methods = require "frm.analysis.methods"
local reshaping = require "frm.tensor.reshaping"
local student = require "frm.tensor.student"
local tree = require "frm.base.tree"

local diagnostics = {}

local MOST_QUANTILES, EXTREMES = 300, 40 -- of a long table, the extreme rows at each end are all drawn
local MOST_POINTS = 3000
local NAMED_ROWS = 3
local LARGE_COOK = 0.5
local FITTED_EXACTLY = 1e-8
local RESIDUAL = "residual, in standard deviations"

---@class Influence each [rows], of the rows that least squares does not fit exactly
---@field residuals Tensor each over its own standard deviation
---@field leverages Tensor
---@field distances Tensor Cook's
---@field lines Tensor

---@param analysis Analysis
---@return Influence? influence nil if the fit leaves no residuals to speak of
function diagnostics.influence(analysis)
  local erm = analysis.estimates.erm
  if analysis.estimates.adaptive.obstacle == "exact" or erm.spare < 1 then return nil end
  local own = methods.residuals(analysis.form, erm, analysis.data)
  local left = 1 - own.leverages
  local residuals = own.residuals / erm.deviation / (own.spreads * left):sqrt()
  local is_usable = left:gt(FITTED_EXACTLY) * residuals:isfinite()
  local count = math.floor(is_usable:sum():item())
  if count == 0 then return nil end
  local usable = is_usable:eq(0):argsort():slice(1, 1, count)
  local distances = residuals:square() * own.leverages / left / erm.regression.rank
  return {
    residuals = residuals:take(usable), leverages = own.leverages:take(usable), distances = distances:take(usable),
    lines = analysis.data.lines:take(usable),
  }
end

---@param count integer
---@return Tensor ranks to draw
local function ranks_of(count)
  if count <= MOST_QUANTILES then return create.range(count) end
  local middle = create.linspace(EXTREMES + 1, count - EXTREMES, MOST_QUANTILES - 2 * EXTREMES):floor()
  return reshaping.concat { create.range(EXTREMES), middle, create.range(count - EXTREMES + 1, count) }
end

---@param share number
---@return number value below which the standard normal distribution has that share
local function normal_quantile(share)
  local distance = student.reach(math.abs(2 * share - 1), math.huge)
  return share < 0.5 and -distance or distance
end

---@param influence Influence
---@return Figure
function diagnostics.quantiles(influence)
  local count = #influence.residuals
  local ranks = ranks_of(count)
  local expected = core.tensor(tree.map(((ranks - 0.5) / count):totable(), normal_quantile))
  local ends = core.tensor { expected:min(), expected:max() }
  return figure.figure {
    title = "Q-Q plot", note = "ERM's residuals, in order", x = "what normal noise would give", y = RESIDUAL,
    { kind = "line", x = ends, y = ends, dashed = true, label = "normal noise" },
    { kind = "points", x = expected, y = influence.residuals:sort():take(ranks), color = "erm", marker = "dot" },
  }
end

---@param drawn Figure
---@param widest number of the leverages
---@param rank number
local function add_cook_curves(drawn, widest, rank)
  local leverages = create.linspace(widest / 200, widest, 100)
  local residuals = (LARGE_COOK * rank * (1 - leverages) / leverages):sqrt()
  local label = ("Cook's distance of %g"):format(LARGE_COOK)
  for _, side in ipairs { 1, -1 } do
    drawn:add { kind = "line", x = leverages, y = residuals * side, dashed = true, label = side == 1 and label or nil }
  end
end

---@param influence Influence
---@param rank number of the fit
---@return Figure
function diagnostics.leverage(influence, rank)
  local strongest_first = (-influence.distances):argsort()
  local count = #strongest_first
  local shown = strongest_first:slice(1, 1, math.min(count, MOST_POINTS // 2))
  if count > #shown then
    local others = create.linspace(#shown + 1, count, math.min(count - #shown, MOST_POINTS // 2)):floor()
    shown = reshaping.concat { shown, strongest_first:take(others) }
  end
  local leverages, residuals = influence.leverages:take(shown), influence.residuals:take(shown)
  local reach = 1.15 * residuals:abs():max():item()
  local widest = 1.2 * leverages:max():item()
  local drawn = figure.figure {
    title = "Leverage", note = "the rows that steer ERM most",
    x = { label = "leverage: how unusual the row's inputs are", min = 0, max = widest },
    y = { label = RESIDUAL, min = -reach, max = reach },
    { kind = "points", x = leverages, y = residuals, color = "dim" },
  }
  add_cook_curves(drawn, math.min(widest, 1), rank)
  for place = 1, math.min(NAMED_ROWS, count) do
    local x, y = leverages[place]:item(), residuals[place]:item()
    local line = influence.lines:take(shown[place]):item()
    drawn:add { kind = "points", x = { x }, y = { y }, color = "erm" }
    drawn:add { kind = "text", x = x + widest / 50, y = y, text = ("line %d"):format(line), color = "erm" }
  end
  return drawn
end

return diagnostics
