-- Folders in which each file adds functions to one module, so that a new file needs no entry in any list.
local check = require "frm.base.check"
local core = require "frm.core"

local modules = {}

---@param name string the folder's module, such as "frm.model.nn"
---@return string[] stems of its Lua files but init.lua, in order
---@return string folder
function modules.list(name)
  local folder = ("%s/lua/%s"):format(core.root, (name:gsub("%.", "/")))
  local stems = {}
  for _, file_name in ipairs(core.list_folder(folder)) do
    local stem = file_name:match "^([%w_-]+)%.lua$"
    if stem and stem ~= "init" then table.insert(stems, stem) end
  end
  table.sort(stems, core.precedes)
  return stems, folder
end

---@param name string the folder's module
---@return table functions those that its files return, together
function modules.gather(name)
  local stems, folder = modules.list(name)
  local functions = {}
  local sources = {}
  for _, stem in ipairs(stems) do
    for key, value in pairs(require(name .. "." .. stem)) do
      if sources[key] then check.fail("%s: %s.lua and %s.lua both define %s", folder, sources[key], stem, key) end
      functions[key] = value
      sources[key] = stem
    end
  end
  return functions
end

return modules
