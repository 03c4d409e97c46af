-- Which sheet of a workbook is read.
local check = require "frm.base.check"
local names = require "frm.data.table.names"
local text = require "frm.base.text"

local sheets = {}

local FLAG = "--sheet (option sheet)"

---@class ChosenSheet
---@field name string
---@field offer? string the other sheets, and how to choose one
---@field notes string[]

---@param entries core.Sheet[]
---@param test fun(entry: core.Sheet): any
---@return integer[] positions
local function positions_where(entries, test)
  local positions = {}
  for i, entry in ipairs(entries) do
    if test(entry) then table.insert(positions, i) end
  end
  return positions
end

---A name wins over a number, since sheets are often called after years. Numbers count the tabs that a user sees.
---@param path string
---@param entries core.Sheet[]
---@param wanted string|integer
---@return integer position
local function find(path, entries, wanted)
  local visible = positions_where(entries, function(entry) return not entry.hidden end)
  local position = positions_where(entries, function(entry) return entry.name == wanted end)[1]
  if type(wanted) == "string" then
    local key = names.loosely(wanted)
    position = position or positions_where(entries, function(entry) return names.loosely(entry.name) == key end)[1]
  end
  position = position or visible[tonumber(wanted) or 0]
  if position then return position end
  local tabs = {}
  for i, place in ipairs(visible) do tabs[i] = entries[place].name end
  check.fail("%s has no sheet %s; %s takes the name or the number of one of its %s: %s", path,
    names.quote(tostring(wanted)), FLAG, text.count(#tabs, "sheet"), names.list(tabs))
  return 0
end

---@param reader core.TableReader
---@param path string
---@param entries core.Sheet[]
---@param wanted string|integer
---@return integer position
---@return integer hidden_rows
local function load_wanted(reader, path, entries, wanted)
  local position = find(path, entries, wanted)
  local name = names.quote(entries[position].name)
  if not entries[position].has_cells then
    check.fail("%s: sheet %s is a chart, not a table; choose another with %s", path, name, FLAG)
  end
  local rows, hidden_rows = reader:choose_sheet(position)
  if rows == 0 then check.fail("%s: sheet %s is empty; choose another with %s", path, name, FLAG) end
  return position, hidden_rows
end

---@param reader core.TableReader
---@param path string
---@param entries core.Sheet[]
---@return integer position of the first visible sheet that holds anything
---@return integer hidden_rows
local function load_first(reader, path, entries)
  local hidden = {}
  for position, entry in ipairs(entries) do
    if entry.has_cells and entry.hidden then
      table.insert(hidden, entry.name)
    elseif entry.has_cells then
      local rows, hidden_rows = reader:choose_sheet(position)
      if rows > 0 then return position, hidden_rows end
    end
  end
  local advice = hidden[1] and ("; %s can name a hidden one: %s"):format(FLAG, names.list(hidden)) or ""
  check.fail("%s: no visible sheet of this workbook holds a table%s", path, advice)
  return 0, 0
end

---@param reader core.TableReader
---@param path string
---@param wanted? string|integer
---@return ChosenSheet? sheet nil if the file is no workbook
function sheets.choose(reader, path, wanted)
  local entries = reader:sheets()
  if not entries then
    if wanted then check.fail("%s is not an Excel workbook, so %s does not apply", path, FLAG) end
    return nil
  end
  local position, hidden_rows
  if wanted then
    position, hidden_rows = load_wanted(reader, path, entries, wanted)
  else
    position, hidden_rows = load_first(reader, path, entries)
  end
  local chosen = { name = entries[position].name, notes = {} }
  local others = {}
  for i, entry in ipairs(entries) do
    local may_hold_table = entry.has_cells and not entry.hidden and (wanted or i > position)
    if may_hold_table and i ~= position then table.insert(others, entry.name) end
  end
  if others[1] then chosen.offer = ("%s chooses another: %s"):format(FLAG, names.list(others)) end
  if chosen.offer and not wanted then
    table.insert(chosen.notes, ("sheet %s was read; %s"):format(names.quote(chosen.name), chosen.offer))
  end
  if hidden_rows > 0 then
    local note = "the sheet has %s; hidden rows are read like the others"
    table.insert(chosen.notes, note:format(text.count(hidden_rows, "hidden row")))
  end
  return chosen
end

return sheets
