-- How much the groups differ: the amounts of the parts of their covariance, by Newton's method on the deviance.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local likelihood = require "frm.fit.groups.likelihood"
local tree = require "frm.base.tree"

local search = {}

---In units of the noise. Beyond it, rounding swamps the differences within a group.
search.MOST_AMOUNT = 1e9

local STARTS = { 0.1, 10 } -- with few groups, the deviance can have several minima
local SAMPLED_GROUPS = 400
local MOST_STEPS, MOST_HALVINGS, MOST_SWEEPS = 200, 30, 2000
local NEGLIGIBLE = 1e-6 -- of the deviance, in which 1 is a standard error
local NEGLIGIBLE_FOR_MANY = 1e-2
local LEAST_CURVATURE = 1e-6 -- by the logarithm of an amount

---@class GroupOptimum
---@field amounts number[]
---@field solved GroupSolution

---@param products Tensor
---@param parts Tensor[]
---@param amounts number[]
---@return GroupOptimum
function search.at(products, parts, amounts)
  local covariance = parts[1] * amounts[1]
  for i = 2, #parts do covariance = covariance + parts[i] * amounts[i] end
  return { amounts = amounts, solved = likelihood.solve(products, covariance) }
end

---The lowest point of a quadratic within the bounds, one coordinate at a time.
---@param amounts number[]
---@param gradient number[]
---@param curvature number[][]
---@return number[] goal
---@return number gain that the quadratic promises
local function newton_goal(amounts, gradient, curvature)
  local goal, slopes = check.merge(amounts), check.merge(gradient)
  local gain = 0
  for _ = 1, MOST_SWEEPS do
    local earlier_gain = gain
    for i = 1, #goal do
      local bend = math.max(curvature[i][i], LEAST_CURVATURE / (1 + amounts[i]) ^ 2)
      local move = math.min(math.max(goal[i] - slopes[i] / bend, 0), search.MOST_AMOUNT) - goal[i]
      gain = gain - move * (slopes[i] + move * bend / 2)
      goal[i] = goal[i] + move
      for j = 1, #goal do slopes[j] = slopes[j] + move * (j == i and bend or curvature[j][i]) end
    end
    if gain - earlier_gain <= gain * NEGLIGIBLE then break end
  end
  return goal, gain
end

---@param products Tensor
---@param parts Tensor[]
---@param here GroupOptimum
---@param goal number[]
---@return GroupOptimum? lower on the way to the goal
local function step_towards(products, parts, here, goal)
  for _ = 1, MOST_HALVINGS do
    local fine, there = errors.attempt(search.at, products, parts, goal)
    if fine and there.solved.deviance < here.solved.deviance then return there end
    goal = tree.map(goal, function(amount, i) return (amount + here.amounts[i]) / 2 end)
  end
end

---@param products Tensor
---@param parts Tensor[]
---@param start number[]
---@return GroupOptimum
local function descend(products, parts, start)
  local negligible = #products > 2 * SAMPLED_GROUPS and NEGLIGIBLE_FOR_MANY or NEGLIGIBLE
  local here = search.at(products, parts, start)
  for _ = 1, MOST_STEPS do
    local goal, gain = newton_goal(here.amounts, likelihood.derivatives(here.solved, parts))
    local lower = gain > negligible and step_towards(products, parts, here, goal)
    if not lower then break end
    here = lower
  end
  return here
end

---@param products Tensor [groups, Q + 1, Q + 1], as likelihood.lua describes
---@param parts Tensor[] each [Q, Q]
---@param start? number[] amounts that are near the best
---@return GroupOptimum
function search.best(products, parts, start)
  if not start and #products > 2 * SAMPLED_GROUPS then
    local sample = products:take(create.linspace(1, #products, SAMPLED_GROUPS):floor())
    local fine, rough = errors.attempt(search.best, sample, parts) -- they may lack a rare column
    start = fine and rough.amounts or nil
  end
  if start then return descend(products, parts, start) end
  local best
  for _, amount in ipairs(STARTS) do
    local found = descend(products, parts, tree.map(parts, function() return amount end))
    if not best or found.solved.deviance < best.solved.deviance then best = found end
  end
  return best
end

return search
