-- The triplet loss: h must put a row nearer to its like than to its unlike.
local frm = require "frm"

---@class frm.regularizers
local M = {}

---max(|a - p|^2 - |a - n|^2 + margin, 0) on codes scaled to length 1. An unlabelled row is a triple, [rows, 3, ...]:
---an anchor, one like it and one unlike it. The margin starts at `margin` (0.5), and with `least` it is
---learned, down to that bound: at 0, a constant h would do.
---
---    frm.regularizers.triplet { margin = 1, least = 0.2 }
---@param options? { margin?: number, least?: number }
---@return Regularizer
function M.triplet(options)
  options = frm.check_options("triplet", options, { margin = "positive", least = "positive" })
  local margin = options.margin or 0.5
  local least = options.least
  if least and least > margin then frm.fail("triplet: least is %s, above the margin of %s", least, margin) end
  return frm.regularizer {
    name = "triplet",
    g = least and { margin = margin },
    loss = function(h, g, x, rng)
      if x:rank() < 3 or x:shape()[2] ~= 3 then
        frm.fail "triplet: the unlabelled rows must be triples, as from frm.stack({ anchors, like, unlike }, 2)"
      end
      local singles = x:reshape { 3 * #x, table.unpack(x:shape(), 3) }
      local codes = frm.normalize(h(singles, rng):reshape { #x, 3, -1 })
      local distances = (codes:slice(2, 2, 3) - codes:slice(2, 1, 1)):square():sum(3)
      local like_less_unlike = distances:column(1) - distances:column(2)
      local current_margin = least and g.margin or margin
      return (like_less_unlike + current_margin):relu():mean()
    end,
    project = least and function(p) return { g = { margin = p.g.margin:maximum(least) } } end,
  }
end

return M
