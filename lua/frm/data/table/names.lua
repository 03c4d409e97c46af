-- Finding columns by name, and quoting a file's text in messages.
local check = require "frm.base.check"
local core = require "frm.core"
local errors = require "frm.base.errors"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local names = {}

local LONGEST_QUOTE = 60

---@param source string
---@return string
local function shortened(source)
  source = core.printable(source)
  local cut = utf8.len(source) > LONGEST_QUOTE and utf8.offset(source, LONGEST_QUOTE + 1)
  return cut and source:sub(1, cut - 1) .. "..." or source
end

---@param source string
---@return string quoted short, and safe to show
function names.quote(source)
  return "'" .. shortened(source) .. "'"
end

---Latin-1, Greek and Cyrillic capitals become small, and full-width characters ordinary.
---@param character string
---@return string?
local function fold_character(character)
  if not utf8.len(character) then return nil end
  local code = utf8.codepoint(character)
  if code > 0xFF00 and code < 0xFF5F then return utf8.char(code - 0xFEE0) end
  local capital = (code >= 0xC0 and code <= 0xDE) or (code >= 0x391 and code <= 0x3A9)
    or (code >= 0x410 and code < 0x430)
  return code == 0xA0 and " " or capital and utf8.char(code + 32) or nil
end

---@param name string
---@return string key the same whatever the letter case, spaces and underscores
function names.loosely(name)
  local folded = core.read_cell(name):gsub("[\xC2-\xEF][\x80-\xBF]+", fold_character)
  return (folded:lower():gsub("^#", ""):gsub("[%s_]+", ""))
end

---An exact name wins over a loose one.
---@param layout TableLayout
---@param wanted string
---@return integer position
function names.find(layout, wanted)
  for _, simplify in ipairs { tostring, names.loosely } do
    local found, key = {}, simplify(wanted)
    for i, name in ipairs(simplify == tostring and layout.names or layout.keys) do
      if name == key then found[#found + 1] = i end
    end
    if #found == 1 then return found[1] end
    if #found > 1 then
      check.fail("%s: columns %s are all called %s; rename them", layout.path, text.list(found), names.quote(wanted))
    end
  end
  local problem = check.unknown("column", wanted, tree.map(layout.names, shortened))
  if not layout.header then
    errors.raise("unknown_column",
      "%s: %s: no header was read; if the table has one, give its line with --header (option header)",
      layout.path, problem)
  end
  errors.raise("unknown_column", "%s: %s%s", layout.path, problem, problem:find "%?$" and ""
    or (" (the names on line %d; --header and --delimiter change how they are found)"):format(layout.header))
  return 0
end

return names
