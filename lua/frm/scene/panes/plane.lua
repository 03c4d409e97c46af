-- The points of a grid, in the order of a contour's or an image's z.
local reshaping = require "frm.tensor.reshaping"

---@param x Tensor
---@param y Tensor
---@return Tensor points [#y * #x, 2]
return function(x, y)
  return reshaping.stack({ x:broadcast { #y, #x }, y:unsqueeze(2):broadcast { #y, #x } }, 3):reshape { -1, 2 }
end
