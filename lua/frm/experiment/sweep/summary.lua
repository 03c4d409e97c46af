-- Means over seeds, with intervals. Comparisons are paired: they use the seeds that both sides have finished.
local check = require "frm.base.check"
local core = require "frm.core"
local student = require "frm.tensor.student"

---@class SweepSummaries
local summary = {}

local of = student.summary

---@param self Sweep
---@param field string|string[] one for both sides, or one for each
---@param point? table
---@param other? table what differs from `point` on the second side
---@return Tensor values
---@return Tensor others
local function paired(self, field, point, other)
  check.value("sweep", "what differs on the other side", other, "table")
  local fields, left, right = type(field) == "table" and field or { field, field }, {}, {}
  local first, second = self:by_seed(point or {}), self:by_seed(check.merge(point or {}, other or {}))
  for seed = 1, self.seeds do
    local a, b = first[seed] and first[seed][fields[1]], second[seed] and second[seed][fields[2]]
    if a and b then left[#left + 1], right[#right + 1] = a, b end
  end
  return core.tensor(left), core.tensor(right)
end

---One field of the finished trials at a point of the grid, seed by seed.
---@param self Sweep
---@param field string
---@param point? table a value for each name in the grid
---@return any[]
function summary.values(self, field, point)
  local values, results = {}, self:by_seed(point or {})
  for seed = 1, self.seeds do values[#values + 1] = results[seed] and results[seed][field] end
  return values
end

---@param self Sweep
---@param field string
---@param point? table
---@return Summary
function summary.mean(self, field, point)
  return of(summary.values(self, field, point))
end

---The field at `point`, less the same where `other` replaces some of its values.
---@param self Sweep
---@param field string|string[]
---@param point? table
---@param other? table
---@return Summary
function summary.difference(self, field, point, other)
  local left, right = paired(self, field, point, other)
  return of(left - right)
end

---The ratio of the two means, by the delta method on its logarithm.
---@param self Sweep
---@param field string|string[]
---@param point? table
---@param other? table
---@return Summary
function summary.ratio(self, field, point, other)
  local left, right = paired(self, field, point, other)
  if #left == 0 then return of {} end
  local ratio, reach = (left:mean() / right:mean()):item(), math.exp(of(left / left:mean() - right / right:mean()).high)
  return { mean = ratio, low = ratio / reach, high = ratio * reach, count = #left }
end

---The value of `name` with the lowest mean. One whose field is missing for any seed, as after
---divergence, is never chosen.
---@param self Sweep
---@param field string
---@param name string in the grid
---@param point? table the grid's other values
---@return any best
---@return boolean at_edge of the grid, so that a better one may lie beyond
function summary.best(self, field, name, point)
  local choices = self.grid[name] or check.fail("best: %s", check.unknown("name", name, check.sorted_keys(self.grid)))
  local best, lowest = nil, math.huge
  for i, choice in ipairs(choices) do
    local found = summary.mean(self, field, check.merge(point or {}, { [name] = choice }))
    if found.count == self.seeds and found.mean < lowest then best, lowest = i, found.mean end
  end
  if not best then check.fail("best: no %s gave a finite %s on every seed", name, field) end
  return choices[best], best == 1 or best == #choices
end

return summary
