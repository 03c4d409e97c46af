-- Appendix E.1 of the regularization paper: a denoising auto-encoder before a classifier of Fashion-MNIST.
local comparison = require "fashion.comparison"
local frm = require "frm"
local lesson = require "fashion.lesson"
local Live = require "fashion.live"
local task = require "fashion.task"
local views = require "fashion.views"

local TEST_ROWS = 10000
local DRAWN_ROWS = 2500

---Without Fashion-MNIST there is no sweep, and the live run gets drawn digits.
---@param run Run
local function setup(run)
  local source = frm.panes.image_source "fashion"
  run.source = source
  run.pictures = run:keep("pictures", { source.name }, function()
    return task.flattened(source.read("test", source.is_drawn and DRAWN_ROWS or TEST_ROWS))
  end)
  if not source.is_drawn then comparison.setup(run) end
end

---@param measure fun(run: Run): any
---@return fun(run: Run): any measure that fails without the pictures
local function needing_data(measure)
  return function(run)
    run.source.require_files()
    return measure(run)
  end
end

---@param draw fun(run: Run): Figure
---@return fun(run: Run): Figure draw that says how to get the pictures, if they are missing
local function drawing_data(draw)
  return function(run)
    if not run.source.is_drawn then return draw(run) end
    return frm.figure { { kind = "paragraph", text = "This comparison needs real pictures. " .. run.source.advice } }
  end
end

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
  if run.source.advice then return run.source.advice end
  if run.knobs.comparison then
    return "Each of these runs first learns to remove noise from 50,000 pictures. Press d to go back to the short run."
  end
  return "A network learns to remove noise without labels, and then to name clothes. Its rival, end to end, has only "
    .. "the labels. Press d for the full comparison."
end

---@param live FashionLive
---@return string
local function describe(live)
  local regularized = live:accuracy "regularized"
  if not regularized then return "It is learning to remove noise." end
  return ("%.0f%% end to end, %.0f%% regularized"):format(live:accuracy "end_to_end", regularized)
end

---@param run Run
---@return string[]
local function notes(run)
  if run.source.is_drawn then return { "For clothes, run: frmlab data fashion", run.live and describe(run.live) } end
  if not run.live or run.knobs.comparison then return { run.tuning:progress(), comparison.method(run) } end
  return { describe(run.live), run.tuning:progress(), comparison.method(run) }
end

return frm.scene {
  name = "fashion",
  title = "Does denoising help name clothes?",
  caption = caption,
  lesson = lesson,
  pace = 12,
  knobs = {
    { name = "labels", default = task.LABELS[1], choices = task.LABELS, live = true,
      help = "The networks on screen learn the names from this many labelled pictures." },
    { name = "noise", default = task.NOISE, min = 0, max = 0.8, step = 0.05, view = true,
      help = "This is the deviation of the noise on the pictures shown, while training always uses 0.2." },
    { name = "page", default = 1, min = 1, max = Live.UNSEEN // views.SHOWN, view = true,
      help = "This chooses which of the new pictures are shown." },
    { name = "comparison", default = false, view = true,
      help = "This shows the full comparison over several seeds in place of the short live run." },
    { name = "width", default = 256, choices = { 128, 256, 1024 },
      help = "The first layer has this many units; the paper's has 1,024, which is much slower." },
    { name = "size", default = "small", choices = { "small", "paper", "exact" },
      help = "The small comparison has 6 runs, paper tunes its rates for 100, and exact keeps to the paper's recipe." },
  },
  keys = {
    { key = "d", hint = "compare", help = "show the comparison over several seeds, or the live run",
      action = function(run) run:set("comparison", not run.knobs.comparison) end },
  },
  setup = setup,
  live = Live.new,
  work = function(run) return run.source.is_drawn or comparison.work(run) end,
  notes = notes,
  results = needing_data(comparison.results),
  report = needing_data(comparison.report),
  claims = needing_data(comparison.claims),
  panes = {
    { name = "denoising", draw = views.denoising, shown = is_watching,
      help = "The network gets the noisy picture, and tries to rebuild the clean one, which it has never seen." },
    { name = "answers", draw = views.answers, shown = is_watching,
      help = "Under each new picture stand its true name, the end-to-end network's answer and the regularized one's." },
    { name = "learning", draw = views.learning, shown = is_watching,
      help = "Each curve is the share of 400 new pictures that a network names rightly as it trains on the labels." },
    { name = "accuracy", draw = drawing_data(comparison.draw_accuracy), shown = is_comparing,
      help = "These are the mean accuracies on 10,000 test pictures, with their 95% intervals." },
    { name = "gain", draw = drawing_data(comparison.draw_gain), shown = is_comparing,
      help = "This is how many points of accuracy the regularizer adds, between runs that share their labels." },
    { name = "reconstructions", draw = drawing_data(comparison.draw_reconstructions), shown = is_comparing,
      help = "These pictures are rebuilt by the first run's auto-encoder, after its full pre-training." },
    { name = "runs", draw = drawing_data(comparison.draw_runs), shown = is_comparing,
      help = "Each point is a network trained on 500 labels, placed by Isomap so that near points answer alike." },
  },
}
