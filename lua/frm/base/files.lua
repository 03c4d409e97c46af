-- Text files, the user's own folders, and destinations that are tried before the work that fills them.
local check = require "frm.base.check"
local core = require "frm.core"

local files = {}

local BYTE_ORDER_MARK = "\239\187\191"

local FOLDERS = {
  data = { variable = "XDG_DATA_HOME", in_home = "/.local/share" },
  state = { variable = "XDG_STATE_HOME", in_home = "/.local/state" },
  cache = { variable = "XDG_CACHE_HOME", in_home = "/.cache" },
}

---@param name string
---@return string? value of the environment variable; nil if it is empty
function files.variable(name)
  local value = os.getenv(name)
  if value == "" then return nil end
  return value
end

---@param kind "data"|"state"|"cache"
---@return string
function files.folder(kind)
  local chosen = files.variable(FOLDERS[kind].variable)
  local is_absolute = chosen and chosen:find "^/" -- never one within the current folder
  if is_absolute then return chosen .. "/frmlab" end
  local home = files.variable "HOME" or core.home()
  return home .. FOLDERS[kind].in_home .. "/frmlab"
end

---@param path string
---@return string? bytes
---@return string? problem
function files.bytes(path)
  local file <close>, cannot_open = io.open(path, "rb")
  if not file then return nil, cannot_open end
  local bytes, cannot_read = file:read "a"
  if not bytes then return nil, path .. ": " .. cannot_read end
  return bytes
end

---@param content string
---@return string content without the byte-order mark that some editors put first
function files.without_mark(content)
  if content:sub(1, #BYTE_ORDER_MARK) ~= BYTE_ORDER_MARK then return content end
  return content:sub(#BYTE_ORDER_MARK + 1)
end

---@param path string
---@return string text in UTF-8, without a byte-order mark, and with line feeds for line ends
function files.read(path)
  local bytes, problem = files.bytes(path)
  if not bytes then check.fail("cannot read %s", core.printable(problem or path)) end
  local content = files.without_mark(bytes --[[@as string]]):gsub("\r\n?", "\n")
  local _, first_invalid = utf8.len(content)
  local first_bad = first_invalid or content:find("\0", 1, true)
  if first_bad then
    local _, lines_before = content:sub(1, first_bad):gsub("\n", "")
    check.fail("%s:%d: this is not UTF-8 text; convert the file, for example with iconv", core.printable(path),
      lines_before + 1)
  end
  return content
end

---@param path string
---@return string[] lines empty ones too
function files.lines(path)
  local content = files.read(path)
  if content ~= "" and content:sub(-1) ~= "\n" then content = content .. "\n" end
  local lines = {}
  for line in content:gmatch "([^\n]*)\n" do lines[#lines + 1] = line end
  return lines
end

---@param path string
---@return table object
function files.json(path)
  local value = core.json_decode(files.read(path), core.printable(path))
  if type(value) ~= "table" or #value > 0 then check.fail("%s: expected a JSON object", core.printable(path)) end
  return value
end

---@param path string
---@return string folder that holds it
function files.parent(path)
  local parent = path:match "^(.*)/[^/]+/*$"
  if parent == "" then return "/" end
  return parent or "."
end

---Fails now if writing the file would fail later.
---@param path string
function files.require_writable(path)
  local problem = core.try_writing(path)
  if problem then check.fail("cannot write %s: %s", path, problem) end
end

---Nothing is made, so a run that fails for another reason leaves no empty folder.
---@param folder string which need not exist yet
---@return string? problem why files could not be written into it
function files.folder_problem(folder)
  local existing = folder
  local trial = folder .. "/.frmlab-trial"
  while not core.path_kind(existing) and files.parent(existing) ~= existing do
    trial = existing:gsub("/+$", "") .. ".trial" -- beside the first folder that would have to be made
    existing = files.parent(existing)
  end
  local problem = "Not a directory" ---@type string?
  if core.path_kind(existing) == "folder" then problem = core.try_writing(trial) end
  if not problem then return nil end
  return ("cannot %s the folder %s: %s"):format(existing == folder and "write into" or "make", folder, problem)
end

---Fails now if files could not be written into the folder later.
---@param folder string which need not exist yet
function files.require_writable_folder(folder)
  local problem = files.folder_problem(folder)
  if problem then check.fail("%s", problem) end
end

---@param folder string which holds only files
local function remove_folder(folder)
  for _, name in ipairs(core.list_folder(folder)) do os.remove(folder .. "/" .. name) end
  os.remove(folder)
end

---Files that belong together are all written aside, and only then moved into their folder. Those that fit into memory
---can go to core.write_files instead.
---@param folder string
---@param write fun(draft: string) fills another folder, which goes if it fails
function files.replace_together(folder, write)
  if folder == "" then check.fail "the folder's name is empty" end
  local draft = folder .. "/.part"
  remove_folder(draft)
  core.make_folder(draft)
  local _ <close> = setmetatable({}, { __close = function() remove_folder(draft) end })
  write(draft)
  local moves = {}
  for i, name in ipairs(core.list_folder(draft)) do
    local target = folder .. "/" .. name
    if core.path_kind(target) == "folder" then check.fail("cannot write %s: Is a directory", target) end
    moves[i] = { draft .. "/" .. name, target }
  end
  core.rename_all(moves)
end

return files
