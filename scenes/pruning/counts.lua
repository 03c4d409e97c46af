-- What the pruning scene counts at each level of tau: the labels that were needed, and those that Theorem 1 asks for.
local frm = require "frm"

local counts = { LEVELS = 24, FIRST_TAU = 0.15, LAST_TAU = 0.002, DRAWS = 400 }

counts.TAUS = frm.linspace(math.log(counts.FIRST_TAU), math.log(counts.LAST_TAU), counts.LEVELS):exp():totable()

---@param run Run
---@param level integer 0 for no regularizer
---@return Bound
function counts.bound(run, level)
  return frm.bounds.theorem1 {
    f = math.log(2), g = 0, h = math.log(run.sizes[1]), pruned = math.log(run.sizes[level + 1]),
    eps0 = counts.TAUS[math.max(level, 1)], eps1 = run.knobs.eps1, delta = run.knobs.delta,
  }
end

---@param run Run
---@return number[] labels by Theorem 1, at each tau
function counts.bounded(run)
  return frm.lists.map(counts.TAUS, function(_, level) return counts.bound(run, level).labelled end)
end

---@param run Run
---@return number[] labels that sufficed in a share 1 - delta of the draws, at each tau
---@return number plain the same with no regularizer
function counts.needed(run)
  if #run.needs == 0 then return frm.full({ counts.LEVELS }, 0 / 0):totable(), 0 / 0 end
  local labels = frm.sort(run.needs, 1)[math.ceil((1 - run.knobs.delta) * #run.needs)]:totable()
  local plain = table.remove(labels, 1)
  return labels, plain
end

return counts
