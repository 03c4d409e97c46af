-- The library's modules as bytecode, which the build makes: compiling them would slow every start. A module is
-- found by the checksum of its text, so an edited one is compiled as usual.
local core = require "frm.core"

local compiled = {}

local FILE = core.root .. "/compiled"

-- The file is the number of modules, an entry for each, and then their bytecode.
local COUNT = "I4"
local ENTRY = "I4I4I4I4" -- the checksums of the text and of the bytecode; where that starts, and its length

---Bytecode starts with the name of its file. That part is made anew, since an installation may have been moved.
---@param path string
---@return string head
local function bytecode_head(path)
  local name = "@" .. path
  local empty = string.dump(assert(load("", name)))
  local _, name_end = empty:find(name, 1, true)
  return empty:sub(1, name_end)
end

local THIS_LUA = core.checksum(bytecode_head "any file")

---Lua does not check bytecode as it loads it, so it must be whole, and come from the same version.
---@param body string
---@return integer
local function seal(body)
  return core.checksum(body) ~ THIS_LUA
end

---@param paths string[] of Lua files
function compiled.write(paths)
  local entries = {}
  local bodies = {}
  local start = COUNT:packsize() + #paths * ENTRY:packsize()
  for i, path in ipairs(paths) do
    bodies[i] = string.dump(assert(loadfile(path, "t"))):sub(#bytecode_head(path) + 1)
    entries[i] = ENTRY:pack(assert(core.file_checksum(path)), seal(bodies[i]), start, #bodies[i])
    start = start + #bodies[i]
  end
  core.write_file(FILE, COUNT:pack(#paths) .. table.concat(entries) .. table.concat(bodies))
end

local unless_collected = setmetatable({}, { __mode = "v" })

---The file is read whole, since opening it for each module would slow a start. It is too large to keep for good.
---@return { bytes: string } archive whose bytes are empty if there is no file
local function read_archive()
  local archive = unless_collected.archive
  if archive then return archive end
  local file <close> = io.open(FILE, "rb")
  archive = { bytes = file and file:read "a" or "" }
  unless_collected.archive = archive
  return archive
end

---@param bytes string of the file, which may have been cut short
---@return table<integer, string> entries by the checksum of the text
local function find_entries(bytes)
  local entries = {}
  if #bytes < COUNT:packsize() then return entries end
  local room = (#bytes - COUNT:packsize()) // ENTRY:packsize()
  for i = 1, math.min(room, (COUNT:unpack(bytes))) do
    local last = COUNT:packsize() + i * ENTRY:packsize()
    local entry = bytes:sub(last - ENTRY:packsize() + 1, last)
    entries[ENTRY:unpack(entry)] = entry
  end
  return entries
end

---@param entry string
---@param path string of the module's text
---@return function? chunk
local function load_entry(entry, path)
  local _, sealed, start, length = ENTRY:unpack(entry)
  local body = read_archive().bytes:sub(start + 1, start + length)
  if seal(body) ~= sealed then return nil end
  local pieces = { bytecode_head(path), body }
  return (load(function() return table.remove(pieces, 1) end, path, "b"))
end

---Makes `require` try the bytecode first.
---@return table archive to hold while many modules are loaded
function compiled.use()
  local archive = read_archive()
  local entries = find_entries(archive.bytes)
  local folder = core.root .. "/lua/"
  table.insert(package.searchers, 2, function(module)
    if not module:find "^frm%." then return nil end
    local stem = folder .. module:gsub("%.", "/")
    for _, path in ipairs { stem .. ".lua", stem .. "/init.lua" } do
      local checksum = core.file_checksum(path)
      if checksum then return entries[checksum] and load_entry(entries[checksum], path), path end
    end
  end)
  return archive
end

return compiled
