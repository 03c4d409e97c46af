-- The settings of a study. Each differs from the base in one respect, and has a name such as "labels100" or "r10".
local check = require "frm.base.check"

local cases = { BASE = "base" }

---@class Variation
---@field name string in the setting
---@field values number[]
---@field label? string for an axis
---@field relative? boolean its savings are divided by the mean of |x|^2

local VARIATION = { name = "string!", values = "table!", label = "string", relative = "boolean" }

---@param definition StudyDefinition
---@param name string
---@param value number
---@return string case
function cases.of(definition, name, value)
  return value == definition.base[name] and cases.BASE or name .. tostring(value)
end

---@param where string
---@param definition StudyDefinition
---@return string[] names of the cases; those that differ only in labels come first
---@return table<string, table> settings by name
function cases.list(where, definition)
  check.value(where, "base.labels", definition.base.labels, "count!")
  local names = {}
  local settings = {}
  for _, variation in ipairs { { name = "labels", values = definition.labels }, table.unpack(definition.vary) } do
    check.options(where .. ": vary", variation, VARIATION)
    local name = variation.name
    if not check.index_of(variation.values, definition.base[name]) then
      check.fail("%s: base.%s must be among the values of %s that are tried", where, name, name)
    end
    for _, value in ipairs(variation.values) do
      check.value(where, "each value of " .. name, value, name == "labels" and "count!" or "number!")
      local case = cases.of(definition, name, value)
      if not settings[case] then table.insert(names, case) end
      settings[case] = check.merge(definition.base, { [name] = value })
    end
  end
  return names, settings
end

---@param definition StudyDefinition
---@param name string
---@return Variation
function cases.variation(definition, name)
  local names = {}
  for i, variation in ipairs(definition.vary) do names[i] = variation.name end
  return definition.vary[check.position("name", names, name)]
end

return cases
