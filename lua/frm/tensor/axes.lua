-- Shapes, and positions within them. Axes and positions count from 1, or backwards from -1.
local check = require "frm.base.check"
local text = require "frm.base.text"

local axes = {}

---@param position integer counted from 1, or backwards from -1
---@param length integer
---@return integer position counted from 1
function axes.from_start(position, length)
  if position < 0 then return length + 1 + position end
  return position
end

---@param value any
---@param length integer
---@return integer? position counted from 1; nil unless the value is one of 1 to length or -1 to -length
function axes.position(value, length)
  if type(value) ~= "number" then return nil end
  local whole = math.tointeger(value)
  if not whole or whole == 0 or whole > length or whole < -length then return nil end
  return axes.from_start(whole, length)
end

---@param where string
---@param shape Shape
---@param axis any
---@param extra? integer places beyond the last axis that are allowed
---@return integer axis counted from 1
function axes.resolve(where, shape, axis, extra)
  local resolved = axes.position(axis, #shape + (extra or 0))
  if not resolved then
    check.fail("%s: shape %s has no axis %s (axes count from 1)", where, text.shape(shape), tostring(axis))
  end
  return resolved --[[@as integer]]
end

---A number or a table would pass for true, though it was meant as another axis or as options.
---@param where string
---@param keep any
function axes.check_keep(where, keep)
  if keep ~= nil and type(keep) ~= "boolean" then check.value(where, "keep", keep, "boolean") end
end

---A named entry, as in { 2, 3, dtype = "f32" }, was meant as an option, and would be ignored.
---@param what string such as "a shape"
---@param list table
function axes.check_list(what, list)
  for key in next, list do
    local is_name = type(key) == "string" and key ~= "n" -- table.pack leaves an n
    if is_name then check.fail("%s holds only its items, and takes no option '%s'", what, key) end
  end
end

---@param shape Shape|integer
---@return Shape shape in which a lone length is a vector's
function axes.as_shape(shape)
  if type(shape) == "number" then return { shape } end
  if type(shape) == "table" then axes.check_list("a shape", shape) end
  return shape --[[@as Shape]]
end

---@param rank integer
---@param axis integer
---@param length integer
---@return Shape shape of length 1 on every other axis, which lines a vector up with that axis
function axes.only(rank, axis, length)
  local shape = {}
  for i = 1, rank do shape[i] = 1 end
  shape[axis] = length
  return shape
end

---@param shape any[]
---@param first integer
---@param last integer
---@return any[] part
function axes.part(shape, first, last)
  return table.move(shape, first, last, 1, {})
end

---@param ... any[] shapes, or any lists
---@return any[] joined
function axes.join(...)
  local joined = {}
  for _, shape in ipairs { ... } do table.move(shape, 1, #shape, #joined + 1, joined) end
  return joined
end

---@param shape Shape
---@param axis integer
---@param lengths Shape
---@return Shape shape with those in place of the axis
function axes.replace(shape, axis, lengths)
  return axes.join(axes.part(shape, 1, axis - 1), lengths, axes.part(shape, axis + 1, #shape))
end

return axes
