-- The lesson of the summary scene.
local METHODS = { "ERM", "FRM" }
local CHOICES = { "ERM", "FRM", "Neither: they tie" }
local TIE = 0.01 -- errors that differ by less than this share count as equal

---@param run Run
---@return integer choice
local function winner(run)
  if math.abs(run.ratio - 1) < TIE then return 3 end
  return run.ratio < 1 and 1 or 2
end

---@param reason string
---@return fun(run: Run): string
local function measured(reason)
  return function(run) return ("ERM's error is %.2f times FRM's. %s"):format(run.ratio, reason) end
end

---@param choice integer
---@return fun(run: Run): boolean
local function won_by(choice)
  return function(run) return winner(run) == choice end
end

---@param run Run
---@return boolean
local function is_nearly_even(run)
  return run.knobs.inputs == "spread out" and math.max(run.ratio, 1 / run.ratio) < 1.1
end

---@type LessonStep[]
return {
  { pane = "data", hide = METHODS, knobs = { slope_share = 1 }, holds = won_by(2), text = [[
    Empirical risk minimization (ERM) and functional risk minimization (FRM) fit a line to 200 data sets. Every row has
    a slope of its own, so the points fan out. Which method comes nearer to the true line, on average?]],
    ask = { choices = CHOICES, answer = winner, because = measured [[
      A row's own slope matters more the further out the row lies, so the far rows are the noisiest. FRM expects that,
      and gives them less weight. ERM lets them steer the line.]] } },
  { pane = "data", hide = METHODS, knobs = { slope_share = 0 }, holds = won_by(1), text = [[
    Now all rows share one slope, and only their offsets vary. The noise is the same size everywhere. Which method comes
    nearer to the true line?]],
    ask = { choices = CHOICES, answer = winner, because = measured [[
      The far rows are now as reliable as the others, and they say the most about the slope. FRM still gives them less
      weight, so it wastes the best evidence.]] } },
  { pane = "data", hide = METHODS, knobs = { slope_share = 1, inputs = "two values" }, holds = won_by(3), text = [[
    The slopes vary again, just as FRM assumes. But every input is now -1 or 1, so no row lies further out than any
    other. Which method comes nearer to the true line?]],
    ask = { choices = CHOICES, answer = winner, because = measured [[
      FRM differs from ERM only in how it weighs the rows. Here it gives every row the same weight, so both find the
      same line. FRM can gain only if some rows are more sensitive to a change of the function than others.]] } },
  { pane = "errors", knobs = { slope_share = 0 }, text = [[
    Real noise is usually a mixture. Your task: move noise into the slope until the two methods are about equally good,
    with errors within 10% of each other.]],
    task = {
      done = is_nearly_even,
      hint = "Leave the inputs spread out. ERM wins at 0 and FRM at 1, so try a share in between.",
      solution = { slope_share = 0.2 },
      because = measured [[
        With more of the noise in the slope FRM wins, and with less ERM does. Neither is better in general: the winner
        is the one whose assumption about the noise is nearer to the truth.]],
    } },
}
