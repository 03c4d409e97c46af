-- Any value as the prompt prints it.
local check = require "frm.base.check"
local core = require "frm.core"

local MOST_ENTRIES, DEEPEST, LINE = 40, 4, 76

---@param value any
---@param depth integer
---@return string
local function show(value, depth)
  if type(value) == "string" and depth > 0 then return (("%q"):format(value):gsub("\\\n", "\\n")) end
  if type(value) ~= "table" or (getmetatable(value) or {}).__tostring then return tostring(value) end
  if depth == DEEPEST then return next(value) and "{...}" or "{}" end
  local keys = {}
  for key in pairs(value) do
    if type(key) == "string" or type(key) == "number" then keys[key] = true end
  end
  local entries = {}
  for i, key in ipairs(check.sorted_keys(keys)) do
    if i > MOST_ENTRIES then
      entries[i] = "..."
      break
    end
    local name = key == i and "" or tostring(key):find "^[%a_][%w_]*$" and key .. " = "
      or ("[%s] = "):format(show(key, 1))
    entries[i] = name .. show(value[key], depth + 1)
  end
  local line = #entries == 0 and "{}" or "{ " .. table.concat(entries, ", ") .. " }"
  if #line + 2 * depth <= LINE and not line:find "\n" then return line end
  return "{\n  " .. table.concat(entries, ",\n"):gsub("\n", "\n  ") .. "\n}"
end

---@param value any
---@return string
return function(value)
  return core.printable(show(value, 0), true)
end
