-- The lesson of the bounds scene, which ends the course.
local formulas = require "bounds.formulas"
local frm = require "frm"
local Learner = require "bounds.learner"

local FEW_LABELS = { labels = 10 }
local FORMULAS = { show = "formulas" }

---@param run Run
---@param arm string
---@return integer
local function promised(run, arm)
  return math.ceil(run.live:promised(arm))
end

---@param run Run
---@return number error of the worst unpruned line, once it has the labels that Theorem 1 asks for
local function error_at_promise(run)
  return (run.live:worst_after("unpruned", promised(run, "unpruned")))
end

---@param run Run
---@return integer choice
local function judge_promise(run)
  local share = error_at_promise(run) / run.knobs.eps1
  if share > 1 then return 1 end
  return share > 0.75 and 2 or 3
end

---@param run Run
---@return integer choice
local function judge_constant(run)
  local change = formulas.share_saved(run.knobs) - formulas.share_saved(frm.lists.merge(run.knobs, { C = 1 }))
  if math.abs(change) < 1e-9 then return 2 end
  return change < 0 and 1 or 3
end

---@type LessonStep[]
return {
  { pane = "lines", knobs = FEW_LABELS, replay = true, text = [[
    These are the points and lines of the pruning scene. Labels arrive one by one, and a learner may pick any line that
    gets them all right. A bound must hold whichever it picks, so it is about the worst line that still fits. That line
    is coloured, once among all lines and once after pruning.]] },
  { pane = "worst", knobs = FEW_LABELS, text = function(run)
    return ([[Without pruning, Theorem 1 promises that after %d labels, every line that fits gets at most %.0f%% of the
      points wrong. What will the worst line's error really be?]])
      :format(promised(run, "unpruned"), 100 * run.knobs.eps1)
  end,
    ask = { choices = { "Above the promise", "Just under it", "Well under it" }, answer = judge_promise,
      knobs = { labels = 200 },
      because = function(run)
        return ([[It is %.1f%%. The solid curves are real errors, and the dashed ones are promises. The proof adds up
          the chance that each bad line survives, as if no two could survive together. Similar lines mostly fail
          together, so the bound asks for more labels than are needed.]]):format(100 * error_at_promise(run))
      end } },
  { pane = "failures", text = function(run)
    local learner = run.live
    return ([[Unlucky labels can break any promise, so the theorem may fail in %g%% of the draws. Each curve is the
      share of draws in which a bad line still fits. The dashed lines mark the labels that the theorem asks for.
      Without pruning, %d of %s fail there.]]):format(100 * run.knobs.delta,
      learner:failures("unpruned", promised(run, "unpruned")), frm.text.count(#learner.needs, "draw"))
  end, holds = function(run)
    if #run.live.needs < Learner.DRAWS then return nil end
    return run.live:failures("unpruned", promised(run, "unpruned")) <= run.knobs.delta * Learner.DRAWS
  end },
  { pane = "worst", knobs = { eps1 = 0.02, labels = 20 },
    formula = "labels = (ln(hypotheses that are left) + ln(2 / chance to fail)) / error", text = function(run)
      return ([[Suppose that you cannot see the real error, and must guarantee at most %.0f%%. Turn the labels knob
        until Theorem 1 guarantees that for the pruned lines.]]):format(100 * run.knobs.eps1)
    end,
    task = { done = function(run) return run.live:labels() >= promised(run, "pruned") end, solution = { labels = 500 },
      hint = "Find where the lower dashed curve crosses the dotted line.",
      because = function(run)
        return ([[The guarantee takes %d labels after pruning, and %d without. Pruning lowers only a logarithm, so the
          bound falls much less than the real error does. A bound holds for every problem of this size, including
          harder ones than ours.]]):format(promised(run, "pruned"), promised(run, "unpruned"))
      end } },
  { pane = "sizes-eps1", knobs = FORMULAS, text = function(run)
    return ([[Real models have infinitely many hypotheses, which the other theorems count through their parameters. For
      an auto-encoder from %d inputs to %d features, at best %.0f%% of the labels are saved. The price is the dashed
      curve of unlabelled rows.]]):format(run.knobs.d, run.knobs.r, 100 * formulas.share_saved(run.knobs))
  end },
  { pane = "sizes-eps1", knobs = FORMULAS, text = [[
    Theorems 2 to 5 contain a constant C, which the paper does not give. So far we have set it to 1. If it is really
    100, what happens to the share of the labels that the regularizer saves?]],
    ask = { choices = { "It falls", "It stays the same", "It rises" }, answer = judge_constant, knobs = { C = 100 },
      because = [[C multiplies all three curves alike. So these theorems cannot tell you how many labels to collect.
        They tell you how that number grows, and they compare one upper bound with another.]] } },
  { pane = "sizes-r", knobs = FORMULAS, text = [[
    A regularizer helps only if it rules out most representations. Turn the features knob until less than half of the
    labels are saved.]],
    task = { done = function(run) return formulas.share_saved(run.knobs) < 0.5 end, solution = { r = 60 },
      hint = "An auto-encoder that keeps nearly all of its inputs rules out very little. Shift turns a knob faster.",
      because = [[With r features of d inputs, pruning leaves r * r of the d * r parameters of h. That is the best case.
        As r nears d, nothing is ruled out, and nothing is saved.]] } },
  { pane = "lemmas", knobs = FORMULAS, text = function(run)
    local proven = formulas.saved(run.knobs, 6) / formulas.bound(run.knobs).end_to_end
    local figure = proven == proven and (": here, %s%% of the labels"):format(frm.text.number(100 * proven, 1)) or ""
    return ([[What the paper proves is far less than that best case%s. So use a bound to see why a method can help, and
      an experiment to see how much. FRM and functional regularization both add an assumption about functions, and
      both help when it is true of the data.]]):format(figure)
  end, holds = function(run) return formulas.saved(run.knobs, 6) < formulas.bound(run.knobs).saving / 100 end },
}
