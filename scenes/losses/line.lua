-- What a loss is, on a dozen points and a line through the origin, whose one parameter is its slope.
local frm = require "frm"

local line = { STEEPEST = 4 }

local POINTS = 12
local TRUE_SLOPE = 2
local NOISE = 0.5
local FIRST_SLOPE = 3.8 -- of the search
local FIRST_STRIDE = 0.2
local MOVES = 25
local X = frm.range(POINTS) / 2
local SLOPES = frm.linspace(0, line.STEEPEST, 81)
local GAP = 0 / 0

---@type table<string, { loss: (fun(miss: Tensor): Tensor), style: table }>
local LOSSES = {
  squared = { loss = function(miss) return miss:square() end, style = { color = "erm", label = "ERM, squared" } },
  absolute = { loss = function(miss) return miss:abs() end, style = { color = 3, label = "ERM, absolute" } },
}
local ORDER = { "squared", "absolute" }

---@param y Tensor [POINTS]
---@param name string of a loss
---@param slopes Tensor [lines]
---@return Tensor averages [lines]
local function average_losses(y, name, slopes)
  return LOSSES[name].loss(y - slopes:unsqueeze(2) * X):mean(2)
end

---Walks downhill, and halves its stride whenever neither direction helps.
---@param y Tensor
---@param name string of a loss
---@return number[] path of slopes
local function search(y, name)
  local path = { FIRST_SLOPE }
  local stride = FIRST_STRIDE
  for move = 1, MOVES do
    local candidates = frm.tensor { 0, -stride, stride } + path[move]
    local best = average_losses(y, name, candidates):argmin():item()
    if best == 1 then stride = stride / 2 end
    path[move + 1] = candidates[best]:item()
  end
  return path
end

---@param run Run
---@param outlier number how far the last point is lowered
---@return Tensor y
local function heights(run, outlier)
  local noise = frm.rng(run.seed):child("line"):normal({ POINTS }, 0, NOISE)
  return TRUE_SLOPE * X + noise - outlier * frm.range(POINTS):eq(POINTS)
end

---@param run Run
---@return { y: Tensor, paths: table<string, number[]> } example
local function example(run)
  return run:keep("line", { run.seed, run.knobs.outlier }, function()
    local y = heights(run, run.knobs.outlier)
    return { y = y, paths = { squared = search(y, "squared"), absolute = search(y, "absolute") } }
  end)
end

---@param run Run
---@param name string of a loss
---@return number slope that its search has reached at this step
function line.slope(run, name)
  return example(run).paths[name][math.min(run.step, MOVES) + 1]
end

---@param run Run
---@param slope number
---@return number average of the squared errors
function line.risk(run, slope)
  return average_losses(example(run).y, "squared", frm.tensor { slope }):item()
end

---@param run Run
---@param name string of a loss
---@return number change of its best slope that the outlier has caused
function line.pull(run, name)
  local before = search(heights(run, 0), name)
  return math.abs(line.slope(run, name) - before[#before])
end

---@param run Run
---@return Figure
function line.draw_fit(run)
  local y = example(run).y
  local predicted = run.knobs.slope * X
  local ends = frm.tensor { 0, X[POINTS]:item() }
  local sticks = { x = frm.stack({ X, X, X * GAP }, 2):flatten(), y = frm.stack({ y, predicted, y }, 2):flatten() }
  local figure = frm.figure {
    title = "Points and lines", x = { label = "x", min = 0, max = 6.5 }, y = { label = "y", min = -2, max = 15 },
    { kind = "line", x = sticks.x, y = sticks.y, color = "accent" },
    { kind = "line", x = ends, y = run.knobs.slope * ends, color = "accent", width = 2, label = "your line" },
  }
  for _, name in ipairs(ORDER) do
    local drawn = { kind = "line", x = ends, y = line.slope(run, name) * ends, dashed = name == "absolute" }
    figure:add(frm.lists.merge(LOSSES[name].style, drawn))
  end
  return figure:add { kind = "points", x = X, y = y, marker = "circle" }
end

---@param run Run
---@return Figure
function line.draw_risk(run)
  local figure = frm.figure {
    title = "The average loss of each line", x = "slope", y = { label = "squared error", min = 0 },
    { kind = "line", x = SLOPES, y = average_losses(example(run).y, "squared", SLOPES), color = "dim" },
  }
  local function mark(slope, style)
    figure:add(frm.lists.merge(style, { kind = "points", x = { slope }, y = { line.risk(run, slope) } }))
  end
  mark(line.slope(run, "squared"), LOSSES.squared.style)
  mark(run.knobs.slope, { color = "accent", marker = "ring", label = "your line" })
  return figure
end

return line
