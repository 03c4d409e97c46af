-- The kinds of layer, the checks on one, and which ones belong together.
local check = require "frm.base.check"
local core = require "frm.core"
local text = require "frm.base.text"

local layers = {}

---@class Style
---@field color? string|integer "erm", "frm", "adaptive", "accent", "dim", "text" or "#RRGGBB"; or a number in a series
---@field marker? string "none", "dot", "circle", "square", "triangle", "diamond", "plus", "cross", "ring"
---@field style? "solid"|"dashed"|"dotted"|"dash-dot"
---@field width? number of lines, as a multiple of the usual
---@field size? number of markers and text, likewise

---@class Layer: Style
---@field kind "line"|"points"|"band"|"bars"|"contour"|"image"|"text"|"paragraph"
---@field x? Array every kind but a paragraph needs it
---@field y? Array
---@field low? Array a band's lower edge; for a line, points or bars, the lower end of each error bar
---@field high? Array
---@field left? Array the left end of each horizontal error bar
---@field right? Array
---@field error? Array in place of low and high: how far the bars reach each way, as one number or one for each x
---@field x_error? Array likewise, in place of left and right
---@field z? Array contour and image: [#y, #x]; or for an image [#y, #x, 3], RGB from 0 to 1
---@field levels? Array
---@field filled? boolean a contour is shaded where z is below each level
---@field text? string
---@field align? "left"|"center"|"right" the part of a text that stands at (x, y)
---@field to? number[] the point { x, y } that an arrow from a text leads to
---@field arrow? boolean a line ends in an arrowhead
---@field label? string in the legend
---@field tag? string on screen, words beside the last point of a line or points
---@field colors? Array points: a number in the series of colours for each
---@field dashed? boolean short for that style
---@field background? boolean drawn thin, and ignored when ranges are chosen
---@field detail? boolean left out of a small plot of characters
---@field ghost? boolean kept in sight when the run is pinned

layers.METHOD_MARKERS = { erm = "square", frm = "triangle", adaptive = "diamond" } -- by the colour that brings them

local METHOD_LABELS = { erm = "ERM", frm = "FRM", adaptive = "adaptive" }
local STYLE = { color = "any", marker = core.markers, style = core.line_styles, width = "positive", size = "positive" }
local SHARED = check.merge(STYLE, {
  kind = "string!",
  x = "array!",
  label = "string",
  dashed = "boolean",
  background = "boolean",
  detail = "boolean",
  ghost = "boolean",
})
local MEASURED = check.merge(SHARED, {
  y = "array!",
  low = "array",
  high = "array",
  error = "array",
  left = "array",
  right = "array",
  x_error = "array",
})
local RULES = {
  line = check.merge(MEASURED, { arrow = "boolean", tag = "string" }),
  points = check.merge(MEASURED, { colors = "array", tag = "string" }),
  band = check.merge(SHARED, { low = "array!", high = "array!" }),
  bars = MEASURED,
  contour = check.merge(SHARED, { y = "array!", z = "array!", levels = "array!", filled = "boolean" }),
  image = check.merge(SHARED, { y = "array!", z = "array!" }),
  text = check.merge(SHARED, { y = "array!", text = "string!", align = core.alignments, to = "table" }),
  paragraph = { kind = "string!", text = "string!", color = "any", detail = "boolean" },
}
local KINDS = check.sorted_keys(RULES)
local ARRAYS = { "x", "y", "low", "high", "left", "right", "error", "x_error", "z", "levels", "colors" }
local ONE_FOR_EACH_X = { "y", "low", "high", "left", "right", "colors" }
local ERROR_BARS = {
  { centre = "y", reach = "error", low = "low", high = "high" },
  { centre = "x", reach = "x_error", low = "left", high = "right" },
}
local MOST_MAGNIFIED = 20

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
---@param name string
local function check_length(where, layer, name)
  if not layer[name] or core.size(layer[name]) == core.size(layer.x) then return end
  check.fail("%s: x has shape %s, but %s has shape %s", where, text.shape(core.shape(layer.x)), name,
    text.shape(core.shape(layer[name])))
end

---@param where string
---@param color any
local function check_color(where, color)
  local is_code = type(color) == "string" and color:sub(1, 1) == "#"
  if not is_code then
    check.value(where, "color", color, type(color) == "number" and "integer" or core.colors)
  elseif not color:match "^#%x%x%x%x%x%x$" then
    check.fail("%s: a color's code has six hexadecimal digits, as in '#0072B2', not '%s'", where, core.printable(color))
  end
end

---@param where string
---@param layer Style
local function check_looks(where, layer)
  check_color(where, layer.color)
  for _, name in ipairs { "width", "size" } do
    if (layer[name] or 1) > MOST_MAGNIFIED then
      check.fail("%s: %s is a multiple of the usual, up to %d, not %s", where, name, MOST_MAGNIFIED, layer[name])
    end
  end
end

---Turns a bar's reach into its two ends, which are all that the renderers know.
---@param where string
---@param layer table
---@param names table<string, string> an entry of ERROR_BARS
local function settle_error_bars(where, layer, names)
  local reach = layer[names.reach]
  if (layer[names.low] == nil) ~= (layer[names.high] == nil) then
    check.fail("%s: error bars need both %s and %s", where, names.low, names.high)
  end
  if not reach then return end
  if layer[names.low] then
    check.fail("%s: give %s, or %s and %s, not both", where, names.reach, names.low, names.high)
  end
  if core.size(reach) ~= 1 then check_length(where, layer, names.reach) end
  if reach:lt(0):sum():item() > 0 then check.fail("%s: %s must not be negative", where, names.reach) end
  local centre = layer[names.centre]:flatten()
  layer[names.low] = centre - reach:flatten()
  layer[names.high] = centre + reach:flatten()
  layer[names.reach] = nil
end

---@param where string
---@param layer Layer a text
local function check_target(where, layer)
  if core.size(layer.x) ~= 1 then check.fail("%s: a text has one x and one y", where) end
  check.value(where, "the x of `to`", layer.to[1], "number!")
  check.value(where, "the y of `to`", layer.to[2], "number!")
end

---@param where string
---@param given any
---@return Layer copy whose arrays are tensors
function layers.read(where, given)
  check.value(where, "it", given, "table!")
  check.value(where, "kind", given.kind, "string!")
  check.value(where, "kind", given.kind, KINDS)
  local layer = check.options(where, given, RULES[given.kind])
  check_looks(where, layer)
  if layer.kind == "paragraph" then layer.x = {} end -- so that whatever counts a layer's points finds none
  if layer.style and layer.dashed then check.fail("%s: give style or dashed, not both", where) end
  for _, name in ipairs(ARRAYS) do
    if layer[name] then layer[name] = core.tensor(layer[name]) end -- a list may grow later; a tensor will not
  end
  if layer.z then
    check_grid(where, layer)
    return layer
  end
  for _, name in ipairs(ONE_FOR_EACH_X) do check_length(where, layer, name) end
  for _, names in ipairs(ERROR_BARS) do settle_error_bars(where, layer, names) end
  if layer.to then check_target(where, layer) end
  return layer
end

---@param where string
---@param style any
function layers.check_style(where, style)
  check_looks(where, check.options(where, style, STYLE))
end

---@param figures Figure[]
---@return string[] labels in their legends
function layers.labels(figures)
  local labels = {}
  for _, figure in ipairs(figures) do
    for _, layer in ipairs(figure) do
      if layer.label then labels[layer.label] = true end
    end
  end
  return check.sorted_keys(labels)
end

---What has no label goes with the labelled layer of its colour: a method's bands and paths, say.
---@generic T
---@param figure Figure
---@param by_label table<string, T>
---@return table<string|integer, T> by_color the same values, for the layers without a label
function layers.by_color(figure, by_label)
  local by_color = {}
  for color, label in pairs(METHOD_LABELS) do by_color[color] = by_label[label] end
  for _, layer in ipairs(figure) do
    local has_distinct_color = layer.color and layer.color ~= "dim" and layer.color ~= "text"
    if has_distinct_color and by_label[layer.label] then by_color[layer.color] = by_label[layer.label] end
  end
  return by_color
end

return layers
