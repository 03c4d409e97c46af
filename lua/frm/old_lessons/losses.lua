-- The lesson of 0.1.0's losses scene, for users' copies of it, which lack the knobs and panes of today's lesson.

---@type LessonStep[]
return {
  { formula = "chance of y = exp(-loss(y, prediction)) / Z", text = [[
    Choosing a loss is choosing a kind of noise. In each pane we add noise to a model's output, count what comes out,
    and compare the counts with exp(-loss).]] },
  { pane = "squared", replay = true, formula = "loss = (y - prediction)^2", text = [[
    Gaussian noise gives a bell, and the bell is exp(-squared error). So least squares finds the most likely model, if
    the noise is Gaussian and is simply added to the output.]] },
  { pane = "l1", formula = "loss = |y - prediction|", text = [[
    Laplace noise has a sharp peak and long tails, and it matches the absolute error. Large errors surprise it less,
    which is why this loss minds outliers less.]] },
  { pane = "cross-entropy", formula = "chance of class k = exp(logit_k) / sum of exp(logits)", text = [[
    For classes, add Gumbel noise to each logit and take the largest. Each class then wins with its softmax chance, so
    cross-entropy too assumes noise in the output alone.]] },
  { pane = "cross-entropy", knobs = { confidence = 3 }, text = [[
    With logits three times as large, the same noise seldom changes the winner. A model that is far from its boundary
    must be sure: noise of this kind allows nothing else.]] },
  { pane = "error-rate", formula = "loss = 0 for the predicted class, and 1 for any other", text = [[
    Even counting mistakes is a noise: either none at all, or so much that any class may come out. The wrong classes
    are then equally likely, whatever their logits.]] },
  { text = [[
    All four put the noise in the offset. FRM asks what happens if every parameter has some. Try it: turn confidence,
    and predict which panes will change. Why does the last one stay as it is?]] },
}
