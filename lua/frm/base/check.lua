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
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then return type(a) < type(b) end
    return a < b
  end)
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
  local near = core.nearest(tostring(typed), names) or core.nearest(SYNONYMS[typed] or "", names)
  if near then return ("%s; did you mean '%s'?"):format(message, core.printable(near)) end
  if #names == 0 then return message .. "; there are none" end
  local listed = core.printable(table.concat(names, ", ", 1, math.min(#names, MOST_LISTED)))
  return ("%s; choose from %s%s"):format(message, listed, #names > MOST_LISTED and ", ..." or "")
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
local function finite(value)
  return type(value) == "number" and math.abs(value) < math.huge
end

---@param name string
---@return { [1]: string, [2]: fun(value: any): boolean }
local function plain(name)
  return { "a " .. name, function(value) return type(value) == name end }
end

local KINDS = {
  string = plain "string", table = plain "table", boolean = plain "boolean",
  any = { "anything", function() return true end },
  number = { "a finite number", finite },
  positive = { "a number above 0", function(value) return finite(value) and value > 0 end },
  nonnegative = { "a number, 0 or more", function(value) return finite(value) and value >= 0 end },
  fraction = { "a number from 0 to below 1", function(value) return finite(value) and value >= 0 and value < 1 end },
  integer = { "a whole number", function(value) return finite(value) and math.tointeger(value) ~= nil end },
  count = { "a whole number above 0", function(value) return finite(value) and (math.tointeger(value) or 0) > 0 end },
  array = { "a tensor, a list or a number", function(value)
    return core.is_tensor(value) or type(value) == "table" or type(value) == "number"
  end },
  ["function"] = { "a function", function(value)
    return type(value) == "function" or (type(value) == "table" and (getmetatable(value) or {}).__call ~= nil)
  end },
}

---@alias Rule string|string[] a kind above, with "!" if it is required; or the allowed words

---@param where string
---@param name string
---@param value any
---@param rule Rule
function check.value(where, name, value, rule)
  if type(rule) == "table" then
    if value ~= nil and not check.index_of(rule, value) then
      check.fail("%s: %s", where, check.unknown(name, value, rule))
    end
    return
  end
  local kind, required = rule:match "^(%a+)(!?)$"
  if value == nil and required == "" then return end
  if value == nil then check.fail("%s: %s is missing", where, name) end
  if not KINDS[kind][2](value) then
    local shown = type(value) == "number" and tostring(value) or core.is_tensor(value) and "a tensor"
    check.fail("%s: %s must be %s, not %s", where, name, KINDS[kind][1], shown or ("a " .. type(value)))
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
    if not rules[name] and not (has_list and math.type(name) == "integer") then
      check.fail("%s: %s", where, check.unknown("option", name, check.sorted_keys(rules)))
    end
  end
  for _, name in ipairs(check.sorted_keys(rules)) do check.value(where, name, options[name], rules[name]) end
  return check.merge(options)
end

return check
