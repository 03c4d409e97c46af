-- frm.sweep: one trial for each seed at each point of a grid. docs/sweeps.md explains it.
local check = require "frm.base.check"
local core = require "frm.core"
local fingerprint = require "frm.experiment.sweep.fingerprint"
local grid = require "frm.experiment.sweep.grid"
local notice = require "frm.base.notice"
local origin = require "frm.experiment.sweep.origin"
local Progress = require "frm.base.progress"
local random = require "frm.tensor.random"
local recall = require "frm.experiment.sweep.recall"
local running = require "frm.experiment.sweep.running"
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
---@field keys string[] of all trials, seed by seed
---@field points table<string, table> by key
---@field results table<string, table> by key
---@field identity? Identity nil at the prompt
---@field journal? Journal
---@field pending? string[] what this process has still to start, last first
---@field workers? Workers
---@field key? string in the explorer: it is the same only for a sweep that would give the same results
---@field reads? Reads likewise: what the results depend on, beside the key
---@field cache? Cache
---@field is_cache_unread? boolean
---@field is_taken_over? boolean its workers were started by an earlier run
---@field started? { time: number, done: integer }
local Sweep = check.merge(summary, { __name = "sweep" })
Sweep.__index = Sweep
sweep.methods = Sweep

---@class SweepDefinition
---@field trial fun(point: table, rng: Rng): table
---@field seeds? integer
---@field grid? Grid
---@field name? string
---@field inputs? any plain data that changes when the trials' files do
---@field may_diverge? boolean
---@field wanted? fun(point: table): boolean

local RULES = {
  name = "string", seeds = "count", grid = "table", trial = "function!", inputs = "any", may_diverge = "boolean",
  wanted = "function",
}

local made = {} ---@type table<string, Sweep> by name, in this run
local previous = {} ---@type table<string, Sweep> likewise, in the run before

---@param self Sweep
---@param is_wanted? fun(point: table): boolean
local function list_trials(self, is_wanted)
  local points = grid.points(self.grid, self.seeds)
  for seed = 1, self.seeds do
    for _, point in ipairs(points) do
      local key = grid.key(self.grid, point, seed)
      if self.points[key] then check.fail("frm.sweep: the grid has %s twice", key) end
      local seeded = check.merge(point, { seed = seed })
      if not is_wanted or is_wanted(seeded) then
        table.insert(self.keys, key)
        self.points[key] = seeded
      end
    end
  end
  self.total = #self.keys
end

---In a worker: an earlier sweep takes the results that were sent, and the ordered one is run.
---@param self Sweep
---@param order Order
local function obey(self, order)
  for key, result in pairs(order.earlier[self.name] or {}) do running.record(self, key, result) end
  if self.name ~= order.name then return end
  if self.identity.fingerprint ~= order.fingerprint or self.identity.build ~= order.build then
    check.fail("the sweep '%s' is not the same on a second run: its file has changed, or it depends on chance",
      self.name)
  end
  for _, key in ipairs(order.keys) do Workers.report(key, trial.run(self, self.points[key], key)) end
  os.exit(0)
end

---Runs `trial(point, rng)` for each of `seeds` seeds at each point of `grid`, on all cores. Points with
---one seed get the same stream, so they can be compared in pairs. Call :run(), or :advance() in a scene.
---Training that diverges stops the sweep; with `may_diverge = true` the trial is counted as diverged instead.
---`wanted(point)` can leave trials out, so that costly points get fewer seeds.
---
---    frm.sweep({ seeds = 5, grid = { rows = { 10, 1000 } }, trial = function(point, rng)
---      return { error = rng:normal(point.rows):mean():abs():item() }
---    end }):run():ratio("error", { rows = 10 }, { rows = 1000 })
---@param definition SweepDefinition
---@return Sweep
function sweep.sweep(definition)
  local given = check.options("frm.sweep", definition, RULES)
  local name = given.name or ("sweep%d"):format(#check.sorted_keys(made) + 1)
  if origin.current and made[name] then check.fail("frm.sweep: two sweeps are called '%s'", name) end
  local self = setmetatable({
    name = name, seeds = given.seeds or 1, grid = given.grid or {}, trial = given.trial, seed = random.seed,
    may_diverge = given.may_diverge, keys = {}, points = {}, results = {}, done = 0, diverged = 0,
  }, Sweep)
  list_trials(self, given.wanted)
  if not origin.current then return self end
  made[name] = self
  local details = { name, self.seed, self.keys, inputs = given.inputs }
  self.identity = fingerprint.identify(origin.current, details, origin.order and origin.order.modules)
  if origin.order then
    obey(self, origin.order)
  elseif origin.live then
    recall.open(self, previous[name], made)
  else
    running.resume(self)
  end
  return self
end

---Runs one trial, or waits a moment for the workers.
---@return boolean finished
function Sweep:advance()
  recall.load(self)
  if self.done == self.total then return true end
  if not self.pending then running.begin(self, made) end
  local idle = running.work(self)
  if self.done == self.total then return true end
  if not idle then return false end
  if #running.unfinished(self) > 0 then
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
  local left = origin.shard and #running.unfinished(self) or self.total - self.done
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
    local trials = 0
    for _, result in pairs(self:by_seed(point)) do
      trials = trials + 1
      if result.diverged == true then diverged = diverged + 1 end
    end
    if diverged > 0 then
      table.insert(found, { sweep = self.name, point = point, diverged = diverged, trials = trials })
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
  for _, each in pairs(made) do
    if each.started and each.done < each.total then return each:progress() end
  end
end

---Stops those sweeps of the previous run that this one has not taken over.
function sweep.stop_previous()
  for _, old in pairs(previous) do running.stop(old) end
  previous = {}
end

---Ends the sweeps of a run, and names the code of the next. In the explorer, their workers go on until
---`stop_previous`, since the next run may make the same sweeps.
---@param current? Origin
function sweep.restart(current)
  sweep.stop_previous()
  previous = made
  made = {}
  origin.current = current
  if not origin.live then sweep.stop_previous() end
end

return sweep
