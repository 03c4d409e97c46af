-- The panes of the live run: the car on its hill, the maps of values, and their errors.
local car = require "mountain-car.car"
local frm = require "frm"
local learning = require "mountain-car.learning"
local plane = require "mountain-car.plane"

local panes = {}

local ROAD = frm.linspace(car.LEFT, car.GOAL + 0.1, 90)
local GROUND, SKY = -1.15, 1.6 -- the ends of the axis of heights
local RIDE_HEIGHT = 0.12 -- of the car's marker above the road
local POLE_HEIGHT = 0.4
local ARROW_LENGTH = 0.2
local PAUSE_AT_GOAL = 30 -- steps, before the car sets out again
local GAP = 6 -- cells between two maps

---@param run Run
---@return number[][] trip the position and velocity after each move
---@return integer now the car's place in it. A finished run leaves the car at its start.
local function current_trip(run)
  local start = run.knobs.start
  local trip = run:keep("trip", { start }, function() return car.trip(start, 0) end)
  if run.finished then return trip, 1 end
  return trip, math.min(run.step % (#trip + PAUSE_AT_GOAL) + 1, #trip)
end

---@param run Run
---@return Figure
function panes.hill(run)
  local trip, now = current_trip(run)
  local position, velocity = table.unpack(trip[now])
  local height = car.height(position):item() + RIDE_HEIGHT
  local summit = car.height(car.GOAL):item()
  local road = car.height(ROAD)
  local arrow_end = position + (velocity >= 0 and ARROW_LENGTH or -ARROW_LENGTH)
  return frm.figure {
    title = "The car", note = frm.text.count(#trip - now, "move") .. " to go",
    x = { label = "position", min = car.LEFT - ARROW_LENGTH, max = car.GOAL + ARROW_LENGTH },
    y = { names = {}, min = GROUND, max = SKY },
    { kind = "band", x = ROAD, low = road * 0 + GROUND, high = road, color = "dim" },
    { kind = "line", x = ROAD, y = road, color = "text" },
    { kind = "line", x = { car.GOAL, car.GOAL }, y = { summit, summit + POLE_HEIGHT }, color = "text", tag = "goal" },
    { kind = "line", x = { position, arrow_end }, y = { height, height }, color = "error", arrow = true },
    { kind = "points", x = { position }, y = { height }, color = "error", marker = "square", size = 2.5 },
  }
end

---Draws the car's trip so far on one of the maps, which are each 1 wide.
---@param figure Figure
---@param run Run
---@param place integer the map's number from the left
local function add_trip(figure, run, place)
  local trip, now = current_trip(run)
  local states = frm.tensor(trip):slice(1, 1, run.finished and #trip or now)
  local width = plane.CELLS / (plane.CELLS + GAP)
  local across = place + ((states:column(1) - car.LEFT) / (car.GOAL - car.LEFT) - 0.5) * width
  local velocities = states:column(2)
  figure:add { kind = "line", x = across, y = velocities, color = "error", detail = true }
  figure:add {
    kind = "points", x = across:slice(1, now, now), y = velocities:slice(1, now, now), color = "error",
    marker = "square",
  }
end

---The maps form one image, so that they share a scale of colours: that of the true values.
---@param run Run
---@return Figure
function panes.maps(run)
  local truth = plane.true_values(run)
  local lowest, highest = truth:min():item(), truth:max():item()
  local gap = frm.full({ plane.CELLS, GAP }, 0 / 0)
  local parts = { truth }
  local names = { "true" }
  for _, method in ipairs(learning.METHODS) do
    local learned = plane.learned_values(run, run.live.learners[method].weights)
    table.insert(parts, gap)
    table.insert(parts, learned:clip(lowest, highest))
    table.insert(names, learning.STYLES[method].label)
  end
  local sheet = frm.concat(parts, 2)
  local across = 1 + (frm.range(sheet:shape()[2]) - (plane.CELLS + 1) / 2) / (plane.CELLS + GAP)
  local figure = frm.figure {
    title = "Value maps", note = "dark: far to go",
    x = { label = "position", names = names }, y = "velocity",
    { kind = "image", x = across, y = plane.VELOCITIES, z = sheet },
  }
  add_trip(figure, run, 1)
  return figure
end

---@param run Run
---@return Figure
function panes.errors(run)
  local live = run.live
  local figure = frm.figure {
    title = "Error of the maps", note = "this run",
    x = { label = "training step", min = 0, max = live.STEPS }, y = { label = "RMS error", min = 0 },
  }
  for _, method in ipairs(learning.METHODS) do
    local curve = { kind = "line", x = live.steps, y = live.learners[method].errors, ghost = true }
    figure:add(frm.lists.merge(curve, learning.STYLES[method]))
  end
  return figure
end

return panes
