-- Copying a bundled scene, with its folder, to where the user can change it.
local core = require "frm.core"
local files = require "frm.base.files"
local modules = require "frm.scene.modules"

---@param name string
---@param folder string ends in a slash, or is empty
---@return string name that neither a scene nor a scene's folder has there
local function unused_name(name, folder)
  local has_folder = core.path_kind(modules.BUNDLED_FOLDER .. name)
  local candidate = name
  local number = 1
  while core.path_kind(folder .. candidate .. ".lua") or (has_folder and core.path_kind(folder .. candidate)) do
    number = number + 1
    candidate = ("%s-%d"):format(name, number)
  end
  return candidate
end

---@param from string a file or a folder
---@param to string
---@param edit fun(source: string): string for each Lua file
local function copy_tree(from, to, edit)
  if core.path_kind(from) == "folder" then
    core.make_folder(to)
    for _, entry in ipairs(core.list_folder(from)) do copy_tree(from .. "/" .. entry, to .. "/" .. entry, edit) end
    return
  end
  local content = assert(files.bytes(from))
  if from:find "%.lua$" then content = edit(content) end
  core.write_file(to, content)
end

---Nothing is overwritten. If house is taken, the copy is house-2.lua, and it requires the modules of house-2/.
---@param name string of a bundled scene
---@param folder? string ends in a slash; by default the current one
---@return string path of the copy
---@return string? modules_folder if the scene has one
local function copy_scene(name, folder)
  folder = folder or ""
  local new_name = unused_name(name, folder)
  local function rename_modules(source)
    return (source:gsub('(require[ (]")([%w_-]+)%.', function(call, first_part)
      if first_part == name then return call .. new_name .. "." end
    end))
  end

  local original = modules.BUNDLED_FOLDER .. name
  local copy = folder .. new_name
  local has_folder = core.path_kind(original) == "folder"
  if has_folder then copy_tree(original, copy, rename_modules) end
  copy_tree(original .. ".lua", copy .. ".lua", rename_modules)
  return copy .. ".lua", has_folder and copy .. "/" or nil
end

return copy_scene
