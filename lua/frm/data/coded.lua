-- Rows in which a column of categories is one number, its level's from 0, in place of many indicators.
-- Each function gives what it would on the indicators, at a cost that does not grow with their number.
local core = require "frm.core"
local create = require "frm.tensor.create"
local reshaping = require "frm.tensor.reshaping"
local tree = require "frm.base.tree"

local coded = {}

---@alias Levels integer[] for each column, its number of levels, or 0 for numbers. Without them, rows are not coded.

local LEAST_SAVED = 11 -- columns; indicators are as quick when codes would save fewer

---@param features Feature[]
---@return Levels? levels nil if the indicators are too few to be worth coding
function coded.levels(features)
  local saved = 0
  local levels = tree.map(features, function(feature) return feature.levels and #feature.levels or 0 end)
  for _, count in ipairs(levels) do saved = saved + math.max(count - 2, 0) end
  return saved >= LEAST_SAVED and levels or nil
end

---@class Factor
---@field column integer in the coded rows
---@field first integer of its indicators, among the encoded columns
---@field last integer

---@param levels Levels
---@return Factor[] factors
---@return { columns: integer[], encoded: integer[] } numbers their positions in coded and in encoded rows
local function lay_out(levels)
  local factors, numbers = {}, { columns = {}, encoded = {} }
  local done = 0
  for column, count in ipairs(levels) do
    if count == 0 then
      done = done + 1
      table.insert(numbers.columns, column)
      table.insert(numbers.encoded, done)
    else
      table.insert(factors, { column = column, first = done + 1, last = done + count - 1 })
      done = done + count - 1
    end
  end
  return factors, numbers
end

---@param x Tensor
---@param factor Factor
---@return Tensor positions of each row's level, from 1
local function levels_of(x, factor)
  return x:column(factor.column):flatten() + 1
end

---@param x Tensor
---@param levels? Levels
---@param weights Tensor a value or a row for each encoded column
---@return Tensor product of the encoded rows and the weights
function coded.product(x, levels, weights)
  if not levels then return x:matmul(weights) end
  local factors, numbers = lay_out(levels)
  local total = numbers.columns[1] and x:take(numbers.columns, 2):matmul(weights:take(numbers.encoded))
  for _, factor in ipairs(factors) do
    local part = weights:slice(1, factor.first, factor.last):pad(1, 1, 0):take(levels_of(x, factor))
    total = total and total + part or part
  end
  return total
end

---@param x Tensor
---@param levels? Levels
---@param scales Tensor one for each encoded column
---@return Tensor squared_lengths of the encoded rows times the scales
function coded.squared_lengths(x, levels, scales)
  if not levels then return core.reach(x:astype "f64", scales) end
  local factors, numbers = lay_out(levels)
  local total = create.zeros { #x }
  if numbers.columns[1] then total = (x:take(numbers.columns, 2) * scales:take(numbers.encoded)):square():sum(2) end
  for _, factor in ipairs(factors) do
    total = total + scales:slice(1, factor.first, factor.last):square():pad(1, 1, 0):take(levels_of(x, factor))
  end
  return total
end

---@param x Tensor
---@param levels Levels
---@param of_numbers Tensor a value for each coded column, of which those of numbers are used
---@param of_counts fun(counts: Tensor): Tensor from the number of rows that have each indicator
---@return Tensor values one for each encoded column
local function by_column(x, levels, of_numbers, of_counts)
  local ones = create.ones { #x }
  return reshaping.concat(tree.map(levels, function(count, column)
    if count == 0 then return of_numbers:slice(1, column, column) end
    return of_counts(ones:scatter(x:column(column):flatten() + 1, 1, count):slice(1, 2))
  end))
end

---@param x Tensor
---@param levels? Levels
---@return Tensor low of each encoded column
---@return Tensor high
function coded.range(x, levels)
  if not levels then return x:min(1), x:max(1) end
  return by_column(x, levels, x:min(1), function(counts) return counts:eq(#x) end),
    by_column(x, levels, x:max(1), function(counts) return counts:gt(0) end)
end

---@param x Tensor
---@param levels? Levels
---@param low Tensor
---@param high Tensor
---@return Tensor outside 1 for each row with a number beyond that range, or a level that the range excludes
function coded.is_outside(x, levels, low, high)
  if not levels then return (x:lt(low) + x:gt(high)):sum(2):gt(0) end
  local factors, numbers = lay_out(levels)
  local faults = create.zeros { #x }
  if numbers.columns[1] then
    faults = coded.is_outside(x:take(numbers.columns, 2), nil, low:take(numbers.encoded), high:take(numbers.encoded))
  end
  for _, factor in ipairs(factors) do
    local always, never = low:slice(1, factor.first, factor.last):gt(0), high:slice(1, factor.first, factor.last):lt(1)
    faults = faults + ((never - always):pad(1, 1, 0) + always:sum()):take(levels_of(x, factor))
  end
  return faults:gt(0)
end

---@param levels? Levels
---@param low Tensor of each encoded column
---@return Tensor row with those numbers, and each factor at its baseline if it is coded
function coded.lowest_row(levels, low)
  if not levels then return low end
  local _, numbers = lay_out(levels)
  if not numbers.columns[1] then return create.zeros { #levels } end
  return low:take(numbers.encoded):scatter(numbers.columns, 1, #levels)
end

---core.slope_part of the encoded rows.
---@param x Tensor
---@param levels? Levels
---@return Tensor part for each row
---@return Tensor scales for each encoded column
function coded.slope_part(x, levels)
  if not levels then return core.slope_part(x) end
  local _, scales = core.slope_part(x)
  local to_mean_one = scales * scales:gt(0):sum():sqrt()
  scales = by_column(x, levels, to_mean_one, function(counts)
    local varies = counts:gt(0) * counts:lt(#x)
    return varies * (#x / counts:maximum(1)):sqrt()
  end)
  scales = scales / scales:gt(0):sum():maximum(1):sqrt()
  return coded.squared_lengths(x, levels, scales), scales
end

return coded
