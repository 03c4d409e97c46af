-- The settings that say how a table is written, as Lua options and as command-line flags.
local check = require "frm.base.check"
local footer = require "frm.data.table.footer"
local names = require "frm.data.table.names"

local options = {}

---@class ReadingOptions
---@field sheet? string|integer of a workbook: its name, or its number among the visible ones
---@field delimiter? string a punctuation character, or "comma", "semicolon", "tab", "pipe", "space" or "none"
---@field decimal? string "." or ",", or "point" or "comma"
---@field header? integer|"none" the line that holds the column names
---@field skip? integer lines to pass over at the top
---@field footer? integer rows to leave out at the end
---@field encoding? string
---@field missing? string|string[] more spellings of a missing value
---@field labels? string|string[] spellings such as "NA" that are categories
---@field categories? string|string[] columns to take as categories

---@class TableSettings
---@field sheet? string|integer
---@field delimiter? string as core.TableReader takes it
---@field decimal? string
---@field header? integer|"none"
---@field skip? integer
---@field footer? integer
---@field encoding? string
---@field missing string[]
---@field labels string[]
---@field categories string[]

options.NAMES = {
  "sheet", "delimiter", "decimal", "header", "skip", "footer", "encoding", "missing", "labels", "categories",
}

-- Codes of include/frm/table.h.
options.NO_DELIMITER = "\n"
options.WIDE_SPACES = "\r"

local LAST_LINE = (1 << 53) - 1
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

---@param value any
---@param least integer
---@param most integer
---@return integer?
local function whole_number(value, least, most)
  local number = math.tointeger(tonumber(value) or -1)
  if number and number >= least and number <= most then return number end
end

---What each option takes, and a function that gives its settled form, or nothing for a wrong value.
---@type table<string, { takes: string, settle: fun(value: any): any }>
local RULES = {
  sheet = {
    takes = "a sheet's name, or its number from 1",
    settle = function(value) return type(value) == "string" and value or whole_number(value, 1, LAST_LINE) end,
  },
  delimiter = {
    takes = "a punctuation character, or comma, semicolon, tab, pipe, space or none",
    settle = function(value)
      if type(value) == "string" and value ~= '"' then return DELIMITERS[value] or value:match "^%p$" end
    end,
  },
  decimal = {
    takes = "'.' or ',' (or point or comma)",
    settle = function(value) return DECIMALS[value] end,
  },
  header = {
    takes = "a line number, from 1, or none",
    settle = function(value) return value == "none" and value or whole_number(value, 1, LAST_LINE) end,
  },
  skip = {
    takes = "a number of lines, 0 or more",
    settle = function(value) return whole_number(value, 0, LAST_LINE) end,
  },
  footer = {
    takes = ("a number of rows, from 0 to %d"):format(footer.MOST_ROWS),
    settle = function(value) return whole_number(value, 0, footer.MOST_ROWS) end,
  },
  encoding = {
    takes = "a name such as utf-8 or windows-1251",
    settle = function(value) return type(value) == "string" and value:match "^[%w_.:-]+$" end,
  },
  missing = { takes = "a string or a list of strings", settle = list_of_strings },
  labels = { takes = "a string or a list of strings", settle = list_of_strings },
  categories = { takes = "a column's name or a list of them", settle = list_of_strings },
}

---@param name string
---@param value any
---@return string
local function complaint(name, value)
  return ("%s takes %s, not %s"):format(name, RULES[name].takes, names.quote(tostring(value)))
end

---@param where string
---@param name string
---@param value any
---@return string[]
function options.column_names(where, name, value)
  local list = list_of_strings(value) or {}
  if #list == 0 then check.fail("%s: %s takes %s", where, name, RULES.categories.takes) end
  return list
end

---@param where string
---@param given table?
---@param others table<string, Rule> the rules for the caller's own options
---@return TableSettings
function options.settle(where, given, others)
  local rules = check.merge(others)
  for _, name in ipairs(options.NAMES) do rules[name] = "any" end
  given = check.options(where, given, rules)
  local settings = { missing = {}, labels = {}, categories = {} }
  for _, name in ipairs(options.NAMES) do
    if given[name] ~= nil then
      settings[name] = RULES[name].settle(given[name])
      if not settings[name] then check.fail("%s: %s", where, complaint(name, given[name])) end
    end
  end
  return settings
end

---@param name string
---@param typed string
---@return any value as the Lua option takes it
local function from_flag(name, typed)
  local settle = RULES[name].settle
  if settle == list_of_strings then
    local list = {}
    for item in typed:gmatch "[^,]+" do table.insert(list, item:match "^%s*(.-)%s*$") end
    return list
  end
  local settled = settle(typed)
  if not settled then check.misuse("--%s", complaint(name, typed)) end
  return math.type(settled) and settled or typed
end

---@param request table flags by name, as typed; an empty one is not set
---@return table options ReadingOptions, to which a caller adds its own
function options.from_flags(request)
  local given = {}
  for _, name in ipairs(options.NAMES) do
    local typed = request[name]
    if typed and typed ~= "" then given[name] = from_flag(name, typed) end
  end
  return given
end

return options
