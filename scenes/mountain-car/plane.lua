-- The grid of states on which values are drawn as maps.
local car = require "mountain-car.car"
local frm = require "frm"

local plane = { CELLS = 48 }

plane.POSITIONS = frm.linspace(car.LEFT, car.GOAL - 0.01, plane.CELLS)
plane.VELOCITIES = frm.linspace(-car.FASTEST, car.FASTEST, plane.CELLS)

local STATES = frm.panes.plane(plane.POSITIONS, plane.VELOCITIES)
local SHAPE = { plane.CELLS, plane.CELLS }

---@param run Run
---@return Tensor map [velocities, positions]
function plane.true_values(run)
  return run:keep("true values", {}, function() return car.values(STATES):reshape(SHAPE) end)
end

---@param run Run
---@param weights Tensor [FEATURES, 1], for the layout that the knobs choose
---@return Tensor map [velocities, positions]
function plane.learned_values(run, weights)
  local layout = run.knobs.layout
  local features = run:keep("features of the plane", { layout }, function() return car.features(STATES, layout) end)
  return features:matmul(weights):reshape(SHAPE):astype "f64"
end

return plane
