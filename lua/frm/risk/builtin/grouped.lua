-- Grouped FRM: each group of rows comes from a function of its own. docs/groups.md has the definitions.
local pooled = require "frm.risk.builtin.erm"
local risks = require "frm.risk"

return risks.public.risk {
  name = "grouped", order = 6, score = pooled.score, spreads = false, between = { "offset", "function", "level" },
}
