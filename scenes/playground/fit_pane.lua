-- A method's pane: its decision regions or its curve, under the points. A point's size shows its weight.
local frm = require "frm"
local race = require "playground.race"
local words = require "playground.words"

local pane = {}

-- They avoid the methods' orange and blue, and keep distinct tints in a terminal of 256 colours.
local CLASS_COLORS = { "#C462E8", "#D9B310", "#1FB5B0", "#E8584F", "#5FB030" }
local CLASS_MARKERS = { "circle", "diamond", "square", "triangle", "cross" }

local CURVE_POINTS = 120
local CELLS = 56 -- of the regions, along each axis
local OVERHANG = 0.15 -- of an axis, on each side. In characters, axes go a little beyond their range.
local USUAL_SIZE = 0.8
local SIZES = { -- a marker's area follows the weight, in a few steps
  { from = 0, to = 0.4, size = 0.6, faint = true },
  { from = 0.4, to = 0.7, size = 0.75 },
  { from = 0.7, to = 1.4, size = 1 },
  { from = 1.4, to = 2.8, size = 1.4 },
  { from = 2.8, to = math.huge, size = 1.9 },
}

---@param run Run
---@return Axis across
---@return Axis up
local function axes(run)
  local window, names = run.points.window, run.source.names
  local across = { label = names[1], min = window.left, max = window.right }
  local up = { label = names[2], min = window.bottom, max = window.top }
  return across, up
end

---@param figure Figure
---@param run Run
local function add_unlabelled(figure, run)
  if run.knobs.regularizer == "none" or not run.source.shape then return end
  local x = run.draw.unlabelled
  local floor = frm.full({ #x, 1 }, run.points.window.bottom * 0.95) -- a curve's have no height
  figure:add {
    kind = "points", x = x:column(1), y = run.source.classes and x:column(2) or floor,
    color = "dim", marker = "dot", label = "unlabelled",
  }
end

---@param figure Figure
---@param run Run
---@param lane Lane
---@param group { members: Tensor, color: string, marker: string, label?: string }
local function add_group(figure, run, lane, group)
  local weights = run.knobs.sizes and race.weights(lane) or frm.tensor(1)
  local style = { kind = "points", color = group.color, marker = group.marker }
  if group.label then figure:add(frm.lists.merge(style, { x = {}, y = {}, label = group.label })) end
  for _, band in ipairs(SIZES) do
    local is_drawn = group.members * weights:ge(band.from) * weights:lt(band.to)
    if is_drawn:max():item() == 1 then
      figure:add(frm.lists.merge(style, {
        x = is_drawn:where(run.points.across, 0 / 0), y = run.points.up, size = band.size * USUAL_SIZE,
        background = band.faint,
      }))
    end
  end
end

---@param axis Axis
---@return Axis
local function overhanging(axis)
  local margin = OVERHANG * (axis.max - axis.min)
  return { min = axis.min - margin, max = axis.max + margin }
end

---@param figure Figure
---@param run Run
---@param learner Learner
local function add_regions(figure, run, learner)
  local regions = frm.panes.regions(function(x) return learner:predict(x) end, run.data, {
    x = overhanging(figure.x), y = overhanging(figure.y), cells = CELLS, colors = CLASS_COLORS, points = false,
  })
  for _, region in ipairs(regions) do
    figure:add(region)
    figure:add(region) -- a second coat makes the colours plain in pixels
  end
end

---@param run Run
---@param lane Lane
---@return Figure
local function draw_regions(run, lane)
  local across, up = axes(run)
  local figure = frm.figure { x = across, y = up }
  if not lane.learner.refusal then add_regions(figure, run, lane.learner) end
  add_unlabelled(figure, run)
  for class = 1, run.source.classes do
    add_group(figure, run, lane, {
      members = run.data.y:eq(class), color = CLASS_COLORS[class], marker = CLASS_MARKERS[class],
      label = words.class_name(run, class),
    })
  end
  return figure
end

---@param run Run
---@param lane Lane
---@return Figure
local function draw_curve(run, lane)
  local across, up = axes(run)
  local figure = frm.figure { x = across, y = up }
  local grid = frm.linspace(across.min, across.max, CURVE_POINTS):unsqueeze(2)
  local learner, shape = lane.learner, run.source.shape
  add_unlabelled(figure, run)
  add_group(figure, run, lane, { members = frm.ones { #run.data, 1 }, color = "dim", marker = "circle" })
  if shape then
    figure:add { kind = "line", x = grid, y = shape.truth(shape.params, grid), dashed = true, label = "truth" }
  end
  if learner.refusal then return figure end
  return figure:add {
    kind = "line", x = grid, y = learner:predict(grid), color = learner.color, label = learner.name, ghost = true,
  }
end

---@param figure Figure
---@param run Run
---@param message string
local function add_message(figure, run, message)
  local window = run.points.window
  figure:add {
    kind = "text", x = (window.left + window.right) / 2, y = (window.bottom + window.top) / 2, text = message,
    align = "center", color = "error", size = 1.2,
  }
end

---@param run Run
---@param lane Lane
---@return Figure
function pane.draw(run, lane)
  local figure = run.source.classes and draw_regions(run, lane) or draw_curve(run, lane)
  figure.title = words.method(run, lane)
  figure.note = words.errors(run, lane)
  local row = frm.panes.selected_row(run)
  if row then
    figure:add { kind = "points", x = run.points.across[row], y = run.points.up[row], marker = "ring", color = "text" }
  end
  if lane.learner.diverged then add_message(figure, run, "Training diverged.") end
  if lane.learner.refusal then add_message(figure, run, "This risk cannot run here.") end
  return figure
end

return pane
