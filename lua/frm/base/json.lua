-- frm.json
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"

---@class frm.json
local json = {}

local DEEPEST = 64

local Ordered = {}

---An object whose keys keep the order given. Those of a plain table are sorted.
---
---    frm.json.encode(frm.json.object { "b", 1, "a", 2 })
---@param entries any[] keys and values in turn
---@return table
function json.object(entries)
  check.value("frm.json.object", "the list of keys and values", entries, "table!")
  return setmetatable(entries, Ordered)
end

---@param value string
---@return string valid UTF-8
local function valid_text(value)
  if utf8.len(value) then return value end
  return core.printable(value, true)
end

---@param value any
---@param depth integer
---@return any form as core.json_encode takes it: an object is a list of keys and values in turn, with `object` set
local function prepare(value, depth)
  if core.is_tensor(value) then return value:totable() end
  if type(value) == "string" then return valid_text(value) end
  if type(value) ~= "table" then return value end
  if depth > DEEPEST then check.fail "json: tables are nested too deeply, or contain themselves" end
  local is_ordered_object = getmetatable(value) == Ordered
  local keys = not is_ordered_object and check.sorted_keys(value) or {}
  if is_ordered_object or #keys == #value then
    local form = { object = is_ordered_object }
    for i, entry in ipairs(value) do form[i] = prepare(entry, depth + 1) end
    return form
  end
  local form = { object = true }
  for i, key in ipairs(keys) do
    form[2 * i - 1] = valid_text(tostring(key))
    form[2 * i] = prepare(value[key], depth + 1)
  end
  return form
end

---JSON text for tables, tensors, numbers and strings. NaN and infinities become null.
---
---    frm.json.encode { rows = 3, x = frm.tensor { 1, 2, 3 } }
---@param value any
---@param digits? integer significant ones; the default, 17, loses nothing
---@return string
function json.encode(value, digits)
  check.value("frm.json.encode", "the number of digits", digits, "count")
  return core.json_encode(prepare(value, 0), digits)
end

---The value that JSON text stands for. null becomes nil.
---
---    frm.json.decode '{"a": [1, 2]}'
---@param source string
---@return any
function json.decode(source)
  check.value("frm.json.decode", "the text", source, "string!")
  return core.json_decode(files.without_mark(source))
end

return json
