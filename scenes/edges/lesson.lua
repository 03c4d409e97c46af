-- The lesson of the edges scene. Its figures over 1,000 images are those of docs/experiments.md.
local residuals = require "edges.residuals"

local REPAIRED = 1 -- per cent of the squared error
local MOSTLY_REPAIRED = 50

---@type LessonStep[]
return {
  { pane = "image", knobs = { kind = "light" }, hide = residuals.KINDS,
    text = [[
      This small network finds edges: its output is bright where the image changes quickly. Suppose that the correct
      output, the target, is a little different. Empirical risk minimization (ERM) judges the difference by its squared
      error. Functional risk minimization (FRM) asks how far the weights must move.]] },
  { pane = "targets", knobs = { comparison = true }, hide = residuals.KINDS,
    text = [[
      Here are five targets, each above its error. In "light" the image was brighter, in "shift" it was moved by one
      pixel, and "noise" is random speckle. We will come to the outer two. All five have the same squared error, so ERM
      cannot tell them apart.]],
    holds = function(run)
      for _, repair in pairs(run.live.repairs) do
        if math.abs(repair.residual:square():mean():item() - 1) > 1e-9 then return false end
      end
      return true
    end },
  { pane = "repair", knobs = { kind = "light" }, hide = residuals.KINDS, replay = true,
    text = [[
      We let the weights move a little further at each step, in the way that best matches the brighter target. The
      output brightens, and the error fades to an even grey, which means that none is left. Making the filters a little
      stronger is enough.]],
    holds = function(run) return run.live:left "light" < REPAIRED end },
  { pane = "progress", knobs = { kind = "light" }, hide = { "cheapest", "shift", "noise", "dearest" },
    text = [[
      This curve shows the brighter target's error falling as the weights move further. The noisy target starts with
      just as much squared error. How much of that can the weights remove?]],
    ask = {
      choices = { "Nearly all", "About half", "Hardly any" },
      knobs = { kind = "noise" }, hide = { "cheapest", "shift", "dearest" },
      answer = function(run) return math.min(1 + math.floor(run.live:left "noise" * 3 / 100), 3) end,
      because = function(run)
        return ([[Of the noise's squared error, %.0f%% is left. The detector has fewer than 80 weights, and applies them
          alike across the image, so it cannot set hundreds of pixels one by one. FRM therefore counts speckle as a far
          larger error than extra light.]]):format(run.live:left "noise")
      end,
    } },
  { pane = "repair", knobs = { kind = "noise" }, hide = residuals.KINDS,
    text = "Find the kind of error of which the weights can remove most, but not all.",
    task = {
      done = function(run)
        local left = run.live:left(run.knobs.kind)
        return left > REPAIRED and left < MOSTLY_REPAIRED
      end,
      hint = "Turn the knob called kind, and read the share that is left at the top right of the pane.",
      solution = { kind = "shift" },
      because = function(run)
        return ([[A filter can imitate a small shift by moving its weights sideways, but it is only 3 pixels wide, so
          %.0f%% of this error is left. "cheapest" is the error that needs the least change of weights, and "dearest" is
          noise that no change can reduce.]]):format(run.live:left "shift")
      end,
    } },
  { pane = "costs", knobs = { comparison = true },
    text = [[
      FRM's cost adds the change of weights to a heavy charge for what is left. The paper says that light and shifts
      cost little, which we take as under a tenth of noise's cost. Over 1,000 images light cost 0.0015 of it, so that
      holds. A shift cost 0.106 of it, so that claim narrowly fails.]] },
}
