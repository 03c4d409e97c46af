-- The panes of the adaptations scene.
local fourier = require "adaptations.fourier"
local frm = require "frm"

local panes = {}

local GRID = fourier.GRID
local MOST_DRAWN = 12 -- points whose own functions are shown

---The range is fixed by the points, so that the curves are seen to move.
---@param run Run
---@param title string
---@return Figure
local function empty_figure(run, title)
  local bottom, top = frm.panes.range(run.data.y, 0.3)
  return frm.figure { title = title, x = "x", y = { label = "y", min = bottom, max = top } }
end

---@param run Run
---@return integer? row of the point that the knob has chosen
function panes.chosen_row(run)
  if run.knobs.point == 0 then return nil end
  local furthest_first = frm.argsort(-fourier.misses(run.data, run.stable))
  return math.floor(furthest_first[math.min(run.knobs.point, #furthest_first)]:item())
end

---@param run Run
---@return Figure
function panes.explicit(run)
  local figure = empty_figure(run, "FRM: a curve for each point")
  local function add_curve(weights, style)
    figure:add(frm.lists.merge(style, { kind = "line", x = GRID, y = fourier.curve(weights), marker = "none" }))
  end
  local chosen = panes.chosen_row(run)
  local rows = chosen and frm.tensor { chosen } or frm.range(math.min(#run.data, MOST_DRAWN))
  local drawn = run.data:take(rows)
  local marks = { kind = "points", x = drawn.x, y = drawn.y }
  if chosen then
    add_curve(run.hyper.adapted[chosen], { color = "accent", label = "its own curve" })
    marks = frm.lists.merge(marks, { color = "accent", marker = "ring" })
  else
    for row = 1, #rows do add_curve(run.hyper.adapted[row], { color = row, background = true, detail = row > 3 }) end
    marks.colors = rows
  end
  add_curve(run.hyper.centre, { color = "frm", label = "centre" })
  return figure:add { kind = "points", x = run.data.x, y = run.data.y }:add(marks)
end

---@param run Run
---@return Figure
function panes.implicit(run)
  return empty_figure(run, "ERM with a huge model")
    :add { kind = "line", x = GRID, y = run.stable + run.spiky, color = "dim", label = "whole fit" }
    :add { kind = "line", x = GRID, y = run.stable, color = "erm", marker = "none", label = "smooth part" }
    :add { kind = "line", x = GRID, y = fourier.curve(run.hyper.centre), color = "frm", marker = "none",
      dashed = true, label = "centre" }
    :add { kind = "points", x = run.data.x, y = run.data.y }
end

---@param run Run
---@return number[] to_erm the smooth part's distance from the small model's ERM fit, on each draw so far
---@return number[] to_frm
function panes.distances(run)
  local results = run.sweep:by_seed {}
  local to_erm, to_frm = {}, {}
  for _, seed in ipairs(frm.lists.keys(results)) do
    table.insert(to_erm, results[seed].to_erm)
    table.insert(to_frm, results[seed].to_frm)
  end
  return to_erm, to_frm
end

---@param run Run
---@return Figure
function panes.draws(run)
  local to_erm, to_frm = panes.distances(run)
  local figure = frm.figure {
    title = "Smooth part's distance",
    x = { label = "from ERM", log = true }, y = { label = "from FRM", log = true },
    { kind = "line", x = { 0.01, 1 }, y = { 0.01, 1 }, color = "dim" },
    { kind = "points", x = to_erm, y = to_frm, color = "accent", marker = "circle", size = 0.6, label = "a draw" },
  }
  return frm.panes.progress(figure, run.sweep)
end

return panes
