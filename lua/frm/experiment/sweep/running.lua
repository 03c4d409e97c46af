-- Getting a sweep's trials done: from its journal, in this process, or in workers.
local check = require "frm.base.check"
local core = require "frm.core"
local Journal = require "frm.experiment.sweep.journal"
local notice = require "frm.base.notice"
local origin = require "frm.experiment.sweep.origin"
local reads = require "frm.experiment.sweep.reads"
local text = require "frm.base.text"
local trial = require "frm.experiment.sweep.trial"
local Workers = require "frm.experiment.sweep.workers"

local running = {}

local WAIT = 0.01 -- seconds, for workers
local ONLY_SHARD = { 1, 1 }

---@param self Sweep
---@param key string
---@param result table
function running.record(self, key, result)
  if not self.points[key] or self.results[key] then return end
  self.results[key] = result
  self.done = self.done + 1
  if result.diverged == true then self.diverged = self.diverged + 1 end
end

---Opens the journal, and takes the trials that are in it.
---@param self Sweep
function running.resume(self)
  self.journal = Journal.new(self.name, self.identity)
  local contents = self.journal:read()
  for key, result in pairs(contents.results) do running.record(self, key, result) end
  if self.done > 0 and not origin.merging then
    notice.say(("%s: %d of %s are in the journal"):format(self.name, self.done, text.count(self.total, "trial")))
  end
  for _, release in ipairs(check.sorted_keys(contents.releases)) do
    notice.say(("note: the journal of '%s' has trials from frmlab %s, which are used as they are; this is frmlab %s")
      :format(self.name, release, core.version))
  end
end

---@param self Sweep
---@return string[] keys of this shard's unfinished trials
function running.unfinished(self)
  local first, stride = table.unpack(self.journal and origin.shard or ONLY_SHARD)
  local keys = {}
  for i = first, self.total, stride do
    if not self.results[self.keys[i]] then table.insert(keys, self.keys[i]) end
  end
  return keys
end

---@param self Sweep
---@param missing string[]
local function refuse_to_merge(self, missing)
  local message = ("the sweep '%s' lacks %d of its %s, the first being %s")
    :format(self.name, #missing, text.count(self.total, "trial"), missing[1])
  local left_out = self.journal:read().left_out
  if left_out == 0 then check.fail("%s", message) end
  check.fail("%s; %s from other code, knobs or seeds left out", message, text.count(left_out, "journal"))
end

---Trials may use the results of finished sweeps, and so they depend on whatever those have read.
---@param self Sweep
---@param keys string[]
---@param made table<string, Sweep> all of this run
---@param jobs integer
local function start_workers(self, keys, made, jobs)
  local earlier = {}
  for name, other in pairs(made) do
    if other.done == other.total then
      earlier[name] = other.results
      if self.reads then reads.add(self.reads, other.reads) end
    end
  end
  local order = { name = self.name, keys = keys, earlier = earlier, tracks_reads = self.reads ~= nil }
  self.workers = Workers.start(check.merge(self.identity, order), self.seed, jobs)
  self.is_taken_over = false
end

---@param self Sweep
---@param made table<string, Sweep> all of this run
function running.begin(self, made)
  local keys = running.unfinished(self)
  if origin.merging and self.journal then refuse_to_merge(self, keys) end
  self.started = { time = core.clock(), done = self.done }
  self.pending = {}
  local jobs = origin.jobs or core.processors()
  local can_have_workers = self.identity and not origin.order
  if can_have_workers and (jobs > 1 or origin.live) then
    start_workers(self, keys, made, jobs)
  else
    for i = #keys, 1, -1 do table.insert(self.pending, keys[i]) end
  end
end

---@param self Sweep
---@param report Report
local function keep(self, report)
  if report.reads then reads.add(self.reads, report.reads) end
  if self.cache then self.cache:add(report.trial, report.result, self.reads) end
  if self.journal then self.journal:append(report.trial, report.result) end
  running.record(self, report.trial, report.result)
end

---@param self Sweep
---@param workers Workers
---@return boolean ended all of them
---@return boolean outdated they were started by an earlier run, and read a file that has changed since
local function collect(self, workers)
  local outdated = false
  local ended = workers:collect(WAIT, function(report)
    if self.is_taken_over and report.reads and not reads.still_hold(report.reads) then outdated = true end
    if not outdated then keep(self, report) end
  end)
  return ended, outdated
end

---@param self Sweep
---@return boolean idle neither this process nor a worker has a trial left
function running.work(self)
  local pending = assert(self.pending)
  local workers = self.workers
  self.pending, self.workers = nil, nil -- so that after an error it begins again
  local key = table.remove(pending)
  if key then keep(self, { trial = key, result = trial.run(self, self.points[key], key) }) end
  local idle = #pending == 0
  if workers then
    local ended, outdated = collect(self, workers)
    if outdated then
      workers:stop()
      return false
    end
    idle = ended
  end
  self.pending, self.workers = pending, workers
  return idle
end

---@param self Sweep
function running.stop(self)
  if self.workers then self.workers:stop() end
  if self.cache then self.cache:close() end
  self.workers = nil
  self.pending = nil
end

return running
