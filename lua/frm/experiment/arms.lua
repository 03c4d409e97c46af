-- The two arms of a regularization experiment, and the figures that compare them.
local check = require "frm.base.check"
local claims = require "frm.experiment.claims"
local core = require "frm.core"
local figures = require "frm.figure"
local reshaping = require "frm.tensor.reshaping"
local space = require "frm.regularize.space"
local sweeps = require "frm.experiment.sweep"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@class frm.experiment.arms
local arms = {}

arms.NAMES = { "end_to_end", "regularized" }
arms.STYLES = {
  end_to_end = { label = "end to end", color = "erm" },
  regularized = { label = "regularized", color = "accent", marker = "circle" },
}

local FEWEST_RUNS = 2
local GROWTH = 1.25 -- in the number of runs, before they are embedded again
local CROWD = 100 -- more runs than this are drawn as dots

---Turns a summary of logarithms into the geometric mean and its interval.
---
---    frm.experiment.arms.exponential(frm.experiment.summary(frm.log { 1, 10, 100 }))
---@param logarithms Summary
---@return Summary
function arms.exponential(logarithms)
  check.value("arms.exponential", "the summary", logarithms, "table!")
  local geometric = check.merge(logarithms)
  for _, field in ipairs { "mean", "low", "high" } do
    if type(logarithms[field]) ~= "number" then check.fail("arms.exponential: the summary has no %s", field) end
    geometric[field] = math.exp(logarithms[field])
  end
  return geometric
end

---Adds a curve with its intervals for each arm, "end_to_end" and "regularized".
---
---    frm.experiment.arms.curves(frm.figure {}, { 10, 100 }, function(arm, labels)
---      return frm.experiment.summary { #arm / labels, 2 * #arm / labels }
---    end)
---@param figure Figure
---@param x number[]
---@param measure fun(arm: string, x: number): Summary
---@return Figure figure
function arms.curves(figure, x, measure)
  check.value("arms.curves", "x", x, "table!")
  for i = 1, #x do check.value("arms.curves", "each x", x[i], "number!") end
  check.value("arms.curves", "the third argument", measure, "function!")
  for _, arm in ipairs(arms.NAMES) do
    claims.draw(figure, x, tree.map(x, function(at) return measure(arm, at) end), arms.STYLES[arm])
  end
  return figure
end

---@class RunMap trained functions, as points in the plane
---@field count integer runs in each arm
---@field diverged integer runs that are left out, as either arm diverged
---@field spread table<string, number> by arm
---@field points? table<string, Tensor> by arm, once there are enough

---@param sweep Sweep
---@return table<string, number[][]> predictions by arm, of the runs in which both arms finished
---@return integer diverged
local function finished_runs(sweep)
  local predictions = { end_to_end = {}, regularized = {} }
  local counted = sweep:combine({ { "end_to_end" }, { "regularized" } }, function(plain, regularized)
    table.insert(predictions.end_to_end, plain)
    table.insert(predictions.regularized, regularized)
  end)
  return predictions, counted.diverged or 0
end

---@param where string
---@param map any
local function check_map(where, map)
  local is_map = type(map) == "table" and math.type(map.count) == "integer" and type(map.spread) == "table"
  if not is_map then check.fail("%s: expected what frm.experiment.arms.map returns", where) end
  for _, arm in ipairs(arms.NAMES) do
    if type(map.spread[arm]) ~= "number" then check.fail("%s: the map has no spread for %s", where, arm) end
  end
end

---Places each run of a sweep in the plane, by its predictions. Each trial returns a list of them under the name of
---each arm. Embedding is slow, so `previous` is kept until there are a quarter more runs, or the last has ended.
---
---    frm.experiment.arms.map(nil, frm.sweep({ seeds = 4, trial = function(_, rng)
---      return { end_to_end = rng:normal(3), regularized = rng:normal(3) / 2 }
---    end }):run(), frm.space.isomap).spread
---@param previous? RunMap
---@param sweep Sweep
---@param embed fun(vectors: Tensor): Tensor such as frm.space.tsne
---@return RunMap
function arms.map(previous, sweep, embed)
  if previous ~= nil then check_map("arms.map", previous) end
  if getmetatable(sweep) ~= sweeps.methods then check.fail "arms.map: the second argument must be a sweep" end
  check.value("arms.map", "the third argument", embed, "function!")
  local predictions, diverged = finished_runs(sweep)
  local count = #predictions.end_to_end
  if previous then
    local is_soon = sweep.done < sweep.total and count < previous.count * GROWTH
    if count == previous.count or is_soon then return check.merge(previous, { diverged = diverged }) end
  end
  local map = { count = count, diverged = diverged, spread = { end_to_end = 0 / 0, regularized = 0 / 0 } }
  if count < FEWEST_RUNS then return map end
  local vectors = tree.map(arms.NAMES, function(arm) return core.tensor(predictions[arm]) end)
  local points = embed(reshaping.concat(vectors))
  map.points = {}
  for i, arm in ipairs(arms.NAMES) do
    map.spread[arm] = space.spread(vectors[i])
    map.points[arm] = points:slice(1, (i - 1) * count + 1, i * count)
  end
  return map
end

---The figure of a map of runs, with each arm's spread.
---
---    frm.experiment.arms.draw_map(frm.experiment.arms.map(nil, frm.sweep { trial = next }, frm.space.tsne), "Runs")
---@param map RunMap
---@param title string
---@return Figure
function arms.draw_map(map, title)
  check_map("arms.draw_map", map)
  local figure = figures.figure { title = title, note = "waiting for runs", x = { names = {} }, y = { names = {} } }
  if type(map.points) ~= "table" then return figure end
  local spread = map.spread
  figure.note = ("spread %s, regularized %s")
    :format(text.number(spread.end_to_end, 2), text.number(spread.regularized, 2))
  if map.diverged > 0 then figure.note = ("%s; %d diverged"):format(figure.note, map.diverged) end
  for _, arm in ipairs(arms.NAMES) do
    local points = map.points[arm]
    local layer = check.merge(arms.STYLES[arm], { kind = "points", x = points:column(1), y = points:column(2) })
    if map.count > CROWD then layer.marker = "dot" end
    figure:add(layer)
  end
  return figure
end

---The claim that regularized runs lie closer together than those trained end to end.
---
---    frm.experiment.arms.claim_closer { count = 16, diverged = 0, spread = { end_to_end = 25, regularized = 6 } }
---@param map RunMap
---@return Claim
function arms.claim_closer(map)
  check_map("arms.claim_closer", map)
  local ratio = map.spread.regularized / map.spread.end_to_end
  local claim = claims.below("regularized runs lie closer together: the ratio of spreads", 1,
    { mean = ratio, low = ratio, high = ratio, count = 1, diverged = map.diverged })
  if claim.diverged then claim.trials = map.count + claim.diverged end
  return claim
end

return arms
