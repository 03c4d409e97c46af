-- The settings that say how a table is written, as Lua options and as command-line flags.
local check = require "frm.base.check"
local names = require "frm.data.table.names"

local options = {}

---@class ReadingOptions
---@field delimiter? string a punctuation character, or "comma", "semicolon", "tab", "pipe", "space" or "none"
---@field decimal? string "." or ",", or "point" or "comma"
---@field header? integer|"none" the line that holds the column names
---@field encoding? string
---@field missing? string|string[] more spellings of a missing value
---@field categories? string|string[] columns to take as categories

---@class TableSettings
---@field delimiter? string as core.TableReader takes it
---@field decimal? string
---@field header? integer|"none"
---@field encoding? string
---@field missing string[]
---@field categories string[]

options.NAMES = { "delimiter", "decimal", "header", "encoding", "missing", "categories" }

-- The last two are include/frm/table.h's codes.
options.NO_DELIMITER, options.WIDE_SPACES = "\n", "\r"

local DELIMITERS = {
  comma = ",", semicolon = ";", pipe = "|", tab = "\t", ["\\t"] = "\t", ["\t"] = "\t", space = " ", [" "] = " ",
  none = options.NO_DELIMITER,
}
local DECIMALS = { ["."] = ".", [","] = ",", point = ".", comma = "," }

---@param value any
---@return string[]?
local function list_of_strings(value)
  local list = type(value) == "table" and value or { value }
  for _, item in ipairs(list) do
    if type(item) ~= "string" then return nil end
  end
  return list
end

---What each option takes, and a function that gives its settled form, or nothing for a wrong value.
---@type table<string, { [1]: string, [2]: fun(value: any): any }>
local RULES = {
  delimiter = { "a punctuation character, or comma, semicolon, tab, pipe, space or none", function(value)
    return DELIMITERS[value] or type(value) == "string" and value ~= '"' and value:match "^%p$"
  end },
  decimal = { "'.' or ',' (or point or comma)", function(value) return DECIMALS[value] end },
  header = { "a line number, from 1, or none", function(value)
    local line = math.tointeger(tonumber(value) or 0) or 0
    return value == "none" and value or line > 0 and line < 1 << 53 and line
  end },
  encoding = { "a name such as utf-8 or windows-1251", function(value)
    return type(value) == "string" and value:match "^[%w_.:-]+$"
  end },
  missing = { "a string or a list of strings", list_of_strings },
  categories = { "a column's name or a list of them", list_of_strings },
}

---@param name string
---@param value any
---@return string
local function complaint(name, value)
  return ("%s takes %s, not %s"):format(name, RULES[name][1], names.quote(tostring(value)))
end

---@param where string
---@param name string
---@param value any
---@return string[]
function options.column_names(where, name, value)
  local list = list_of_strings(value)
  if not list or #list == 0 then check.fail("%s: %s takes %s", where, name, RULES.categories[1]) end
  return list or {}
end

---@param where string
---@param given table?
---@param others table<string, Rule> the rules for the caller's own options
---@return TableSettings
function options.settle(where, given, others)
  local rules, settings = check.merge(others), { missing = {}, categories = {} }
  for _, name in ipairs(options.NAMES) do rules[name] = "any" end
  given = check.options(where, given, rules)
  for _, name in ipairs(options.NAMES) do
    if given[name] ~= nil then
      settings[name] = RULES[name][2](given[name]) or check.fail("%s: %s", where, complaint(name, given[name]))
    end
  end
  return settings
end

---@param request table flags by name, as typed; an empty one is not set
---@return table options ReadingOptions, to which a caller adds its own
function options.from_flags(request)
  local given = {}
  for _, name in ipairs(options.NAMES) do
    local typed = request[name] ~= "" and request[name]
    if typed and RULES[name][2] == list_of_strings then
      given[name] = {}
      for item in typed:gmatch "[^,]+" do table.insert(given[name], item:match "^%s*(.-)%s*$") end
    elseif typed then
      if not RULES[name][2](typed) then check.misuse("--%s", complaint(name, typed)) end
      given[name] = name == "header" and RULES.header[2](typed) or typed
    end
  end
  return given
end

return options
