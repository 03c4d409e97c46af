-- The lesson of the autoencoder scene.
local frm = require "frm"

local CLEAR_GAIN = 3 -- one error over another
local NOT_YET = { "regularized" } -- until the student has made a prediction

---@param run Run
---@return string
local function both_errors(run)
  local errors = run.live.errors
  return ("The test error is %s end to end, and %s after pre-training.")
    :format(frm.text.number(errors.end_to_end, 2), frm.text.number(errors.regularized, 2))
end

---@param run Run
---@return integer choice
local function compare_errors(run)
  local ratio = run.live.errors.regularized / run.live.errors.end_to_end
  if ratio < 1 / CLEAR_GAIN then return 1 end
  return ratio > CLEAR_GAIN and 3 or 2
end

---@param run Run
---@return string
local function describe_comparison(run)
  local opening = "One run proves little. Here it is repeated on several draws of a larger problem, in which 30 "
    .. "directions matter among 100 inputs. "
  local ratio = run.study:ratio(300)
  if ratio.count == 0 then return opening .. "The curves fill in as the trials finish." end
  return opening .. ("With 300 labels, pre-training leaves %.0f%% of the error, over %s.")
    :format(100 * ratio.mean, frm.text.count(ratio.count, "draw"))
end

---@type LessonStep[]
return {
  { pane = "subspace", hide = NOT_YET, text = [[
    Tall people are usually heavy, so height and weight vary mostly in one direction: overall size. One number could
    stand for both, and you could find that out without any labels. Here each row x has 20 inputs, which vary mostly in
    5 directions, and the label y depends only on those 5.]] },
  { pane = "subspace", replay = true, hide = NOT_YET, text = [[
    The representation h keeps 5 directions of its own, drawn as arrows. A flat arrow keeps only what y depends on, and
    an upright one keeps only what y ignores. They start at random, and turn until they lie flat. No label is used for
    this.]],
    holds = function(run) return run.live.found == 5 end },
  { pane = "guesses", replay = true, hide = NOT_YET, formula = "regularizer = |x - g(h(x))|^2", text = [[
    An auto-encoder turns the arrows. A second model g must rebuild all 20 inputs from the 5 numbers that h keeps, which
    only works if h keeps the directions in which the rows vary. Watch the rebuilt first input approach the true one.
    Training h like this is called pre-training.]],
    holds = function(run) return run.live.guess_error < 0.05 end },
  { pane = "training", hide = NOT_YET, text = function(run)
    return ([[Now the model learns y from %d labelled rows. Trained "end to end", it starts from a random h. The
      "regularized" model is the same, but starts from the pre-trained h. How will its error on new rows compare?]])
      :format(run.knobs.labels)
  end,
    ask = { choices = { "Much lower", "About the same", "Much higher" }, answer = compare_errors,
      because = function(run)
        return both_errors(run) .. [[ End to end, the labels must settle both the directions and their weights. After
          pre-training, they need only settle how y depends on 5 numbers.]]
      end } },
  { pane = "training", knobs = { labels = 10 }, text = [[
    Labels can do the auto-encoder's work, if there are enough of them. The dotted line is the error of always
    guessing the mean. Turn the labels knob until the end-to-end error is below 5% of that.]],
    task = { solution = { labels = 200 },
      done = function(run) return run.live.errors.end_to_end < 0.05 * run.live.trial.baseline end,
      hint = "The model has 105 parameters, and each label gives one equation for them.",
      because = function(run)
        return ("%s That took %d labels. Labels are usually costly, while unlabelled rows are nearly free.")
          :format(both_errors(run), run.knobs.labels)
      end } },
  { pane = "subspace", text = [[
    Suppose that the unlabelled rows come from another domain, where the rows vary in 5 other directions. The labelled
    rows and the test rows stay as they were. How many of the 5 true directions will the auto-encoder find?]],
    ask = { choices = { "All of them", "Some", "None" }, answer = 3, knobs = { shift = 1 },
      because = function(run)
        return [[It keeps the directions in which its own rows vary, and y does not depend on those. A regularizer is an
          assumption, and it can be false. ]] .. both_errors(run)
      end },
    holds = function(run) return run.live.found == 0 end },
  { pane = "subspace", knobs = { shift = 1 }, text = [[
    Two domains often overlap in part. Turn the shift knob until the auto-encoder finds exactly 3 of the 5 true
    directions.]],
    task = { done = function(run) return run.live.found == 3 end, solution = { shift = 0.4 },
      hint = "Shift is the share of the 5 directions that are different in the unlabelled rows.",
      because = [[The shared directions are found, and the labels must supply the rest. So unlabelled rows from
        another domain can help, but only as far as one h suits both domains.]] } },
  { pane = "error", knobs = { show = "comparison" }, text = describe_comparison },
  { pane = "saving-r", knobs = { show = "comparison" }, text = [[
    Here r directions matter among 100 inputs. The paper's Lemma 6 proves that some labels are saved, and the dashed
    curve shows how their number changes with r. It counts labels in a worst case, so it need not have the shape of the
    error that is really saved. In the manual's full run, it does not.]] },
}
