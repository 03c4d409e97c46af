-- The L_p penalty on a representation.
local frm = require "frm"

---@class frm.regularizers
local M = {}

---The sum of |h(x)|^p; p is 2 by default. Alone it shrinks h to nothing, so use the joint or the constrained
---mode. Each of f's matrices is kept to the norm `bound` (10), or else f would grow to undo the penalty.
---
---    frm.regularizers.lp { p = 1, bound = 3 }
---@param options? { p?: number, bound?: number }
---@return Regularizer
function M.lp(options)
  options = frm.check_options("lp", options, { p = "number", bound = "positive" })
  local power = options.p or 2
  local bound = options.bound or 10
  if power < 1 then frm.fail("lp: p must be at least 1, not %s; below that, the slope at 0 is infinite", power) end
  local function bounded(weight)
    if weight:rank() < 2 then return weight end
    return weight / (weight:norm() / bound):maximum(1)
  end
  return frm.regularizer {
    name = "lp",
    loss = function(h, _, x, rng)
      local sizes = h(x, rng):abs()
      if power ~= 1 then sizes = sizes ^ power end
      return sizes:sum() / #x
    end,
    project = function(p) return frm.map_params({ f = p.f }, bounded) end,
  }
end

return M
