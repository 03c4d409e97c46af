-- Numbers, lists and tables as people read them.
local core = require "frm.core"

local text = {}

---@param value number
---@param digits? integer significant ones; 4 by default. Whole parts below 1e9 are never rounded.
---@return string
function text.number(value, digits)
  digits = digits or 4
  if value ~= value then return "nan" end
  local size = math.abs(value)
  if size >= 10 ^ digits - 0.5 and size < 1e9 then return ("%.0f"):format(value) end
  return ("%." .. digits .. "g"):format(value == 0 and 0 or value)
end

---@param value number
---@return string shortest that reads back as the same number
function text.exact(value)
  local short = ("%.15g"):format(value)
  return tonumber(short) == value and short or ("%.17g"):format(value)
end

---@param count integer
---@param noun? string made plural where needed
---@return string such as "1,000 draws"
function text.count(count, noun)
  local grouped = ("%d"):format(count):reverse():gsub("(%d%d%d)", "%1,"):reverse():gsub("^,", "")
  return noun and ("%s %s%s"):format(grouped, noun, count == 1 and "" or "s") or grouped
end

---@param risk? string
---@return string name as it is written
function text.risk(risk)
  return risk == "adaptive" and risk or (risk or "erm"):upper()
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
  local shown = {}
  for i = 1, #items > 8 and 6 or #items do shown[i] = tostring(items[i]) end
  local last = #items > 8 and ("%d more"):format(#items - 6) or table.remove(shown) or ""
  return #shown == 0 and last or table.concat(shown, ", ") .. " and " .. last
end

---@param rows string[][]
---@param alignment? string "l" or "r" for each column; by default the first left, the others right
---@return string
function text.table(rows, alignment)
  local widths, lines = {}, {}
  for _, row in ipairs(rows) do
    for j, cell in ipairs(row) do widths[j] = math.max(widths[j] or 0, core.width(cell)) end
  end
  for i, row in ipairs(rows) do
    local cells = {}
    for j, cell in ipairs(row) do
      local gap = (" "):rep(widths[j] - core.width(cell))
      cells[j] = (alignment or "l"):sub(j, j) == "l" and core.printable(cell) .. gap or gap .. core.printable(cell)
    end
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
  cell = core.printable(cell):gsub("^%s*[=+@-]", "'%0"):gsub(";([%s\"]*[=+@-])", ";'%1") -- some split at ;
  return cell:find '[",]' and '"' .. cell:gsub('"', '""') .. '"' or cell
end

return text
