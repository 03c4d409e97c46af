local check = require "frm.base.check"
local core = require "frm.core"

---@class frm.json
local json = {}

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

---@param value any
---@param depth integer
---@return any form as core.json_encode takes it
local function prepare(value, depth)
  if core.is_tensor(value) then return value:totable() end
  if type(value) == "string" then return utf8.len(value) and value or core.printable(value, true) end
  if type(value) ~= "table" then return value end
  if depth > 64 then check.fail "json: tables are nested too deeply, or contain themselves" end
  local form = { object = getmetatable(value) == Ordered }
  local keys = check.sorted_keys(value)
  if form.object or #keys == #value then
    for i, entry in ipairs(value) do form[i] = prepare(entry, depth + 1) end
    return form
  end
  form.object = true
  for i, key in ipairs(keys) do
    form[2 * i - 1], form[2 * i] = prepare(tostring(key), depth), prepare(value[key], depth + 1)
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
  return core.json_decode(source)
end

return json
