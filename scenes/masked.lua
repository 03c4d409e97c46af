-- Appendix D.2 of the regularization paper: predicting a hidden input takes the same features as predicting y.
local frm = require "frm"
local new_study = require "masked.study"

local RATES = { -- as size=paper finds them, by arm and case
  end_to_end = {
    base = 0.03, labels100 = 0.03, labels1000 = 0.1, labels3000 = 0.1, labels10000 = 0.1,
    r10 = 0.1, r20 = 0.1, r40 = 0.03, d70 = 0.03, d150 = 0.03, d200 = 0.03,
  },
  regularized = {
    base = 0.01, labels100 = 0.01, labels1000 = 0.03, labels3000 = 0.03, labels10000 = 0.03,
    r10 = 0.01, r20 = 0.03, r40 = 0.01, d70 = 0.01, d150 = 0.01, d200 = 0.03,
  },
}

local LEMMA = {
  label = "Lemma 7, scaled",
  predict = function(setting) return frm.bounds.lemma7({ d = setting.d, r = setting.r, eps = 1 }).saving end,
}
local GROWTHS = {
  { name = "the saving grows with r: at 40, over that at 20", of = "r", from = 20, to = 40, above = 1 },
  { name = "it barely changes with d: at 200, over that at 100", of = "d", from = 100, to = 200, below = 1.5 },
}

return frm.scene {
  name = "masked",
  title = "predicting a hidden input saves labels (appendix D.2)",
  caption = "To guess the hidden first input, h must find the 30 directions that y also depends on.",
  lesson = { [[
    The first input is the sum of the squares of 30 hidden components, and y is a weighted sum of the same squares.
    Learning to predict that input from the others needs no labels, and finds the directions that y needs.]] },
  knobs = {
    { name = "unlabelled", default = 10000, choices = { 10, 30, 100, 300, 1000, 3000, 10000 },
      help = "rows that the regularizer sees" },
    { name = "shift", default = 0, min = 0, max = 1, step = 0.1,
      help = "share of the leading directions that are different ones in the unlabelled rows (Theorem 3)" },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "4 seeds and 16 runs at stored rates, or a search, 10 seeds and hundreds of runs" },
  },
  setup = function(run) run.study = new_study(run.knobs, RATES) end,
  work = function(run) return run.study:advance() end,
  notes = function(run) return run.study:notes() end,
  results = function(run) return run.study:results() end,
  report = function(run) return run.study:report() end,
  claims = function(run) return run.study:claims(GROWTHS) end,
  panes = {
    { name = "error", draw = function(run) return run.study:draw_errors() end },
    { name = "runs", draw = function(run) return run.study:draw_runs() end },
    { name = "saving-r", draw = function(run) return run.study:draw_saving("r", LEMMA) end },
    { name = "saving-d", draw = function(run) return run.study:draw_saving("d", LEMMA) end },
  },
}
