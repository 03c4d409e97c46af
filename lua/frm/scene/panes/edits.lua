-- Points of one input that a user can select, add, drag and delete. A scene needs the two knobs
-- below, and `run.points` from edits.apply. Because edits are a knob's text, undo and the
-- exported command cover them.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local dataset = require "frm.data.dataset"
local fits = require "frm.scene.panes.fits"
local reshaping = require "frm.tensor.reshaping"

local edits = {}

edits.EDITS_KNOB = {
  name = "edits", default = "", shown = false, instant = true, per_seed = true,
  help = "ID:X:Y moves a point, or adds one if ID is negative; ID:x deletes it; commas between",
}
edits.SELECTED_KNOB = { name = "selected", default = 0, shown = false, view = true, help = "the marked point's ID" }

local FEWEST, REACH_IN_CELLS, NUDGE = 3, 2.5, 0.025

---@class Points
---@field data Dataset
---@field ids Tensor [rows]: the original row numbers; negative for added points
---@field window { left: number, right: number, bottom: number, top: number }

---@param written string
---@return table<integer, number[]|false> changes a place, or false for a deletion
local function parse(written)
  local changes = {}
  for entry in written:gmatch "[^,]+" do
    local id, rest = entry:match "^(-?[1-9]%d*):(.*)$"
    local x, y = (rest or ""):match "^([^:]+):([^:]+)$"
    local place = x and tonumber(x) and tonumber(y) and { tonumber(x), tonumber(y) }
    if not (place or rest == "x") then check.misuse("knob edits: expected ID:X:Y or ID:x, not '%s'", entry) end
    changes[tonumber(id)] = place or false
  end
  return changes
end

---@param run Run
---@param id integer
---@param place number[]|false
---@param gesture? string
local function change(run, id, place, gesture)
  local changes, entries = parse(run.session.values.edits --[[@as string]]), {}
  changes[id] = place
  for _, key in ipairs(check.sorted_keys(changes)) do
    local at = changes[key]
    entries[#entries + 1] = at and ("%d:%.8g:%.8g"):format(key, at[1], at[2]) or key > 0 and key .. ":x" or nil
  end
  run:set("edits", table.concat(entries, ","), gesture)
end

---@param original Dataset with one input and one output
---@param written string the knob's text
---@return Points
function edits.apply(original, written)
  local data, ids, extra = original, create.range(#original), {}
  if written ~= "" then
    local kept = create.ones { #original }
    local changes = parse(written)
    for _, id in ipairs(check.sorted_keys(changes)) do
      kept = kept * ids:ne(id)
      if changes[id] and id <= #original then extra[#extra + 1] = { id, table.unpack(changes[id]) } end
    end
    local rows = reshaping.concat({ ids:unsqueeze(2), original.x, original.y }, 2)
      :take(kept:eq(0):argsort():slice(1, 1, math.floor(kept:sum():item())))
    if #extra > 0 then rows = reshaping.concat { rows, core.tensor(extra) } end
    ids, data = rows:column(1):flatten(), dataset.new("knob edits", rows:column(2), rows:column(3))
  end
  -- The margins come from the original points, so that the axes hold still during a drag.
  local left, right = fits.range(original.x, 0.06)
  local bottom, top = fits.range(original.y, 0.12)
  return {
    data = data, ids = ids, window = {
      left = math.min(left, data.x:min():item()), right = math.max(right, data.x:max():item()),
      bottom = math.min(bottom, data.y:min():item()), top = math.max(top, data.y:max():item()),
    },
  }
end

---@param run Run
---@return integer? row of the selected point, if it exists
function edits.selected_row(run)
  local matches = run.points.ids:eq(run.knobs.selected)
  return matches:max():item() > 0 and math.floor(matches:argmax():item()) or nil
end

---@param run Run
---@param row number
function edits.select(run, row)
  run:set("selected", math.floor(run.points.ids[row]:item()))
end

---@param run Run
---@param x number
---@param y number
---@param gesture? string
local function add(run, x, y, gesture)
  local id = math.min(check.sorted_keys(parse(run.session.values.edits --[[@as string]]))[1] or 0, 0) - 1
  change(run, id, { x, y }, gesture)
  run:set("selected", id)
end

---@param run Run
local function delete(run)
  if not edits.selected_row(run) then return print "select one first, with s or the mouse" end
  if #run.points.ids <= FEWEST then return print(("at least %d must stay"):format(FEWEST)) end
  change(run, run.knobs.selected, false)
  run:set("selected", 0)
end

local gestures = 0

---A pane's `point`: click to select, or in the open to add; drag to move; right-click to delete.
---@param run Run
---@param pointer Pointer
function edits.point(run, pointer)
  local data = run.points.data
  local across, up = (data.x - pointer.x) / pointer.width, (data.y - pointer.y) / pointer.height * 2
  local distances = (across:square() + up:square()):sqrt()
  local near = distances:min():item() <= REACH_IN_CELLS
  if pointer.action == "press" then gestures = gestures + 1 end
  if near and pointer.action:find "press" then
    edits.select(run, distances:argmin():item())
    if pointer.action == "right-press" then delete(run) end
  elseif pointer.action == "press" then
    add(run, pointer.x, pointer.y, "drag " .. gestures)
  elseif pointer.action == "drag" and run.knobs.selected ~= 0 then
    change(run, run.knobs.selected, { pointer.x, pointer.y }, "drag " .. gestures)
  end
end

---Goes through the points from left to right, and then to none.
---@param run Run
---@param key string
local function select_next(run, key)
  local order, row = run.points.data.x:flatten():argsort(), edits.selected_row(run)
  local place = ((row and order:eq(row):argmax():item() or 0) + (key == "s" and 1 or -1)) % (#order + 1)
  if place == 0 then run:set("selected", 0) else edits.select(run, order[place]:item()) end
end

---@param run Run
---@param key string
local function nudge(run, key)
  local row, window = edits.selected_row(run), run.points.window
  if not row then return print "select one first, with s or the mouse" end
  local across, up = ({ h = -1, l = 1 })[key] or 0, ({ j = -1, k = 1 })[key] or 0
  change(run, run.knobs.selected, {
    run.points.data.x[row]:item() + across * NUDGE * (window.right - window.left),
    run.points.data.y[row]:item() + up * 2 * NUDGE * (window.top - window.bottom),
  }, "nudge " .. run.knobs.selected)
end

---@param noun string what a point is called
---@param more Key[] the scene's other keys
---@return Key[]
function edits.keys(noun, more)
  return {
    { key = "s S", help = ("select a %s (or click it)"):format(noun), hint = "select", action = select_next },
    { key = "h j k l", help = "move it (or drag it)", action = nudge },
    { key = "a", help = "add one (or click a space)", action = function(run)
      local window = run.points.window
      add(run, (window.left + window.right) / 2, (window.bottom + 3 * window.top) / 4)
    end },
    { key = "x delete", help = "delete it (or right-click)", action = delete },
    table.unpack(more),
  }
end

return edits
