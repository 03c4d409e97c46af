-- A figure is plain data: axes and a list of layers. The explorer and gnuplot both draw it.
local check = require "frm.base.check"
local core = require "frm.core"
local gnuplot = require "frm.figure.gnuplot"
local layers = require "frm.figure.layer"
local text = require "frm.base.text"

local figure = {}

---@class Axis
---@field label? string
---@field min? number by default the data's
---@field max? number
---@field log? boolean
---@field names? string[] shown at 1, 2 and so on, in place of numbers
---@field within? number[] the least and the most that the quantity can be, which a fitted range does not pass

---@class Figure
---@field [integer] Layer later ones cover earlier ones
---@field title? string
---@field note? string
---@field x? Axis
---@field y? Axis
---@field legend? string "none", "below", "right", or a corner such as "top-left"
local Figure = { __name = "figure" }
Figure.__index = Figure

local FIGURE = { title = "string", note = "string", x = "any", y = "any", legend = core.legends }
local AXIS = { label = "string", min = "number", max = "number", log = "boolean", names = "table", within = "table" }
local ARROW_GAP = 0.06 -- the share of its length that an arrow leaves free beside its text
local ARROW_WIDTH = 0.5

---@param axis? Axis
---@param from number
---@param to number
---@return number[] ends of an arrow, along that axis
local function arrow_along(axis, from, to)
  local is_logarithmic = axis and axis.log and from > 0 and to > 0
  if is_logarithmic then return { from * (to / from) ^ ARROW_GAP, to } end
  return { from + (to - from) * ARROW_GAP, to }
end

---Adds the arrow of a text that points at something, and sets the text on its far side.
---@param self Figure
---@param words Layer
local function add_arrow(self, words)
  local x = core.tensor(words.x):item()
  local y = core.tensor(words.y):item()
  self:add {
    kind = "line",
    x = arrow_along(self.x, x, words.to[1]),
    y = arrow_along(self.y, y, words.to[2]),
    arrow = true,
    color = words.color,
    style = words.style,
    width = words.width or ARROW_WIDTH,
    background = words.background,
    ghost = words.ghost,
  }
  words.align = words.align or (words.to[1] > x and "right" or "left")
  words.to = nil
end

---Adds a layer on top.
---@param layer Layer
---@return Figure self
function Figure:add(layer)
  local where = ("frm.figure: layer %d"):format(#self + 1)
  local added = layers.read(where, layer)
  local is_mixed = self[1] and (self[1].kind == "paragraph") ~= (added.kind == "paragraph")
  if is_mixed then check.fail("%s: a figure of paragraphs cannot have other layers", where) end
  if added.to then add_arrow(self, added) end
  self[#self + 1] = added
  return self
end

---@param where string
---@param limits any[]
local function check_limits(where, limits)
  local are_numbers = #limits == 2 and type(limits[1]) == "number" and type(limits[2]) == "number"
  if are_numbers and limits[1] < limits[2] then return end
  check.fail("%s: within takes two numbers, the lower one first, as in { 0, 100 }", where)
end

---@param name "x"|"y"
---@param given string|Axis|nil a string is the label
---@return Axis
local function read_axis(name, given)
  if type(given) == "string" then given = { label = given } end
  local where = "frm.figure: axis " .. name
  local axis = check.options(where, given, AXIS)
  if axis.within then check_limits(where, axis.within) end
  return axis
end

---A figure: a title, axes (a name, or label, min, max and log), and layers of kind line, points,
---band, bars, contour, image or text; or else paragraphs alone. :add(layer) appends another, and :save(path) draws it.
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
    legend = given.legend,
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

---Draws the figure through gnuplot, as PNG, SVG or PDF by the name's ending. Options: width and height (pixels, or
---a length such as "8.5cm"), dpi, font_size, font, legend, titles = false, and styles by the labels in the legend.
---
---    frm.figure({ { kind = "points", x = { 1, 2 }, y = { 3, 5 } } }):save("points.svg", { width = "8.5cm" })
---@param path string
---@param options? PageOptions
---@return string path
function Figure:save(path, options)
  return gnuplot.save({ self }, path, nil, options)
end

---@return string
function Figure:__tostring()
  return ("figure of %s; :save('name.png') draws it"):format(text.count(#self, "layer"))
end

figure.methods = Figure

return figure
