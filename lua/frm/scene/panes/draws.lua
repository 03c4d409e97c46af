-- A comparison over many draws, as a scene shows it.
local core = require "frm.core"
local create = require "frm.tensor.create"
local figure = require "frm.figure"
local text = require "frm.base.text"

local draws = {}

local HALF_BINS = 15

---@param comparison Comparison
---@return string[] notes the share of wins, and the ratios
function draws.notes(comparison)
  if comparison.draws == 0 then return { "comparing over many draws…" } end
  comparison:summarize()
  local count = text.count(comparison.draws, comparison.held_out and "split" or "draw")
  local notes = comparison.wins.erm + comparison.wins.frm == 0 and { "ERM and FRM tie on all " .. count } or {
    ("%s: FRM wins %.0f%%, ERM %.0f%%"):format(count, 100 * comparison.wins.frm, 100 * comparison.wins.erm),
    "ERM / FRM error: " .. comparison:ratio_text(),
  }
  notes[#notes + 1] = comparison.ratios.adaptive and "ERM / adaptive:  " .. comparison:ratio_text "adaptive"
  notes[#notes + 1] = comparison.failure and comparison:caveat()
  return notes
end

---A histogram of the two errors' ratio, in which the colour says who won.
---@param comparison Comparison
---@return Figure
function draws.figure(comparison)
  local drawn = figure.figure { title = "Many draws", x = "log2(ERM / FRM error)", y = "draws" }
  if comparison.draws == 0 then return drawn end
  drawn.note = "ratio " .. comparison:summarize():ratio_text()
  local erm, frm = core.tensor(comparison.each.erm), core.tensor(comparison.each.frm)
  local function log2(errors) return (errors:slice(1, 1, comparison.draws) + 1e-300):log() / math.log(2) end
  local ratios = log2(erm) - log2(frm)
  local decided = ratios:abs():gt(3e-9)
  local width = math.max(ratios:abs():quantile(0.99):item(), 1e-3) / HALF_BINS
  local bins = (ratios / width):floor():clip(-HALF_BINS, HALF_BINS - 1) + HALF_BINS + 1
  local counts = decided:scatter(bins, 1, 2 * HALF_BINS)
  local centres = (create.range(2 * HALF_BINS) - HALF_BINS - 0.5) * width
  for side, risk in ipairs { "erm", "frm" } do
    local first, last = (side - 1) * HALF_BINS + 1, side * HALF_BINS
    drawn:add {
      kind = "bars", x = centres:slice(1, first, last), y = counts:slice(1, first, last), color = risk,
      label = ("%s wins %.0f%%"):format(risk:upper(), 100 * comparison.wins[risk]),
    }
  end
  return drawn
end

---@param comparison Comparison a finished one
---@return table results plain data
function draws.results(comparison)
  return {
    draws = comparison.draws, held_out = comparison.held_out, errors = comparison.errors, wins = comparison.wins,
    ratio = comparison.ratio, interval = comparison.interval, verdict = comparison:verdict(),
    ratios = comparison.ratios, intervals = comparison.intervals, caveat = comparison:caveat(),
  }
end

return draws
