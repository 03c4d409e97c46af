-- Telling, on a figure, that the trials behind it are still running.
local check = require "frm.base.check"
local figures = require "frm.figure"
local text = require "frm.base.text"

local progress = {}

---@param source any
---@return Sweep[]? sweeps all that it runs; nil if it is no sweep, tuning or study
local function sweeps_of(source)
  local kind = type(source) == "table" and source.__name
  if kind == "sweep" then return { source } end
  if kind == "tuning" then return { source.sweep, source.search } end
  if kind == "study" then return { source.repeats, source.sweep, source.tuning.search } end
end

---Returns the figure. While trials are still to come, their count is its note, in place of any other.
---
---    frm.panes.progress(frm.figure { x = "rows", y = "error" }, frm.sweep { seeds = 40, trial = next }).note
---@param figure Figure
---@param source Sweep|Tuning|Study
---@return Figure figure
function progress.note(figure, source)
  if not figures.is_figure(figure) then check.fail "frm.panes.progress: the first argument must be a figure" end
  local sweeps = sweeps_of(source)
  if not sweeps then check.fail "frm.panes.progress: the second argument must be a sweep, a tuning or a study" end
  local done = 0
  local total = 0
  for _, sweep in ipairs(sweeps or {}) do
    done = done + sweep.done
    total = total + sweep.total
  end
  if done < total then figure.note = ("%s of %s"):format(text.count(done), text.count(total, "trial")) end
  return figure
end

return progress
