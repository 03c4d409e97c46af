-- The explorer's finished trials on disk. They are journals whose header lists what the trials have read, and whose
-- lines each end in a checksum. docs/sweeps.md has the format.
local core = require "frm.core"
local errors = require "frm.base.errors"
local files = require "frm.base.files"
local Journal = require "frm.experiment.sweep.journal"
local notice = require "frm.base.notice"
local reads = require "frm.experiment.sweep.reads"

---@class Cache: Journal
---@field private found Reads of the trials that have been read
---@field private reads Reads of those being written
---@field private part? string the hash of those, which names the file
local Cache = setmetatable({}, { __index = Journal })
Cache.__index = Cache

local MOST_BYTES = 48e6 -- of the files that are there when another is begun
local MOST_FILES = 1000
local MOST_BYTES_IN_A_FILE = 16e6
local LONGEST_NAME = 100 -- of a sweep, within a file's name

local has_failed = false

---@param name string of the sweep
---@param key string
---@return Cache
function Cache.new(name, key)
  local identity = { fingerprint = key, build = key, modules = {} }
  local journal = Journal.in_folder(files.folder "cache" .. "/trials", name:sub(1, LONGEST_NAME), identity)
  return setmetatable(journal, Cache) --[[@as Cache]]
end

---@param value table
---@return string line
function Cache.line(value)
  local members = Journal.line(value):match "^(.*)}\n$"
  return ('%s,"check": %d}\n'):format(members, core.checksum(members))
end

---@param line string
---@return table entry empty if the line is damaged, so that its trials run again
function Cache.decode(line)
  local members, sum = line:match '^(.*),"check": (%d+)}$'
  if not members or core.checksum(members) ~= tonumber(sum) then return {} end
  return Journal.decode(line)
end

---@protected
---@return table
function Cache:header()
  local header = Journal.header(self)
  header.reads = self.reads
  return header
end

---@protected
---@param header table
---@param path string
---@return string? release nil if the trials below the header are out of date
function Cache:writer_of(header, path)
  local release = Journal.writer_of(self, header, path)
  if not (release and reads.still_hold(header.reads)) then return nil end
  reads.add(self.found, header.reads)
  return release
end

---Two explorers share a file only if they would write the same header, so their lines may come in any order.
---@protected
---@return string
function Cache:path()
  return ("%s/%s-%s.%s.jsonl"):format(self.folder, self.prefix, self.identity.fingerprint, self.part)
end

---A file that cannot be read, or that another explorer has just removed, is passed over.
---@return table<string, table> results that are up to date, by trial
---@return Reads reads on which they depend
function Cache:trials()
  local contents = { results = {}, releases = {}, left_out = 0 }
  self.found = {}
  for _, path in ipairs((self:files())) do errors.attempt(self.read_file, self, path, contents) end
  return contents.results, self.found
end

---Removes the files that were written longest ago, until the others are within the limits.
---@param folder string
local function trim(folder)
  local found = {}
  for _, name in ipairs(core.list_folder(folder)) do
    local path = folder .. "/" .. name
    local status = name:find "%-%x+%.%x+%.jsonl$" and core.file_status(path)
    if status then table.insert(found, { path = path, size = status.size, modified = status.modified }) end
  end
  table.sort(found, function(a, b) return a.modified > b.modified end)
  local bytes = 0
  for count, file in ipairs(found) do
    bytes = bytes + file.size
    if bytes > MOST_BYTES or count >= MOST_FILES then os.remove(file.path) end
  end
end

function Cache:close()
  if self.file then self.file:close() end
  self.file = nil
end

---@protected
---@param succeeded any
---@param problem? string
---@return any succeeded
function Cache.must(_, succeeded, problem)
  if not succeeded then error(problem, 0) end
  return succeeded
end

---A cache that cannot be written is no reason to stop the work.
---@param key string
---@param result table
---@param its_reads Reads
function Cache:add(key, result, its_reads)
  if has_failed or not reads.can_be_verified(its_reads) then return end
  local part = core.hash(Journal.line(its_reads))
  if part ~= self.part then self:close() end
  self.part = part
  self.reads = its_reads
  if not self.file then trim(self.folder) end
  if self.file and self.file:seek "end" > MOST_BYTES_IN_A_FILE then return end
  local fine, problem = errors.attempt(self.write, self, key, result)
  if fine then return end
  has_failed = true
  notice.each { ("trials are not kept for your next visit, since %s cannot be written (%s)")
    :format(self.folder, tostring(problem):match "[^:]*$":sub(2)) }
end

return Cache
