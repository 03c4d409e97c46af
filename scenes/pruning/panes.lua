-- The panes of the pruning scene.
local counts = require "pruning.counts"
local frm = require "frm"

local panes = {}

local SHOWN_POINTS = 120
local CHOSEN = { color = "erm", label = "chosen" }

---@param run Run
---@return integer[] lines that are left, by their numbers
local function survivors(run)
  local found = {}
  for line, kept in ipairs(run.kept[run.level + 1]:totable()) do
    if kept > 0 then table.insert(found, line) end
  end
  return found
end

---@param run Run
---@return Figure
function panes.draw_data(run)
  local lines = run.lines
  local figure = lines:figure(run.kept[run.level + 1], "Points and lines")
  figure:add(lines:layer(lines.truth, { color = "accent", label = "truth" }))
  if run.knobs.chosen > 0 then figure:add(lines:layer(run.knobs.chosen, CHOSEN)) end
  return lines:add_points(figure, frm.range(SHOWN_POINTS))
end

---@param run Run
---@param numbers integer[] of lines
---@param style table
---@return table layer with a point for each
local function as_points(run, numbers, style)
  local degrees = run.lines.angles:take(numbers) * math.deg(1)
  return frm.lists.merge(style, { kind = "points", x = degrees, y = run.lines.offsets:take(numbers) })
end

---@param run Run
---@return Figure
function panes.draw_class(run)
  local left = survivors(run)
  local reach = 1.05 * run.lines.offsets:max():item()
  local figure = frm.figure {
    title = "Each line as a dot", note = ("%s of %s"):format(frm.text.count(#left), frm.text.count(#run.lines.losses)),
    x = { label = "angle, degrees", min = -4, max = 180 }, y = { label = "offset", min = -reach, max = reach },
    as_points(run, left, { color = "dim", marker = "dot" }),
    as_points(run, { run.lines.truth }, { color = "accent", marker = "diamond", label = "truth" }),
  }
  if run.knobs.chosen > 0 then figure:add(as_points(run, { run.knobs.chosen }, CHOSEN)) end
  return figure
end

---Chooses the line whose dot is nearest, whether or not it is left.
---@param run Run
---@param pointer Pointer
function panes.point_at_class(run, pointer)
  if pointer.action == "right-press" then return run:set("chosen", 0) end
  if pointer.action ~= "press" and pointer.action ~= "drag" then return end
  local across = (run.lines.angles * math.deg(1) - pointer.x):abs()
  local up = (run.lines.offsets - pointer.y):abs()
  run:set("chosen", math.floor((across + up):argmin():item()))
end

---Goes through the lines that are left, and then to none.
---@param run Run
function panes.choose_next(run)
  for _, line in ipairs(survivors(run)) do
    if line > run.knobs.chosen then return run:set("chosen", line) end
  end
  run:set("chosen", 0)
end

---@param run Run
---@return Figure
function panes.draw_labels(run)
  local top = 1.1 * counts.bound(run, 0).end_to_end
  local tau = counts.TAUS[run.level]
  local curve = { kind = "line", x = counts.TAUS, marker = "none" }
  return frm.figure {
    title = "Labels needed", note = frm.text.count(#run.needs, "draw"),
    x = { label = "tau, the loss allowed", log = true }, y = { label = "labels", min = 0, max = top },
    { kind = "line", x = { tau, tau }, y = { 0, top }, color = "dim", marker = "none" },
    frm.lists.merge(curve, { y = counts.bounded(run), color = "erm", dashed = true, label = "Theorem 1" }),
    frm.lists.merge(curve, { y = (counts.needed(run)), color = "accent", label = "simulated" }),
  }
end

return panes
