-- The lesson of the classify scene. It is checked against the live run, so it never waits for the many draws.
local frm = require "frm"

local RARE = 10 -- per cent
local NEARLY_BEST = 10 -- percentage points of error above the true classifier's
local EXACT = 0.02 -- what counting can tell apart, in probability

---@param run Run
---@return number percentage of the furthest points that lie in the wrong region
local function far_strays(run)
  return run.live.strays[#run.live.strays]:item()
end

---@param run Run
---@return number percentage of the nearest points that do
local function near_strays(run)
  return run.live.strays[1]:item()
end

---@param run Run
---@return string sentence on the two methods' errors with four classes, over the draws so far
local function measured(run)
  local point = { classes = 4, noise = run.knobs.noise }
  local erm = run.sweep:mean("erm", point)
  if erm.count == 0 then return "The marks will appear as the draws are made." end
  return ("With four classes, after %s, it is %.1f%% for ERM and %.1f%% for FRM.")
    :format(frm.text.count(erm.count, "draw"), erm.mean, run.sweep:mean("frm", point).mean)
end

---@param run Run
---@return Tensor gaps of FRM's formula from the counted chances
local function gaps(run)
  local chances = run.live:chances()
  return chances.approximate - chances.counted
end

---@type LessonStep[]
return {
  {
    pane = "erm", replay = true,
    text = [[
      Now we predict a class, shown by a colour, from two inputs. ERM (empirical risk minimization) gives each class a
      linear score, and lowers the cross-entropy loss. Each region is where one class scores highest. We will compare it
      with FRM (functional risk minimization).]],
    formula = "a class's score = weight1 * x1 + weight2 * x2 + bias",
    holds = function(run) return run.live:error "erm" < run.live.least_error + NEARLY_BEST end,
  },
  {
    pane = "strays", knobs = { view = "details" }, hide = { "further out" },
    text = [[
      Each point was labelled by its own classifier, whose weights are noisy, so some points stray into another class's
      region. Compared with points near the centre, how often do the furthest points stray?]],
    ask = {
      choices = { "Far less often", "About as often" },
      answer = function(run) return far_strays(run) < near_strays(run) / 2 and 1 or 2 end,
      because = function(run)
        return ([[%.0f%% of the nearest points stray, and %.0f%% of the furthest. Noise in the weights turns the borders
          about the centre, and a turn sweeps over far points as readily as near ones.]])
          :format(near_strays(run), far_strays(run))
      end,
    },
  },
  {
    pane = "frm",
    text = function(run)
      return ([[Cross-entropy assumes that far points are sure, so a far stray costs ERM a lot. FRM asks how much the
        weights must change to put a point right, which for a far stray is little. The gain is too small to see in one
        data set: here ERM gets %.1f%% of new points wrong, and FRM %.1f%%.]])
        :format(run.live:error "erm", run.live:error "frm")
    end,
  },
  {
    pane = "errors", hide = { "one against rest" },
    text = function(run)
      return [[One data set proves nothing, so this pane averages many. Even the true regions get the strays wrong, so
        it shows only each method's extra error. Lower is better. ]] .. measured(run)
    end,
  },
  {
    pane = "strays", knobs = { view = "details" },
    text = [[
      Now make cross-entropy's assumption true. Find the knob that makes far points sure, so that fewer than 10% of the
      furthest points stray.]],
    task = {
      done = function(run) return far_strays(run) < RARE end,
      hint = "Noise in the bias shifts a border by the same distance everywhere, so it seldom reaches far points.",
      solution = { noise = "bias" },
      because = "A noisy bias is noise added to the scores, which is what cross-entropy assumes.",
    },
  },
  {
    pane = "errors", knobs = { noise = "bias" }, hide = { "one against rest" },
    text = function(run)
      return ([[Here is the extra error when the biases are noisy. %s As with lines, FRM helps when the noise is in the
        weights, and not when it is added to the output.]]):format(measured(run))
    end,
  },
  {
    pane = "approximation", knobs = { view = "details" },
    text = function(run)
      return ([[FRM needs the chance that a noisy classifier gives each point its class. Its formula treats all the
        rival classes as one, which is exact only for two classes. We checked it by counting over random classifiers:
        with %d classes it is off by %.2f on average, and dots below the line are too low.]])
        :format(run.knobs.classes, gaps(run):abs():mean():item())
    end,
    holds = function(run) return gaps(run):mean():item() < -EXACT end,
  },
}
