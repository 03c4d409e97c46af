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

---@param shape Shape|integer
---@return Shape shape in which a lone length is a vector's
function axes.as_shape(shape)
  if type(shape) == "number" then return { shape } end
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

return axes
