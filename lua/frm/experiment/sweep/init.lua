-- frm.sweep: one trial for each seed at each point of a grid. docs/sweeps.md explains it.
local check = require "frm.base.check"
local core = require "frm.core"
local Journal = require "frm.experiment.sweep.journal"
local json = require "frm.base.json"
local knobs = require "frm.scene.knobs"
local notice = require "frm.base.notice"
local origin = require "frm.experiment.sweep.origin"
local Progress = require "frm.base.progress"
local random = require "frm.tensor.random"
local summary = require "frm.experiment.sweep.summary"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local Workers = require "frm.experiment.sweep.workers"

local sweep = {}

---@class Sweep: SweepSummaries
---@field name string
---@field seeds integer
---@field grid table<string, KnobValue[]>
---@field trial fun(point: table, rng: Rng): table
---@field done integer
---@field total integer
---@field package keys string[] of all trials, seed by seed
---@field package points table<string, table> by key
---@field package results table<string, table> by key
---@field package seed integer the run's
---@field package fingerprint? string
---@field package journal? Journal
---@field package pending? string[] what this process has still to start, last first
---@field package workers? Workers
---@field package started? { time: number, done: integer }
local Sweep = check.merge(summary, { __name = "sweep" })
Sweep.__index = Sweep
sweep.methods = Sweep

local made = {} ---@type table<string, Sweep> by name, in this run

local MOST_TRIALS = 1e6

