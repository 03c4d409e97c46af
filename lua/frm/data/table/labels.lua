-- The labels in a column of categories.
local check = require "frm.base.check"
local core = require "frm.core"
local names = require "frm.data.table.names"
local numbers = require "frm.data.table.numbers"
local text = require "frm.base.text"

local labels = {}

local LONGEST_CODE = 3

---@param label string
---@return boolean
local function spells_missing(label)
  return select(2, core.read_cell(label)) == "missing"
end

---@param label string
---@return string shape the same for EU and NA, for Ca and Na, and for + and -
local function shape_of(label)
  return (label:gsub("%u", "A"):gsub("%l", "a"):gsub("%p", "."))
end

---@param column core.Column
---@param spelling string
---@return boolean
local function resembles_the_labels(column, spelling)
  if #spelling > LONGEST_CODE or spelling == "nan" then return false end
  local shape = shape_of(spelling)
  local balance = 0
  for _, level in ipairs(column.levels) do
    if not spells_missing(level.text) then balance = balance + (shape_of(level.text) == shape and 1 or -1) end
  end
  return balance > 0
end

---A spelling such as NA is a label if the user says so, or if most of the other labels are codes of its shape.
---@param column core.Column
---@param declared string[]
---@param is_categorical boolean whatever its cells are
---@return string[] spellings of a missing value that are labels here
function labels.among_missing(column, declared, is_categorical)
  local found = {}
  if numbers.prevail(column) and not is_categorical then return found end
  for _, spelling in ipairs(column.spellings) do
    if check.index_of(declared, spelling.text) or resembles_the_labels(column, spelling.text) then
      table.insert(found, spelling.text)
    end
  end
  return found
end

---@param levels string[]
---@return string[] spellings of a missing value that are among them
function labels.among_levels(levels)
  local found = {}
  for _, level in ipairs(levels) do
    if spells_missing(level) then table.insert(found, level) end
  end
  return found
end

---Says how each spelling that could be a label or a missing value was read, unless the user chose.
---@param column core.Column
---@param name string
---@param taken string[] as labels
---@param declared string[]
---@return string[] notes
function labels.explain_spellings(column, name, taken, declared)
  local notes = {}
  for _, spelling in ipairs(column.spellings) do
    local where = ("%s in column %s (%s)"):format(names.quote(spelling.text), names.quote(name),
      text.count(spelling.count, "row"))
    if not check.index_of(taken, spelling.text) then
      table.insert(notes, where .. " was read as a missing value; if it is a category, name it in --labels "
        .. "(option labels)")
    elseif not check.index_of(declared, spelling.text) then
      table.insert(notes, where .. " was read as a category, since it looks like the other labels; if it means a "
        .. "missing value, name it in --missing (option missing)")
    end
  end
  return notes
end

---@param a string
---@param b string
---@return boolean
local function in_byte_order(a, b)
  for i = 1, math.min(#a, #b) do
    if a:byte(i) ~= b:byte(i) then return a:byte(i) < b:byte(i) end
  end
  return #a < #b
end

---Numbers by size, then text by its bytes: the baseline depends on neither row order nor locale.
---@param levels string[]
local function sort(levels)
  local sizes = {}
  for _, level in ipairs(levels) do sizes[level] = tonumber(level) or math.huge end
  local lua_compares_bytes = os.setlocale(nil, "collate") == "C" -- which is much faster
  table.sort(levels, function(a, b)
    if sizes[a] ~= sizes[b] then return sizes[a] < sizes[b] end
    if lua_compares_bytes then return a < b end
    return in_byte_order(a, b)
  end)
end

---Levels that only dropped rows have would give columns of zeros, so they are left out.
---@param column core.Column
---@return string[] levels
---@return core.Level? alone the first that has just one row
function labels.levels(column)
  local levels = {}
  local alone
  for _, level in ipairs(column.levels) do
    if level.complete > 0 then table.insert(levels, level.text) end
    if level.complete == 1 then alone = alone or level end
  end
  sort(levels)
  return levels, alone
end

---@param column core.Column
---@return core.Level? rare one of two labels that differ only in case, spaces, colour or a final point
---@return core.Level? common
function labels.lookalikes(column)
  local seen = {}
  for _, level in ipairs(column.levels) do
    local uncoloured = level.text:gsub("\27%[[%d;]*m", "")
    local key = names.loosely(uncoloured):gsub("%.$", "")
    local earlier = seen[key]
    if earlier and level.count > earlier.count then return earlier, level end
    if earlier then return level, earlier end
    seen[key] = level
  end
end

return labels
