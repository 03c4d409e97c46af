-- The lesson of the losses scene. It opens the course, so it assumes nothing, not even the keys.
local line = require "losses.line"
local noises = require "losses.noises"

local FITS = { "ERM, squared", "ERM, absolute" }
local NEAR = 0.1 -- one notch of the slope
local MATCH = 0.01 -- the largest gap between a counted share and its curve

---@param name string of a noise
---@return fun(run: Run): boolean
local function bars_match_curve(name)
  return function(run)
    local gaps = noises.counted(run, name) - noises.expected(run, name)
    return gaps:abs():max():item() < MATCH
  end
end

---@param run Run
---@param name string of a noise
---@return number share in the outermost bin
local function tail(run, name)
  return noises.counted(run, name)[1]:item()
end

---@type LessonStep[]
return {
  {
    pane = "fit", hide = FITS,
    text = [[
      What is a loss? We want a line that predicts y from x. This line misses each point by the length of an upright
      stick. A loss is a rule that turns each miss into a penalty, and the usual rule is to square it. Press n for the
      next step of this lesson, or Shift-N to go back.]],
    formula = "loss = (y - prediction)^2, where prediction = slope * x",
  },
  {
    pane = "fit", hide = FITS,
    text = function(run)
      return ([[A good line has a low loss on average over the points. Yours has %.2f. Press the Right and Left arrow
        keys to turn its slope, and bring the average loss as low as it will go.]])
        :format(line.risk(run, run.knobs.slope))
    end,
    task = {
      done = function(run) return math.abs(run.knobs.slope - line.slope(run, "squared")) <= NEAR end,
      hint = "Make the sticks short. If another knob turns, press Up until the slope is chosen.",
      solution = { slope = 2 },
      because = "That is the best slope, or very near it. You have just done least squares by hand.",
    },
  },
  {
    pane = "risk", hide = { "ERM, absolute" }, replay = true,
    text = [[
      This curve is the average loss of every slope, and the square walks down to its lowest point. The average loss on
      the data is called the empirical risk, so the method is called empirical risk minimization, or ERM. Least squares
      is ERM with the squared loss.]],
    holds = function(run)
      local best = line.slope(run, "squared")
      return line.risk(run, best) < math.min(line.risk(run, best - 0.02), line.risk(run, best + 0.02))
    end,
  },
  {
    pane = "fit", hide = { "your line" }, knobs = { slope = 2 },
    text = [[
      ERM works with any loss. The absolute loss is the size of the miss, without squaring. Suppose that the last point
      had been measured wrongly, far too low. Which loss lets it drag the line further down?]],
    ask = {
      choices = { "The squared loss", "The absolute loss" },
      knobs = { outlier = 10 }, hide = { "your line" },
      answer = function(run) return line.pull(run, "squared") > line.pull(run, "absolute") and 1 or 2 end,
      because = function(run)
        return ([[The slope fell by %.2f under the squared loss, and by %.2f under the absolute loss. A miss of 10
          costs 100 when it is squared, so that line bends to avoid it. Which loss is right? That depends on the
          noise.]]):format(line.pull(run, "squared"), line.pull(run, "absolute"))
      end,
    },
  },
  {
    pane = "squared",
    text = [[
      Noise is the random part of y, which no line can predict. The bars count the misses that bell-shaped (Gaussian)
      noise causes. The curve is exp(-loss) for the squared loss, and it matches them. So the line with the least
      squared loss is the most likely line, if the noise is Gaussian.]],
    formula = "the chance of a miss is in proportion to exp(-loss)",
    holds = bars_match_curve "squared",
  },
  {
    pane = "l1", knobs = { view = "noises" },
    text = [[
      The absolute loss matches another noise, called Laplace noise, in which large misses are far more common. That is
      why the wrong point bothered it less. Each loss has its own noise in this way: choosing a loss is choosing a
      noise.]],
    formula = "loss = |y - prediction|",
    holds = function(run) return bars_match_curve "l1"(run) and tail(run, "l1") > 3 * tail(run, "squared") end,
  },
  {
    pane = "cross-entropy", knobs = { view = "noises" },
    text = [[
      The same is true when we predict a class, such as cat or dog. The model gives each class a score. Add noise of a
      kind called Gumbel to the scores, and pick the highest. Each class then wins just as often as exp(-loss) says,
      for the usual loss on classes, the cross-entropy.]],
    holds = bars_match_curve "cross-entropy",
  },
  {
    pane = "error-rate", knobs = { view = "noises" },
    text = [[
      Even counting mistakes matches a noise, as here. All four noises are added to the model's output, and are the same
      for every point. But what if each point had its own slope? Then far points would be noisier than near ones.
      Functional risk minimization (FRM) is made for that, and the lesson on houses shows how.]],
    holds = bars_match_curve "error-rate",
  },
}
