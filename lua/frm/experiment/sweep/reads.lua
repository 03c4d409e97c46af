-- What a worker has read from outside the program, so that its trials are used again only while that is unchanged.
-- A worker runs the scene's file, its setup and the trials, so it meets everything that a result can depend on.
local core = require "frm.core"

local reads = {}

---@alias Reads table<string, string> the answers to questions such as "file:sales.csv", each as a hash

local UNKNOWN = "unknown" -- an answer that cannot be had again, so it never holds
local MOST_SUMMED_BYTES = 1 << 20 -- a larger file is known by its inode and the time of its last change

-- As they are before `track`.
local getenv = os.getenv
local list_folder = core.list_folder
local path_kind = core.path_kind

---@param path string
---@return string? state nil for a pipe or a device, whose contents cannot be read twice
local function state_of_file(path)
  local status = core.file_status(path)
  if not status then return "absent" end
  if status.kind == "device" then return nil end
  if status.size > MOST_SUMMED_BYTES then return ("%d %s"):format(status.size, status.identity) end
  return ("%d %s"):format(status.size, core.file_checksum(path) or "unreadable")
end

---@type table<string, fun(subject: string): string?>
local ASK = {
  file = state_of_file,
  kind = function(path) return path_kind(path) or "absent" end,
  folder = function(path)
    local names = list_folder(path)
    table.sort(names)
    return table.concat(names, "/")
  end,
  module = function(name)
    local path = package.searchpath(name, package.path) or package.searchpath(name, package.cpath)
    if not path then return "absent" end
    return state_of_file(path)
  end,
  variable = function(name)
    local value = getenv(name)
    return value and "=" .. value or "absent"
  end,
}

---@param question string
---@return string
local function answer_to(question)
  local kind, subject = question:match "^(%a+):(.*)$"
  local answer = ASK[kind] and ASK[kind](subject)
  return answer and core.hash(answer) or UNKNOWN
end

---@param known Reads gets the others. What has been read in two states can no longer be told.
---@param others Reads
function reads.add(known, others)
  for question, answer in pairs(others) do
    local is_consistent = known[question] == nil or known[question] == answer
    known[question] = is_consistent and answer or UNKNOWN
  end
end

---@param known Reads
---@return boolean verifiable it can be told later whether they still hold
function reads.can_be_verified(known)
  for _, answer in pairs(known) do
    if answer == UNKNOWN then return false end
  end
  return true
end

---@param known Reads
---@return boolean holds reading it all again would give the same
function reads.still_hold(known)
  for question, answer in pairs(known) do
    if answer == UNKNOWN or answer_to(question) ~= answer then return false end
  end
  return true
end

local tracked = {} ---@type Reads
local has_news = false

---The cache's key covers frmlab's own code, but not the tables that come with it.
---@param kind string
---@param subject string
---@return boolean
local function is_own_code(kind, subject)
  if kind == "module" then return subject:find "^frm%f[.\0]" ~= nil end
  if subject:sub(1, #core.root + 1) ~= core.root .. "/" then return false end
  return kind ~= "file" or subject:find "%.lua$" ~= nil or subject == core.root .. "/compiled"
end

---@param kind string one in ASK; any other can never be verified
---@param subject any
local function note(kind, subject)
  if type(subject) ~= "string" or is_own_code(kind, subject) then return end
  local question = kind .. ":" .. subject
  if not utf8.len(question) then question = "name:not in UTF-8" end -- JSON would change it
  local before = tracked[question]
  reads.add(tracked, { [question] = answer_to(question) })
  has_news = has_news or tracked[question] ~= before
end

---@param functions table
---@param name string of one whose first argument is what it reads
---@param kind string
local function watch(functions, name, kind)
  local original = functions[name]
  functions[name] = function(...)
    local subject, mode = ...
    local only_writes = name == "open" and type(mode) == "string" and mode:find "^[wa]b?$"
    if not only_writes then note(kind, subject) end
    return original(...)
  end
end

---In a worker, before the scene's file is run: notes each read from now on.
function reads.track()
  for _, name in ipairs { "open_table", "read_tensors", "read_images" } do watch(core, name, "file") end
  for _, name in ipairs { "open", "lines", "input" } do watch(io, name, "file") end
  for _, name in ipairs { "dofile", "loadfile" } do watch(_G, name, "file") end
  watch(core, "path_kind", "kind")
  watch(core, "list_folder", "folder")
  watch(os, "getenv", "variable")
  watch(io, "popen", "program")
  watch(os, "execute", "program")
  table.insert(package.searchers, 1, function(name) note("module", name) end)
end

---@return Reads? all that this worker has read, if that has changed since the last call
function reads.news()
  if not has_news then return nil end
  has_news = false
  return tracked
end

return reads
