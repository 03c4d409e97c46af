-- Appendix A of the regularization paper: every built-in regularizer on one small task, and on one that suits it.
local comparison = require "regularizers.comparison"
local frm = require "frm"
local lesson = require "regularizers.lesson"
local Live = require "regularizers.live"
local networks = require "regularizers.networks"
local views = require "regularizers.views"

---@param run Run
---@return boolean
local function is_watching(run)
  return not run.knobs.comparison
end

---@param run Run
---@return string
local function caption(run)
  if run.knobs.comparison then
    return "Each regularizer is compared with a network trained on the labels alone, which is called end to end. "
      .. "Press d to go back to one run."
  end
  if run.live and run.knobs.pictures == "suited" then
    return ("The regularizer %s assumes what is true of these pictures. %s")
      :format(run.knobs.regularizer, run.live.pictures.assumption)
  end
  return "A network studies 2,000 pictures without labels, and then learns their classes from a few labels. "
    .. "Press d to rank all ten regularizers."
end

---@param live StrokesLive
---@return string
local function describe(live)
  if live:is_pretraining() then return "It is learning without labels." end
  return ("%.0f%% end to end, %.0f%% regularized"):format(live:accuracy "end_to_end", live:accuracy "regularized")
end

---@param run Run
---@return string[]
local function notes(run)
  local live = run.live
  if not live or run.knobs.comparison then return { run.tuning:progress(), run.tuning:method() } end
  return { describe(live), run.tuning:progress(), run.tuning:method() }
end

return frm.scene {
  name = "regularizers",
  title = "Which regularizers save labels?",
  caption = caption,
  lesson = lesson,
  knobs = {
    { name = "regularizer", default = "rbm", choices = networks.NAMES, live = true,
      help = "This is the task that the network on screen practises on the unlabelled pictures." },
    { name = "pictures", default = "strokes", choices = { "strokes", "suited" },
      help = "All regularizers get the same strokes, or each gets pictures on which its own assumption holds." },
    { name = "mode", default = "pretrain", choices = { "pretrain", "frozen", "joint" },
      help = "The code is learned first and then adjusted, learned first and frozen, or learned jointly, as lp's is." },
    { name = "labels", default = 8, min = 4, max = 200, step = 4,
      help = "This many pictures come with their class, beside the 2,000 that do not." },
    { name = "flips", default = 0.15, min = 0, max = 0.3, step = 0.05,
      help = "Each pixel of the strokes is inverted with this chance." },
    { name = "comparison", default = false, view = true,
      help = "This shows the ranking over many seeds in place of the live run." },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "The small ranking has 20 seeds at learning rates found earlier; paper searches for them and has 60." },
  },
  keys = {
    { key = "d", hint = "compare", help = "show the ranking over many seeds, or the live run",
      action = function(run) run:set("comparison", not run.knobs.comparison) end },
  },
  setup = comparison.setup,
  live = Live.new,
  work = function(run) return run.tuning:advance() end,
  notes = notes,
  results = function(run) return { ranking = comparison.ranking(run) } end,
  report = comparison.report,
  claims = comparison.claims,
  panes = {
    { name = "strokes", draw = views.strokes, shown = is_watching,
      help = "One picture of each class is shown clean, with noise, and as least squares rebuilds it from its code." },
    { name = "units", draw = views.units, shown = is_watching,
      help = "Each square shows the weights of one of the code's units: yellow is positive, and cyan is negative." },
    { name = "learning", draw = views.learning, shown = is_watching,
      help = "Each curve is the share of 1,000 new pictures that a network names rightly as it trains on the labels." },
    { name = "codes", draw = views.codes, shown = is_watching,
      help = "Each point is one picture's code, coloured by its class, which the regularizer never sees." },
    { name = "ranking", draw = comparison.draw, shown = function(run) return run.knobs.comparison end,
      help = "Each row has the mean accuracy with a regularizer and without it, and their 95% intervals." },
  },
}
