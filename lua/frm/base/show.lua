-- Any value as the prompt prints it.
local check = require "frm.base.check"
local core = require "frm.core"

local MOST_ENTRIES = 40
local DEEPEST = 4
local LINE_WIDTH = 76

---@param value string
---@return string literal as Lua would read it, on one line
local function quoted(value)
  return (("%q"):format(value):gsub("\\\n", "\\n"))
end

---@param value table
---@return (string|number)[] keys in order; those of other types have no order, and are left out
local function shown_keys(value)
  local keys = {}
  for key in pairs(value) do
    if type(key) == "string" or type(key) == "number" then keys[key] = true end
  end
  return check.sorted_keys(keys)
end

---@param key string|number
---@param position integer
---@return string prefix what stands before the value in a table's constructor
local function key_prefix(key, position)
  if key == position then return "" end
  if tostring(key):find "^[%a_][%w_]*$" then return key .. " = " end
  return ("[%s] = "):format(type(key) == "string" and quoted(key) or tostring(key))
end

---@param entries string[]
---@param depth integer
---@return string constructor on one line if it fits, and else with a line for each entry
local function in_braces(entries, depth)
  if #entries == 0 then return "{}" end
  local line = "{ " .. table.concat(entries, ", ") .. " }"
  local fits = #line + 2 * depth <= LINE_WIDTH and not line:find "\n"
  if fits then return line end
  local indented = table.concat(entries, ",\n"):gsub("\n", "\n  ")
  return "{\n  " .. indented .. "\n}"
end

---@param value any
---@param depth integer
---@return string
local function show(value, depth)
  if type(value) == "string" and depth > 0 then return quoted(value) end
  if type(value) ~= "table" then return tostring(value) end
  local class = getmetatable(value)
  if class and class.__show and depth == 0 then return class.__show(value) end -- more than tostring tells
  if class and class.__tostring then return tostring(value) end
  if depth == DEEPEST then return next(value) and "{...}" or "{}" end
  local entries = {}
  for position, key in ipairs(shown_keys(value)) do
    if position > MOST_ENTRIES then
      entries[position] = "..."
      break
    end
    entries[position] = key_prefix(key, position) .. show(value[key], depth + 1)
  end
  return in_braces(entries, depth)
end

---@param value any
---@return string
return function(value)
  return core.printable(show(value, 0), true)
end
