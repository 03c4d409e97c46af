-- A dataset as points in a plane, and the text that says which of them were moved, added or deleted.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local dataset = require "frm.data.dataset"
local extent = require "frm.figure.extent"
local reshaping = require "frm.tensor.reshaping"

local points = {}

points.DELETED = false -- in place of a point's new place

local WHERE = "frm.panes.apply_edits"
local REACH_IN_CELLS = 2.5
local MOST_CLASSES = 9

---@alias Changes table<integer, number[]|false> by ID: x, y and perhaps a class; or DELETED

---@class Window
---@field left number
---@field right number
---@field bottom number
---@field top number

---@class Points
---@field data Dataset
---@field ids Tensor [rows]: the original row numbers; negative for added points
---@field across Tensor [rows, 1]: the first input
---@field up Tensor [rows, 1]: the second input, or the target if there is only one
---@field has_classes boolean there are two inputs, and the target is a class
---@field reach number in cells: a click so near to a point selects it
---@field window Window

---@param written? string
---@return number?
local function finite_number(written)
  local value = tonumber(written)
  if value and math.abs(value) < math.huge then return value end
end

---@param written string X:Y or X:Y:CLASS
---@return number[]? place
local function parse_place(written)
  local x, y, class = written:match "^([^:]+):([^:]+):([1-9])$"
  if not class then x, y = written:match "^([^:]+):([^:]+)$" end
  if not (finite_number(x) and finite_number(y)) then return nil end
  return { tonumber(x), tonumber(y), tonumber(class) }
end

---@param written string
---@return Changes
---@return string? problem
function points.parse(written)
  local changes = {}
  for entry in written:gmatch "[^,]+" do
    local digits, rest = entry:match "^(-?[1-9]%d*):(.*)$"
    local id = digits and math.tointeger(tonumber(digits))
    local place = id and parse_place(rest)
    if not id or not (place or rest == "x") then
      return changes, ("expected ID:X:Y or ID:x, not '%s'; a class from 1 to %d may follow Y"):format(entry,
        MOST_CLASSES)
    end
    changes[id] = place or points.DELETED
  end
  return changes
end

---@param changes Changes
---@return string written
function points.format(changes)
  local entries = {}
  for _, id in ipairs(check.sorted_keys(changes)) do
    local place = changes[id]
    local is_original = id > 0
    if place then
      local class = place[3] and (":%d"):format(place[3]) or ""
      table.insert(entries, ("%d:%.8g:%.8g%s"):format(id, place[1], place[2], class))
    elseif is_original then
      table.insert(entries, id .. ":x")
    end
  end
  return table.concat(entries, ",")
end

---@param original Dataset
---@param id integer
---@param place number[]
---@return number[] row its ID, inputs and target
local function placed_row(original, id, place)
  if original.x:shape()[2] == 1 then return { id, place[1], place[2] } end
  local own_class = id > 0 and original.y[id]:item() or 1
  return { id, place[1], place[2], place[3] or own_class }
end

---@param original Dataset
---@param changes Changes
---@return Tensor rows of ID, inputs and target: first the untouched points, then those that were moved or added
local function changed_rows(original, changes)
  local ids = create.range(#original)
  local untouched = create.ones { #original }
  local placed = {}
  for _, id in ipairs(check.sorted_keys(changes)) do
    local place = changes[id]
    untouched = untouched * ids:ne(id)
    if place and id <= #original then table.insert(placed, placed_row(original, id, place)) end
  end
  local kept = untouched:eq(0):argsort():slice(1, 1, math.floor(untouched:sum():item()))
  local rows = reshaping.concat({ ids:unsqueeze(2), original.x, original.y }, 2):take(kept)
  if #placed == 0 then return rows end
  return reshaping.concat { rows, core.tensor(placed) }
end

---@param data Dataset
---@return Tensor across
---@return Tensor up
local function coordinates(data)
  if data.x:shape()[2] == 1 then return data.x, data.y end
  return data.x:column(1), data.x:column(2)
end

---The margins come from the original points, so that the axes hold still during a drag.
---@param original Dataset
---@param data Dataset
---@return Window
local function window_of(original, data)
  local across, up = coordinates(original)
  local left, right = extent.range(across, 0.06)
  local bottom, top = extent.range(up, 0.12)
  across, up = coordinates(data)
  return {
    left = math.min(left, across:min():item()),
    right = math.max(right, across:max():item()),
    bottom = math.min(bottom, up:min():item()),
    top = math.max(top, up:max():item()),
  }
end

---A dataset with the user's edits, for a scene to keep as `run.points`. Its field `data` is the edited dataset, and
---`window` has the ends of axes that show it. The rows are one input and a target, or two inputs and a class.
---
---    frm.panes.apply_edits(frm.dataset { x = { 1, 2, 3 }, y = { 2, 4, 5 } }, "2:x,-1:4:9").data
---@param original Dataset
---@param written string the text of the knob `edits`
---@param options? { reach?: number } a click within `reach` cells of a point selects it; 2.5 by default
---@return Points
function points.apply(original, written, options)
  original = dataset.check(WHERE, original)
  check.value(WHERE, "the edits", written, "string!")
  local reach = check.options(WHERE, options, { reach = "positive" }).reach or REACH_IN_CELLS
  local inputs = original.x:shape()[2]
  local lies_in_a_plane = original.x:rank() == 2 and inputs <= 2 and original.y:size() == #original
  if not lies_in_a_plane then check.fail("%s: the data must have one or two inputs, and one target", WHERE) end
  local changes, problem = points.parse(written)
  if problem then check.fail("%s: %s", WHERE, problem) end

  local data = original
  local ids = create.range(#original)
  if written ~= "" then
    local rows = changed_rows(original, changes)
    if #rows == 0 then check.fail "knob edits: there are no rows" end
    ids = rows:column(1):flatten()
    data = dataset.new(WHERE, rows:slice(2, 2, inputs + 1), rows:column(inputs + 2))
  end
  local across, up = coordinates(data)
  return {
    data = data, ids = ids, across = across, up = up, has_classes = inputs == 2, reach = reach,
    window = window_of(original, data),
  }
end

return points
