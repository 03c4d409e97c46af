-- Where the points come from: a generated shape, the user's sketch, or a table.
local frm = require "frm"
local shapes = require "playground.shapes"

local data = {}

data.MOST_CLASSES = 5

local TEST_ROWS = 1000
local MOST_TRAINING_ROWS = 1000 -- of a table; with more, the steps would stutter
local TRAINING_SHARE = 0.8
local FEWEST_TO_SPLIT = 12 -- leaves ten to train on, which every risk accepts
local REACH_IN_CELLS = 1.2 -- the points are crowded, so a click beside one must add another

-- A sketch begins with a few points, so that there is something to learn and to drag.
local SKETCHES = {
  ["my-points"] = { x = { { -1.5, 1 }, { -1, -1 }, { 1, 1.5 }, { 1.5, -0.5 } }, y = { 1, 1, 2, 2 } },
  ["my-curve"] = { x = { -2, -0.5, 1, 2 }, y = { -1, 1, -0.5, 1.5 } },
}

---@class Draw one experiment's rows
---@field train Dataset
---@field test? Dataset never trained on. A sketch has none while it is on screen
---@field unlabelled Tensor inputs for a regularizer

---@class Source
---@field kind "shape"|"sketch"|"table"
---@field shape? DataShape
---@field rows? Dataset of a table or a sketch, to be split
---@field names string[] of the two axes; those of a generated plane need none
---@field class_names? string[] of a table's classes
---@field classes? integer how many there are; none for a curve

---@param values Tensor
---@return number[] distinct in rising order
local function distinct_values(values)
  local seen = {}
  for _, value in ipairs(values:flatten():totable()) do seen[value] = true end
  return frm.lists.keys(seen)
end

---@param rows Dataset with two inputs
---@return Source
local function table_of_classes(rows)
  local target = rows.y_names[1]
  local values = distinct_values(rows.y)
  if #values < 2 or #values > data.MOST_CLASSES then
    frm.fail("with two inputs, y must hold 2 to %d classes, but '%s' has %s. To fit a curve, name one input with x=",
      data.MOST_CLASSES, target, frm.text.count(#values, "different value"))
  end
  local classes = rows.y:ge(frm.tensor(values)):sum(2, true)
  return {
    kind = "table", rows = frm.dataset { x = rows.x, y = classes }, names = rows.x_names, classes = #values,
    class_names = frm.lists.map(values, function(value) return ("%s %.10g"):format(target, value) end),
  }
end

---@param run Run
---@return Source
local function source_of(run)
  local rows = frm.panes.read_table(run, 2)
  if rows and #rows.x_names == 2 then return table_of_classes(rows) end
  if rows then return { kind = "table", rows = rows, names = { rows.x_names[1], rows.y_names[1] } } end
  local shape = shapes.named(run.knobs.data)
  local source = { kind = "shape", shape = shape, classes = shape and shape.classes }
  if not shape then
    local sketch = frm.dataset(SKETCHES[run.knobs.data])
    source = { kind = "sketch", rows = sketch, classes = sketch.x:shape()[2] == 2 and 2 or nil }
  end
  source.names = source.classes and { "", "" } or { "x", "y" }
  return source
end

---@param rows Dataset in a random order
---@param most integer
---@return Dataset
local function first_rows(rows, most)
  return rows:take(frm.range(math.min(#rows, most)))
end

---A fresh sample of a shape, or a fresh split of the user's rows. Those have no unlabelled points of their own, so a
---regularizer gets the inputs of the training rows.
---@param source Source
---@param knobs table
---@param rng Rng
---@return Draw
function data.draw(source, knobs, rng)
  if source.shape then
    local function sample(name, count) return shapes.sample(source.shape, knobs, rng:child(name), count) end
    return {
      train = sample("train", knobs.points),
      test = sample("test", TEST_ROWS),
      unlabelled = sample("unlabelled", knobs.unlabelled).x,
    }
  end
  local train, test = source.rows:split(TRAINING_SHARE, rng:child "split")
  train = first_rows(train, MOST_TRAINING_ROWS)
  return { train = train, test = first_rows(test, TEST_ROWS), unlabelled = train.x }
end

---@param source Source
---@return string? reason why there cannot be many draws
function data.too_few_to_split(source)
  if source.shape or #source.rows >= FEWEST_TO_SPLIT then return nil end
  return ("Many draws need at least %d points."):format(FEWEST_TO_SPLIT)
end

---Generated points and sketches keep the same axes whatever the knobs, unless a point lies outside them.
---@param points Points
local function widen_window(points)
  local reach = shapes.REACH
  points.window = {
    left = math.min(-reach, points.across:min():item()),
    right = math.max(reach, points.across:max():item()),
    bottom = math.min(-reach, points.up:min():item()),
    top = math.max(reach, points.up:max():item()),
  }
end

---Gives the run its `source`, its `points` with the user's edits, and the `draw` that is on screen.
---@param run Run
function data.choose(run)
  local source = source_of(run)
  local is_sketch = source.kind == "sketch"
  local draw = is_sketch and { train = source.rows } or data.draw(source, run.knobs, run.rng:child "data")
  local points = frm.panes.apply_edits(draw.train, run.knobs.edits, { reach = REACH_IN_CELLS })
  draw.train = points.data
  if is_sketch then source.rows = points.data end
  if not source.shape then draw.unlabelled = points.data.x end
  if source.kind ~= "table" then widen_window(points) end
  if source.classes then
    local highest = math.floor(points.data.y:max():item())
    if highest > data.MOST_CLASSES then frm.fail("knob edits: there are at most %d classes", data.MOST_CLASSES) end
    source.classes = math.max(source.classes, highest)
  end
  run.source = source
  run.points = points
  run.draw = draw
  run.data = draw.train
  run.test = draw.test
end

return data
