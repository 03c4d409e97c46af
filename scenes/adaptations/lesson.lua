-- The lesson of the adaptations scene.
local fourier = require "adaptations.fourier"
local frm = require "frm"
local panes = require "adaptations.panes"

local size = fourier.size

local ENOUGH_DRAWS = 20 -- to tell which of the two distances is usually the smaller
local SHRUNK = 0.75

---@param run Run
---@param risk string
---@return number distance from the centre to that risk's fit
local function centre_from(run, risk)
  return size(fourier.curve(run.hyper.centre) - fourier.fitted(run.data, risk))
end

---@param run Run
---@return integer nearer_erm the draws so far on which the smooth part is nearer to ERM's fit than to FRM's
---@return integer draws
local function count_nearer_erm(run)
  local to_erm, to_frm = panes.distances(run)
  return math.floor(frm.tensor(to_erm):lt(frm.tensor(to_frm)):sum():item()), #to_erm
end

---@param run Run
---@return number height of the smooth part, as a share of the small model's fit
local function smooth_height(run)
  return size(run.stable) / size(fourier.fitted(run.data, "erm"))
end

---@type LessonStep[]
return {
  {
    pane = "explicit", knobs = { point = 1 },
    text = [[
      ERM (empirical risk minimization) lets one curve miss the points. FRM (functional risk minimization) gives each
      point its own curve, which passes exactly through it. Here is the ringed point's: the central curve, bent as
      little as possible. Turn the knob called shown point to see the others.]],
    holds = function(run)
      local row = panes.chosen_row(run)
      return fourier.misses(run.data, fourier.curve(run.hyper.adapted[row]))[row]:item() < 0.02
    end,
  },
  {
    pane = "explicit", replay = true,
    text = [[
      To find the centre, we repeat two moves. Each point bends the centre just enough to fit itself, and then the
      centre moves to the average of all those curves. Where does the centre come to rest?]],
    ask = {
      choices = { "At the least-squares fit", "At FRM's weighted fit" },
      answer = function(run) return centre_from(run, "erm") < centre_from(run, "frm") and 1 or 2 end,
      because = function(run)
        return ([[It ends %.3f from FRM's fit, and %.3f from the least-squares fit. So "the smallest change for each
          point" and "least squares with FRM's weights" are two descriptions of one method.]])
          :format(centre_from(run, "frm"), centre_from(run, "erm"))
      end,
    },
  },
  {
    pane = "implicit", hide = { "centre" },
    text = [[
      There is another way to pass through every point. Our curve had 5 weights. Add 396 faint, fast waves, and plain
      ERM can fit all the points with a single curve. It does so with a smooth part that follows the trend, plus a
      narrow spike at each point.]],
    holds = function(run)
      local function median_miss(values) return fourier.misses(run.data, values):quantile(0.5):item() end
      return median_miss(run.stable + run.spiky) < median_miss(run.stable) / 2
    end,
  },
  {
    pane = "draws", hide = { "a draw" },
    text = [[
      The FRM paper suggests that the spikes act like each point's own change, so that a huge model does FRM without
      being told to. We can test that on many draws. Is its smooth part usually nearer to the small model's ERM fit, or
      to its FRM fit?]],
    ask = {
      choices = { "Nearer to ERM", "Nearer to FRM" },
      answer = function(run)
        local nearer_erm, draws = count_nearer_erm(run)
        if draws >= ENOUGH_DRAWS then return nearer_erm > draws / 2 and 1 or 2 end
      end,
      because = function(run)
        return ([[It is nearer to ERM on %d of %d draws (the dots above the diagonal), so the suggestion fails here. A
          spike costs the same at every point, so all points count equally, as in ERM.]]):format(count_nearer_erm(run))
      end,
    },
  },
  {
    pane = "draws",
    text = [[
      FRM counts a point for less where the curve can easily bend to reach it. If that is the whole difference, then
      a huge model should imitate FRM once its spikes are cheaper at those same places. Try it.]],
    task = {
      done = function(run)
        local nearer_erm, draws = count_nearer_erm(run)
        if draws >= ENOUGH_DRAWS then return nearer_erm < draws / 2 end
      end,
      hint = "Turn the knob called spike cost.", solution = { cost = "spread" },
      because = [[
        Most dots now lie below the diagonal. A huge model can do what FRM does, but only if its extra weights happen
        to be built that way.]],
    },
  },
  {
    pane = "implicit",
    text = function(run)
      return ([[A huge model predicts well between the points only if its smooth part does the work. That part is now
        %.0f%% as tall as the least-squares fit. Turn the knob spikes until it falls below %.0f%%.]])
        :format(100 * smooth_height(run), 100 * SHRUNK)
    end,
    task = {
      done = function(run) return smooth_height(run) < SHRUNK end,
      hint = "Stronger extra waves make spikes cheaper, so turn spikes up.",
      solution = { spikes = 10 },
      because = [[
        The fit still passes through every point, but between them it sags towards zero. Fitting the training points
        perfectly says nothing about new ones.]],
    },
  },
}
