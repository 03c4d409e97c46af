-- What tells one sweep from another. The fingerprint covers what the user chose: script, knobs, seed and grid. The
-- build covers what comes with frmlab. They are kept apart so that a journal outlives the release that wrote it.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local first_release = require "frm.experiment.sweep.first_release"
local json = require "frm.base.json"
local tree = require "frm.base.tree"

local fingerprint = {}

---@class Identity
---@field fingerprint string
---@field build string
---@field modules string[] the files that the fingerprint covers beside the script and its folder
---@field first_release? string the fingerprint that frmlab 0.1.0 gave the same sweep

local BUNDLED = core.root .. "/scenes"

---@param path string
---@return string
local function hash_file(path)
  return core.hash(files.bytes(path) or "")
end

---@param folder string
---@param is_deep? boolean the folders within it count too
---@return string hash of its Lua files; a missing folder has none
local function hash_folder(folder, is_deep)
  local names = core.list_folder(folder)
  table.sort(names)
  local parts = {}
  for _, name in ipairs(names) do
    local path = folder .. "/" .. name
    if name:find "%.lua$" then
      table.insert(parts, name .. hash_file(path))
    elseif is_deep and not name:find "^%." then
      table.insert(parts, hash_folder(path, is_deep))
    end
  end
  return core.hash(table.concat(parts))
end

---@param script string
---@return string folder NAME/ beside NAME.lua, which holds a scene's own modules
local function folder_of(script)
  return (script:gsub("%.lua$", ""))
end

---@param script string
---@return string hash of the script, and of its own modules whether or not they are loaded yet
local function hash_script(script)
  return hash_file(script) .. hash_folder(folder_of(script))
end

---@param script string
---@return string? name of the bundled scene that it is, or is an unchanged copy of
local function bundled_name(script)
  local name = folder_of(script):match "[^/]*$"
  local original = ("%s/%s.lua"):format(BUNDLED, name)
  if core.path_kind(original) == "file" and hash_script(original) == hash_script(script) then return name end
end

---@param name any of a loaded module
---@return string? path unless it comes with frmlab
local function path_of_module(name)
  if type(name) ~= "string" or name:find "^frm%f[.\0]" then return nil end
  local path = package.searchpath(name, package.path)
  if path and path:sub(1, #BUNDLED + 1) ~= BUNDLED .. "/" then return path end
end

---@return string[] paths of the user's modules that are loaded, in the order of their names
local function loaded_modules()
  local paths = {}
  for _, name in ipairs(check.sorted_keys(package.loaded)) do paths[#paths + 1] = path_of_module(name) end
  return paths
end

local build ---@type string?

---@param current Origin
---@param details table plain data: the sweep's name, seed, trials and inputs
---@param modules? string[] a worker is given its parent's, which may have loaded others on the way
---@return Identity
function fingerprint.identify(current, details, modules)
  build = build or core.hash(hash_folder(core.root .. "/lua", true) .. hash_folder(BUNDLED, true))
  local bundled = bundled_name(current.path)
  if not modules then modules = bundled and {} or loaded_modules() end
  local module_hashes = tree.map(modules, hash_file)
  local words = check.merge(current.words)
  table.sort(words)
  local encoded_details = json.encode(details)

  ---@param library string
  ---@param script string
  ---@return string
  local function hash_with(library, script)
    local parts = { library, script, encoded_details, table.unpack(module_hashes) }
    return core.hash(table.concat(parts, "\0") .. "\0" .. table.concat(words, "\0"))
  end
  return {
    fingerprint = hash_with("", bundled or hash_script(current.path)),
    first_release = hash_with(first_release.LIBRARY, first_release.SCENES[bundled] or hash_file(current.path)),
    build = build,
    modules = modules,
  }
end

local engine ---@type string?

---A journal may outlive the program that wrote it, but the cache may not. The script's place counts too, as a copy
---of it may find other files beside it.
---@param identity Identity
---@param current Origin
---@return string key
function fingerprint.cache_key(identity, current)
  engine = engine or ("%s %s"):format(core.file_checksum(core.program), core.arithmetic())
  return core.hash(table.concat({ identity.fingerprint, identity.build, engine, current.path }, "\0"))
end

return fingerprint
