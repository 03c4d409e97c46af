-- A sweep whose trials need a learning rate. A first sweep tries the same rates, on as many draws of its
-- own, at every point of the grid; or stored rates stand in for it.
local check = require "frm.base.check"
local core = require "frm.core"
local sweep = require "frm.experiment.sweep"

---@class Tuning
---@field sweep Sweep the measurement
---@field private search? Sweep
---@field private stored fun(point: table): number
local Tuning = {}
Tuning.__index = Tuning

---@class TuningDefinition
---@field name string
---@field seeds integer
---@field grid table<string, KnobValue[]>
---@field trial fun(point: table, rng: Rng): table `point` has `rate`, and `searching` in the first sweep
---@field search? { rates: number[], seeds: integer, at?: table } `at` has the values to which it is confined
---@field stored fun(point: table): number
---@field inputs? any

---@param trial function
---@param point table
---@param rng Rng
---@return table result empty after divergence
local function attempt(trial, point, rng)
  local fine, result = xpcall(trial, core.locate, point, rng)
  if not fine and not tostring(result):find "training diverged" then error(result, 0) end
  return fine and result or {}
end

---The rate with the lowest mean `error` is chosen.
---@param definition TuningDefinition
---@return Tuning
function Tuning.new(definition)
  local self, search = setmetatable({ stored = definition.stored }, Tuning), definition.search
  if search then
    local grid = check.merge(definition.grid, { rate = search.rates })
    for name, value in pairs(search.at or {}) do grid[name] = { value } end
    self.search = sweep.sweep {
      name = definition.name .. " rates", seeds = search.seeds, grid = grid, inputs = definition.inputs,
      trial = function(point, rng) return attempt(definition.trial, check.merge(point, { searching = true }), rng) end,
    }
  end
  self.sweep = sweep.sweep {
    name = definition.name, seeds = definition.seeds, grid = definition.grid, inputs = definition.inputs,
    trial = function(point, rng)
      return attempt(definition.trial, check.merge(point, { rate = (self:rate(point)) }), rng)
    end,
  }
  return self
end

---@param point table
---@return number rate
---@return boolean? at_edge of those searched
function Tuning:rate(point)
  if not self.search then return self.stored(point) end
  local searched = {}
  for name, values in pairs(self.search.grid) do
    searched[name] = name ~= "rate" and (#values == 1 and values[1] or point[name]) or nil
  end
  return self.search:best("error", "rate", searched)
end

---@param point table
---@return string rate for a report, where * marks an end of the search
function Tuning:describe(point)
  local rate, at_edge = self:rate(point)
  return ("%g%s"):format(rate, at_edge and "*" or "")
end

---@param searched boolean
---@return string how the rates were chosen
function Tuning.describe_method(searched)
  return searched and "Rates were searched on other draws; * marks an end of the search."
    or "Rates are stored ones; size=paper searches for them, and runs more."
end

---@return string
function Tuning:method()
  return Tuning.describe_method(self.search ~= nil)
end

---@return boolean finished
function Tuning:advance()
  return (not self.search or self.search:advance()) and self.sweep:advance()
end

---@return string
function Tuning:progress()
  return (self.search and self.search.done < self.search.total and self.search or self.sweep):progress()
end

return Tuning
