-- frm.sweep: one trial for each seed at each point of a grid. docs/sweeps.md explains it.
local check = require "frm.base.check"
local core = require "frm.core"
local fingerprint = require "frm.experiment.sweep.fingerprint"
local grid = require "frm.experiment.sweep.grid"
local Journal = require "frm.experiment.sweep.journal"
local notice = require "frm.base.notice"
local origin = require "frm.experiment.sweep.origin"
local Progress = require "frm.base.progress"
local random = require "frm.tensor.random"
local summary = require "frm.experiment.sweep.summary"
local text = require "frm.base.text"
local trial = require "frm.experiment.sweep.trial"
local Workers = require "frm.experiment.sweep.workers"

local sweep = {}

---@class Sweep: SweepSummaries
---@field name string
---@field seeds integer
---@field grid Grid
---@field trial fun(point: table, rng: Rng): table
---@field may_diverge? boolean
---@field is_search? boolean its trials are meant to find out where training diverges
---@field seed integer the run's
---@field done integer
---@field diverged integer of those done
---@field total integer
---@field package keys string[] of all trials, seed by seed
---@field package points table<string, table> by key
---@field package results table<string, table> by key
---@field package identity? Identity nil at the prompt
---@field package journal? Journal
---@field package pending? string[] what this process has still to start, last first
---@field package workers? Workers
---@field package started? { time: number, done: integer }
local Sweep = check.merge(summary, { __name = "sweep" })
Sweep.__index = Sweep
sweep.methods = Sweep

local RULES = {
  name = "string", seeds = "count", grid = "table", trial = "function!", inputs = "any", may_diverge = "boolean",
}
local WAIT = 0.01 -- seconds, for workers
local ONLY_SHARD = { 1, 1 }

local made = {} ---@type table<string, Sweep> by name, in this run

---@param self Sweep
local function list_trials(self)
  local points = grid.points(self.grid, self.seeds)
  for seed = 1, self.seeds do
    for _, point in ipairs(points) do
      local key = grid.key(self.grid, point, seed)
      if self.points[key] then check.fail("frm.sweep: the grid has %s twice", key) end
      table.insert(self.keys, key)
      self.points[key] = check.merge(point, { seed = seed })
    end
  end
  self.total = #self.keys
end

---@param self Sweep
---@param key string
---@param result table
local function record(self, key, result)
  if not self.points[key] or self.results[key] then return end
  self.results[key] = result
  self.done = self.done + 1
  if result.diverged == true then self.diverged = self.diverged + 1 end
end

---In a worker: an earlier sweep takes the results that were sent, and the ordered one is run.
---@param self Sweep
---@param order Order
local function obey(self, order)
  for key, result in pairs(order.earlier[self.name] or {}) do record(self, key, result) end
  if self.name ~= order.name then return end
  if self.identity.fingerprint ~= order.fingerprint or self.identity.build ~= order.build then
    check.fail("the sweep '%s' is not the same on a second run: its file has changed, or it depends on chance",
      self.name)
  end
  for _, key in ipairs(order.keys) do Workers.report(key, trial.run(self, self.points[key], key)) end
  os.exit(0)
end

---@param self Sweep
local function resume(self)
  self.journal = Journal.new(self.name, self.identity)
  local contents = self.journal:read()
  for key, result in pairs(contents.results) do record(self, key, result) end
  if self.done > 0 and not origin.merging then
    notice.say(("%s: %d of %s are in the journal"):format(self.name, self.done, text.count(self.total, "trial")))
  end
  for _, release in ipairs(check.sorted_keys(contents.releases)) do
    notice.say(("note: the journal of '%s' has trials from frmlab %s, which are used as they are; this is frmlab %s")
      :format(self.name, release, core.version))
  end
end

