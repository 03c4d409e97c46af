-- A network with random weights can give any distribution of outputs (theorem 1 of the FRM paper).
--
-- universal/theorem.lua builds the network, universal/live.lua draws from one, and this file compares widths.
local frm = require "frm"
local Live = require "universal.live"
local theorem = require "universal.theorem"

local claims = frm.experiment.claims

local WIDTHS = { 1, 2, 4, 8, 16, 32, 64 }
local SIZES = { small = { seeds = 3, batches = 30 }, paper = { seeds = 4, batches = 200 } }
local TOLERANCE = 0.05 -- the theorem's epsilon

---@param width integer
---@param batches integer
---@param rng Rng
---@return table distances of the network's draws, and of as many from the target itself
local function trial(width, batches, rng)
  local source = theorem.network(width)
  local counts = theorem.TARGET * 0
  local ideal = theorem.TARGET * 0
  for batch = 1, batches do
    local data = source:sample(rng:child(batch))
    counts = counts + theorem.histogram(data.x, data.y)
    ideal = ideal + theorem.histogram(data.x, theorem.target(data.x, rng))
  end
  return { network = theorem.distance(counts), floor = theorem.distance(ideal) }
end

---@param run Run
local function setup(run)
  local size = SIZES[run.knobs.size]
  run.sweep = frm.sweep {
    name = "universal", seeds = size.seeds, grid = { width = WIDTHS },
    trial = function(point, rng) return trial(point.width, size.batches, rng) end,
  }
end

---@param run Run
---@param field string
---@return Summary[] by width
local function distances(run, field)
  local found = {}
  for i, width in ipairs(WIDTHS) do found[i] = run.sweep:mean(field, { width = width }) end
  return found
end

---@param run Run
---@return Figure
local function draw_distances(run)
  local figure = frm.figure {
    title = "Distance", x = { label = "width", log = true, min = 1, max = WIDTHS[#WIDTHS] },
    y = { label = "share misplaced", log = true, min = 0.01, max = 1 },
  }
  claims.draw(figure, WIDTHS, distances(run, "floor"), { color = "dim", label = "by chance" })
  claims.draw(figure, WIDTHS, distances(run, "network"), { color = "frm", label = "network" })
  return frm.panes.progress(figure, run.sweep)
end

---@param run Run
---@return string[]
local function notes(run)
  if not run.live then return { run.sweep:progress() } end
  local drawn = frm.text.count(run.live.points, "point")
  return { ("%.0f%% of %s misplaced"):format(100 * run.live:distance(), drawn), run.sweep:progress() }
end

return frm.scene {
  name = "universal",
  title = "What can random weights imitate?",
  pace = 10,
  lesson = require "universal.lesson",
  knobs = {
    { name = "width", default = 8, choices = WIDTHS, live = true,
      help = "The network on screen cuts x into this many cells, each with one random weight." },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "Each width is measured on 300,000 points at the small size, and on 2 million at the paper size." },
  },
  setup = setup,
  live = Live.new,
  work = function(run) return run.sweep:advance() end,
  notes = notes,
  results = function(run)
    local found = { widths = WIDTHS, distances = {}, floor = distances(run, "floor")[1].mean }
    for i, summary in ipairs(distances(run, "network")) do found.distances[i] = summary.mean end
    return found
  end,
  claims = function(run)
    return { claims.below("Total variation at width 64", TOLERANCE, distances(run, "network")[#WIDTHS]) }
  end,
  caption = "Each point comes from its own random network. Brighter places get more points.",
  panes = {
    { name = "functions", draw = function(run) return run.live:draw_functions() end,
      help = "Each staircase is the network with one draw of its weights, and it gives just one point." },
    { name = "network", draw = function(run) return run.live:draw_density() end,
      help = "The picture counts all the points that the random networks have given so far." },
    { name = "target", draw = function() return theorem.density("Target density", theorem.TARGET) end,
      help = "This is the distribution of points that the networks should imitate." },
    { name = "distance", draw = draw_distances,
      help = "This share of the points would have to move to another bin to match the target (the total variation)." },
  },
}
