-- A figure is plain data: axes and a list of layers. The explorer and gnuplot both draw it.
local check = require "frm.base.check"
local core = require "frm.core"
local gnuplot = require "frm.figure.gnuplot"
local text = require "frm.base.text"

local figure = {}

---@class Axis
---@field label? string
---@field min? number by default the data's
---@field max? number
---@field log? boolean
---@field names? string[] shown at 1, 2 and so on, in place of numbers

---@class Layer
---@field kind "line"|"points"|"band"|"bars"|"contour"|"image"|"text"
---@field x Array
---@field y? Array
---@field low? Array a band's lower edge
---@field high? Array
---@field z? Array contour and image: [#y, #x]; or for an image [#y, #x, 3], RGB from 0 to 1
---@field levels? Array
---@field text? string
---@field label? string in the legend
---@field color? string|integer "erm", "frm", "adaptive", "accent", "dim", "text"; a number picks from a series
---@field colors? Array points: such a number for each
---@field marker? string "none", "dot", "circle", "square", "triangle", "diamond", "plus", "cross", "ring"
---@field dashed? boolean
---@field background? boolean drawn thin, and ignored when ranges are chosen
---@field ghost? boolean kept in sight when the run is pinned

---@class Figure
---@field [integer] Layer later ones cover earlier ones
---@field title? string
---@field note? string
---@field x? Axis
---@field y? Axis
local Figure = { __name = "figure" }
Figure.__index = Figure

local SHARED = {
  kind = "string!",
  x = "array!",
  label = "string",
  color = "any",
  marker = core.markers,
  dashed = "boolean",
  background = "boolean",
  ghost = "boolean",
}
local LAYERS = {
  line = check.merge(SHARED, { y = "array!" }),
  points = check.merge(SHARED, { y = "array!", colors = "array" }),
  band = check.merge(SHARED, { low = "array!", high = "array!" }),
  bars = check.merge(SHARED, { y = "array!" }),
  contour = check.merge(SHARED, { y = "array!", z = "array!", levels = "array!" }),
  image = check.merge(SHARED, { y = "array!", z = "array!" }),
  text = check.merge(SHARED, { y = "array!", text = "string!" }),
}
local KINDS = check.sorted_keys(LAYERS)
local FIGURE = { title = "string", note = "string", x = "any", y = "any" }
local AXIS = { label = "string", min = "number", max = "number", log = "boolean", names = "table" }
local ARRAYS = { "x", "y", "low", "high", "z", "levels", "colors" }
local ONE_FOR_EACH_X = { "y", "low", "high", "colors" }

---@param where string
---@param layer Layer a contour or an image
local function check_grid(where, layer)
  local height = core.size(layer.y)
  local width = core.size(layer.x)
  local found = text.shape(core.shape(layer.z))
  local expected = text.shape { height, width }
  local is_coloured = layer.kind == "image" and found == text.shape { height, width, 3 }
  if found ~= expected and not is_coloured then
    check.fail("%s: z has shape %s, but y and x make %s", where, found, expected)
  end
end

---@param where string
---@param layer Layer
local function check_lengths(where, layer)
  for _, name in ipairs(ONE_FOR_EACH_X) do
    if layer[name] and core.size(layer[name]) ~= core.size(layer.x) then
      check.fail("%s: x has shape %s, but %s has shape %s", where, text.shape(core.shape(layer.x)), name,
        text.shape(core.shape(layer[name])))
    end
  end
end

---Adds a layer on top.
---@param layer Layer
---@return Figure self
function Figure:add(layer)
  local where = ("frm.figure: layer %d"):format(#self + 1)
  check.value(where, "it", layer, "table!")
  check.value(where, "kind", layer.kind, "string!")
  check.value(where, "kind", layer.kind, KINDS)
  local added = check.options(where, layer, LAYERS[layer.kind])
  check.value(where, "color", added.color, type(added.color) == "number" and "integer" or core.colors)
  for _, name in ipairs(ARRAYS) do
    if added[name] then added[name] = core.tensor(added[name]) end -- a list may grow later; a tensor will not
  end
  if added.z then
    check_grid(where, added)
  else
    check_lengths(where, added)
  end
  self[#self + 1] = added
  return self
end

---@param name "x"|"y"
---@param given string|Axis|nil a string is the label
---@return Axis
local function read_axis(name, given)
  if type(given) == "string" then given = { label = given } end
  return check.options("frm.figure: axis " .. name, given, AXIS)
end

---A figure: a title, axes (a name, or label, min, max and log), and layers of kind line, points,
---band, bars, contour, image or text. :add(layer) appends another, and :save(path) draws it.
---
---    frm.figure { title = "Squares", x = "n", y = { label = "n * n", log = true },
---      { kind = "line", x = frm.range(9), y = frm.range(9) ^ 2, color = "frm", label = "n * n" } }
---@param description table
---@return Figure
function figure.figure(description)
  local given = check.options("frm.figure", description, FIGURE, true)
  local self = setmetatable({
    title = given.title,
    note = given.note,
    x = read_axis("x", given.x),
    y = read_axis("y", given.y),
  }, Figure)
  for _, key in ipairs(check.sorted_keys(given)) do
    if math.type(key) == "integer" and given[key] then self:add(given[key]) end
  end
  return self
end

---@param value any
---@return boolean
function figure.is_figure(value)
  return getmetatable(value) == Figure
end

---Draws the figure through gnuplot, as PNG, SVG or PDF by the name's ending.
---
---    frm.figure({ { kind = "points", x = { 1, 2 }, y = { 3, 5 } } }):save "points.svg"
---@param path string
---@return string path
function Figure:save(path)
  return gnuplot.save({ self }, path)
end

---@return string
function Figure:__tostring()
  return ("figure of %s; :save('name.png') draws it"):format(text.count(#self, "layer"))
end

figure.methods = Figure

return figure
