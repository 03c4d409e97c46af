-- The lesson of 0.1.0's house scene, for users' copies of it, which lack the knobs and panes of today's lesson.
local METHODS = { "ERM", "FRM", "adaptive", "truth" }
local LATER = { "adaptive" }

---@type LessonStep[]
return {
  { pane = "data", hide = METHODS, formula = "price = slope * area + offset", text = [[
    Each point is the sale of a house, and the one far to the right is a villa. We want the line that predicts prices
    from areas. Where would you draw it?]] },
  { pane = "data", hide = { "FRM", "adaptive", "truth" }, replay = true,
    formula = "ERM: least sum of (price - line(area))^2", text = [[
    Least squares, or ERM, assumes one line for all houses, with the same noise on every price. Its band is as wide for
    the villa as for a flat, so the villa can pull the line a long way.]] },
  { pane = "parameters", hide = METHODS, knobs = { selected = 1, lines = true },
    formula = "house i: slope * area_i + offset = price_i", text = [[
    But every house has its own price per square metre, so its own line. Here a point is a line. The lines that fit one
    house exactly make a line of their own: the villa's is marked, and it is steep.]] },
  { pane = "parameters", hide = { "adaptive", "truth" }, knobs = { selected = 1 },
    formula = "FRM: least sum of d' H d, where the change d makes house i fit", text = [[
    Both methods ask how far the fitted line must move to fit each house; the crosses mark where it ends. ERM may only
    move the offset, straight up or down. FRM may also tilt it,
      and measures the move by how much predictions change.]] },
  { pane = "data", hide = LATER, replay = true, formula = "weight_i = 1 / (1 + (area_i - mean)^2 / variance)", text = [[
    For a line, that is weighted least squares. A small tilt explains a large error on the villa, so FRM trusts it less,
    and its band widens away from the typical house. The dashed line is the truth.]] },
  { pane = "draws", hide = LATER, knobs = { draws = true }, formula = "across: log2(ERM's error / FRM's error)",
    text = [[
    One draw proves nothing, so here are a thousand markets like this one. To the right of 0, FRM is nearer the truth.
    It wins about two in three, and ERM's worst losses are the larger.]] },
  { pane = "draws", hide = LATER, knobs = { draws = true, slope_noise = 0 }, text = [[
    Now all houses share one slope, and only the offsets vary. That is just what ERM assumes. The villa is then the best
    evidence about the slope, FRM wastes it, and ERM wins.]] },
  { pane = "data", knobs = { contour = "adaptive" }, formula = "variance_i = a + b * FRM's spread_i + c * area_i^2",
    text = [[
    Adaptive FRM does not assume where the noise is: it estimates the mix from the houses. Try it: drag the villa up or
    down, or press s and then j or k. Which line follows it furthest? Then turn slope noise down, and look again.]] },
}
