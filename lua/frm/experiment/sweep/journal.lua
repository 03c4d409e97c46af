-- Finished trials on disk: a line of JSON for the header, and one for each trial. docs/sweeps.md has the format.
local check = require "frm.base.check"
local core = require "frm.core"
local errors = require "frm.base.errors"
local files = require "frm.base.files"
local first_release = require "frm.experiment.sweep.first_release"
local json = require "frm.base.json"
local notice = require "frm.base.notice"
local origin = require "frm.experiment.sweep.origin"

---@class Journal
---@field protected name string of the sweep
---@field protected prefix string the same, made fit for a file's name
---@field protected folder string
---@field protected identity Identity
---@field protected file? file*
local Journal = {}
Journal.__index = Journal

---@class JournalContents
---@field results table<string, table> by trial
---@field releases table<string, true> the other releases of frmlab that some of them come from
---@field left_out integer files of a sweep of the same name, but from other code, knobs or seeds

local FORMAT = "frmlab journal"
local VERSION = 2

local temporary = {} ---@type Journal[] those in the default folder
local default_folder_has_failed = false

---@param value any
---@return string line
function Journal.line(value)
  return json.encode(value):gsub("\n%s*", "") .. "\n"
end

---@param folder string
---@param name string
---@param identity Identity
---@return Journal
function Journal.in_folder(folder, name, identity)
  local prefix = name:gsub("[^%w_-]", "_")
  return setmetatable({ name = name, prefix = prefix, folder = folder, identity = identity }, Journal)
end

---@param name string
---@param identity Identity
---@return Journal
function Journal.new(name, identity)
  local self = Journal.in_folder(origin.journal or files.folder "state" .. "/journals", name, identity)
  if not origin.journal then table.insert(temporary, self) end
  return self
end

---@protected
---@return string[] paths of this sweep's files, from every shard
---@return integer others files of a sweep of the same name, but with another fingerprint
function Journal:files()
  local paths = {}
  local others = 0
  for _, name in ipairs(core.list_folder(self.folder)) do
    local prefix, fingerprint = name:match "^([^.]*)%-(%x+)%."
    if prefix == self.prefix and name:find "%.jsonl$" then
      if fingerprint == self.identity.fingerprint or fingerprint == self.identity.first_release then
        table.insert(paths, self.folder .. "/" .. name)
      else
        others = others + 1
      end
    end
  end
  table.sort(paths)
  return paths, others
end

---@protected
---@param header table
---@param path string
---@return string? release that wrote the trials below the header; nil if they are not this sweep's
function Journal:writer_of(header, path)
  if header.version == 1 then
    return header.fingerprint == self.identity.first_release and first_release.PROGRAM or nil
  end
  if header.version ~= VERSION then
    check.fail("%s is a journal of version %s, and this frmlab reads versions up to %d", path, header.version, VERSION)
  end
  local library_was_edited = header.frmlab == core.version and header.build ~= self.identity.build
  if header.fingerprint ~= self.identity.fingerprint or library_was_edited then return nil end
  return tostring(header.frmlab)
end

---@param line string
---@return table entry empty if a kill cut the line short, so that its trial runs again
function Journal.decode(line)
  local fine, entry = errors.attempt(json.decode, line)
  return fine and type(entry) == "table" and entry or {}
end

---A file has a header for each run that added to it.
---@protected
---@param path string
---@param contents JournalContents gets the file's trials
function Journal:read_file(path, contents)
  local header, writer
  local was_refused = false
  for line in io.lines(path) do
    local entry = self.decode(line)
    if entry.format == FORMAT then
      header = entry
      writer = self:writer_of(header, path)
      was_refused = was_refused or not writer
    elseif writer and type(entry.trial) == "string" and type(entry.result) == "table" then
      local is_old = header.version == 1
      contents.results[entry.trial] = is_old and first_release.migrate(entry.result) or entry.result
      if is_old or writer ~= core.version then contents.releases[writer] = true end
    end
  end
  if was_refused then contents.left_out = contents.left_out + 1 end
end

---@return JournalContents
function Journal:read()
  local paths, others = self:files()
  local contents = { results = {}, releases = {}, left_out = others }
  for _, path in ipairs(paths) do self:read_file(path, contents) end
  return contents
end

---@protected
---@return string path of the file that this process adds to
function Journal:path()
  local shard = origin.shard and "." .. table.concat(origin.shard, "-of-") or ""
  return ("%s/%s-%s%s.jsonl"):format(self.folder, self.prefix, self.identity.fingerprint, shard)
end

---@protected
---@param succeeded any
---@param problem? string
---@return any succeeded
function Journal:must(succeeded, problem)
  if not succeeded then check.fail("cannot write the journal %s: %s", self:path(), problem) end
  return succeeded
end

---@protected
---@return table
function Journal:header()
  return {
    format = FORMAT, version = VERSION, sweep = self.name, fingerprint = self.identity.fingerprint,
    frmlab = core.version, build = self.identity.build,
  }
end

---@protected
---@param key string
---@param result table
function Journal:write(key, result)
  local bytes = self.line { trial = key, result = result }
  if not self.file then
    core.make_folder(self.folder)
    local end_of_torn_line = core.path_kind(self:path()) and "\n" or ""
    bytes = end_of_torn_line .. self.line(self:header()) .. bytes
    self.file = self:must(io.open(self:path(), "ab"))
  end
  self:must(self.file:write(bytes))
  self:must(self.file:flush())
end

---A journal that the user asked for must be written. One in the default folder is no reason to stop the work.
---@param key string
---@param result table
function Journal:append(key, result)
  if origin.journal then return self:write(key, result) end
  if default_folder_has_failed then return end
  local fine, problem = errors.attempt(self.write, self, key, result)
  if fine then return end
  default_folder_has_failed = true
  notice.each { ("this run cannot resume if it is stopped, unless --journal names another folder: %s"):format(problem) }
end

---Journals in the default folder serve only to resume, so they go once a run has ended well.
function Journal.discard_temporary()
  for _, journal in ipairs(temporary) do
    for _, path in ipairs((journal:files())) do os.remove(path) end
  end
  temporary = {}
end

return Journal
