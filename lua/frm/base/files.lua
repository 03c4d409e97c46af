-- Text files, and the user's own folders.
local check = require "frm.base.check"
local core = require "frm.core"
local errors = require "frm.base.errors"

local files = {}

local FOLDERS = {
  data = { "XDG_DATA_HOME", "/.local/share" }, state = { "XDG_STATE_HOME", "/.local/state" },
  cache = { "XDG_CACHE_HOME", "/.cache" },
}

---@param name string
---@return string? value of the environment variable; nil if it is empty
function files.variable(name)
  return (os.getenv(name) or ""):match ".+"
end

---@param kind "data"|"state"|"cache"
---@return string
function files.folder(kind)
  local variable, usual = table.unpack(FOLDERS[kind])
  local chosen = (os.getenv(variable) or ""):match "^/.*" -- never one within the current folder
  return (chosen or (files.variable "HOME" or core.home()) .. usual) .. "/frmlab"
end

---@param path string
---@return string? bytes
---@return string? problem
function files.bytes(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then return nil, problem end
  local bytes, unreadable = file:read "a"
  return bytes, not bytes and path .. ": " .. unreadable or nil
end

---@param path string
---@return string text in UTF-8, without a byte-order mark, and with line feeds for line ends
function files.read(path)
  local bytes, problem = files.bytes(path)
  if not bytes then check.fail("cannot read %s", core.printable(problem or path)) end
  local content = assert(bytes):gsub("^\239\187\191", ""):gsub("\r\n?", "\n")
  local bad = select(2, utf8.len(content)) or content:find("\0", 1, true)
  if bad then
    check.fail("%s:%d: this is not UTF-8 text; convert the file, for example with iconv", core.printable(path),
      select(2, content:sub(1, bad):gsub("\n", "")) + 1)
  end
  return content
end

---@param path string
---@return string[] lines empty ones too
function files.lines(path)
  local lines, content = {}, files.read(path)
  local ended = content:sub(-1) == "\n" and content or content .. "\n"
  for line in ended:gmatch "([^\n]*)\n" do lines[#lines + 1] = line end
  return content == "" and {} or lines
end

---@param path string
---@return table object
function files.json(path)
  local content = files.read(path)
  local fine, value = errors.attempt(core.json_decode, content)
  if not fine then check.fail("%s: %s", core.printable(path), tostring(value):gsub("^.-:%d+: ", "")) end
  if type(value) ~= "table" or #value > 0 then check.fail("%s: expected a JSON object", core.printable(path)) end
  return value
end

---Files that belong together are all written aside, and only then moved into their folder.
---@param folder string
---@param write fun(draft: string) fills another folder, which goes if it fails
function files.replace_together(folder, write)
  if folder == "" then check.fail "the folder's name is empty" end
  local draft = folder .. "/.part"
  local function each_file(action)
    for _, name in ipairs(core.list_folder(draft)) do action(draft .. "/" .. name, name) end
  end
  local function discard()
    each_file(os.remove)
    os.remove(draft)
  end
  discard()
  core.make_folder(draft)
  local _ <close> = setmetatable({}, { __close = discard })
  write(draft)
  local moves = {}
  each_file(function(path, name) moves[#moves + 1] = { path, folder .. "/" .. name } end)
  core.rename_all(moves)
end

return files
