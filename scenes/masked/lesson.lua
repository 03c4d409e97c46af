-- The lesson of the masked scene.
local frm = require "frm"

---@param run Run
---@return string
local function describe_comparison(run)
  local opening = "Here the experiment is repeated on several draws, with 100 inputs and 30 directions. Language "
    .. "models such as BERT are pre-trained in the same way, by guessing hidden words. "
  local ratio = run.study:ratio(300)
  if ratio.count == 0 then return opening .. "The curves fill in as the trials finish." end
  return opening .. ("With 300 labels, pre-training leaves %.0f%% of the error, over %s.")
    :format(100 * ratio.mean, frm.text.count(ratio.count, "draw"))
end

---@type LessonStep[]
return {
  { pane = "guesses", replay = true, hide = { "kept" }, formula = "regularizer = (x_1 - g(h(other inputs)))^2",
    text = [[
    Unlabelled rows can set their own exercise: hide one input, and guess it from the others. The representation h turns
    the other 19 inputs into 5 numbers, and g adds these up to make the guess. As h is pre-trained on this exercise,
    the guesses move onto the line.]],
    holds = function(run) return run.live.guess_error < 0.05 end },
  { pane = "subspace", hide = { "kept" }, formula = "x_1 = sum of (u_i . x)^2,  y = sum of a_i * (u_i . x)^2", text = [[
    The hidden input is a sum of squares along 5 directions u. The label y is a weighted sum of the same squares, but
    pre-training never sees y. How many of the directions that y depends on will h find?]],
    ask = { choices = { "All 5", "Only the strongest", "None" }, answer = 1, because = function(run)
      return ([[A good guess needs all 5 squares, so every arrow turns towards the truth. The worst is still %.0f
        degrees off. The rows hardly vary in the other directions, so little corrects h there.]])
        :format(run.live.angles[#run.live.angles])
    end },
    holds = function(run) return run.live.found == 5 end },
  { pane = "training", text = function(run)
    local errors = run.live.errors
    local opening = ("The same model learns y twice from %d labels: end to end from a random h, and from the "
      .. "pre-trained h. "):format(run.knobs.labels)
    if not run.finished then return opening .. "Watch which error ends lower." end
    return opening .. ("Their errors on new rows are %s and %s. Press r to see how this varies from draw to draw.")
      :format(frm.text.number(errors.end_to_end, 2), frm.text.number(errors.regularized, 2))
  end },
  { pane = "guesses", knobs = { unlabelled = 10 }, text = [[
    With only 10 unlabelled rows, h learns their hidden inputs by heart, and guesses worse on the test rows. Turn the
    unlabelled knob up until the test rows lie on the line too, with an error below 1% of the hidden input's
    variance.]],
    task = { done = function(run) return run.live.guess_error < 0.01 end, solution = { unlabelled = 10000 },
      hint = "Each row hides one number, so it gives only one equation for the 95 weights of h.",
      because = function(run)
        return ([[%s are enough. Unlabelled rows are cheap, but we do need many: each theorem of the paper asks
          for a number of them too.]]):format(frm.text.count(run.knobs.unlabelled, "unlabelled row"))
      end } },
  { pane = "guesses", knobs = { shift = 1 }, text = [[
    Now the unlabelled rows come from another domain, with 5 other directions. Their hidden inputs are still guessed
    well, so pre-training seems to succeed. But h has found none of the directions that y needs, and on the test rows
    the guesses fail.]],
    holds = function(run)
      local x = run.live.trial.unlabelled.x
      local own_error = frm.mse(run.live:guess(x), x:column(1)) / x:column(1):var()
      return own_error:item() < 0.05 and run.live.found == 0 and run.live.guess_error > 0.5
    end },
  { pane = "error", knobs = { show = "comparison" }, text = describe_comparison },
}
