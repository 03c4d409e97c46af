-- The L_p penalty on a representation.
local check = require "frm.base.check"
local common = require "frm.regularize.builtin.common"
local frm = require "frm"

---@class frm.lp
local M = {}

---The sum of |h(x)|^p; p is 2 by default. Alone it shrinks h to nothing, so use the joint or the constrained
---mode. Each of f's matrices is kept to the norm `bound` (10), or else f would grow to undo the penalty.
---
---    frm.regularizers.lp { p = 1, bound = 3 }
---@param options? { p?: number, bound?: number }
---@return Regularizer
function M.lp(options)
  options = check.options("lp", options, { p = "number", bound = "positive" })
  local power, bound = options.p or 2, options.bound or 10
  if power < 1 then check.fail("lp: p must be at least 1, not %s; below that, the slope at 0 is infinite", power) end
  return frm.regularizer {
    name = "lp",
    loss = function(h, _, x, rng)
      local sizes = h(x, rng):abs()
      return (power == 1 and sizes or sizes ^ power):sum() / #x
    end,
    project = function(p)
      return { f = p.f and common.map_matrices(p.f,
        function(weight) return weight / (weight:norm() / bound):maximum(1) end) }
    end,
  }
end

return M
