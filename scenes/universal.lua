-- Theorem 1 of the FRM paper, by its own construction: two fixed layers of steep sigmoids find which cell
-- x is in, and that cell's output weight is drawn from the target's density of y at the cell's centre.
local frm = require "frm"

local claims = frm.experiment.claims

local WIDTHS = { 1, 2, 4, 8, 16, 32, 64 }
local ACROSS = 128 -- bins of x
local UP = 24 -- bins of y
local SPREAD = 0.05 -- of each peak
local STEEP = 1e6 -- makes a sigmoid a step
local BATCH = 10000 -- draws at a time
local FRAMES = 20
local SIZES = { small = { seeds = 3, batches = 30 }, paper = { seeds = 4, batches = 200 } }
local TOLERANCE = 0.05 -- the theorem's epsilon

---@param x Tensor
---@return Tensor lower peak of y
---@return Tensor upper
local function peaks(x)
  return 0.3 + 0.12 * (x * 2 * math.pi):sin(), 0.85 - 0.3 * x
end

---@param x Tensor
---@param rng Rng
---@return Tensor y drawn from the target at each x
local function target(x, rng)
  local lower, upper = peaks(x)
  return rng:bernoulli(x:shape(), 0.5):where(lower, upper) + rng:normal(x:shape(), 0, SPREAD)
end

---@return Tensor shares [UP, ACROSS] of the target in each bin; the outer ones are open-ended
local function target_shares()
  local lower, upper = peaks((frm.range(8 * ACROSS) - 0.5) / (8 * ACROSS))
  local function below(peak) return ((frm.range(UP - 1):unsqueeze(2) / UP - peak) / (SPREAD * math.sqrt(2))):erf() end
  local cumulative = ((below(lower) + below(upper)) / 4 - 0.5):pad(1, 0, 1) + 1
  return (cumulative - cumulative:pad(1, 1, 0):slice(1, 1, UP)):reshape({ UP, ACROSS, 8 }):mean(3) / ACROSS
end
local TARGET = target_shares()

---@param width integer
---@return Generator
local function network(width)
  local edges = (frm.range(0, width) / width - 0.5) * (1 + 1e-4) + 0.5 -- a hair wider than the inputs
  return frm.data.fgm {
    rows = BATCH, inputs = function(rng, n) return rng:uniform { n, 1 } end,
    params = function(rng, n)
      return { heights = target(((frm.range(width) - 0.5) / width):broadcast { n, width }, rng) }
    end,
    model = frm.model { params = { heights = frm.zeros { width } }, forward = function(p, x)
      local beyond = ((x - edges) * STEEP):sigmoid()
      local inside = ((beyond:slice(2, 1, width) - beyond:slice(2, 2) - 0.5) * STEEP):sigmoid()
      return (inside * p.heights):sum(2, true)
    end },
  }
end

---@param x Tensor
---@param y Tensor
---@return Tensor counts [UP, ACROSS]
local function histogram(x, y)
  local bins = (y * UP):floor():clip(0, UP - 1) * ACROSS + (x * ACROSS):floor() + 1
  return frm.ones({ #x }):scatter(bins:flatten(), 1, UP * ACROSS):reshape { UP, ACROSS }
end

---@param counts Tensor
---@return number total_variation from the target
local function distance(counts)
  return (counts / counts:sum() - TARGET):abs():sum():item() / 2
end

---@param width integer
---@param batches integer
---@param rng Rng
---@return table distances of the network's draws, and of as many from the target itself
local function trial(width, batches, rng)
  local source = network(width)
  local counts = TARGET * 0
  local ideal = TARGET * 0
  for batch = 1, batches do
    local data = source:sample(rng:child(batch))
    counts = counts + histogram(data.x, data.y)
    ideal = ideal + histogram(data.x, target(data.x, rng))
  end
  return { network = distance(counts), floor = distance(ideal) }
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
---@return Tensor counts of the network on screen, which gain a batch each step
local function counts_shown(run)
  local shown = run:keep("shown", { run.knobs.width, run.seed }, function()
    return { source = network(run.knobs.width), counts = TARGET * 0, batches = 0 }
  end)
  while shown.batches < math.max(run.step, 1) do
    local data = shown.source:sample(run.rng:child(shown.batches))
    shown.counts = shown.counts + histogram(data.x, data.y)
    shown.batches = shown.batches + 1
  end
  return shown.counts
end

---@param title string
---@param shares Tensor
---@return Figure
local function density(title, shares)
  return frm.figure { title = title, note = "bright is likely", x = "x", y = "y",
    { kind = "image", x = (frm.range(ACROSS) - 0.5) / ACROSS, y = (frm.range(UP) - 0.5) / UP, z = shares } }
end

---@param run Run
---@param field string
---@return Summary[] by width
local function distances(run, field)
  local found = {}
  for i, width in ipairs(WIDTHS) do found[i] = run.sweep:mean(field, { width = width }) end
  return found
end

return frm.scene {
  name = "universal",
  title = "any density, from noise in a network's weights (theorem 1)",
  pace = 10,
  lesson = { [[
    Noise in the weights is not a narrow assumption: a network with random weights can give any distribution of
    outputs. Here one is built to match two moving peaks. Turn width, and watch the distance fall.]] },
  knobs = {
    { name = "width", default = 8, choices = WIDTHS, view = true, help = "cells of the network that is drawn" },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "300,000 draws in a trial, or 2 million" },
  },
  setup = setup,
  step = function(run) return run.step >= FRAMES end,
  work = function(run) return run.sweep:advance() end,
  notes = function(run) return { run.sweep:progress() } end,
  results = function(run)
    local found = { widths = WIDTHS, distances = {}, floor = distances(run, "floor")[1].mean }
    for i, summary in ipairs(distances(run, "network")) do found.distances[i] = summary.mean end
    return found
  end,
  claims = function(run)
    return { claims.below("Total variation at width 64", TOLERANCE, distances(run, "network")[#WIDTHS]) }
  end,
  caption = "Every draw is a deterministic function; only its weights are random. Counting in bins hides finer errors.",
  panes = {
    { name = "target", draw = function() return density("Target density", TARGET) end },
    { name = "network",
      draw = function(run) return density("Network of width " .. run.knobs.width, counts_shown(run)) end },
    { name = "distance", draw = function(run)
      local figure = frm.figure {
        title = "Distance", x = { label = "width", log = true }, y = { label = "total variation", log = true },
      }
      claims.draw(figure, WIDTHS, distances(run, "floor"), { color = "dim", label = "draws from the target" })
      claims.draw(figure, WIDTHS, distances(run, "network"), { color = "frm", label = "network" })
      return figure
    end },
  },
}
