-- The statistics that people write under a column, and how well a cell matches one.
local check = require "frm.base.check"

---A column's numbers, down to some row.
---@class Series: core.Moments
---@field values number[] those of the last rows; sorted, if they are all that there are
local Series = {}
Series.__index = Series

local statistics = {}

local RELATIVE_SLACK = 1e-6 -- for figures that were worked out in single precision
local UNKNOWN = 0 / 0

---@param value number
---@return number unit of its last digit. Final zeros are taken for rounding only after three other digits.
local function unit_of(value)
  local decimals, exponent = ("%.11e"):format(value):match "%d%p(%d-)0*e(.*)"
  local leading = tonumber(exponent)
  local coarsest = math.max(0, leading - 2)
  return 10.0 ^ math.min(leading - #decimals, coarsest)
end

---@param before core.Moments
---@param cells core.Cell[]
---@param rows integer how many of the cells to take in
---@return Series
function statistics.series(before, cells, rows)
  local self = setmetatable(check.merge(before, { values = {} }), Series)
  for row = 1, rows do self:take(cells[row]) end
  if before.count == 0 then table.sort(self.values) end
  return self
end

---Leaves `values` unsorted.
---@param cell core.Cell
function Series:take(cell)
  if type(cell) ~= "number" then return end
  if self.count == 0 then self.origin = cell end
  self.count = self.count + 1
  self.sum = self.sum + (cell - self.origin)
  self.squares = self.squares + (cell - self.origin) ^ 2
  if cell < self.least then self.least = cell end
  if cell > self.greatest then self.greatest = cell end
  self.values[#self.values + 1] = cell
end

---@param cell core.Cell
function Series:extend(cell)
  self:take(cell)
  local values = self.values
  if #values < self.count then return end
  local at = #values
  while at > 1 and values[at - 1] > values[at] do
    values[at - 1], values[at] = values[at], values[at - 1]
    at = at - 1
  end
end

---@return number
function Series:total()
  return self.origin * self.count + self.sum
end

---@return number
function Series:mean()
  return self.origin + self.sum / self.count
end

---@param lost integer degrees of freedom
---@return number
function Series:variance(lost)
  return (self.squares - self.sum ^ 2 / self.count) / (self.count - lost)
end

---@param share number
---@return number quantile as spreadsheets, R and pandas interpolate it; NaN if not all values are at hand
function Series:quantile(share)
  if #self.values < self.count then return UNKNOWN end
  local position = 1 + share * (self.count - 1)
  local below = self.values[math.floor(position)]
  local above = self.values[math.ceil(position)]
  return below + (above - below) * (position % 1)
end

---@param value number
---@return number tolerance within which a figure is rounded to this value
function statistics.rounding(value)
  return unit_of(value) / 2 + RELATIVE_SLACK * math.abs(value)
end

---How unlikely an ordinary cell is to lie so near to a given figure, in powers of ten.
---@param value number
---@param tolerance number
---@return number
function Series:surprise(value, tolerance)
  local range = math.max(self.greatest, value) - math.min(self.least, value)
  local ties = -1 -- a least, greatest or middle value stands above once in any case
  for _, other in ipairs(self.values) do
    if math.abs(other - value) <= tolerance then ties = ties + 1 end
  end
  local chance_by_width = 2 * tolerance / (range + 2 * tolerance)
  return -math.log(math.max(chance_by_width, ties / math.max(#self.values, 1)), 10)
end

---@param value number
---@return boolean finer it has more decimals than any of the values
function Series:is_finer(value)
  local unit = unit_of(value)
  if unit >= 1 then return false end
  for _, other in ipairs(self.values) do
    if unit_of(other) <= unit then return false end
  end
  return true
end

---@param value number
---@return boolean
function Series:spans(value)
  return value >= self.least and value <= self.greatest
end

---@class Statistic
---@field name string
---@field words string[] patterns of its usual labels, which only add to what the numbers show
---@field of fun(series: Series): number

---@param name string
---@param words string[]
---@param of fun(series: Series): number
---@return Statistic
local function statistic(name, words, of)
  return { name = name, words = words, of = of }
end

local SPREAD_WORDS = { "^sd$", "^std", "^standarddev" }
local VARIANCE_WORDS = { "^var$", "^variance" }

statistics.SUM = statistic("sum", { "^sum", "^total", "total$", "^overall", "^all$" }, Series.total)

---@type Statistic[]
statistics.ALL = {
  statistics.SUM,
  statistic("mean", { "^mean", "^average", "^avg", "^total", "total$", "^overall", "^all$" }, Series.mean),
  statistic("median", { "^median", "^médian" }, function(series) return series:quantile(0.5) end),
  statistic("minimum", { "^min$", "^minim", "^mín" }, function(series) return series.least end),
  statistic("maximum", { "^max$", "^maxim", "^máx" }, function(series) return series.greatest end),
  statistic("count", { "^n$", "^count$" }, function(series) return series.count end),
  statistic("standard deviation", SPREAD_WORDS, function(series) return math.sqrt(series:variance(1)) end),
  statistic("standard deviation", SPREAD_WORDS, function(series) return math.sqrt(series:variance(0)) end),
  statistic("variance", VARIANCE_WORDS, function(series) return series:variance(1) end),
  statistic("variance", VARIANCE_WORDS, function(series) return series:variance(0) end),
  statistic("standard error", { "^sem?$", "^stde", "^standarderr" }, function(series)
    return math.sqrt(series:variance(1) / series.count)
  end),
  statistic("coefficient of variation", { "^cv$", "^rsd$" }, function(series)
    return math.sqrt(series:variance(1)) / series:mean()
  end),
  statistic("coefficient of variation", { "^cv$", "^rsd$" }, function(series)
    return 100 * math.sqrt(series:variance(1)) / series:mean()
  end),
  statistic("range", { "^range$" }, function(series) return series.greatest - series.least end),
  statistic("lower quartile", {}, function(series) return series:quantile(0.25) end),
  statistic("upper quartile", {}, function(series) return series:quantile(0.75) end),
}

return statistics
