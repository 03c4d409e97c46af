-- Checks on what users pass in, with errors that name the cause and the user's line.
local core = require "frm.core"

local check = {}

---@param format string
---@param ... any
function check.fail(format, ...)
  core.fail(format:format(...))
end

local Usage = { __tostring = function(problem) return problem[1] end }

---Fails as a wrong command line does: with exit status 2.
---@param format string
---@param ... any
function check.misuse(format, ...)
  error(setmetatable({ format:format(...), usage = true }, Usage))
end

---@param map table
---@return any[] keys numbers first, then names in order
function check.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = key end
  table.sort(keys, core.precedes)
  return keys
end

-- What other libraries call things, where spelling alone would not find it.
local SYNONYMS = { lr = "rate", learning_rate = "rate", batch_size = "batch", iterations = "steps", epochs = "steps" }
local MOST_LISTED = 24

---@param kind string such as "option" or "column"
---@param typed any
---@param names string[]
---@return string message with the nearest name, or else all of them
function check.unknown(kind, typed, names)
  local message = ("unknown %s '%s'"):format(kind, core.printable(tostring(typed)))
  local nearest = core.nearest(tostring(typed), names) or core.nearest(SYNONYMS[typed] or "", names)
  if nearest then return ("%s; did you mean '%s'?"):format(message, core.printable(nearest)) end
  if #names == 0 then return message .. "; there are none" end
  local listed = table.concat(names, ", ", 1, math.min(#names, MOST_LISTED))
  if #names > MOST_LISTED then listed = listed .. ", ..." end
  return ("%s; choose from %s"):format(message, core.printable(listed))
end

---@param kind string
---@param names string[]
---@param name string
---@return integer position or else an error with the nearest name
function check.position(kind, names, name)
  local position = check.index_of(names, name)
  if not position then check.fail("%s", check.unknown(kind, name, names)) end
  return position --[[@as integer]]
end

---@param list any[]
---@param value any
---@return integer?
function check.index_of(list, value)
  for i, entry in ipairs(list) do
    if entry == value then return i end
  end
end

---@param value any
---@return boolean
local function is_finite(value)
  return type(value) == "number" and math.abs(value) < math.huge
end

---@param value any
---@return boolean
local function is_whole(value)
  return is_finite(value) and math.tointeger(value) ~= nil
end

---@param value any
---@return boolean
local function is_array(value)
  return core.is_tensor(value) or type(value) == "table" or type(value) == "number"
end

---@param value any
---@return boolean
local function is_callable(value)
  if type(value) ~= "table" then return type(value) == "function" end
  local class = getmetatable(value)
  return class ~= nil and class.__call ~= nil
end

---@type table<string, { wanted: string, accepts: (fun(value: any): boolean), required: boolean }>
local RULES = {}

---@param name string
---@param wanted string as a message says it
---@param accepts fun(value: any): boolean
local function define_kind(name, wanted, accepts)
  RULES[name] = { wanted = wanted, accepts = accepts, required = false }
  RULES[name .. "!"] = { wanted = wanted, accepts = accepts, required = true }
end

define_kind("any", "anything", function() return true end)
define_kind("array", "a tensor, a list or a number", is_array)
define_kind("boolean", "a boolean", function(value) return type(value) == "boolean" end)
define_kind("count", "a whole number above 0", function(value) return is_whole(value) and value > 0 end)
define_kind("fraction", "a number from 0 to below 1",
  function(value) return is_finite(value) and value >= 0 and value < 1 end)
define_kind("function", "a function", is_callable)
define_kind("integer", "a whole number", is_whole)
define_kind("nonnegative", "a number, 0 or more", function(value) return is_finite(value) and value >= 0 end)
define_kind("number", "a finite number", is_finite)
define_kind("positive", "a number above 0", function(value) return is_finite(value) and value > 0 end)
define_kind("string", "a string", function(value) return type(value) == "string" end)
define_kind("table", "a table", function(value) return type(value) == "table" end)

check.RULE_NAMES = check.sorted_keys(RULES)

---@alias Rule string|string[] a kind above, with "!" if it is required; or the allowed words

---@param value any
---@return string
local function describe(value)
  if type(value) == "number" then return tostring(value) end
  if core.is_tensor(value) then return "a tensor" end
  return "a " .. type(value)
end

---@param where string
---@param name string
---@param value any
---@param rule Rule
function check.value(where, name, value, rule)
  if type(rule) == "table" then
    local is_allowed = value == nil or check.index_of(rule, value)
    if not is_allowed then check.fail("%s: %s", where, check.unknown(name, value, rule)) end
    return
  end
  local kind = RULES[rule]
  if value == nil then
    if kind.required then check.fail("%s: %s is missing", where, name) end
  elseif not kind.accepts(value) then
    check.fail("%s: %s must be %s, not %s", where, name, kind.wanted, describe(value))
  end
end

---@param receiver any
---@param class table
---@param example string of a right call
function check.receiver(receiver, class, example)
  if getmetatable(receiver) ~= class then check.fail("call methods with a colon, as in %s", example) end
end

---@param ... table
---@return table merged a new table; later entries win
function check.merge(...)
  local merged = {}
  for _, part in ipairs { ... } do
    for key, value in pairs(part) do merged[key] = value end
  end
  return merged
end

---Checks the named entries of a table of options against `rules`.
---@param where string
---@param options any
---@param rules table<string, Rule>
---@param has_list? boolean numbered entries are allowed too
---@return table options a copy
function check.options(where, options, rules, has_list)
  if options == nil then options = {} end
  if type(options) ~= "table" then check.fail("%s: expected a table of options, not a %s", where, type(options)) end
  for name in pairs(options) do
    local is_known = rules[name] or (has_list and math.type(name) == "integer")
    if not is_known then check.fail("%s: %s", where, check.unknown("option", name, check.sorted_keys(rules))) end
  end
  for _, name in ipairs(check.sorted_keys(rules)) do check.value(where, name, options[name], rules[name]) end
  return check.merge(options)
end

return check
