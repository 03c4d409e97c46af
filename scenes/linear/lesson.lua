-- The lesson of the linear scene. It is checked against the live run, so it never waits for the many draws.
local frm = require "frm"
local problems = require "linear.problems"

local HEAVY = problems.HEAVY
local SMALL_GAIN = 1.25 -- a ratio of errors

---@param run Run
---@param risk string
---@param problem string
---@return string sentence on the two ends of the risk's curve, over the draws so far
local function measured(run, risk, problem)
  local ends = frm.lists.map({ 0, 1 }, function(mix)
    return run.sweep:ratio({ "test erm", "test " .. risk }, { problem = problem, mix = mix })
  end)
  if ends[1].count == 0 or ends[2].count == 0 then return "The curve will appear as the draws are made." end
  local opening = run.sweep.done < run.sweep.total and "So far its" or "Its"
  return ("%s ratio is %.2f at the left and %.2f at the right."):format(opening, ends[1].mean, ends[2].mean)
end

---@param run Run
---@param problem string
---@return number range the weight of a row in the heaviest tenth, over that of one in the lightest tenth
local function range_of_weights(run, problem)
  local weights = run.live:sample(problem).weights
  return weights:quantile(0.9):item() / weights:quantile(0.1):item()
end

---@param run Run
---@return boolean
local function far_rows_are_noisier(run)
  local rows = run.live.seen
  local noise = (rows.y - problems.BY_NAME["1-D"].truth(rows.x)):abs()
  local is_far = rows.x:abs():gt(rows.x:abs():quantile(0.5))
  return (noise * is_far):sum():item() > 1.5 * (noise * (1 - is_far)):sum():item()
end

---@type LessonStep[]
return {
  {
    pane = "data", replay = true,
    text = [[
      Each of these rows has its own random slope, so the rows fan out: those far from x = 0 are the noisiest. ERM
      (empirical risk minimization) is least squares, and trusts all rows equally. FRM (functional risk minimization)
      trusts the far ones less.]],
    formula = "y = (slope + noise) * x + (offset + noise)",
    holds = far_rows_are_noisier,
  },
  {
    pane = "data",
    text = function(run)
      return ([[One data set can be lucky, so we average over all the noise that these rows might have had. ERM's error
        is then %.2f times FRM's. The knob slope share moves the noise between the slope and the offset. Turn it with
        the Left arrow key until ERM is the better method.]]):format(run.live:gain())
    end,
    task = {
      done = function(run) return run.live:gain() < 1 end,
      hint = "ERM assumes that all rows are equally noisy. Turn slope share down until the fan is gone.",
      solution = { share = 0 },
      because = "The far rows are hardly noisier than the near ones now, so FRM gives up good evidence for nothing.",
    },
  },
  {
    pane = "1-D", hide = { "adaptive", "train" },
    text = function(run)
      return [[This pane repeats that experiment on many data sets. At the left all the noise is in the offset, and at
        the right it is all in the slope. FRM is better where its curve is above 1. ]] .. measured(run, "frm", "1-D")
    end,
    formula = "ratio = ERM's test error / FRM's test error",
  },
  {
    pane = "1-D", hide = { "adaptive", "train" },
    text = [[
      Those errors were measured against the true line, which real data never show us. With all the noise in the slope,
      which method has the lower squared error on the rows that it was trained on?]],
    ask = {
      choices = { "ERM", "FRM" },
      hide = { "adaptive" },
      answer = function(run) return run.live.fits.erm.error < run.live.fits.frm.error and 1 or 2 end,
      because = [[
        ERM always does, because that is the very error that it minimizes. The dashed curve is the ratio of training
        errors, and it stays just below 1. To choose a method, test it on rows that it has not seen.]],
    },
  },
  {
    pane = "10-D", knobs = { view = "10-D" }, hide = { "FRM", "adaptive", "train" },
    text = [[
      Now each row has ten inputs instead of one, all spread evenly, and all ten slopes vary. Will FRM's lead over ERM
      grow or shrink?]],
    ask = {
      choices = { "It grows", "It shrinks" },
      hide = { "adaptive", "train" },
      answer = function(run) return run.live:sample("10-D").gain > run.live:gain() and 1 or 2 end,
      because = function(run)
        return ([[On one such set of rows, the average ratio is only %.2f, against %.2f with one input. The FRM paper
          reports 4 here, which we do not find with these inputs. The next step shows why.]])
          :format(run.live:sample("10-D").gain, run.live:gain())
      end,
    },
    holds = function(run) return run.live:sample("10-D").gain < SMALL_GAIN end,
  },
  {
    pane = "weights", knobs = { view = "10-D" },
    text = [[
      FRM differs from ERM only by its weights. With ten even inputs, all rows lie about equally far from the centre, so
      their weights are nearly equal: the 10-D curve is the flattest. With heavy tails, a few rows lie very far out, and
      the weights differ widely.]],
    formula = "weight: in proportion to 1 / (1 + squared distance from the centre)",
    holds = function(run)
      return range_of_weights(run, "10-D") < range_of_weights(run, "1-D")
        and range_of_weights(run, "1-D") < range_of_weights(run, HEAVY)
    end,
  },
  {
    pane = "10-D-heavy", knobs = { view = "10-D" }, hide = { "adaptive", "train" },
    text = function(run)
      return ([[With heavy tails, FRM has much to gain and much to lose. %s So FRM beats ERM when the noise is in
        the slopes, and the more the rows differ in how far out they lie, the larger its lead.]])
        :format(measured(run, "frm", HEAVY))
    end,
    holds = function(run) return run.live:sample(HEAVY).gain > 2 end,
  },
  {
    pane = "10-D-heavy", knobs = { view = "10-D" }, hide = { "train" },
    text = function(run)
      return [[What if you do not know where the noise is? Adaptive FRM estimates that from the rows, and sets its
        weights to match, so that it need not lose where ERM's assumption is true. ]]
        .. measured(run, "adaptive", HEAVY)
    end,
  },
}