---Runs `trial(point, rng)` for each of `seeds` seeds at each point of `grid`, on all cores. Points with
---one seed get the same stream, so they can be compared in pairs. Call :run(), or :advance() in a scene.
---Training that diverges stops the sweep; with `may_diverge = true` the trial is counted as diverged instead.
---
---    frm.sweep({ seeds = 5, grid = { rows = { 10, 1000 } }, trial = function(point, rng)
---      return { error = rng:normal(point.rows):mean():abs():item() }
---    end }):run():ratio("error", { rows = 10 }, { rows = 1000 })
---@param definition { trial: function, seeds?: integer, grid?: Grid, name?: string, inputs?: any, may_diverge?: true }
---@return Sweep
function sweep.sweep(definition)
  local given = check.options("frm.sweep", definition, RULES)
  local name = given.name or ("sweep%d"):format(#check.sorted_keys(made) + 1)
  if origin.current and made[name] then check.fail("frm.sweep: two sweeps are called '%s'", name) end
  local self = setmetatable({
    name = name, seeds = given.seeds or 1, grid = given.grid or {}, trial = given.trial, seed = random.seed,
    may_diverge = given.may_diverge, keys = {}, points = {}, results = {}, done = 0, diverged = 0,
  }, Sweep)
  list_trials(self)
  if not origin.current then return self end
  made[name] = self
  local details = { name, self.seed, self.keys, inputs = given.inputs }
  self.identity = fingerprint.identify(origin.current, details, origin.order and origin.order.modules)
  if origin.order then
    obey(self, origin.order)
  elseif not origin.live then
    resume(self)
  end
  return self
end

---@param self Sweep
---@return string[] keys of this shard's unfinished trials
local function unfinished(self)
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

---@param self Sweep
---@param keys string[]
---@return Order
local function order_for(self, keys)
  local earlier = {}
  for name, other in pairs(made) do
    if other.done == other.total then earlier[name] = other.results end
  end
  return check.merge(self.identity, { name = self.name, keys = keys, earlier = earlier })
end

---@param self Sweep
local function begin(self)
  local keys = unfinished(self)
  if origin.merging and self.journal then refuse_to_merge(self, keys) end
  self.started = { time = core.clock(), done = self.done }
  self.pending = {}
  local jobs = origin.jobs or core.processors()
  local can_have_workers = self.identity and not origin.order
  if can_have_workers and (jobs > 1 or origin.live) then
    self.workers = Workers.start(order_for(self, keys), self.seed, jobs)
  else
    for i = #keys, 1, -1 do table.insert(self.pending, keys[i]) end
  end
end

---@param self Sweep
---@return boolean idle neither this process nor a worker has a trial left
local function work(self)
  local function receive(key, result)
    if self.journal then self.journal:append(key, result) end
    record(self, key, result)
  end
  local pending = assert(self.pending)
  local workers = self.workers
  self.pending, self.workers = nil, nil -- so that after an error it begins again
  local key = table.remove(pending)
  if key then receive(key, trial.run(self, self.points[key], key)) end
  local idle = #pending == 0 and (not workers or workers:collect(WAIT, receive))
  self.pending, self.workers = pending, workers
  return idle
end

---Runs one trial, or waits a moment for the workers.
---@return boolean finished
function Sweep:advance()
  if self.done == self.total then return true end
  if not self.pending then begin(self) end
  local idle = work(self)
  if self.done == self.total then return true end
  if not idle then return false end
  if #unfinished(self) > 0 then
    check.fail("the workers ended without reaching the sweep '%s'; try --jobs 1", self.name)
  end
  local shard = table.concat(origin.shard, "/")
  notice.say(("%s: shard %s is done. When all are, run frmlab merge"):format(self.name, shard))
  os.exit(0)
end

---@return string progress such as "40 of 120 trials, 2 diverged, 12 s left"
function Sweep:progress()
  local line = ("%s: %s of %s"):format(self.name, text.count(self.done), text.count(self.total, "trial"))
  if self.diverged > 0 then line = ("%s, %s diverged"):format(line, text.count(self.diverged)) end
  local gained = self.started and self.done - self.started.done or 0
  if gained == 0 or self.done == self.total then return line end
  local left = origin.shard and #unfinished(self) or self.total - self.done
  return ("%s, %.0f s left"):format(line, (core.clock() - self.started.time) / gained * left)
end

Sweep.__tostring = Sweep.progress

---Runs every trial, with a line of progress.
---@return Sweep self
function Sweep:run()
  local progress <close> = Progress.new()
  while not self:advance() do progress:show(function() return self:progress() end) end
  return self
end

---@param point table a value for each name in the grid
---@return table<integer, table> results of the finished trials there
function Sweep:by_seed(point)
  grid.check_point(self.grid, point)
  local results = {}
  for seed = 1, self.seeds do results[seed] = self.results[grid.key(self.grid, point, seed)] end
  return results
end

---@class Divergence
---@field sweep string
---@field point table
---@field diverged integer
---@field trials integer

---@param self Sweep
---@param found Divergence[] gets the points at which a trial diverged
local function add_divergences(self, found)
  for _, point in ipairs(grid.points(self.grid, self.seeds)) do
    local diverged = 0
    for _, result in pairs(self:by_seed(point)) do
      if result.diverged == true then diverged = diverged + 1 end
    end
    if diverged > 0 then
      table.insert(found, { sweep = self.name, point = point, diverged = diverged, trials = self.seeds })
    end
  end
end

---@return Divergence[] divergences in this run's measurements. A search answers its own, by choosing another rate.
function sweep.divergences()
  local found = {}
  for _, name in ipairs(check.sorted_keys(made)) do
    if made[name].diverged > 0 and not made[name].is_search then add_divergences(made[name], found) end
  end
  return found
end

---@return string? progress of the sweep that is running
function sweep.progress()
  for _, running in pairs(made) do
    if running.started and running.done < running.total then return running:progress() end
  end
end

---Stops the sweeps of the previous run, and names the code of the next.
---@param current? Origin
function sweep.restart(current)
  for _, old in pairs(made) do
    if old.workers then old.workers:stop() end
    old.workers = nil
    old.pending = nil
  end
  made = {}
  origin.current = current
end

return sweep
