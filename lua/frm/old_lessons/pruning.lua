-- The lesson of 0.1.0's pruning scene, for users' copies of it, which lack the knobs and panes of today's lesson.

---@type LessonStep[]
return {
  { pane = "data", knobs = { tau = 0.15 }, hide = { "truth" }, text = [[
    Two classes lie in four clusters, and we must find a line between them. There are 1,968 candidates, of which a few
    are drawn. Suppose that we could see the points, but not their colours. Which lines would you rule out?]] },
  { pane = "data", replay = true, formula = "regularizer = share of the points within 0.1 of the line", text = [[
    A sensible boundary does not cut through a cluster. So we keep a line only if its loss is at most tau, and let tau
    fall. No label is used, and two bundles of lines are left.]] },
  { pane = "class", replay = true, formula = "H(tau) = the lines whose loss is at most tau", text = [[
    The same again, with each line as a point: its angle and its offset. The class shrinks to two islands. The truth
    survives, because it does pass through a gap. That is the assumption on which all else rests.]] },
  { pane = "labels", hide = { "Theorem 1" }, text = [[
    Now labels arrive, until every line that is left
      and has an error above eps1 has been caught out. With all lines that
    takes about ninety. After pruning, a handful tell the two islands apart.]] },
  { pane = "labels", formula = "labels = (ln |F| + ln |H(tau)| + ln(2 / delta)) / eps1", text = [[
    Theorem 1 promises that this many suffice,
      and they do. But it sees only the logarithm of how many lines are left. It
    cannot see that the wrong ones are badly wrong, and so it understates the saving.]] },
  { pane = "labels", knobs = { eps1 = 0.02 }, text = [[
    Here we tolerate less error, and both curves rise. Try it: turn eps1 up and down. The bound goes as 1 / eps1
    everywhere; does the simulation, at the left end? Then find the tau at which pruning begins to pay.]] },
}
