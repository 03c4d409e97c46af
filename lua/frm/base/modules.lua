-- Folders in which each file adds functions to one module, so that a new file needs no entry in any list.
local check = require "frm.base.check"
local core = require "frm.core"

local modules = {}

---@param name string the folder's module, such as "frm.model.nn"
---@return table functions those that its files return, together
function modules.gather(name)
  local folder = ("%s/lua/%s"):format(core.root, (name:gsub("%.", "/")))
  local file_names = core.list_folder(folder)
  table.sort(file_names, core.precedes)
  local functions = {}
  local sources = {}
  for _, file_name in ipairs(file_names) do
    local stem = file_name:match "^([%w_-]+)%.lua$"
    if stem and stem ~= "init" then
      for key, value in pairs(require(name .. "." .. stem)) do
        if sources[key] then check.fail("%s: %s and %s both define %s", folder, sources[key], file_name, key) end
        functions[key] = value
        sources[key] = file_name
      end
    end
  end
  return functions
end

return modules
