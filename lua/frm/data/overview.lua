-- What a dataset holds, for a person to read: its first rows, and a summary of each column.
local columns = require "frm.data.columns"
local core = require "frm.core"
local create = require "frm.tensor.create"
local order = require "frm.tensor.order"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local overview = {}

overview.FIRST_ROWS = 6

local LINE_WIDTH = 78
local GAP = 2
local MOST_CATEGORIES_SHOWN = 5
local QUANTILES = { "least", "lower_quartile", "median", "upper_quartile", "greatest" }

---@param column DataColumn
---@return { cells: string[], width: integer, side: string }
local function written(column)
  local cells = tree.map(column.values():totable(), function(value) return columns.cell(column, value) end)
  table.insert(cells, 1, columns.shortened(column.name))
  local width = math.max(table.unpack(tree.map(cells, function(cell) return core.width(cell) end)))
  return { cells = cells, width = GAP + width, side = (column.labels or column.dates) and "l" or "r" }
end

---The last column is a target, so it is shown even if others must give way.
---@param list DataColumn[] of the first rows
---@param total integer rows in the whole dataset
---@return string
function overview.first_rows(list, total)
  local shown = { written(list[#list]) }
  local room = LINE_WIDTH - shown[1].width
  for i = 1, #list - 1 do
    local column = written(list[i])
    room = room - column.width
    if room < 0 then break end
    table.insert(shown, i, column)
  end
  local rows = tree.map(shown[1].cells, function(_, row)
    return { "", table.unpack(tree.map(shown, function(column) return column.cells[row] end)) }
  end)
  local sides = tree.map(shown, function(column) return column.side end)
  local rest = {}
  if total > #rows - 1 then table.insert(rest, text.count(total - #rows + 1, "more row")) end
  if #list > #shown then table.insert(rest, text.count(#list - #shown, "more column")) end
  local lines = text.table(rows, "l" .. table.concat(sides))
  if #rest == 0 then return lines end
  return ("%s\n  ... and %s; :summary() describes every column"):format(lines, text.list(rest))
end

---@class ColumnSummary
---@field name string
---@field count integer
---@field mean? number
---@field deviation? number of a sample, so a single row has none
---@field least? number
---@field lower_quartile? number
---@field median? number
---@field upper_quartile? number
---@field greatest? number
---@field dates? boolean the numbers are days from the start of 1970
---@field categories? { name: string, count: integer }[] in place of the numbers, with the commonest first

---@class DataSummary: { [integer]: ColumnSummary, [string]: ColumnSummary }
local Summary = { __name = "summary" }

---@param column DataColumn with labels
---@return ColumnSummary
local function summarize_labels(column)
  local places = column.values()
  local counts = create.ones({ #places }):scatter(places, 1, #column.labels):totable()
  local present = {}
  for place, count in ipairs(counts) do
    if count > 0 then table.insert(present, place) end
  end
  table.sort(present, function(a, b) return counts[a] > counts[b] or (counts[a] == counts[b] and a < b) end)
  local function category(place) return { name = column.labels[place], count = math.floor(counts[place]) } end
  return { name = column.name, count = #places, categories = tree.map(present, category) }
end

---@param column DataColumn
---@return ColumnSummary
local function summarize_numbers(column)
  local values = core.tensor(column.values(), "f64")
  local entry = { name = column.name, count = #values, mean = values:mean():item(), dates = column.dates }
  if #values > 1 then entry.deviation = math.sqrt((values - entry.mean):square():sum():item() / (#values - 1)) end
  for i, value in ipairs(order.quantile(values, { 0, 0.25, 0.5, 0.75, 1 }):totable()) do entry[QUANTILES[i]] = value end
  return entry
end

---@param list DataColumn[]
---@return DataSummary
function overview.summary(list)
  local summary = {}
  for i, column in ipairs(list) do
    summary[i] = column.labels and summarize_labels(column) or summarize_numbers(column)
    summary[column.name] = summary[i]
  end
  return setmetatable(summary, Summary)
end

---@param entry ColumnSummary of numbers
---@return string[]
local function row_of(entry)
  local row = { columns.shortened(entry.name), text.count(entry.count), text.number(entry.mean) }
  table.insert(row, entry.deviation and text.number(entry.deviation) or "-")
  for _, name in ipairs(QUANTILES) do table.insert(row, text.number(entry[name])) end
  return row
end

---@param entry ColumnSummary of dates
---@return string
local function describe_dates(entry)
  local function date(days) return columns.cell(entry --[[@as DataColumn]], days) end
  return ("%s runs from %s to %s, with the median at %s."):format(columns.shortened(entry.name), date(entry.least),
    date(entry.greatest), date(entry.median))
end

---@param entry ColumnSummary of categories
---@return string
local function describe_categories(entry)
  local categories = entry.categories or {}
  local shown = #categories > MOST_CATEGORIES_SHOWN + 1 and MOST_CATEGORIES_SHOWN or #categories
  local rows = {}
  local others = entry.count
  for i = 1, shown do
    rows[i] = { "", columns.shortened(categories[i].name), text.count(categories[i].count) }
    others = others - categories[i].count
  end
  if others > 0 then
    table.insert(rows, { "", ("(%s)"):format(text.count(#categories - shown, "other")), text.count(others) })
  end
  return ("%s has %s %s:\n%s"):format(columns.shortened(entry.name), text.count(#categories),
    #categories == 1 and "category" or "categories", text.table(rows, "ll"))
end

---@return string
function Summary:__tostring()
  local rows = { { "", "count", "mean", "deviation", "least", "25%", "median", "75%", "greatest" } }
  local parts = {}
  for _, entry in ipairs(self --[[@as ColumnSummary[] ]]) do
    if entry.categories then
      table.insert(parts, describe_categories(entry))
    elseif entry.dates then
      table.insert(parts, describe_dates(entry))
    else
      table.insert(rows, row_of(entry))
    end
  end
  if #rows > 1 then table.insert(parts, 1, text.table(rows)) end
  return table.concat(parts, "\n\n")
end

return overview
