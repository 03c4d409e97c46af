-- The lesson of 0.1.0's linear scene, for users' copies of it, which lack the knobs and panes of today's lesson.

---@type LessonStep[]
return {
  { pane = "1-D", hide = { "FRM", "adaptive", "train" }, formula = "y = (slope + noise) * x + (offset + noise)",
    text = [[
    We fit a line to rows whose slopes and offsets both vary. At the left all the noise is in the offset, and at the
    right in the slope. A method that beats ERM will lie above 1. What shape do you expect for FRM?]] },
  { pane = "1-D", hide = { "adaptive" }, formula = "ratio = ERM's test error / FRM's test error", text = [[
    At the left ERM's assumption is true, and FRM loses a little. As the noise moves to the slope, far rows grow
    noisier. FRM expects that, and wins. The band is a 95% interval over many draws.]] },
  { pane = "1-D", hide = { "adaptive" }, text = [[
    The dashed curve is the same ratio on the training rows. It never rises above 1, because ERM minimizes exactly that
    error. So training error cannot tell you which method is better.]] },
  { pane = "10-D", hide = { "adaptive" }, formula = "weight_i = 1 / (1 + |x_i|^2)", text = [[
    The paper reports a ratio of 4 with ten inputs. With uniform inputs we find hardly any gain: in ten dimensions the
    rows have nearly equal lengths, so FRM weighs them nearly equally.]] },
  { pane = "10-D-heavy", hide = { "adaptive" }, text = [[
    Make some rows far longer than others, and the large gain appears. So does a large loss at the left. FRM matters
    when rows differ in how much the parameters can move them.]] },
  { pane = "10-D-heavy", text = [[
    Adaptive FRM estimates where the noise is, so it stays near 1 at the left and keeps the gain at the right. Try it:
    set inputs to positive, and watch the first pane. FRM trusts typical rows, but which are now the quiet ones?]] },
}
