-- The keys and the mouse that select, add, drag and delete points. A scene needs the two knobs below, and `run.points`
-- from edits.apply. Because edits are a knob's text, undo and the exported command cover them.
local check = require "frm.base.check"
local points = require "frm.scene.panes.points"
local Session = require "frm.scene.session"

local edits = { apply = points.apply }

local FEWEST = 3
local NUDGE = 0.025 -- of the window's width
local CELL_ASPECT = 2 -- a character cell is twice as high as it is wide
local NONE = 0 -- the ID of no point
local NOTHING_SELECTED = "select one first, with s or the mouse"
local DIRECTIONS = { h = { -1, 0 }, l = { 1, 0 }, j = { 0, -1 }, k = { 0, 1 } }
local POINTER = { action = "string!", x = "number!", y = "number!", width = "number!", height = "number!" }

edits.EDITS_KNOB = {
  name = "edits", default = "", shown = false, instant = true, per_seed = true,
  help = "ID:X:Y moves a point, or adds one if ID is negative, and ID:x deletes one. Put commas between them.",
  check = function(written) return select(2, points.parse(written)) end,
}
edits.SELECTED_KNOB = {
  name = "selected", default = NONE, shown = false, view = true, help = "This is the ID of the marked point.",
}

---The two knobs of a scene whose points can be edited: `edits` holds the changes, and `selected` the marked point.
---
---    frm.panes.edit_knobs()
---@return Knob edits
---@return Knob selected
function edits.knobs()
  return check.merge(edits.EDITS_KNOB), check.merge(edits.SELECTED_KNOB)
end

---@param where string
---@param run any
local function check_run(where, run)
  Session.check_run(where, run)
  if not run.points then check.fail("%s: the scene's setup must set run.points with frm.panes.apply_edits", where) end
end

---During a drag the session's knobs are ahead of the run's.
---@param run Run
---@return Changes
local function latest_changes(run)
  return (points.parse(run.session.values.edits --[[@as string]]))
end

---@param run Run
---@param id integer
---@param place number[]|false
---@param gesture? string
local function change(run, id, place, gesture)
  local changes = latest_changes(run)
  local earlier = changes[id]
  if place and earlier then place[3] = earlier[3] end -- a point that is moved keeps its class
  changes[id] = place
  run:set("edits", points.format(changes), gesture)
end

---The row of `run.points.data` that the user has selected, or nil if there is none.
---
---    frm.scene { name = "mine", caption = function(run) return "row " .. (frm.panes.selected_row(run) or "none") end }
---@param run Run
---@return integer? row
function edits.selected_row(run)
  check_run("frm.panes.selected_row", run)
  local matches = run.points.ids:eq(run.knobs.selected)
  if matches:max():item() == 0 then return nil end
  return math.floor(matches:argmax():item())
end

---Selects a row of `run.points.data`.
---
---    frm.scene { name = "mine",
---      keys = { { key = "f", help = "the first point", action = function(run) frm.panes.select_row(run, 1) end } } }
---@param run Run
---@param row number
function edits.select(run, row)
  check_run("frm.panes.select_row", run)
  check.value("frm.panes.select_row", "the row", row, "positive!")
  run:set("selected", math.floor(run.points.ids[row]:item()))
end

---@param run Run
---@param place number[]
---@param gesture? string
local function add(run, place, gesture)
  local lowest_id = check.sorted_keys(latest_changes(run))[1] or 0
  local id = math.min(lowest_id, 0) - 1
  if run.points.has_classes then place[3] = run.knobs.class or 1 end
  change(run, id, place, gesture)
  run:set("selected", id)
end

---@param run Run
local function add_above_centre(run)
  local window = run.points.window
  add(run, { (window.left + window.right) / 2, (window.bottom + 3 * window.top) / 4 })
end

---@param run Run
local function delete(run)
  if not edits.selected_row(run) then return print(NOTHING_SELECTED) end
  if #run.points.ids <= FEWEST then return print(("at least %d must stay"):format(FEWEST)) end
  change(run, run.knobs.selected, points.DELETED)
  run:set("selected", NONE)
end

local presses = 0

---A pane's `point`: click to select, or in the open to add; drag to move; right-click to delete.
---In a plane of classes, a new point gets the class that the scene's knob `class` names.
---
---    frm.scene { name = "mine", panes = { { name = "data", point = frm.panes.edit_point,
---      draw = function(run) return frm.plot(run.points.data) end } } }
---@param run Run
---@param pointer Pointer
function edits.point(run, pointer)
  check_run("frm.panes.edit_point", run)
  check.options("frm.panes.edit_point", pointer, POINTER)
  local across = (run.points.across - pointer.x) / pointer.width
  local up = (run.points.up - pointer.y) / pointer.height * CELL_ASPECT
  local distances = (across:square() + up:square()):sqrt()
  local near = distances:min():item() <= run.points.reach
  local place = { pointer.x, pointer.y }
  if pointer.action == "press" then presses = presses + 1 end
  local gesture = "drag " .. presses
  if near and pointer.action:find "press" then
    edits.select(run, distances:argmin():item())
    if pointer.action == "right-press" then delete(run) end
  elseif pointer.action == "press" then
    add(run, place, gesture)
  elseif pointer.action == "drag" and run.knobs.selected ~= NONE then
    change(run, run.knobs.selected, place, gesture)
  end
end

---Goes through the points from left to right, and then to none.
---@param run Run
---@param key string
local function select_next(run, key)
  local order = run.points.across:flatten():argsort()
  local row = edits.selected_row(run)
  local current = row and order:eq(row):argmax():item() or 0
  local direction = key == "s" and 1 or -1
  local place = (current + direction) % (#order + 1)
  if place == 0 then return run:set("selected", NONE) end
  edits.select(run, order[place]:item())
end

---@param run Run
---@param key string
local function nudge(run, key)
  local row = edits.selected_row(run)
  if not row then return print(NOTHING_SELECTED) end
  local window = run.points.window
  local across, up = table.unpack(DIRECTIONS[key])
  local x = run.points.across[row]:item() + across * NUDGE * (window.right - window.left)
  local y = run.points.up[row]:item() + up * CELL_ASPECT * NUDGE * (window.top - window.bottom)
  change(run, run.knobs.selected, { x, y }, "nudge " .. run.knobs.selected)
end

---The keys that select, move, add and delete points, followed by the scene's other keys.
---
---    frm.panes.edit_keys("house", {})
---@param noun string what a point is called
---@param more Key[] the scene's other keys
---@return Key[]
function edits.keys(noun, more)
  check.value("frm.panes.edit_keys", "the noun", noun, "string!")
  check.value("frm.panes.edit_keys", "the list of other keys", more, "table!")
  return {
    { key = "s S", help = ("select a %s (or click it)"):format(noun), hint = "select", action = select_next },
    { key = "h j k l", help = "move it (or drag it)", action = nudge },
    { key = "a", help = "add one (or click a space)", action = add_above_centre },
    { key = "x delete", help = "delete it (or right-click)", action = delete },
    table.unpack(more),
  }
end

return edits
