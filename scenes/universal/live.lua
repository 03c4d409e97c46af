-- The universal scene's live run: points from random networks, few at first and then ever more.
local frm = require "frm"
local theorem = require "universal.theorem"

---@class UniversalRun
---@field counts Tensor of the points so far, in the target's bins
---@field points integer how many there are
---@field latest Dataset the last step's points, with each one's weights
---@field private width integer
---@field private source Generator
---@field private network Model
---@field private rng Rng
---@field private steps integer
local Live = {}
Live.__index = Live

local STEPS = 50
local FIRST_BATCH = 8
local GROWTH = 1.3 -- of the batch, from step to step
local LARGEST_BATCH = 3000
local COLORS = { "frm", "accent" } -- of the networks that are drawn
local GRID = ((frm.range(256) - 0.5) / 256):unsqueeze(2) -- which misses the cells' edges

---@param run Run
---@return UniversalRun
function Live.new(run)
  local source, network = theorem.network(run.knobs.width)
  local self = setmetatable({
    width = run.knobs.width, source = source, network = network, rng = run.rng:child "live",
    counts = theorem.TARGET * 0, points = 0, steps = 0,
  }, Live)
  self:step()
  return self
end

---@return boolean finished
function Live:step()
  local batch = math.min(math.floor(FIRST_BATCH * GROWTH ^ self.steps), LARGEST_BATCH)
  self.latest = self.source:sample(self.rng:child(self.steps), batch)
  self.counts = self.counts + theorem.histogram(self.latest.x, self.latest.y)
  self.points = self.points + batch
  self.steps = self.steps + 1
  return self.steps > STEPS
end

---@return number total_variation of the points so far from the target
function Live:distance()
  return theorem.distance(self.counts)
end

---@param row integer of the latest points
---@param x Tensor [points, 1]
---@return Tensor y of the network that gave that point
function Live:evaluate(row, x)
  local network = self.network:with { heights = self.latest.params.heights[row] }
  return network(x)
end

---@return Figure
function Live:draw_functions()
  local figure = frm.figure {
    title = "Two random networks", x = { label = "x", min = 0, max = 1 }, y = { label = "y", min = 0, max = 1 },
  }
  for row, color in ipairs(COLORS) do
    figure:add { kind = "line", x = GRID, y = self:evaluate(row, GRID), color = color, marker = "none" }
    figure:add { kind = "points", x = self.latest.x[row], y = self.latest.y[row], color = color, marker = "ring" }
  end
  return figure
end

---@return Figure
function Live:draw_density()
  return theorem.density("Points from width " .. self.width, self.counts)
end

return Live
