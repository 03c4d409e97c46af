-- Guarded FRM: least squares, moved towards a weighted fit as far as left-out rows support. docs/guarded.md has the
-- definitions, and fit/guard.lua computes them.
local pooled = require "frm.risk.builtin.erm"
local risks = require "frm.risk"

local guarded = risks.public.risk { name = "guarded", order = 4, score = pooled.score, spreads = false }
guarded.blends = true
return guarded
