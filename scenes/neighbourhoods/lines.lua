-- Four ways to give every neighbourhood a line.
local frm = require "frm"
local sales = require "neighbourhoods.sales"

local lines = {}

---One line, or one for each neighbourhood.
---@class PriceLines
---@field price Tensor of a house of the typical area, in dollars
---@field slope Tensor in dollars a square foot

lines.TYPICAL_AREA = 1500 -- the mean, in square feet
lines.METHODS = { "erm", "own", "intercepts", "grouped" }
lines.STYLES = {
  erm = { label = "one line", color = "erm" },
  own = { label = "own line", color = "accent", marker = "circle" },
  intercepts = { label = "own offset", color = "adaptive" },
  grouped = { label = "grouped FRM", color = "frm" },
}

local COUNT = #sales.NAMES
local TYPICAL = frm.full({ COUNT, 1 }, lines.TYPICAL_AREA)

local FITTERS = {}
for _, risk in ipairs { "erm", "intercepts", "grouped" } do
  FITTERS[risk] = frm.fitter(frm.linear(1), { risk = risk, quiet = true })
end

---@param predict fun(areas: Tensor): Tensor
---@return PriceLines
local function lines_of(predict)
  local price = predict(TYPICAL):flatten()
  return { price = price, slope = predict(TYPICAL + 1):flatten() - price }
end

---Least squares in each neighbourhood alone. What its sales cannot determine is taken from the line for all: the slope
---if they have only one area, and the whole line if there are none.
---@param known Dataset
---@param for_all PriceLines
---@return PriceLines
local function own_lines(known, for_all)
  local counts = sales.counts(known)
  local mean_area = sales.totals(known, known.x) / counts
  local mean_price = sales.totals(known, known.y) / counts
  local centred = known.x:flatten() - mean_area:take(known.group)
  local squares = sales.totals(known, centred:square())
  local slope = squares:gt(0):where(sales.totals(known, centred * known.y:flatten()) / squares, for_all.slope)
  local price = counts:gt(0):where(mean_price + slope * (lines.TYPICAL_AREA - mean_area), for_all.price)
  return { price = price, slope = slope }
end

---@param known Dataset
---@return table<string, PriceLines> by method; `shared` is the centre of grouped FRM's
function lines.fit(known)
  local for_all = FITTERS.erm(known)
  local intercepts = FITTERS.intercepts(known) --[[@as GroupedFit]]
  local grouped = FITTERS.grouped(known) --[[@as GroupedFit]]
  local fitted = {
    erm = lines_of(function(areas) return for_all:predict(areas) end),
    intercepts = lines_of(function(areas) return intercepts:predict(areas, sales.NAMES) end),
    grouped = lines_of(function(areas) return grouped:predict(areas, sales.NAMES) end),
    shared = lines_of(function(areas) return grouped.model(areas) end),
  }
  fitted.own = own_lines(known, fitted.erm)
  return fitted
end

---@param fitted PriceLines
---@param places Tensor|integer[] of a neighbourhood for each area
---@param areas Tensor
---@return Tensor prices
function lines.predict(fitted, places, areas)
  return fitted.price:take(places) + fitted.slope:take(places) * (areas:flatten() - lines.TYPICAL_AREA)
end

---@param from PriceLines
---@param to PriceLines
---@param share number of the way
---@return PriceLines
function lines.between(from, to, share)
  return { price = from.price + share * (to.price - from.price), slope = from.slope + share * (to.slope - from.slope) }
end

return lines
