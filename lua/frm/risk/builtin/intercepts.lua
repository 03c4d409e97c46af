-- Random intercepts: groups differ only by a constant. Grouped FRM must beat this to be worth its while.
local pooled = require "frm.risk.builtin.erm"
local risks = require "frm.risk"

return risks.public.risk {
  name = "intercepts", order = 5, score = pooled.score, spreads = false, between = { "offset" },
}
