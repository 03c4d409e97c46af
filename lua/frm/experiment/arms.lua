-- The two arms of a regularization experiment, and the figures that compare them.
local check = require "frm.base.check"
local claims = require "frm.experiment.claims"
local frm = require "frm"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local arms = {}

arms.NAMES = { "end_to_end", "regularized" }
arms.STYLES = {
  end_to_end = { label = "end to end", color = "erm" },
  regularized = { label = "regularized", color = "accent", marker = "circle" },
}

---@param logarithms Summary
---@return Summary geometric the mean and its interval, back in the values' units
function arms.exponential(logarithms)
  return check.merge(logarithms,
    { mean = math.exp(logarithms.mean), low = math.exp(logarithms.low),
      high = math.exp(logarithms.high) }) --[[@as Summary]]
end

---@param figure Figure
---@param x number[]
---@param measure fun(arm: string, x: number): Summary
---@return Figure figure with a curve for each arm
function arms.curves(figure, x, measure)
  for _, arm in ipairs(arms.NAMES) do
    claims.draw(figure, x, tree.map(x, function(at) return measure(arm, at) end), arms.STYLES[arm])
  end
  return figure
end

---@class RunMap trained functions, as points in the plane
---@field count integer runs in each arm
---@field spread table<string, number> by arm
---@field points? table<string, Tensor> by arm, once there are enough

local FEWEST_RUNS, GROWTH, CROWD = 2, 1.25, 100

---@param previous? RunMap is kept until there are a quarter more runs, or the last has ended
---@param sweep Sweep whose trials return each arm's predictions under the arm's name
---@param embed fun(vectors: Tensor): Tensor
---@return RunMap
function arms.map(previous, sweep, embed)
  local vectors = { end_to_end = sweep:values "end_to_end", regularized = sweep:values "regularized" }
  local count = math.min(#vectors.end_to_end, #vectors.regularized)
  if previous and (count == previous.count or count < sweep.seeds and count < previous.count * GROWTH) then
    return previous
  end
  if count < FEWEST_RUNS then return { count = count, spread = { end_to_end = 0 / 0, regularized = 0 / 0 } } end
  local map, own = { count = count, spread = {}, points = {} }, {}
  for i, arm in ipairs(arms.NAMES) do
    own[i] = frm.tensor(vectors[arm]):slice(1, 1, count)
    map.spread[arm] = frm.space.spread(own[i])
  end
  local points = embed(frm.concat(own))
  for i, arm in ipairs(arms.NAMES) do map.points[arm] = points:slice(1, (i - 1) * count + 1, i * count) end
  return map
end

---@param map RunMap
---@param title string
---@return Figure
function arms.draw_map(map, title)
  local figure = frm.figure {
    title = title, x = { names = {} }, y = { names = {} },
    note = map.points and ("spread %s, regularized %s"):format(text.number(map.spread.end_to_end, 2),
      text.number(map.spread.regularized, 2)) or "waiting for runs",
  }
  for _, arm in ipairs(map.points and arms.NAMES or {}) do
    local points = map.points[arm]
    figure:add(check.merge(arms.STYLES[arm], { kind = "points", x = points:column(1), y = points:column(2),
      marker = map.count > CROWD and "dot" or nil }))
  end
  return figure
end

---@param map RunMap
---@return Claim
function arms.claim_closer(map)
  local ratio = map.spread.regularized / map.spread.end_to_end
  return claims.below("regularized runs lie closer together: the ratio of spreads", 1,
    { mean = ratio, low = ratio, high = ratio, count = 1 })
end

return arms
