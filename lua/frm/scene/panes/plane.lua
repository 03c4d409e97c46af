-- The points of a grid.
local check = require "frm.base.check"
local core = require "frm.core"
local reshaping = require "frm.tensor.reshaping"

---Every point of a grid, as rows of x and y, in the order of a contour's or an image's z.
---
---    frm.panes.plane({ 1, 2, 3 }, { 10, 20 })
---@param x Array
---@param y Array
---@return Tensor points [#y * #x, 2]
local function plane(x, y)
  check.value("frm.panes.plane", "x", x, "array!")
  check.value("frm.panes.plane", "y", y, "array!")
  local across = core.tensor(x)
  local up = core.tensor(y)
  if across:rank() ~= 1 or up:rank() ~= 1 then check.fail "frm.panes.plane: x and y must be lists of numbers" end
  local shape = { #up, #across }
  return reshaping.stack({ across:broadcast(shape), up:unsqueeze(2):broadcast(shape) }, 3):reshape { -1, 2 }
end

return plane
