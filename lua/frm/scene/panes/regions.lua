-- A classifier of two inputs, drawn over its points: the part of the plane that it gives to each class.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local dataset = require "frm.data.dataset"
local extent = require "frm.figure.extent"
local figure = require "frm.figure"
local plane = require "frm.scene.panes.plane"
local text = require "frm.base.text"

local regions = {}

local WHERE = "frm.panes.regions"
local OPTIONS = { x = "table", y = "table", cells = "count", colors = "table", points = "boolean" }
local MARKERS = { "cross", "circle", "plus", "ring", "diamond" }
local COLORS = { 1, 2, 3, 6, 5, 7, 4, 0 } -- from class 0, in an order whose first tints differ even in 256 colours
local CELLS = 41 -- along each axis
local MARGIN = 0.05 -- about the points, as a share of their range

---@param class integer
---@param colors? table by class
---@return string|integer color
local function color_of(class, colors)
  return colors and colors[class] or COLORS[class % #COLORS + 1]
end

---@param drawn Figure
---@param x Tensor [rows, 2]
---@param classes Tensor [rows, 1]
---@param colors? table by class
function regions.add_points(drawn, x, classes, colors)
  for class = math.floor(classes:min():item()), math.floor(classes:max():item()) do
    drawn:add {
      kind = "points", x = classes:eq(class):where(x:column(1), 0 / 0), y = x:column(2),
      color = color_of(class, colors), marker = MARKERS[class % #MARKERS + 1], label = "class " .. class,
    }
  end
end

---@param logits Tensor [rows, classes]; a single logit is that of class 1 against class 0
---@param class integer
---@return Tensor lead [rows, 1] of that class over its nearest rival, which is positive where it wins
function regions.lead(logits, class)
  local classes = logits:shape()[2]
  if classes == 1 then return class == 1 and logits or -logits end
  local rivals = create.range(classes):eq(class):where(-math.huge, logits)
  return logits:column(class) - rivals:max(2, true)
end

---@param data Dataset
---@param column integer
---@param chosen? Axis
---@return Axis
local function axis_of(data, column, chosen)
  local low, high = extent.range(data.x:column(column), MARGIN)
  local label = data.x_names and data.x_names[column] or "x" .. column
  local axis = check.merge({ label = label, min = low, max = high }, chosen or {})
  check.value(WHERE, "an axis's min", axis.min, "number")
  check.value(WHERE, "an axis's max", axis.max, "number")
  return axis
end

---@param data Dataset
---@param outputs integer how many logits the model has
---@return Tensor classes [rows, 1]
local function classes_of(data, outputs)
  if data.y:size() > #data then return data.y:argmax(2, true) end
  if outputs == 1 then return data.y:gt(0) end
  local are_classes = data.y:eq(data.y:floor():clip(1, outputs)):min():item() == 1
  if not are_classes then check.fail("%s: y must hold classes from 1 to %d", WHERE, outputs) end
  return data.y
end

---A classifier of two inputs over its points. Each class's region of the plane is filled with that class's colour.
---The options `x` and `y` are axes as in a figure, and `cells` is how finely each axis is sampled (41 by default).
---`colors` gives each class another colour, and `points = false` leaves the points for the scene to draw.
---
---    local data = frm.dataset { x = { { 0, 1 }, { 1, 0 }, { 1, 1 } }, y = { 1, 2, 2 } }
---    return frm.panes.regions(frm.nn.dense(2, 2), data)
---@param classifier Model|fun(x: Tensor): Tensor gives a logit for each class, or one logit for two classes
---@param data Dataset
---@param options? { x?: Axis, y?: Axis, cells?: integer, colors?: table, points?: boolean }
---@return Figure
function regions.figure(classifier, data, options)
  check.value(WHERE, "the classifier", classifier, "function!")
  local shown = extent.thinned(dataset.check(WHERE, data))
  local chosen = check.options(WHERE, options, OPTIONS)
  if shown.x:rank() ~= 2 or shown.x:shape()[2] ~= 2 then
    check.fail("%s: the data must have two inputs, but x has shape %s", WHERE, text.shape(data.x:shape()))
  end

  local across = axis_of(data, 1, chosen.x)
  local up = axis_of(data, 2, chosen.y)
  local drawn = figure.figure { title = "Decision regions", x = across, y = up }
  local cells = chosen.cells or CELLS
  local grid_x = create.linspace(across.min, across.max, cells)
  local grid_y = create.linspace(up.min, up.max, cells)
  local answer = classifier(plane(grid_x, grid_y))
  if not core.is_tensor(answer) then
    check.fail("%s: the classifier must return a tensor of logits, not a %s", WHERE, type(answer))
  end
  local logits = answer:reshape { cells * cells, -1 }
  local outputs = logits:shape()[2]
  for class = outputs == 1 and 0 or 1, outputs do
    drawn:add {
      kind = "contour", x = grid_x, y = grid_y, z = -regions.lead(logits, class):reshape { cells, cells },
      levels = { 0 }, filled = true, color = color_of(class, chosen.colors),
    }
  end
  if chosen.points ~= false then regions.add_points(drawn, shown.x, classes_of(shown, outputs), chosen.colors) end
  return drawn
end

return regions
