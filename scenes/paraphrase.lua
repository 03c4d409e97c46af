-- Appendix E.2 of the regularization paper: a pre-trained BERT against a random one, on pairs of sentences.
local charts = require "paraphrase.charts"
local comparison = require "paraphrase.comparison"
local findings = require "paraphrase.findings"
local frm = require "frm"
local lesson = require "paraphrase.lesson"
local Live = require "paraphrase.live"
local methods = require "paraphrase.methods"
local plans = require "paraphrase.plans"
local sources = require "paraphrase.sources"
local views = require "paraphrase.views"

---Without MRPC in its usual place there is only a live run, on made-up pairs. A named folder must hold it.
---@param run Run
local function setup(run)
  if run.knobs.data == "" then run.missing = sources.missing "" end
  run.folder = run.knobs.checkpoint ~= "" and run.knobs.checkpoint or plans[run.knobs.size].checkpoint
  if not run.missing then comparison.setup(run) end
end

---@param measure fun(run: Run): any
---@return fun(run: Run): any measure that fails without the data
local function needing_data(measure)
  return function(run)
    if run.missing then frm.fail("%s", run.missing) end
    return measure(run)
  end
end

---@param title string
---@param draw fun(run: Run, title: string): Figure
---@return fun(run: Run): Figure draw that says how to get the data, if it is missing
local function chart(title, draw)
  return function(run)
    if not run.missing then return draw(run, title) end
    return frm.figure { title = title, { kind = "paragraph", text = "This needs the real pairs. " .. run.missing } }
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
  local about = sources.ABOUT[run.folder]
  if run.missing and about and not run.knobs.comparison then
    return about .. " The real pairs are missing, so it learns made-up ones. Press d to see how to get them."
  end
  if run.missing then
    return "The Microsoft Research Paraphrase Corpus is missing, so the live run uses made-up pairs. "
      .. "Press d to see how to get it, or to go back."
  end
  if run.knobs.comparison then
    return ("Always answering yes is right for %.1f%% of the test pairs, so that is the score to beat. "
      .. "Press d to go back."):format(run.always.accuracy)
  end
  if about then return about .. " The methods that are pre-trained start from it. Press d to compare them all." end
  return "A small BERT learns from a few short pairs whether two sentences say the same. Press b to start from a "
    .. "published BERT, or d for the full comparison."
end

---@param run Run
---@return string[]
local function notes(run)
  local lines = {}
  local live = run.live
  if live and live.training and not run.knobs.comparison then
    local scores = live:score("test", run.knobs.threshold)
    table.insert(lines, ("On new pairs it is %.0f%% right, with an F1 of %.0f."):format(scores.accuracy, scores.f1))
  end
  table.insert(lines, run.missing and "The comparison needs the real pairs." or comparison.stage(run):progress())
  if run.encoder and not run.encoder.record then table.insert(lines, "Pre-training resumes where it was stopped.") end
  return lines
end

---@param run Run
local function switch_encoder(run)
  if run.knobs.checkpoint == sources.TINY then return run:set("checkpoint", "") end
  run:set("method", "pretrained")
  run:set("checkpoint", sources.TINY)
end

return frm.scene {
  name = "paraphrase",
  title = "Does pre-training help BERT?",
  caption = caption,
  lesson = lesson,
  pace = 10,
  knobs = {
    { name = "method", default = "random", choices = methods.NAMES, live = true,
      help = "The model on screen starts from pre-trained weights, which may be frozen, or from random ones." },
    { name = "pair", default = 1, min = 1, max = Live.PAIRS, view = true,
      help = "The list of new pairs starts at this one." },
    { name = "threshold", default = 0.5, min = 0, max = 1, step = 0.1, view = true,
      help = "The model on screen says that a pair is the same if it gives that at least this chance." },
    { name = "comparison", default = false, view = true,
      help = "This shows the full comparison of the methods in place of the short live run." },
    { name = "checkpoint", default = "",
      help = "This Hugging Face folder or name gives the encoder's weights; without it, a small one is pre-trained." },
    { name = "data", default = "",
      help = "This folder holds the two files of the Microsoft Research Paraphrase Corpus (MRPC)." },
    { name = "corpus", default = "", help = "The small encoder is pre-trained on this text file, or folder of them." },
    { name = "vocab", default = "", help = "The encoder's vocabulary is this vocab.txt, cut down to suit the corpus." },
    { name = "pretraining", default = 0, min = 0, max = 1000000, step = 1000,
      help = "Pre-training takes this many steps, and 0 leaves the choice to size." },
    { name = "size", default = "small", choices = { "small", "paper", "bert" },
      help = "The comparison takes minutes if small, an hour as in the paper, and many hours with the real bert." },
  },
  keys = {
    { key = "d", hint = "compare", help = "show the full comparison, or the live run",
      action = function(run) run:set("comparison", not run.knobs.comparison) end },
    { key = "b", hint = "real BERT", help = "start from a small published BERT, or from the scene's own encoder",
      action = switch_encoder },
  },
  setup = setup,
  live = Live.new,
  work = function(run) return run.missing ~= nil or comparison.work(run) end,
  notes = notes,
  results = needing_data(findings.results),
  report = needing_data(findings.report),
  claims = needing_data(findings.claims),
  panes = {
    { name = "pairs", draw = views.pairs, shown = is_watching,
      help = "Above each pair of sentences is the model's answer, and the chance it gives that they say the same." },
    { name = "learning", draw = views.learning, shown = is_watching,
      help = "The curves are the shares that the model gets right of its training pairs and of new ones." },
    { name = "accuracy", shown = is_comparing,
      draw = chart("Test accuracy", function(run, title) return charts.scores(run, "accuracy", title) end),
      help = "Each curve is the share of all the test pairs that a method gets right, as a mean over its runs." },
    { name = "f1", shown = is_comparing,
      draw = chart("Test F1", function(run, title) return charts.scores(run, "f1", title) end),
      help = "F1 is high when a method finds the pairs that are the same, and raises few false alarms." },
    { name = "pretraining", shown = is_comparing,
      draw = chart("Pre-training", function(run) return charts.pretraining(run.encoder) end),
      help = "The curve is the encoder's loss in guessing hidden words, and the dashed line is that of word counts." },
  },
}
