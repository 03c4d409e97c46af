-- Built-in things of one kind, each a file in one folder. The file's name is the name that an option takes, so adding
-- one touches no list.
local check = require "frm.base.check"
local modules = require "frm.base.modules"

---@class Registry
---@field private kind string such as "risk": the option's name, and the values' __name
---@field private folder string the module name of the folder
---@field private entries? table<string, { order?: number }>
---@field private sorted? string[]
local Registry = {}
Registry.__index = Registry

---@param kind string
---@param folder string such as "frm.risk.builtin"
---@return Registry
function Registry.new(kind, folder)
  return setmetatable({ kind = kind, folder = folder }, Registry)
end

---@return string[] names by their `order`, and then by spelling
function Registry:names()
  if self.sorted then return self.sorted end
  local names = modules.list(self.folder)
  local entries = {}
  for _, name in ipairs(names) do entries[name] = require(self.folder .. "." .. name) end
  table.sort(names, function(a, b)
    local first, second = entries[a].order or math.huge, entries[b].order or math.huge
    if first ~= second then return first < second end
    return a < b
  end)
  self.entries = entries
  self.sorted = names
  return names
end

---@param where string
---@param given any a name, or a value of this kind
---@param others? string[] more names that the option takes, for the error
---@return any value
function Registry:resolve(where, given, others)
  if type(given) == "table" and given.__name == self.kind then return given end
  local names = self:names()
  if self.entries[given] then return self.entries[given] end
  if type(given) ~= "string" then
    check.fail("%s: the %s must be a name or come from frm.%s, but it is a %s", where, self.kind, self.kind,
      type(given))
  end
  local choices = table.move(names, 1, #names, #(others or {}) + 1, check.merge(others or {}))
  return check.fail("%s: %s", where, check.unknown(self.kind, given, choices))
end

return Registry
