-- Points of one input that a user can select, add, drag and delete. A scene needs the two knobs
-- below, and `run.points` from edits.apply. Because edits are a knob's text, undo and the
-- exported command cover them.
local frm = require "frm"

local edits = {}

local FEWEST = 3
local REACH_IN_CELLS = 2.5
local NUDGE = 0.025 -- of the window's width
local CELL_ASPECT = 2 -- a character cell is twice as high as it is wide
local DELETED = false -- in place of a point's new place
local NONE = 0 -- the ID of no point
local NOTHING_SELECTED = "select one first, with s or the mouse"
local DIRECTIONS = { h = { -1, 0 }, l = { 1, 0 }, j = { 0, -1 }, k = { 0, 1 } }

---@class Points
---@field data Dataset
---@field ids Tensor [rows]: the original row numbers; negative for added points
---@field window { left: number, right: number, bottom: number, top: number }

---@param written? string
---@return number?
local function finite_number(written)
  local value = tonumber(written)
  if value and math.abs(value) < math.huge then return value end
end

---@param written string
---@return table<integer, number[]|false> changes by ID: a place, or DELETED
---@return string? problem
local function parse(written)
  local changes = {}
  for entry in written:gmatch "[^,]+" do
    local id, rest = entry:match "^(-?[1-9]%d*):(.*)$"
    local x, y = (rest or ""):match "^([^:]+):([^:]+)$"
    if rest == "x" then
      changes[tonumber(id)] = DELETED
    elseif finite_number(x) and finite_number(y) then
      changes[tonumber(id)] = { tonumber(x), tonumber(y) }
    else
      return changes, ("expected ID:X:Y or ID:x, not '%s'"):format(entry)
    end
  end
  return changes
end

edits.EDITS_KNOB = {
  name = "edits", default = "", shown = false, instant = true, per_seed = true,
  help = "ID:X:Y moves a point, or adds one if ID is negative; ID:x deletes it; commas between",
  check = function(written) return select(2, parse(written)) end,
}
edits.SELECTED_KNOB = { name = "selected", default = NONE, shown = false, view = true, help = "the marked point's ID" }

---During a drag the session's knobs are ahead of the run's.
---@param run Run
---@return table<integer, number[]|false>
local function latest_changes(run)
  return (parse(run.session.values.edits --[[@as string]]))
end

---@param run Run
---@param id integer
---@param place number[]|false
---@param gesture? string
local function change(run, id, place, gesture)
  local changes = latest_changes(run)
  changes[id] = place
  local entries = {}
  for _, changed in ipairs(frm.lists.keys(changes)) do
    local new_place = changes[changed]
    local is_original = changed > 0
    if new_place then
      table.insert(entries, ("%d:%.8g:%.8g"):format(changed, new_place[1], new_place[2]))
    elseif is_original then
      table.insert(entries, changed .. ":x")
    end
  end
  run:set("edits", table.concat(entries, ","), gesture)
end

---@param original Dataset
---@param changes table<integer, number[]|false>
---@return Tensor rows of ID, x and y: first the untouched points, then those that were moved or added
local function changed_rows(original, changes)
  local ids = frm.range(#original)
  local untouched = frm.ones { #original }
  local placed = {}
  for _, id in ipairs(frm.lists.keys(changes)) do
    local place = changes[id]
    untouched = untouched * ids:ne(id)
    if place and id <= #original then table.insert(placed, { id, place[1], place[2] }) end
  end
  local kept = untouched:eq(0):argsort():slice(1, 1, math.floor(untouched:sum():item()))
  local rows = frm.concat({ ids:unsqueeze(2), original.x, original.y }, 2):take(kept)
  if #placed == 0 then return rows end
  return frm.concat { rows, frm.tensor(placed) }
end

---@param original Dataset with one input and one output
---@param written string the knob's text
---@return Points
function edits.apply(original, written)
  local data = original
  local ids = frm.range(#original)
  if written ~= "" then
    local rows = changed_rows(original, (parse(written)))
    if #rows == 0 then frm.fail "knob edits: there are no rows" end
    ids = rows:column(1):flatten()
    data = frm.dataset { x = rows:column(2), y = rows:column(3) }
  end
  -- The margins come from the original points, so that the axes hold still during a drag.
  local left, right = frm.panes.range(original.x, 0.06)
  local bottom, top = frm.panes.range(original.y, 0.12)
  local window = {
    left = math.min(left, data.x:min():item()),
    right = math.max(right, data.x:max():item()),
    bottom = math.min(bottom, data.y:min():item()),
    top = math.max(top, data.y:max():item()),
  }
  return { data = data, ids = ids, window = window }
end

---@param run Run
---@return integer? row of the selected point, if it exists
function edits.selected_row(run)
  local matches = run.points.ids:eq(run.knobs.selected)
  if matches:max():item() == 0 then return nil end
  return math.floor(matches:argmax():item())
end

---@param run Run
---@param row number
function edits.select(run, row)
  run:set("selected", math.floor(run.points.ids[row]:item()))
end

---@param run Run
---@param place number[]
---@param gesture? string
local function add(run, place, gesture)
  local lowest_id = frm.lists.keys(latest_changes(run))[1] or 0
  local id = math.min(lowest_id, 0) - 1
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
  change(run, run.knobs.selected, DELETED)
  run:set("selected", NONE)
end

local presses = 0

---A pane's `point`: click to select, or in the open to add; drag to move; right-click to delete.
---@param run Run
---@param pointer Pointer
function edits.point(run, pointer)
  local across = (run.points.data.x - pointer.x) / pointer.width
  local up = (run.points.data.y - pointer.y) / pointer.height * CELL_ASPECT
  local distances = (across:square() + up:square()):sqrt()
  local near = distances:min():item() <= REACH_IN_CELLS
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
  local order = run.points.data.x:flatten():argsort()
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
  local x = run.points.data.x[row]:item() + across * NUDGE * (window.right - window.left)
  local y = run.points.data.y[row]:item() + up * CELL_ASPECT * NUDGE * (window.top - window.bottom)
  change(run, run.knobs.selected, { x, y }, "nudge " .. run.knobs.selected)
end

---@param noun string what a point is called
---@param more Key[] the scene's other keys
---@return Key[]
function edits.keys(noun, more)
  return {
    { key = "s S", help = ("select a %s (or click it)"):format(noun), hint = "select", action = select_next },
    { key = "h j k l", help = "move it (or drag it)", action = nudge },
    { key = "a", help = "add one (or click a space)", action = add_above_centre },
    { key = "x delete", help = "delete it (or right-click)", action = delete },
    table.unpack(more),
  }
end

return edits
