-- The library's modules as bytecode, which the build makes: compiling them would take half of every start. A module is
-- found by the hash of its text, so an edited one is compiled as usual.
local core = require "frm.core"

local compiled = {}

local FILE = core.root .. "/compiled"
local RECORD = "s1s4" -- a hash, and the bytecode

---Bytecode starts with the name of its file. That part is made anew, since an installation may have been moved.
---@param path string
---@return string head
local function bytecode_head(path)
  local name = "@" .. path
  local empty = string.dump(assert(load("", name)))
  local _, name_end = empty:find(name, 1, true)
  return empty:sub(1, name_end)
end

---@param path string
---@return string? content
local function read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a"
end

---Bytecode is not checked as it is loaded, so it must come from this very Lua, and whole.
---@param records string
---@return string
local function seal(records)
  return core.hash(bytecode_head "any file" .. records)
end

---@param paths string[] of Lua files
function compiled.write(paths)
  local parts = {}
  for i, path in ipairs(paths) do
    local source = assert(read(path))
    local bytecode = string.dump(assert(load(source, "@" .. path, "t")))
    parts[i] = RECORD:pack(core.hash(source), bytecode:sub(#bytecode_head(path) + 1))
  end
  local records = table.concat(parts)
  core.write_file(FILE, seal(records) .. records)
end

---@return table<string, string> bodies of bytecode, by the hash of their text
local function read_bodies()
  local content = read(FILE) or ""
  local seal_length = #seal ""
  local records = content:sub(seal_length + 1)
  local bodies = {}
  if content:sub(1, seal_length) ~= seal(records) then return bodies end
  local position = 1
  while position <= #records do
    local hash, body
    hash, body, position = RECORD:unpack(records, position)
    bodies[hash] = body
  end
  return bodies
end

---Makes `require` try the bytecode first.
function compiled.use()
  local bodies = read_bodies()
  local folder = core.root .. "/lua/"
  table.insert(package.searchers, 2, function(module)
    if not module:find "^frm%." then return nil end
    local stem = folder .. module:gsub("%.", "/")
    for _, path in ipairs { stem .. ".lua", stem .. "/init.lua" } do
      local source = read(path)
      if source then
        local body = bodies[core.hash(source)]
        return body and load(bytecode_head(path) .. body, path, "b"), path
      end
    end
  end)
end

return compiled