---@param self Sweep
---@param point table
---@return string key such as "rate=0.1 seed=3"
local function key_of(self, point)
  local words = tree.map(check.sorted_keys(self.grid), function(name)
    return name .. "=" .. knobs.format(point[name])
  end)
  return table.concat(words, " ") .. (#words > 0 and " " or "") .. "seed=" .. point.seed
end

---@param self Sweep
local function list_trials(self)
  local function require_few(count)
    if count > MOST_TRIALS / self.seeds then check.fail "frm.sweep: there are over a million trials" end
  end
  local cells = { {} }
  require_few(#cells)
  for _, name in ipairs(check.sorted_keys(self.grid)) do
    local values, wider = self.grid[name], {}
    if name == "seed" or type(values) ~= "table" or #values == 0 then
      check.fail("frm.sweep: grid.%s must be a list of values, under a name other than seed", name)
    end
    require_few(#cells * #values)
    for _, cell in ipairs(cells) do
      for _, value in ipairs(values) do
        if type(value) == "table" or type(value) == "function" or type(value) == "userdata" then
          check.fail("frm.sweep: grid.%s holds a %s; use names, and look them up in the trial", name, type(value))
        end
        wider[#wider + 1] = check.merge(cell, { [name] = value })
      end
    end
    cells = wider
  end
  for seed = 1, self.seeds do
    for _, cell in ipairs(cells) do
      local point = check.merge(cell, { seed = seed })
      local key = key_of(self, point)
      if self.points[key] then check.fail("frm.sweep: the grid has %s twice", key) end
      self.keys[#self.keys + 1], self.points[key] = key, point
    end
  end
end

---The result goes through JSON wherever the trial ran, so that it is the same for any number of jobs.
---@param self Sweep
---@param key string
---@return table result
local function run_trial(self, key)
  local point = self.points[key]
  local stream = random.rng(self.seed):child(self.name):child(point.seed)
  local restore = random.within(math.floor(stream:child("default"):uniform():item() * 2 ^ 53))
  local fine, result = xpcall(self.trial, core.locate, check.merge(point), stream)
  restore()
  core.heed_interrupt()
  if not fine then error(("%s (in the trial %s)"):format(result, key), 0) end
  check.value("frm.sweep", "what a trial returns", result, "table!")
  return json.decode(json.encode(result))
end

---@param self Sweep
---@param key string
---@param result table
local function record(self, key, result)
  if self.points[key] and not self.results[key] then self.results[key], self.done = result, self.done + 1 end
end

---In a worker: an earlier sweep takes the results that were sent, and the ordered one is run.
---@param self Sweep
local function obey(self)
  local order = assert(origin.order)
  for key, result in pairs(order.earlier[self.name] or {}) do record(self, key, result) end
  if self.name ~= order.name then return end
  if self.fingerprint ~= order.fingerprint then
    check.fail("the sweep '%s' is not the same on a second run: its file has changed, or it depends on chance",
      self.name)
  end
  for _, key in ipairs(order.keys) do Workers.report(key, run_trial(self, key)) end
  os.exit(0)
end

---Runs `trial(point, rng)` for each of `seeds` seeds at each point of `grid`, on all cores. Points with
---one seed get the same stream, so they can be compared in pairs. Call :run(), or :advance() in a scene.
---
---    frm.sweep({ seeds = 5, grid = { rows = { 10, 1000 } }, trial = function(point, rng)
---      return { error = rng:normal(point.rows):mean():abs():item() }
---    end }):run():ratio("error", { rows = 10 }, { rows = 1000 })
---@param definition { trial: function, seeds?: integer, grid?: table, name?: string, inputs?: any }
---@return Sweep
function sweep.sweep(definition)
  local given = check.options("frm.sweep", definition,
    { name = "string", seeds = "count", grid = "table", trial = "function!", inputs = "any" })
  local name = given.name or ("sweep%d"):format(#check.sorted_keys(made) + 1)
  if origin.current and made[name] then check.fail("frm.sweep: two sweeps are called '%s'", name) end
  local self = setmetatable({
    name = name, seeds = given.seeds or 1, grid = given.grid or {}, trial = given.trial, seed = random.seed,
    keys = {}, points = {}, results = {}, done = 0,
  }, Sweep)
  list_trials(self)
  self.total = #self.keys
  if not origin.current then return self end
  made[name], self.fingerprint = self, origin.fingerprint { name, self.seed, self.keys, inputs = given.inputs }
  if origin.order then
    obey(self)
    return self
  end
  if origin.live then return self end
  self.journal = Journal.new(name, self.fingerprint)
  for key, result in pairs(self.journal:read()) do record(self, key, result) end
  if self.done > 0 and not origin.merging then
    notice.say(("%s: %d of %s are in the journal"):format(name, self.done, text.count(self.total, "trial")))
  end
  return self
end

---@param self Sweep
---@return string[] keys of this shard's unfinished trials
local function unfinished(self)
  local keys, shard = {}, self.journal and origin.shard or { 1, 1 }
  for i = shard[1], self.total, shard[2] do keys[#keys + 1] = not self.results[self.keys[i]] and self.keys[i] or nil end
  return keys
end

---@param self Sweep
local function begin(self)
  local keys, jobs = unfinished(self), origin.jobs or core.processors()
  if origin.merging and self.journal then
    local others = select(2, self.journal:files())
    check.fail("the sweep '%s' lacks %d of its %s, the first being %s%s", self.name, #keys,
      text.count(self.total, "trial"),
      keys[1], others > 0 and ("; %s from other code, knobs or seeds left out"):format(text.count(others, "journal"))
        or "")
  end
  self.started, self.pending = { time = core.clock(), done = self.done }, {}
  if self.fingerprint and not origin.order and (jobs > 1 or origin.live) then
    local earlier = {}
    for name, other in pairs(made) do earlier[name] = other.done == other.total and other.results or nil end
    self.workers = Workers.start({ name = self.name, fingerprint = self.fingerprint, keys = keys, earlier = earlier },
      self.seed, jobs)
    return
  end
  for i = #keys, 1, -1 do table.insert(self.pending, keys[i]) end
end

---Runs one trial, or waits a moment for the workers.
---@return boolean finished
function Sweep:advance()
  if self.done == self.total then return true end
  if not self.pending then begin(self) end
  local function receive(key, result)
    if self.journal then self.journal:append(key, result) end
    record(self, key, result)
  end
  local pending, workers = self.pending or {}, self.workers
  self.pending, self.workers = nil, nil -- so that after an error it begins again
  if #pending > 0 then receive(pending[#pending], run_trial(self, pending[#pending])) end
  pending[#pending] = nil
  local idle = #pending == 0 and (not workers or workers:collect(0.01, receive))
  self.pending, self.workers = pending, workers
  if not idle or self.done == self.total then return self.done == self.total end
  if #unfinished(self) > 0 then
    check.fail("the workers ended without reaching the sweep '%s'; try --jobs 1", self.name)
  end
  notice.say(("%s: shard %s is done. When all are, run frmlab merge"):format(self.name,
    table.concat(origin.shard, "/")))
  os.exit(0)
end

---@return string progress such as "40 of 120 trials, 12 s left"
function Sweep:progress()
  local line = ("%s: %s of %s"):format(self.name, text.count(self.done), text.count(self.total, "trial"))
  local gained = self.started and self.done - self.started.done or 0
  if gained == 0 or self.done == self.total then return line end
  local left = origin.shard and #unfinished(self) or self.total - self.done
  return ("%s, %.0f s left"):format(line, (core.clock() - self.started.time) / gained * left)
end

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
  check.value("sweep", "the point of the grid", point, "table!")
  local names, results = check.sorted_keys(self.grid), {}
  for name in pairs(point) do check.position("name", names, name) end
  for _, name in ipairs(names) do
    if not check.index_of(self.grid[name], point[name]) then
      check.fail("%s must be one of %s, not %s", name, text.list(tree.map(self.grid[name], knobs.format)), point[name])
    end
  end
  for seed = 1, self.seeds do results[seed] = self.results[key_of(self, check.merge(point, { seed = seed }))] end
  return results
end

Sweep.__tostring = Sweep.progress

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
    old.workers, old.pending = nil, nil
  end
  made, origin.current = {}, current
end

return sweep
