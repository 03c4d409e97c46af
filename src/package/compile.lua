-- The build runs this to make the bytecode of every module of the Lua library.
local compiled = require "frm.base.compiled"
local core = require "frm.core"

---@param folder string
---@param paths string[] gets its Lua files, at any depth
---@return string[] paths
local function add_sources(folder, paths)
  local names = core.list_folder(folder)
  table.sort(names, core.precedes)
  for _, name in ipairs(names) do
    local path = folder .. "/" .. name
    if name:find "^[^.].*%.lua$" then
      table.insert(paths, path)
    elseif not name:find "^%." and core.path_kind(path) == "folder" then
      add_sources(path, paths)
    end
  end
  return paths
end

compiled.write(add_sources(core.root .. "/lua/frm", {}))
