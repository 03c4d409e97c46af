-- What the regularization paper's bounds promise. bounds/learner.lua holds a simulated learner against Theorem 1, and
-- bounds/formulas.lua draws all five theorems for the paper's linear auto-encoder.
local formulas = require "bounds.formulas"
local frm = require "frm"
local Learner = require "bounds.learner"
local learner_panes = require "bounds.learner_panes"

---@param knobs table
---@return boolean
local function of_learner(knobs)
  return knobs.show == "learner"
end

---@param knobs table
---@return boolean
local function of_formulas(knobs)
  return not of_learner(knobs)
end

---@param run Run
---@return boolean
local function shows_learner(run)
  return of_learner(run.knobs)
end

---@param run Run
---@return boolean
local function shows_formulas(run)
  return of_formulas(run.knobs)
end

---@param run Run
---@return string[]
local function notes(run)
  local knobs = run.knobs
  local learner = run.live
  if shows_formulas(run) or not learner then
    local headline = ("At best, %.0f%% of the labels are saved."):format(100 * formulas.share_saved(knobs))
    return { headline, table.unpack(formulas.describe(knobs)) }
  end
  local labels = learner:labels()
  return {
    ("%s: %.1f%% wrong, pruned %.1f%%."):format(frm.text.count(labels, "label"),
      100 * learner:worst_after("unpruned", labels), 100 * learner:worst_after("pruned", labels)),
    ("For an error of %.0f%%, Theorem 1 asks for %d labels, or %d after pruning."):format(100 * knobs.eps1,
      math.ceil(learner:promised "unpruned"), math.ceil(learner:promised "pruned")),
  }
end

---@param run Run
---@return string
local function caption(run)
  if shows_learner(run) then return "A bound says that so many labels are enough, not that they are needed." end
  return "These are upper bounds, and all but Theorem 1 have an unknown constant."
end

return frm.scene {
  name = "bounds",
  title = "How many labels are enough?",
  lesson = require "bounds.lesson",
  knobs = {
    { name = "labels", default = 200, min = 1, max = Learner.MOST_LABELS, log = true, live = true, instant = true,
      shown = of_learner, help = "The learner gets this many labels, one after another." },
    { name = "tau", default = 0.01, min = 0.002, max = 0.2, log = true, live = true, instant = true,
      shown = of_learner, help = "Pruning keeps a line if it passes near at most this share of the points." },
    { name = "theorem", default = 2, choices = { 1, 2, 3, 4, 5 }, shown = of_formulas, instant = true,
      help = "Theorem 1 is for finite classes, 2 for infinite ones, 3 for another domain and 4 for labels without "
        .. "noise, while 5 counts by VC dimension." },
    { name = "d", label = "inputs d", default = 100, min = 10, max = 1000, step = 10, shown = of_formulas,
      instant = true, help = "Each row has this many inputs." },
    { name = "r", label = "features r", default = 30, min = 1, max = 500, step = 1, shown = of_formulas,
      instant = true, help = "The representation keeps this many numbers, which must be at most the inputs." },
    { name = "eps1", label = "error allowed", default = 0.1, min = 0.01, max = 0.49, step = 0.01, instant = true,
      help = "The learner's error may exceed the best possible one by this much." },
    { name = "delta", label = "chance to fail", default = 0.05, min = 0.001, max = 0.5, log = true, instant = true,
      help = "The promise may be broken in this share of the draws, by unlucky data." },
    { name = "eps0", label = "loss precision", default = 0.1, min = 0.01, max = 0.49, step = 0.01, shown = of_formulas,
      instant = true, help = "The unlabelled rows must measure the regularizer's loss to within this much." },
    { name = "C", label = "constant C", default = 1, min = 0.01, max = 100, log = true, shown = of_formulas,
      instant = true, help = "The paper does not give this constant, which multiplies every bound but Theorem 1's." },
    { name = "show", default = "learner", choices = { "learner", "formulas" }, view = true,
      help = "The panes show a simulated learner beside Theorem 1, or the theorems' formulas for an auto-encoder." },
  },
  setup = function(run)
    if run.knobs.r > run.knobs.d then frm.fail("r is %d, but it must be at most d, %d", run.knobs.r, run.knobs.d) end
  end,
  live = Learner.new,
  pace = 6,
  work = function(run) return not run.live or run.live:work() end,
  panes = {
    { name = "lines", draw = learner_panes.draw_lines, shown = shows_learner,
      help = "Grey lines get every label so far right, and the coloured two are the worst of them without and with "
        .. "pruning." },
    { name = "worst", draw = learner_panes.draw_errors, shown = shows_learner,
      help = "A solid curve is the real error of the worst line that fits, and a dashed one is Theorem 1's promise." },
    { name = "failures", draw = learner_panes.draw_failures, shown = shows_learner,
      help = "In this share of the draws, a line with too high an error still fits; the dashed lines mark the labels "
        .. "that Theorem 1 asks for." },
    { name = "sizes-eps1", draw = formulas.draw_by_error, shown = shows_formulas,
      help = "The theorem asks for this many unlabelled rows, and labels without and with the regularizer, at each "
        .. "error." },
    { name = "sizes-r", draw = formulas.draw_by_features, shown = shows_formulas,
      help = "The theorem asks for this many rows as the representation keeps more features." },
    { name = "lemmas", draw = formulas.draw_lemmas, shown = shows_formulas,
      help = "Lemmas 6 and 7 prove that an auto-encoder and a masked input save at least this many labels." },
  },
  keys = {
    { key = "f", help = "the theorems' formulas, or the learner", hint = "formulas",
      action = function(run) run:set("show", shows_learner(run) and "formulas" or "learner") end },
  },
  notes = notes,
  caption = caption,
  report = function(run) return table.concat(formulas.describe(run.knobs), "\n") end,
  results = function(run)
    local knobs = run.knobs
    local lemmas = { lemma6 = formulas.saved(knobs, 6), lemma7 = formulas.saved(knobs, 7) }
    return frm.lists.merge(formulas.bound(knobs), lemmas)
  end,
}
