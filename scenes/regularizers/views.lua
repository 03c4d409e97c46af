-- What a representation h has learned of the strokes, as two figures.
local frm = require "frm"
local strokes = require "regularizers.strokes"

local views = {}

---@param h Model
---@param shown Dataset
---@param note string
---@return Figure
function views.codes(h, shown, note)
  local codes = h(shown.x)
  codes = codes - codes:mean(1)
  local _, directions = frm.eigh(codes:transpose():matmul(codes))
  local leading = directions:take({ strokes.UNITS, strokes.UNITS - 1 }, 2)
  local signs = leading:sum(1):ge(0) * 2 - 1 -- so that the picture does not flip from one frame to the next
  local points = codes:matmul(leading * signs)
  return frm.figure {
    title = "Codes by class", note = note, x = "first component", y = "second",
    { kind = "points", x = points:column(1), y = points:column(2), colors = shown.y },
  }
end

---@param h Model with one matrix
---@return Tensor weights [units, pixels]
local function weights_of(h)
  local matrix
  frm.map_params(h, function(values)
    if values:rank() == 2 then matrix = values end
    return values
  end)
  return #matrix == strokes.UNITS and matrix or matrix:transpose()
end

---@param h Model
---@param shown Dataset
---@param note string
---@return Figure
function views.units(h, shown, note)
  local shape = { -1, strokes.SIDE, strokes.SIDE, 1 }
  local half = strokes.UNITS // 2
  local weights = weights_of(h)
  local greys = (weights / (2 * weights:abs():max()) + 0.5):reshape(shape)
  local rows = { shown.x:slice(1, 1, half):reshape(shape), greys:slice(1, 1, half), greys:slice(1, half + 1) }
  return frm.panes.pictures({ title = "What the units read", note = note, rows = { "data", "units", "" } }, rows)
end

return views
