-- Numbers, lists and tables as people read them.
local core = require "frm.core"

local text = {}

local LARGEST_IN_FULL = 1e9
local LONGEST_LIST = 8
local SHOWN_OF_A_LONGER_LIST = 6

---@param value number
---@param digits? integer significant ones; 4 by default. Whole parts below 1e9 are never rounded.
---@return string
function text.number(value, digits)
  digits = digits or 4
  if value ~= value then return "nan" end
  local size = math.abs(value)
  local needs_more_digits = size >= 10 ^ digits - 0.5
  if needs_more_digits and size < LARGEST_IN_FULL then return ("%.0f"):format(value) end
  if value == 0 then return "0" end -- never "-0"
  return ("%." .. digits .. "g"):format(value)
end

---@param value number
---@return string shortest that reads back as the same number
function text.exact(value)
  local short = ("%.15g"):format(value)
  if tonumber(short) == value then return short end
  return ("%.17g"):format(value)
end

---@param count integer
---@param noun? string made plural where needed
---@return string such as "1,000 draws"
function text.count(count, noun)
  local backwards = ("%d"):format(count):reverse():gsub("(%d%d%d)", "%1,")
  local grouped = backwards:reverse():gsub("^,", "")
  if not noun then return grouped end
  return ("%s %s%s"):format(grouped, noun, count == 1 and "" or "s")
end

---@param risk? string
---@return string name as it is written
function text.risk(risk)
  local name = risk or "erm"
  local is_abbreviation = name == "erm" or name == "frm"
  return is_abbreviation and name:upper() or name
end

---@param value string
---@param low number
---@param high number
---@return string such as "1.49 (1.46 to 1.53)"
function text.with_interval(value, low, high)
  return ("%s (%s to %s)"):format(value, text.number(low, 3), text.number(high, 3))
end

---@param shape Shape
---@return string
function text.shape(shape)
  return "[" .. table.concat(shape, ", ") .. "]"
end

---@param items any[]
---@return string such as "a, b and c"; a long list is cut short
function text.list(items)
  local is_cut = #items > LONGEST_LIST
  local count = is_cut and SHOWN_OF_A_LONGER_LIST or #items
  local shown = {}
  for i = 1, count do shown[i] = tostring(items[i]) end
  if is_cut then table.insert(shown, ("%d more"):format(#items - count)) end
  if #shown <= 1 then return shown[1] or "" end
  return table.concat(shown, ", ", 1, #shown - 1) .. " and " .. shown[#shown]
end

---@param rows string[][]
---@return integer[] widths of the columns on a terminal
local function column_widths(rows)
  local widths = {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do widths[column] = math.max(widths[column] or 0, core.width(cell)) end
  end
  return widths
end

---@param cell string
---@param width integer
---@param side string "l" for the left; anything else is the right
---@return string
local function aligned(cell, width, side)
  local gap = (" "):rep(width - core.width(cell))
  if side == "l" then return core.printable(cell) .. gap end
  return gap .. core.printable(cell)
end

---@param rows string[][]
---@param alignment? string "l" or "r" for each column; by default the first left, the others right
---@return string
function text.table(rows, alignment)
  alignment = alignment or "l"
  local widths = column_widths(rows)
  local lines = {}
  for i, row in ipairs(rows) do
    local cells = {}
    for column, cell in ipairs(row) do cells[column] = aligned(cell, widths[column], alignment:sub(column, column)) end
    lines[i] = table.concat(cells, "  "):gsub("%s+$", "")
  end
  return table.concat(lines, "\n")
end

---@param word string
---@return string quoted so that a POSIX shell reads it as one literal word
function text.shell_word(word)
  if word:find "^[%w_./=,:+-]+$" then return word end
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

---@param cell string
---@return string quoted for CSV, and kept from being a spreadsheet formula
function text.csv_cell(cell)
  cell = core.printable(cell):gsub("^%s*[=+@-]", "'%0")
  cell = cell:gsub(";([%s\"]*[=+@-])", ";'%1") -- some spreadsheets split at semicolons
  if not cell:find '[",]' then return cell end
  return '"' .. cell:gsub('"', '""') .. '"'
end

return text
