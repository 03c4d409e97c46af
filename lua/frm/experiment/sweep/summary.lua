-- Means over seeds, with intervals. Comparisons are paired: they use the seeds that both sides have finished.
-- A seed that is lost to divergence has no number to add, so the summary counts it in `diverged`.
local check = require "frm.base.check"
local core = require "frm.core"
local student = require "frm.tensor.student"
local tree = require "frm.base.tree"

---@class Summary
---@field diverged? integer seeds that are not in `count`, because a trial diverged; nil for none

---@class SweepSummaries
local summary = {}

---@alias SweepTerm { [1]: string, [2]?: table } a field, and a point of the grid

---@param self Sweep
---@param term SweepTerm
---@return table<integer, any> values by seed
---@return table<integer, true> lost the seeds whose trial has finished without the value
local function read(self, term)
  local field = term[1]
  local results = self:by_seed(term[2] or {})
  local values = {}
  for seed, result in pairs(results) do values[seed] = result[field] end
  local is_expected = next(values) ~= nil
  local lost = {}
  for seed, result in pairs(results) do
    if values[seed] == nil and (is_expected or result.diverged == true) then lost[seed] = true end
  end
  return values, lost
end

---@param self Sweep
---@param terms SweepTerm[]
---@return any[][] rows one for each seed that has the value of every term
---@return integer diverged seeds that never will
local function complete_rows(self, terms)
  local values = {}
  local lost = {}
  for i, term in ipairs(terms) do values[i], lost[i] = read(self, term) end
  local rows = {}
  local diverged = 0
  for seed = 1, self.seeds do
    local row = {}
    local is_lost = false
    for i = 1, #terms do
      row[#row + 1] = values[i][seed]
      is_lost = is_lost or lost[i][seed] == true
    end
    if #row == #terms then table.insert(rows, row) end
    if is_lost then diverged = diverged + 1 end
  end
  return rows, diverged
end

---@param found Summary
---@param diverged integer
---@return Summary found
local function with_diverged(found, diverged)
  if diverged > 0 then found.diverged = diverged end
  return found
end

---@param field string|string[] one for both sides, or one for each
---@param point? table
---@param other? table what differs from `point` on the second side
---@return SweepTerm[]
local function two_sides(field, point, other)
  check.value("sweep", "the point of the grid", point, "table")
  check.value("sweep", "what differs on the other side", other, "table")
  local fields = type(field) == "table" and field or { field, field }
  return { { fields[1], point }, { fields[2], check.merge(point or {}, other or {}) } }
end

---One field of the finished trials at a point of the grid, seed by seed. A trial that diverged has none.
---@param self Sweep
---@param field string
---@param point? table a value for each name in the grid
---@return any[]
function summary.values(self, field, point)
  return tree.map(complete_rows(self, { { field, point } }), function(row) return row[1] end)
end

---The mean over seeds of `combine(a, b, ...)`, whose arguments are one seed's values of the terms. Each term is
---`{ field, point }`. A seed for which `combine` returns nil is passed over.
---@param self Sweep
---@param terms SweepTerm[]
---@param combine fun(...: number): number?
---@return Summary
function summary.combine(self, terms, combine)
  check.value("sweep:combine", "the list of terms", terms, "table!")
  check.value("sweep:combine", "the second argument", combine, "function!")
  for i = 1, #terms do check.value("sweep:combine", "each term", terms[i], "table!") end
  local rows, diverged = complete_rows(self, terms)
  local values = {}
  for _, row in ipairs(rows) do values[#values + 1] = combine(table.unpack(row)) end
  return with_diverged(student.summary(values), diverged)
end

---The mean of a field at a point of the grid, with its 95% interval, and the number of trials that `diverged`, if any.
---@param self Sweep
---@param field string
---@param point? table
---@return Summary
function summary.mean(self, field, point)
  return summary.combine(self, { { field, point } }, function(value) return value end)
end

---@param self Sweep
---@param terms SweepTerm[] two
---@return Tensor first
---@return Tensor second
---@return integer diverged
local function paired(self, terms)
  local rows, diverged = complete_rows(self, terms)
  local function side(i)
    return core.tensor(tree.map(rows, function(row) return row[i] end))
  end
  return side(1), side(2), diverged
end

---The field at `point`, less the same where `other` replaces some of its values.
---@param self Sweep
---@param field string|string[]
---@param point? table
---@param other? table
---@return Summary
function summary.difference(self, field, point, other)
  local first, second, diverged = paired(self, two_sides(field, point, other))
  return with_diverged(student.summary(first - second), diverged)
end

---The ratio of the two means, by the delta method on its logarithm.
---@param self Sweep
---@param field string|string[]
---@param point? table
---@param other? table
---@return Summary
function summary.ratio(self, field, point, other)
  local first, second, diverged = paired(self, two_sides(field, point, other))
  return with_diverged(student.ratio(first, second), diverged)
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
  check.value("sweep", "the point of the grid", point, "table")
  local choices = self.grid[name]
  if not choices then check.fail("best: %s", check.unknown("name", name, check.sorted_keys(self.grid))) end
  local best
  local lowest = math.huge
  for i, choice in ipairs(choices) do
    local found = summary.mean(self, field, check.merge(point or {}, { [name] = choice }))
    if found.count == self.seeds and found.mean < lowest then
      best = i
      lowest = found.mean
    end
  end
  if not best then check.fail("best: no %s gave a finite %s on every seed", name, field) end
  return choices[best], best == 1 or best == #choices
end

return summary
