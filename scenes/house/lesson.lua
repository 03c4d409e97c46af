-- The lesson of the house scene. Adaptive FRM is switched off until its last step.
local evidence = require "house.evidence"

local VILLA = evidence.VILLA
local BARGAIN = VILLA .. ":420:300" -- the villa, sold for about a quarter of its worth
local ROUNDING = 1e-6

---@param run Run
---@return boolean
local function villa_is_selected(run)
  return run.points.ids[evidence.largest(run)]:item() == run.knobs.selected
end

---@param run Run
---@param risk string
---@return string
local function percent_won(run, risk)
  return ("%.0f%%"):format(100 * evidence.wins(run, risk))
end

---@type LessonStep[]
return {
  {
    pane = "data", knobs = { adaptive = false }, hide = { "ERM", "FRM", "truth" },
    text = [[
      Each point is the sale of a house, and the one far to the right is a villa. We want a line that predicts the price
      from the area. We will compare two ways to choose it: ERM (empirical risk minimization), which here is least
      squares, and FRM (functional risk minimization).]],
    formula = "price = slope * area + offset",
    holds = function(run) return run.data.x:max():item() > 2 * run.mean_x end,
  },
  {
    pane = "data", knobs = { adaptive = false }, hide = { "FRM", "truth" }, replay = true,
    text = [[
      ERM assumes that all houses share one line, and that noise of the same size is added to every price. The band
      shows where it expects 90% of prices to fall, and is as wide for the villa as for a small flat. So ERM takes the
      villa's price very seriously.]],
    formula = "ERM makes the sum of (price - line(area))^2 as small as it can",
    holds = function(run) return math.abs(evidence.widening(run, "erm") - 1) < ROUNDING end,
  },
  {
    pane = "parameters", knobs = { adaptive = false, selected = VILLA, lines = true }, hide = { "ERM", "FRM", "truth" },
    text = [[
      In truth, each house has its own slope (its price per square metre) and its own offset. Each point of this plane
      is one choice of slope and offset, so it stands for a whole price line. The choices that fit one house exactly
      form a streak. The villa's streak is the steepest.]],
    formula = "the streak of one house: slope * its area + offset = its price",
    holds = villa_is_selected,
  },
  {
    pane = "parameters", knobs = { adaptive = false, selected = VILLA }, hide = { "truth" },
    text = [[
      FRM finds the line that needs the smallest change to fit each house. A change is small if it moves the predicted
      prices little. The crosses show each method's line once it is changed to fit the villa. ERM may change only the
      offset, straight up or down. FRM may change the slope too.]],
    holds = function(run)
      return villa_is_selected(run) and evidence.tilt(run, "erm") < ROUNDING and evidence.tilt(run, "frm") > ROUNDING
    end,
  },
  {
    pane = "data", knobs = { adaptive = false },
    text = [[
      A slight change of slope moves the villa's price a long way, so FRM expects that price to be noisy: its band is
      wide there. Suppose that the villa had sold for only 300. Whose line would it pull further?]],
    ask = {
      choices = { "ERM's", "FRM's", "Both equally" },
      knobs = { edits = BARGAIN },
      answer = function(run) return evidence.pull(run, "erm") > evidence.pull(run, "frm") and 1 or 2 end,
      because = function(run)
        return ([[ERM's slope moved by %.2f, and FRM's by %.2f. For a line, FRM is least squares with weights, and it
          gives the villa a weight of %.2f, where ERM gives every house 1.]])
          :format(evidence.pull(run, "erm"), evidence.pull(run, "frm"), run.fit.weights[evidence.largest(run)]:item())
      end,
    },
    holds = function(run) return evidence.widening(run, "frm") > 2 end,
  },
  {
    pane = "draws", knobs = { adaptive = false, draws = true },
    text = function(run)
      local score = (", as it is on %s of them"):format(percent_won(run, "frm"))
      if run.knobs.slope_noise == 0 then score = "" end -- the explanation gives it then
      return ([[One set of houses proves nothing, so this pane draws 1,000 sets. A draw counts to the right of 0 if
        FRM's line is nearer the true one%s. If all houses had the same slope, and only their offsets varied, who would
        win more often?]]):format(score)
    end,
    ask = {
      choices = { "ERM", "FRM" },
      knobs = { slope_noise = 0 },
      answer = function(run)
        local erm_wins = evidence.wins_at_least(run, "erm", 0.5)
        if erm_wins ~= nil then return erm_wins and 1 or 2 end
      end,
      because = function(run)
        return ([[ERM wins %s of these draws, because its assumption is now true. The villa's price is no noisier than
          the others, so it is the best evidence about the slope, and FRM wastes it.]]):format(percent_won(run, "erm"))
      end,
    },
  },
  {
    pane = "draws", knobs = { adaptive = false, draws = true },
    text = [[
      The slopes vary again. Make ERM win on three draws in four. Choose a knob with Up and Down, and turn it with Left
      and Right. Make ERM's assumption true, and FRM's as wrong as you can: the knob adapt says what FRM believes to
      vary.]],
    task = {
      done = function(run) return evidence.wins_at_least(run, "erm", 0.75) end,
      hint = "Turn slope noise down to 0. Then use adapt to tell FRM that only the slopes vary.",
      solution = { slope_noise = 0, adapt = "slope" },
      because = function(run)
        return ([[ERM wins %s of the draws. Neither method is better in itself. The winner is the one whose assumption
          about the noise is nearer the truth.]]):format(percent_won(run, "erm"))
      end,
    },
  },
  {
    pane = "data", knobs = { contour = "adaptive", selected = VILLA },
    text = [[
      So FRM wins when the slopes vary and a few houses are far from the rest, because it trusts those houses less. ERM
      wins when all prices are equally noisy. Adaptive FRM estimates from the houses which is the case. Try it: the
      villa is selected, so press j or k to move it, and watch the three lines.]],
    holds = villa_is_selected,
  },
}
