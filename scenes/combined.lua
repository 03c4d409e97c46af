-- Both papers at once: FRM and a regularizer, each alone and together.
local comparison = require "combined.comparison"
local frm = require "frm"
local lesson = require "combined.lesson"
local Live = require "combined.live"
local task = require "combined.task"
local views = require "combined.views"

---@param run Run
---@return boolean
local function is_comparing(run)
  return run.knobs.comparison
end

---@param run Run
---@return boolean
local function is_watching(run)
  return not run.knobs.comparison
end

---@param run Run
---@return string
local function caption(run)
  if run.knobs.comparison then
    return "These errors are means over many draws, and reg. stands for the regularizer. Press d to go back to one."
  end
  return "The regularizer learns which directions of the inputs matter, and FRM judges which rows to trust. "
    .. "Press d to compare the four methods over many draws."
end

---@param run Run
---@return string[]
local function notes(run)
  local live = run.live
  if not live or run.knobs.comparison then return { run.sweep:progress() } end
  local function errors(words, erm, functional)
    return words:format(frm.text.number(live:error(erm), 2), frm.text.number(live:error(functional), 2))
  end
  return {
    errors("ERM + reg. %s, FRM + reg. %s", "erm_regularized", "frm_regularized"),
    errors("ERM alone %s, FRM alone %s", "erm", "frm"),
    run.sweep:progress(),
  }
end

return frm.scene {
  name = "combined",
  title = "Do FRM and a regularizer add up?",
  caption = caption,
  lesson = lesson,
  pace = 5,
  knobs = {
    { name = "slopes", default = 1, min = 0, max = 1, step = 0.25,
      help = "This share of the noise comes from each row having its own slopes, and the rest is simply added to y." },
    { name = "outside", default = 0, min = 0, max = 0.5, step = 0.05,
      help = "This share of the true function depends on the 17 directions along which the inputs barely vary." },
    { name = "labels", default = task.USUAL_LABELS, choices = task.LABELS, live = true,
      help = "The draw on screen has this many labelled rows, beside 2,000 unlabelled ones." },
    { name = "comparison", default = false, view = true,
      help = "This shows the comparison over many draws in place of the live run." },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "The small comparison has 100 draws, and paper has 1,000." },
  },
  keys = {
    { key = "d", hint = "compare", help = "show the comparison over many draws, or the live run",
      action = function(run) run:set("comparison", not run.knobs.comparison) end },
  },
  setup = comparison.setup,
  live = Live.new,
  work = function(run) return run.sweep:advance() end,
  notes = notes,
  results = comparison.results,
  report = comparison.report,
  claims = comparison.claims,
  panes = {
    { name = "plain", draw = views.plain, shown = is_watching,
      help = "ERM and FRM each estimate all 20 slopes from the labelled rows, and the line shows the true ones." },
    { name = "regularized", draw = views.regularized, shown = is_watching,
      help = "Here they may use only the three numbers that the auto-encoder keeps of each row." },
    { name = "errors", draw = views.errors, shown = is_watching,
      help = "Each curve is a method's mean squared distance from the true function, as the auto-encoder trains." },
    { name = "rows", draw = views.rows, shown = is_watching,
      help = "Each point is a labelled row, placed by the size of its inputs and by how far its y is from the truth." },
    { name = "labels", draw = comparison.draw_by_labels, shown = is_comparing,
      help = "These are the four methods' mean errors as the number of labelled rows grows." },
    { name = "share", draw = comparison.draw_by_share, shown = is_comparing,
      help = "These are their mean errors as the noise moves from y itself, on the left, into the slopes." },
    { name = "ratios", draw = comparison.draw_ratios, shown = is_comparing,
      help = "Each mark is a method's error divided by plain ERM's, with its 95% interval, so below 1 is better." },
  },
}
