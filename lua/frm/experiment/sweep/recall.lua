-- In the explorer, a sweep starts from what is known already: from the run before, and from the cache.
local Cache = require "frm.experiment.sweep.cache"
local fingerprint = require "frm.experiment.sweep.fingerprint"
local origin = require "frm.experiment.sweep.origin"
local reads = require "frm.experiment.sweep.reads"
local running = require "frm.experiment.sweep.running"

local recall = {}

---@param self Sweep
---@param results table<string, table>
---@param their_reads Reads
local function take_results(self, results, their_reads)
  for key, result in pairs(results) do running.record(self, key, result) end
  reads.add(self.reads, their_reads)
end

---@param self Sweep
---@param old Sweep the same sweep in the run before, whose trials in progress go on
local function take_over(self, old)
  take_results(self, old.results, old.reads)
  self.is_cache_unread = old.is_cache_unread
  self.is_taken_over = true
  self.started = old.started
  self.pending, old.pending = old.pending, nil
  self.workers, old.workers = old.workers, nil
end

---Takes the trials that are in the cache, unless that has been done.
---@param self Sweep
function recall.load(self)
  if not self.is_cache_unread then return end
  take_results(self, self.cache:trials())
  self.is_cache_unread = false
end

---@param self Sweep
---@param made table<string, Sweep>
---@return boolean
local function is_next(self, made)
  for _, other in pairs(made) do
    if other ~= self and other.done < other.total then return false end
  end
  return true
end

---A scene may count on its sweeps to end in their order. So one that follows an unfinished sweep reads the cache only
---when it is first advanced.
---@param self Sweep a new one
---@param old? Sweep of the same name in the run before
---@param made table<string, Sweep> all of this run
function recall.open(self, old, made)
  self.key = fingerprint.cache_key(self.identity, origin.current)
  self.reads = {}
  self.cache = origin.caching and Cache.new(self.name, self.key) or nil
  self.is_cache_unread = self.cache ~= nil
  if old and old.key == self.key and reads.still_hold(old.reads) then take_over(self, old) end
  if is_next(self, made) then recall.load(self) end
end

return recall
