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

---@param file file*
---@param format string
---@return string? bytes nil if the file ends too soon
local function read_packed(file, format)
  local bytes = file:read(format:packsize())
  return bytes and #bytes == format:packsize() and bytes or nil
end

---@return table<integer, string> entries by the checksum of the text
local function read_entries()
  local file <close> = io.open(FILE, "rb")
  local count = file and read_packed(file, COUNT)
  local entries = {}
  if not (file and count) then return entries end
  for _ = 1, COUNT:unpack(count) do
    local entry = read_packed(file, ENTRY)
    if not entry then break end
    entries[ENTRY:unpack(entry)] = entry
  end
  return entries
end

---@param entry string
---@param path string of the module's text
---@return function? chunk
local function load_entry(entry, path)
  local _, sealed, start, length = ENTRY:unpack(entry)
  local file <close> = io.open(FILE, "rb")
  if not file or start + length > file:seek "end" then return nil end
  file:seek("set", start)
  local pieces = { bytecode_head(path), file:read(length) or "" }
  if seal(pieces[2]) ~= sealed then return nil end
  return (load(function() return table.remove(pieces, 1) end, path, "b"))
end

---Makes `require` try the bytecode first.
function compiled.use()
  local entries = read_entries()
  local folder = core.root .. "/lua/"
  table.insert(package.searchers, 2, function(module)
    if not module:find "^frm%." then return nil end
    local stem = folder .. module:gsub("%.", "/")
    for _, path in ipairs { stem .. ".lua", stem .. "/init.lua" } do
      local checksum = core.file_checksum(path)
      if checksum then return entries[checksum] and load_entry(entries[checksum], path), path end
    end
  end)
end

return compiled
