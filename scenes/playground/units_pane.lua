-- Each hidden unit's own picture: its value over the plane, or along the input of a curve.
local frm = require "frm"

local pane = {}

local TILE = 20 -- samples along each side of a picture
local CURVE_POINTS = 24
local GAP_FOR_EACH_UNIT = 0.034 -- of a unit's room, which makes a gap at least one character wide at 120 columns
local LEAST_GAP = 0.15
local LEAST_RANGE = 1e-6 -- a unit that varies less is drawn flat

---@class UnitRow
---@field name string
---@field color string
---@field values Tensor [units, samples], each unit's from 0 at its least to 1 at its greatest

---@param run Run
---@param x Tensor where the units are sampled
---@return UnitRow[] rows from the bottom up, so that ERM's first layer is at the top
local function unit_rows(run, x)
  local rows = {}
  for _, lane in ipairs(run.lanes) do
    for layer, values in ipairs(lane.learner:hidden(x)) do
      local least = values:min(1)
      local shares = (values - least) / (values:max(1) - least):maximum(LEAST_RANGE)
      local name = ("%s %d"):format(lane == run.erm and "ERM" or "FRM", layer)
      table.insert(rows, 1, { name = name, color = lane.learner.color, values = shares:transpose() })
    end
  end
  return rows
end

---Unit u of row r has the square about (u, r).
---@param rows UnitRow[]
---@param units integer
---@param note string
---@return Figure
local function empty_grid(rows, units, note)
  local numbers = {}
  for unit = 1, units do numbers[unit] = tostring(unit) end
  return frm.figure {
    note = note,
    x = { names = numbers, min = 0.5, max = units + 0.5 },
    y = { names = frm.lists.map(rows, function(row) return row.name end), min = 0.5, max = #rows + 0.5 },
  }
end

---@param count integer samples
---@param gap number the share of a square that stays empty
---@return Tensor offsets [count] from the middle of the square
local function offsets(count, gap)
  return ((frm.range(count) - 0.5) / count - 0.5) * (1 - gap)
end

---@param run Run
---@return Figure
local function draw_tiles(run)
  local window, units = run.points.window, run.knobs.units
  local plane = frm.panes.plane(frm.linspace(window.left, window.right, TILE),
    frm.linspace(window.bottom, window.top, TILE))
  local rows = unit_rows(run, plane)
  local figure = empty_grid(rows, units, "yellow is high")
  local across = offsets(TILE, math.max(GAP_FOR_EACH_UNIT * units, LEAST_GAP))
  local up = offsets(TILE, LEAST_GAP)
  for height, row in ipairs(rows) do
    for unit = 1, units do
      figure:add { kind = "image", x = across + unit, y = up + height, z = row.values[unit]:reshape { TILE, TILE } }
    end
  end
  return figure
end

---@param run Run
---@return Figure
local function draw_curves(run)
  local window, units = run.points.window, run.knobs.units
  local rows = unit_rows(run, frm.linspace(window.left, window.right, CURVE_POINTS):unsqueeze(2))
  local figure = empty_grid(rows, units, "each one's curve")
  local across = frm.range(units):unsqueeze(2) + offsets(CURVE_POINTS, 2 * LEAST_GAP)
  local breaks = frm.full({ units, 1 }, 0 / 0)
  for height, row in ipairs(rows) do
    local up = (row.values - 0.5) * (1 - 2 * LEAST_GAP) + height
    figure:add {
      kind = "line", x = frm.concat({ across, breaks }, 2):flatten(), y = frm.concat({ up, breaks }, 2):flatten(),
      color = row.color, marker = "none", width = 0.9,
    }
  end
  return figure
end

---@return Figure
local function draw_without_units()
  return frm.figure { { kind = "paragraph", text = "This model is linear, so it has no hidden units." } }
end

---@param run Run
---@return Figure
function pane.draw(run)
  local draw = run.source.classes and draw_tiles or draw_curves
  if run.knobs.layers == 0 then draw = draw_without_units end
  local figure = draw(run)
  figure.title = "Hidden units"
  return figure
end

return pane
