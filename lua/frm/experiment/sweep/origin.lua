-- Where the running code came from, so that a worker can run it again, and how its sweeps are to be run.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local json = require "frm.base.json"

---@class Origin
---@field path string the scene or script
---@field words string[] its knobs, as KNOB=VALUE

---@class origins
---@field current? Origin nil at the prompt, where sweeps run in this process and keep no journal
---@field jobs? integer
---@field journal? string the folder that the user named
---@field shard? integer[] K and N
---@field live? boolean in the explorer: trials always run in workers, and no journal is kept
---@field merging? boolean no trial may be run
---@field order? { name: string, fingerprint: string, keys: string[], earlier: table, words: string[] } a worker's
local origin = {}

---@param path string
---@return string
local function hash_of(path)
  return core.hash(files.bytes(path) or "")
end

---@param folder string
---@param parts string[]
local function add_folder(folder, parts)
  local names = core.list_folder(folder)
  table.sort(names)
  for _, name in ipairs(names) do
    local path = folder .. "/" .. name
    if name:find "%.lua$" then
      parts[#parts + 1] = hash_of(path)
    elseif not name:find "^%." then
      add_folder(path, parts)
    end
  end
end

local library ---@type string?

---Changes with frmlab's library, the script, the modules that it has required, its knobs, and `details`.
---@param details table plain data
---@return string
function origin.fingerprint(details)
  if not library then
    local parts = { core.version }
    add_folder(core.root .. "/lua", parts)
    add_folder(core.root .. "/scenes", parts) -- their modules are not in package.loaded
    library = core.hash(table.concat(parts))
  end
  local current = assert(origin.current)
  local parts, words = { library, hash_of(current.path), json.encode(details) }, check.merge(current.words)
  for _, name in ipairs(check.sorted_keys(package.loaded)) do
    local path = not name:find "^frm%f[.\0]" and package.searchpath(name, package.path)
    parts[#parts + 1] = path and hash_of(path) or nil
  end
  table.sort(words)
  return core.hash(table.concat(parts, "\0") .. "\0" .. table.concat(words, "\0"))
end

return origin
