-- Theorem 1 of the FRM paper, by its own construction: two fixed layers of steep sigmoids find which cell
-- x is in, and that cell's output weight is drawn from the target's density of y at the cell's centre.
local frm = require "frm"

local theorem = {}

local ACROSS = 128 -- bins of x
local UP = 24 -- bins of y
local SPREAD = 0.05 -- of each peak
local STEEP = 1e6 -- makes a sigmoid a step
local BATCH = 10000 -- draws at a time

---@param x Tensor
---@return Tensor lower peak of y
---@return Tensor upper
local function peaks(x)
  return 0.3 + 0.12 * (x * 2 * math.pi):sin(), 0.85 - 0.3 * x
end

---@param x Tensor
---@param rng Rng
---@return Tensor y drawn from the target at each x
function theorem.target(x, rng)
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

theorem.TARGET = target_shares()

---@param width integer
---@return Generator
---@return Model network
function theorem.network(width)
  local edges = (frm.range(0, width) / width - 0.5) * (1 + 1e-4) + 0.5 -- a hair wider than the inputs
  local network = frm.model { params = { heights = frm.zeros { width } }, forward = function(p, x)
    local beyond = ((x - edges) * STEEP):sigmoid()
    local inside = ((beyond:slice(2, 1, width) - beyond:slice(2, 2) - 0.5) * STEEP):sigmoid()
    return (inside * p.heights):sum(2, true)
  end }
  return frm.data.fgm {
    model = network, rows = BATCH, inputs = function(rng, n) return rng:uniform { n, 1 } end,
    params = function(rng, n)
      return { heights = theorem.target(((frm.range(width) - 0.5) / width):broadcast { n, width }, rng) }
    end,
  }, network
end

---@param x Tensor
---@param y Tensor
---@return Tensor counts [UP, ACROSS]
function theorem.histogram(x, y)
  local bins = (y * UP):floor():clip(0, UP - 1) * ACROSS + (x * ACROSS):floor() + 1
  return frm.ones({ #x }):scatter(bins:flatten(), 1, UP * ACROSS):reshape { UP, ACROSS }
end

---@param counts Tensor
---@return number total_variation from the target
function theorem.distance(counts)
  return (counts / counts:sum() - theorem.TARGET):abs():sum():item() / 2
end

---@param title string
---@param shares Tensor [UP, ACROSS]
---@return Figure
function theorem.density(title, shares)
  return frm.figure {
    title = title, x = "x", y = "y",
    { kind = "image", x = (frm.range(ACROSS) - 0.5) / ACROSS, y = (frm.range(UP) - 0.5) / UP, z = shares },
  }
end

return theorem
