-- A sweep whose trials need a learning rate. A first sweep tries the same rates, on as many draws of its
-- own, at every point of the grid; or stored rates stand in for it.
local check = require "frm.base.check"
local grid = require "frm.experiment.sweep.grid"
local sweep = require "frm.experiment.sweep"
local text = require "frm.base.text"

local tuning = {}

---@class TuningDefinition
---@field name string
---@field trial fun(point: table, rng: Rng): table `point` has `rate`, and `searching` in the first sweep
---@field seeds? integer
---@field grid? Grid
---@field search? { rates: number[], seeds: integer, at?: table } `at` has the values to which it is confined
---@field stored? fun(point: table, fit?: string): number
---@field stored_for? table the settings at which the stored rates were searched
---@field settings? table those of this run, such as its knobs
---@field fits? string[] if a trial makes several: the fields of their errors. `point.rates` has a rate for each.
---@field inputs? any

---@class Tuning
---@field sweep Sweep the measurement
---@field package search? Sweep
---@field package definition TuningDefinition
local Tuning = { __name = "tuning" }
Tuning.__index = Tuning
tuning.methods = Tuning

local WHERE = "frm.experiment.tuning"
local RULES = {
  name = "string!", trial = "function!", seeds = "count", grid = "table", search = "table", stored = "function",
  stored_for = "table", settings = "table", fits = "table", inputs = "any",
}
local SEARCH_RULES = { rates = "table!", seeds = "count!", at = "table" }

---@param definition any
---@return TuningDefinition
local function check_definition(definition)
  local given = check.options(WHERE, definition, RULES)
  if not (given.search or given.stored) then check.fail("%s: give search, or else stored", WHERE) end
  if given.stored_for and not given.settings then check.fail("%s: stored_for needs settings beside it", WHERE) end
  if given.search then check.options(WHERE .. ": search", given.search, SEARCH_RULES) end
  for _, fit in ipairs(given.fits or {}) do check.value(WHERE, "each of fits", fit, "string!") end
  given.grid = given.grid or {}
  return given
end

---@param definition TuningDefinition
---@param point table
---@param rate_of fun(fit?: string): number
---@return table point with its `rate`, or its `rates`
local function with_rates(definition, point, rate_of)
  if not definition.fits then return check.merge(point, { rate = rate_of() }) end
  local rates = {}
  for _, fit in ipairs(definition.fits) do rates[fit] = rate_of(fit) end
  return check.merge(point, { rates = rates })
end

---@param definition TuningDefinition
---@return Sweep
local function new_search(definition)
  local axes = check.merge(definition.grid, { rate = definition.search.rates })
  for name, value in pairs(definition.search.at or {}) do axes[name] = { value } end
  local search = sweep.sweep {
    name = definition.name .. " rates", seeds = definition.search.seeds, grid = axes, inputs = definition.inputs,
    may_diverge = true,
    trial = function(point, rng)
      local tried = with_rates(definition, point, function() return point.rate end)
      tried.searching = true
      return definition.trial(tried, rng)
    end,
  }
  search.is_search = true
  return search
end

---A sweep, in `.sweep`, whose trials get a learning rate in `point.rate`. With `search`, each point of the grid first
---tries the same rates on other draws, and takes the one with the lowest mean `error`; without, `stored` gives it.
---A trial that diverges is counted, and no claim holds on what is left. docs/claims.md has the options.
---
---    frm.experiment.tuning({ name = "line", seeds = 2, search = { seeds = 1, rates = { 0.01, 0.1 } },
---      trial = function(point, rng)
---        local data = frm.dataset { x = { 1, 2, 3 }, y = rng:normal(3) }
---        return { error = frm.fit(frm.linear(1), data, { rate = point.rate, steps = 5, quiet = true }).error }
---      end }):run():describe()
---@param definition TuningDefinition
---@return Tuning
function tuning.new(definition)
  local given = check_definition(definition)
  local self = setmetatable({ definition = given }, Tuning)
  if given.search then self.search = new_search(given) end
  self.sweep = sweep.sweep {
    name = given.name, seeds = given.seeds, grid = given.grid, inputs = given.inputs, may_diverge = true,
    trial = function(point, rng)
      return given.trial(with_rates(given, point, function(fit) return (self:rate(point, fit)) end), rng)
    end,
  }
  return self
end

---The rate at a point of the grid, and whether it is at an end of those searched.
---@param point? table
---@param fit? string one of `fits`
---@return number rate
---@return boolean? at_edge
function Tuning:rate(point, fit)
  check.value("tuning:rate", "the point of the grid", point, "table")
  point = point or {}
  if not self.search then return self.definition.stored(point, fit) end
  local searched = {}
  for name, values in pairs(self.search.grid) do
    if #values == 1 then searched[name] = values[1] else searched[name] = point[name] end
  end
  return self.search:best(fit or "error", "rate", searched)
end

---The rate as text for a report, where * marks an end of the search.
---@param point? table
---@param fit? string
---@return string
function Tuning:describe(point, fit)
  local rate, at_edge = self:rate(point, fit)
  return ("%g%s"):format(rate, at_edge and "*" or "")
end

---@param searched boolean
---@return string how the rates were chosen
function tuning.describe_method(searched)
  if searched then return "Rates were searched on other draws; * marks an end of the search." end
  return "This quick version uses learning rates found earlier. For the full experiment, set size to paper."
end

---@param definition TuningDefinition
---@return string[] names of the settings that are not those of the stored rates
local function changed_settings(definition)
  local names = {}
  for _, name in ipairs(check.sorted_keys(definition.stored_for or {})) do
    if definition.settings[name] ~= definition.stored_for[name] then table.insert(names, name) end
  end
  return names
end

---A sentence on how the rates were chosen. It warns if stored ones were searched at other settings than this run's.
---@return string
function Tuning:method()
  local definition = self.definition
  local changed = changed_settings(definition)
  if self.search or #changed == 0 then return tuning.describe_method(self.search ~= nil) end
  return ("The stored rates belong to %s, and may not suit %s; size=paper searches for them."):format(
    text.list(grid.words(definition.stored_for, changed)), text.list(grid.words(definition.settings, changed)))
end

---Runs a trial of the search, and once that has finished, of the measurement.
---@return boolean finished
function Tuning:advance()
  if self.search and not self.search:advance() then return false end
  return self.sweep:advance()
end

---Runs the search and then the measurement, with a line of progress.
---@return Tuning self
function Tuning:run()
  if self.search then self.search:run() end
  self.sweep:run()
  return self
end

---The line of progress of whichever sweep is running.
---@return string
function Tuning:progress()
  local is_searching = self.search and self.search.done < self.search.total
  return (is_searching and self.search or self.sweep):progress()
end

return tuning
