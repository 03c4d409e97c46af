-- The triplet loss: h must put a row nearer to its like than to its unlike.
local check = require "frm.base.check"
local common = require "frm.regularize.builtin.common"
local frm = require "frm"

---@class frm.triplet
local M = {}

---max(|a - p|^2 - |a - n|^2 + margin, 0) on codes scaled to length 1. An unlabelled row is a triple, [rows, 3, ...]:
---an anchor, one like it and one unlike it. The margin starts at `margin` (0.5), and with `least` it is
---learned, down to that bound: at 0, a constant h would do.
---
---    frm.regularizers.triplet { margin = 1, least = 0.2 }
---@param options? { margin?: number, least?: number }
---@return Regularizer
function M.triplet(options)
  options = check.options("triplet", options, { margin = "positive", least = "positive" })
  local margin, least = options.margin or 0.5, options.least
  if least and least > margin then check.fail("triplet: least is %s, above the margin of %s", least, margin) end
  return frm.regularizer {
    name = "triplet", g = least and { margin = margin } or nil,
    loss = function(h, g, x, rng)
      if x:rank() < 3 or x:shape()[2] ~= 3 then
        check.fail "triplet: the unlabelled rows must be triples, as from frm.stack({ anchors, like, unlike }, 2)"
      end
      local codes = h(x:reshape { 3 * #x, table.unpack(x:shape(), 3) }, rng)
      codes = common.normalize(codes:reshape { #x, 3, -1 })
      local gaps = (codes:slice(2, 2, 3) - codes:slice(2, 1, 1)):square():sum(3)
      return (gaps:column(1) - gaps:column(2) + (g and g.margin or margin)):relu():mean()
    end,
    project = least and function(p) return { g = { margin = p.g.margin:maximum(least) } } end,
  }
end

return M
