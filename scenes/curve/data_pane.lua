-- The Data pane. It adds to the standard one whatever makes a slider's effect visible.
local frm = require "frm"
local shapes = require "curve.shapes"

local pane = {}

local CURVE_POINTS = 120
local MOST_WIDENING = 3 -- times the height of the points

---An axis that only followed the points would move with them, and the curve would seem to stand still.
---@param figure Figure
---@param run Run
local function add_default_curve(figure, run)
  local heights = shapes.default_curve(run.knobs)
  if not heights then return end
  figure:add { kind = "line", x = run.truth.x, y = heights, color = "dim", style = "dotted", label = "default" }
  local axis = figure.y --[[@as { min: number, max: number }]]
  local low, high = frm.panes.range(heights:isfinite():where(heights, axis.min), 0.1)
  local most = MOST_WIDENING * (axis.max - axis.min)
  axis.min = math.max(math.min(axis.min, low), axis.min - most)
  axis.max = math.min(math.max(axis.max, high), axis.max + most)
end

---On a table, the sliders say where the fits start.
---@param figure Figure
---@param run Run
local function add_start(figure, run)
  local grid = frm.linspace(run.data.x:min():item(), run.data.x:max():item(), CURVE_POINTS)
  figure:add { kind = "line", x = grid, y = run.model(grid), color = "text", dashed = true, label = "start" }
end

---@param run Run
---@return Figure
function pane.draw(run)
  local figure = run.fitting:draw_data()
  if run.truth then
    add_default_curve(figure, run)
  elseif shapes.formula(run.knobs) then
    add_start(figure, run)
  end
  return figure
end

return pane
