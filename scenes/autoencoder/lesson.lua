-- The lesson of the autoencoder scene.

---@type LessonStep[]
return {
  { pane = "error", hide = { "regularized" }, formula = "y = sum of a_i * (u_i . x)^2, for i from 1 to 30", text = [[
    x has 100 inputs, but y depends on just 30 directions u, those in which x varies most. Trained end to end, a model
    must find the directions and their weights from the labels alone. The curves fill in as runs finish.]] },
  { pane = "error", formula = "regularizer: |x - g(h(x))|^2, on unlabelled x", text = [[
    An auto-encoder squeezes x through 30 numbers and rebuilds it. To do well it must keep those same directions, and it
    needs no labels. Starting from its h, the model reaches a given error with fewer labels.]] },
  { pane = "runs", formula = "a run = its predictions on 1,000 test rows", text = [[
    Each point is a whole trained function, and near points predict alike. Regularized runs have a much smaller spread:
    most functions were ruled out before any label was seen. This pane fills last.]] },
  { pane = "saving-r", formula = "Lemma 6: labels saved = C / eps^2 * ln binom(d - r, r)", text = [[
    With few directions, 300 labels are enough for both arms. With more, the regularizer saves much error. The lemma's
    curve, dashed, is nearly flat: it counts labels in a worst case, and does not predict this error.]] },
  { pane = "error", knobs = { shift = 1 }, formula = "Theorem 3: some h must suit both domains", text = [[
    Now the unlabelled rows come from another domain, which varies in other directions. The auto-encoder keeps the wrong
    ones, and pre-training hurts. A regularizer is an assumption, and it can be false.]] },
  { pane = "error", knobs = { unlabelled = 100 }, text = [[
    Back in the right domain, here are only 100 unlabelled rows. Try it: turn unlabelled down until the gain is gone,
    and compare that number with the 30 directions. Then see how much shift the gain survives.]] },
}
