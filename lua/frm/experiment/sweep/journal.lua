-- Finished trials on disk: a line of JSON for the header, and one for each trial. docs/sweeps.md has the format.
local check = require "frm.base.check"
local core = require "frm.core"
local errors = require "frm.base.errors"
local files = require "frm.base.files"
local json = require "frm.base.json"
local origin = require "frm.experiment.sweep.origin"

---@class Journal
---@field private folder string
---@field private stem string starts the name of each of this sweep's files
---@field private header table
---@field private file? file*
local Journal = {}
Journal.__index = Journal

local FORMAT, VERSION = "frmlab journal", 1

local temporary = {} ---@type Journal[] those in the default folder

---@param value any
---@return string line
function Journal.line(value)
  return json.encode(value):gsub("\n%s*", "") .. "\n"
end

---@param name string
---@param fingerprint string
---@return Journal
function Journal.new(name, fingerprint)
  local self = setmetatable({
    folder = origin.journal or files.folder "state" .. "/journals", stem = ("%s-%s."):format(name:gsub("[^%w_-]", "_"),
      fingerprint),
    header = { format = FORMAT, version = VERSION, sweep = name, fingerprint = fingerprint },
  }, Journal)
  if not origin.journal then temporary[#temporary + 1] = self end
  return self
end

---@return string[] paths of this sweep's files, from every shard
---@return integer others files of a sweep of the same name, but from other code or knobs
function Journal:files()
  local paths, others = {}, 0
  for _, name in ipairs(core.list_folder(self.folder)) do
    if name:sub(1, #self.stem) == self.stem and name:find "%.jsonl$" then
      paths[#paths + 1] = self.folder .. "/" .. name
    elseif name:match "^(.*)%-%x+%." == self.stem:match "^(.*)%-" then
      others = others + 1
    end
  end
  table.sort(paths)
  return paths, others
end

---A line that a kill cut short is passed over, and its trial runs again.
---@return table<string, table> results by trial
function Journal:read()
  local results = {}
  for _, path in ipairs((self:files())) do
    local ours = false
    for line in io.lines(path) do
      local fine, entry = errors.attempt(json.decode, line)
      entry = fine and type(entry) == "table" and entry or {}
      if entry.format == FORMAT and entry.version ~= VERSION then
        check.fail("%s is a journal of version %s, and this frmlab reads version %d", path, entry.version, VERSION)
      end
      if entry.format == FORMAT then ours = entry.fingerprint == self.header.fingerprint end
      if ours and type(entry.trial) == "string" and type(entry.result) == "table" then
        results[entry.trial] = entry.result
      end
    end
  end
  return results
end

---@param key string
---@param result table
function Journal:append(key, result)
  local path =
    ("%s/%s%sjsonl"):format(self.folder, self.stem, origin.shard and table.concat(origin.shard, "-of-") .. "." or "")
  local bytes, problem = Journal.line { trial = key, result = result }, nil
  if not self.file then -- the line end closes a line that was cut short
    core.make_folder(self.folder)
    bytes = (core.path_kind(path) and "\n" or "") .. Journal.line(self.header) .. bytes
    self.file, problem = io.open(path, "ab")
  end
  if self.file then problem = select(2, self.file:write(bytes)) or select(2, self.file:flush()) end
  if problem then check.fail("cannot write the journal %s: %s", path, problem) end
end

---Journals in the default folder serve only to resume, so they go once a run has ended well.
function Journal.discard_temporary()
  for _, journal in ipairs(temporary) do
    for _, path in ipairs((journal:files())) do os.remove(path) end
  end
  temporary = {}
end

return Journal
