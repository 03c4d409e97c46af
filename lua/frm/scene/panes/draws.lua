-- A comparison over many draws, as a scene shows it.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local figure = require "frm.figure"
local text = require "frm.base.text"

local draws = {}

local HALF_BINS = 15
local LARGEST_TIE = 3e-9 -- in log2 of the ratio
local LEAST_REACH = 1e-3 -- of the histogram, on each side of a tie
local SHARE_IN_REACH = 0.99 -- the other draws go into the outermost bins
local TINY = 1e-300 -- so that an error of zero has a logarithm

---@param where string
---@param value any
local function check_comparison(where, value)
  local is_comparison = type(value) == "table" and type(value.ratio_text) == "function"
  if is_comparison then return end
  check.fail("%s: expected a comparison from frm.comparison, not a %s", where, type(value))
end

---A comparison's shares of wins and its ratios so far, as lines for a scene's `notes`.
---
---    frm.panes.draws_notes(frm.compare(frm.linear(1), frm.dataset { x = frm.range(9), y = frm.range(9):sin() },
---      { seeds = 3 }))
---@param comparison Comparison
---@return string[]
function draws.notes(comparison)
  check_comparison("frm.panes.draws_notes", comparison)
  if comparison.draws == 0 then return { "comparing over many draws…" } end
  comparison:summarize()
  local count = text.count(comparison.draws, comparison.held_out and "split" or "draw")
  local wins = comparison.wins
  local notes = {}
  if wins.erm + wins.frm == 0 then
    table.insert(notes, "ERM and FRM tie on all " .. count)
  else
    table.insert(notes, ("%s: FRM wins %.0f%%, ERM %.0f%%"):format(count, 100 * wins.frm, 100 * wins.erm))
    table.insert(notes, "ERM / FRM error: " .. comparison:ratio_text())
  end
  if comparison.ratios.adaptive then table.insert(notes, "ERM / adaptive:  " .. comparison:ratio_text "adaptive") end
  if comparison.failure then table.insert(notes, comparison:caveat()) end
  return notes
end

---@param comparison Comparison
---@param risk string
---@return Tensor [draws]
local function log2_errors(comparison, risk)
  local errors = core.tensor(comparison.each[risk]):slice(1, 1, comparison.draws)
  return (errors + TINY):log() / math.log(2)
end

---A histogram of the ratio of ERM's error to FRM's over a comparison's draws. The colour says who won.
---
---    frm.panes.draws(frm.compare(frm.linear(1), frm.dataset { x = frm.range(9), y = frm.range(9):sin() },
---      { seeds = 3 }))
---@param comparison Comparison
---@return Figure
function draws.figure(comparison)
  check_comparison("frm.panes.draws", comparison)
  local drawn = figure.figure { title = "Many draws", x = "log2(ERM / FRM error)", y = "draws" }
  if comparison.draws == 0 then return drawn end
  drawn.note = "ratio " .. comparison:summarize():ratio_text()

  local ratios = log2_errors(comparison, "erm") - log2_errors(comparison, "frm")
  local decided = ratios:abs():gt(LARGEST_TIE)
  local width = math.max(ratios:abs():quantile(SHARE_IN_REACH):item(), LEAST_REACH) / HALF_BINS
  local bins = (ratios / width):floor():clip(-HALF_BINS, HALF_BINS - 1) + HALF_BINS + 1
  local counts = decided:scatter(bins, 1, 2 * HALF_BINS)
  local centres = (create.range(2 * HALF_BINS) - HALF_BINS - 0.5) * width
  for side, risk in ipairs { "erm", "frm" } do
    local last = side * HALF_BINS
    local first = last - HALF_BINS + 1
    drawn:add {
      kind = "bars", x = centres:slice(1, first, last), y = counts:slice(1, first, last), color = risk,
      label = ("%s wins %.0f%%"):format(risk:upper(), 100 * comparison.wins[risk]),
    }
  end
  return drawn
end

---A finished comparison as plain data, for a scene's `results`.
---
---    frm.panes.draws_results(frm.compare(frm.linear(1), frm.dataset { x = frm.range(9), y = frm.range(9):sin() },
---      { seeds = 3 }))
---@param comparison Comparison
---@return table
function draws.results(comparison)
  check_comparison("frm.panes.draws_results", comparison)
  return {
    draws = comparison.draws,
    held_out = comparison.held_out,
    errors = comparison.errors,
    wins = comparison.wins,
    ratio = comparison.ratio,
    interval = comparison.interval,
    verdict = comparison:verdict(),
    ratios = comparison.ratios,
    intervals = comparison.intervals,
    caveat = comparison:caveat(),
  }
end

return draws
