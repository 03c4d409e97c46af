-- The last rows of a table, and what their labels say about them.
local names = require "frm.data.table.names"
local numbers = require "frm.data.table.numbers"
local statistics = require "frm.data.table.statistics"

local tail = {}

local TOTALS = {
  total = true, totals = true, subtotal = true, grandtotal = true, totale = true, totaal = true, gesamt = true,
  summe = true, insgesamt = true, ["итого"] = true, ["合计"] = true, ["合計"] = true,
}

---@class TailColumn
---@field cells core.Cell[]
---@field before core.Moments
---@field is_numeric boolean
---@field is_fractional boolean
---@field plan core.ColumnPlan
---@field first_rows table<string, integer> where each text first stands; "" is a missing value
---@field first_without_digit number the first row whose text has none
---@field distinct integer[] for each row, the texts down to it
---@field series? Series

---@class TailRow
---@field position integer in the tail
---@field line integer
---@field label? string a text that no row above has
---@field label_column? TailColumn
---@field is_total boolean its label says so
---@field named table<Statistic, boolean> what its label may name
---@field numbers integer
---@field filled integer
---@field figures? Figure[]

---@param label string
---@return string
local function key_of(label)
  return (names.loosely(label):gsub("%p", ""))
end

---@param label string
---@return boolean
function tail.names_total(label)
  return TOTALS[key_of(label)] ~= nil
end

---@param label string
---@return table<Statistic, boolean>
local function statistics_named(label)
  local key = key_of(label)
  local named = {}
  for _, statistic in ipairs(statistics.ALL) do
    for _, pattern in ipairs(statistic.words) do
      if key:find(pattern) then named[statistic] = true end
    end
  end
  return named
end

---@param reader core.TableReader
---@param position integer
---@param surveyed core.Column
---@param plan core.ColumnPlan
---@return TailColumn
function tail.column(reader, position, surveyed, plan)
  local cells, before = reader:tail_cells(position)
  local column = {
    cells = cells,
    before = before,
    is_numeric = numbers.prevail(surveyed) or type(cells[1]) == "number",
    is_fractional = surveyed.fractional,
    plan = plan,
    first_rows = {},
    first_without_digit = math.huge,
    distinct = {},
  }
  local distinct = 0
  for row, cell in ipairs(cells) do
    if type(cell) == "string" and not column.first_rows[cell] then
      column.first_rows[cell] = row
      distinct = distinct + 1
      if not cell:find "%d" then column.first_without_digit = math.min(column.first_without_digit, row) end
    end
    column.distinct[row] = distinct
  end
  return column
end

---Of a row's new texts, the first is its label, unless a later one names a statistic.
---@param row TailRow
---@param label string
---@param column TailColumn
local function offer_label(row, label, column)
  local is_total = tail.names_total(label)
  local named = statistics_named(label)
  if row.label and not (is_total or next(named)) then return end
  row.label = label
  row.label_column = column
  row.is_total = is_total
  row.named = named
end

---@param columns TailColumn[]
---@param position integer
---@param line integer
---@return TailRow? row nil for an observation, as it is if all of its texts stand above too
function tail.row(columns, position, line)
  local row = { position = position, line = line, is_total = false, named = {}, numbers = 0, filled = 0 }
  for _, column in ipairs(columns) do
    local cell = column.cells[position]
    if cell ~= "" then row.filled = row.filled + 1 end
    if type(cell) == "number" then
      row.numbers = row.numbers + 1
    elseif cell ~= "" and column.first_rows[cell] == position then
      offer_label(row, cell, column)
    end
  end
  local has_text = row.filled > row.numbers
  if row.label or not has_text then return row end
end

---@param row TailRow
---@return boolean
function tail.has_label_among_numbers(row)
  local column = row.label_column
  return column ~= nil and column.is_numeric and not (column.plan.levels or column.plan.grouping)
end

---Whether a row is labelled otherwise than the observations are.
---@param row TailRow
---@param columns TailColumn[]
---@param last_observation integer
---@return boolean
function tail.stands_out(row, columns, last_observation)
  local labelled = row.label_column
  if labelled then
    local breaks_numbering = labelled.first_without_digit > last_observation and not row.label:find "%d"
    local is_no_category = 2 * labelled.distinct[last_observation] <= last_observation
    return labelled.is_numeric or breaks_numbering or is_no_category
  end
  for _, column in ipairs(columns) do
    local is_first_gap = column.cells[row.position] == "" and column.first_rows[""] > last_observation
    if is_first_gap then return true end
  end
  return false
end

return tail
