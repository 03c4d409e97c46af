-- Finding columns by name, and quoting a file's text in messages.
local check = require "frm.base.check"
local core = require "frm.core"
local errors = require "frm.base.errors"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local names = {}

local LONGEST_QUOTE = 60
local MOST_LISTED = 12
local NO_BREAK_SPACE = 0xA0
local FULL_WIDTH_SHIFT = 0xFEE0

---@param source string
---@return string
local function shortened(source)
  source = core.printable(source)
  if utf8.len(source) <= LONGEST_QUOTE then return source end
  return source:sub(1, utf8.offset(source, LONGEST_QUOTE + 1) - 1) .. "..."
end

---@param source string
---@return string quoted short, and safe to show
function names.quote(source)
  return "'" .. shortened(source) .. "'"
end

---@param list string[]
---@return string quoted the first few
function names.list(list)
  local shown = {}
  for i = 1, math.min(#list, MOST_LISTED) do shown[i] = names.quote(list[i]) end
  if #list > MOST_LISTED then table.insert(shown, text.count(#list - MOST_LISTED) .. " more") end
  return text.list(shown)
end

---@param a string[]
---@param b string[]
---@return boolean
function names.same_lists(a, b)
  for i, entry in ipairs(a) do
    if entry ~= b[i] then return false end
  end
  return #a == #b
end

---@param cell { line: integer, text: string }
---@param column_name string
---@return string
function names.locate(cell, column_name)
  return ("line %d: %s in column %s"):format(cell.line, names.quote(cell.text), names.quote(column_name))
end

---Capitals become small, and full-width characters ordinary.
---@param character string
---@return string?
local function fold_character(character)
  if not utf8.len(character) then return nil end
  local code = utf8.codepoint(character)
  local is_full_width = code > 0xFF00 and code < 0xFF5F
  local is_latin_capital = code >= 0xC0 and code <= 0xDE
  local is_greek_capital = code >= 0x391 and code <= 0x3A9
  local is_cyrillic_capital = code >= 0x410 and code < 0x430
  if is_full_width then return utf8.char(code - FULL_WIDTH_SHIFT) end
  if is_latin_capital or is_greek_capital or is_cyrillic_capital then return utf8.char(code + 32) end
  if code == NO_BREAK_SPACE then return " " end
end

---@param name string
---@return string key the same whatever the letter case, spaces and underscores
function names.loosely(name)
  if not name:find "[^0-9A-Za-z]" then return name:lower() end -- most labels, of which there may be very many
  local folded = core.read_cell(name):gsub("[\xC2-\xEF][\x80-\xBF]+", fold_character)
  return (folded:lower():gsub("^#", ""):gsub("[%s_]+", ""))
end

---@param layout TableLayout
---@param position integer
---@return string name a column without one goes by its position
function names.of(layout, position)
  local name = layout.names[position]
  return name ~= "" and name or "column " .. position
end

---@param layout TableLayout
---@param positions integer[]
---@return string[] names of the other columns
function names.all_but(layout, positions)
  local others = {}
  for position, name in ipairs(layout.names) do
    if not check.index_of(positions, position) then table.insert(others, name) end
  end
  return others
end

---@param list string[]
---@param wanted string
---@return integer[]
local function positions_of(list, wanted)
  local found = {}
  for i, name in ipairs(list) do
    if name == wanted then table.insert(found, i) end
  end
  return found
end

---An exact name wins over a loose one.
---@param layout TableLayout
---@param wanted string
---@return integer? position
function names.search(layout, wanted)
  local found = positions_of(layout.names, wanted)
  if #found == 0 then found = positions_of(layout.keys, names.loosely(wanted)) end
  if #found > 1 then
    check.fail("%s: columns %s are all called %s; rename them", layout.path, text.list(found), names.quote(wanted))
  end
  if found[1] then return found[1] end
  local position = tonumber(wanted:match "^column (%d+)$" or "")
  if layout.names[position] == "" then return position --[[@as integer]] end
end

---@param layout TableLayout
---@param problem string
local function refuse(layout, problem)
  local has_suggestion = problem:sub(-1) == "?"
  local other_sheets = layout.sheet and layout.sheet.offer
  if other_sheets and not has_suggestion then
    problem = ("%s; %s"):format(problem, other_sheets)
  elseif not layout.header then
    problem = problem .. ": no header was read; if the table has one, give its line with --header (option header)"
  elseif not has_suggestion then
    problem = ("%s (the names on line %d; --header and --delimiter change how they are found)"):format(problem,
      layout.header)
  end
  errors.raise("unknown_column", "%s: %s", layout.path, problem)
end

---@param layout TableLayout
---@param wanted string
---@return integer position
function names.find(layout, wanted)
  local position = names.search(layout, wanted)
  if not position then refuse(layout, check.unknown("column", wanted, tree.map(layout.names, shortened))) end
  return position --[[@as integer]]
end

---The columns that a model was fitted on. Only a column that has no other part to play can be a misspelt one.
---@param layout TableLayout
---@param inputs string[]
---@param targets string[]
---@return integer[] positions of the inputs
function names.find_inputs(layout, inputs, targets)
  local positions = {}
  local lacking = {}
  local taken = {}
  for i, name in ipairs(inputs) do
    positions[i] = names.search(layout, name)
    if not positions[i] then table.insert(lacking, name) end
    taken[names.loosely(name)] = true
  end
  if #lacking == 0 then return positions end
  for _, name in ipairs(targets) do taken[names.loosely(name)] = true end
  local spare = {}
  for i, name in ipairs(layout.names) do
    if not taken[layout.keys[i]] then table.insert(spare, name) end
  end
  local noun = #lacking == 1 and "column" or "columns"
  local problem = ("the model needs the %s %s, which this table lacks"):format(noun, names.list(lacking))
  local near = core.nearest(lacking[1], spare)
  if near then problem = ("%s; is it the one called %s?"):format(problem, names.quote(near)) end
  refuse(layout, problem)
  return positions
end

return names
