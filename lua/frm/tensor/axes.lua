-- Axes count from 1, or backwards from -1.
local check = require "frm.base.check"
local text = require "frm.base.text"

local axes = {}

---@param where string
---@param shape Shape
---@param axis any
---@param extra? integer places beyond the last axis that are allowed
---@return integer axis counted from 1
function axes.resolve(where, shape, axis, extra)
  local count = #shape + (extra or 0)
  local whole = type(axis) == "number" and math.tointeger(axis) or 0
  if whole == 0 or whole > count or whole < -count then
    check.fail("%s: shape %s has no axis %s (axes count from 1)", where, text.shape(shape), tostring(axis))
  end
  return whole < 0 and count + 1 + whole or whole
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
