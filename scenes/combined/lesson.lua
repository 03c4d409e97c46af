-- The lesson of the combined scene.
local frm = require "frm"
local task = require "combined.task"

---@param run Run
---@param arm string
---@return string
local function error_of(run, arm)
  return frm.text.number(run.live:error(arm), 2)
end

---@param run Run
---@return integer place among task.ARMS of the one with the least error
local function best_arm(run)
  local errors = frm.lists.map(task.ARMS, function(arm) return run.live:error(arm.name) end)
  return math.floor((-frm.tensor(errors)):argmax():item())
end

---@param run Run
---@param arm string
---@return number size the root mean square of its slopes along the faint directions
local function faint_slopes(run, arm)
  return run.live:slopes(arm):slice(1, task.FEATURES + 1):square():mean():sqrt():item()
end

---@param run Run
---@return boolean
local function large_rows_are_noisier(run)
  local live = run.live
  local squares = live.noise:flatten():square():take(live.data.x:norm(2):argsort())
  local half = #squares // 2
  return squares:slice(1, half + 1):mean():item() > squares:slice(1, 1, half):mean():item()
end

return {
  {
    pane = "plain", knobs = { comparison = false }, notes = false,
    holds = function(run) return faint_slopes(run, "erm") > 0.1 and faint_slopes(run, "frm") > 0.1 end,
    text = [[We fit 20 slopes to 60 noisy rows, by empirical risk minimization (ERM, here least squares) and by
      functional risk minimization (FRM). The inputs vary mostly along directions 1 to 3, and only those have a true
      slope. Both methods also find slopes along the other 17, where they are fitting noise.]],
  },
  {
    pane = "regularized", replay = true, notes = false,
    holds = function(run) return faint_slopes(run, "erm_regularized") < faint_slopes(run, "erm") / 5 end,
    text = [[The regularizer is an auto-encoder: it learns to squeeze each of 2,000 unlabelled rows into 3 numbers, and
      to rebuild the row from them. The fits may use only those numbers. As it finds directions 1 to 3, the 17 false
      slopes shrink to nearly zero.]],
  },
  {
    pane = "rows", notes = false, holds = large_rows_are_noisier,
    text = [[FRM uses a different fact. Each row here has slopes of its own, so rows with large inputs have far more
      noise in y. ERM trusts every row equally. FRM expects this pattern, and gives the large rows less weight.]],
  },
  {
    pane = "errors", hide = { "ERM + reg.", "FRM + reg." },
    text = [[The dashed lines are the errors of ERM and FRM alone. The regularizer, reg. for short, can be added to
      either. Which of the four methods will end with the least error?]],
    ask = {
      choices = { "ERM", "FRM", "ERM + reg.", "FRM + reg." }, answer = best_arm,
      because = function(run)
        return ([[Here ERM goes from %s to %s, and FRM from %s to %s. Over the manual's 1,000 draws, FRM + reg. has
          0.29 of the error of ERM + reg., and 0.12 of FRM's. The two mend different faults, so their gains add up.]])
          :format(error_of(run, "erm"), error_of(run, "erm_regularized"), error_of(run, "frm"),
            error_of(run, "frm_regularized"))
      end,
    },
  },
  {
    pane = "errors",
    text = [[This data was built to suit both methods, and each rests on an assumption. Break the regularizer's: turn
      the knobs until FRM + reg. has twice the error of FRM alone.]],
    task = {
      done = function(run) return run.live:error "frm_regularized" > 2 * run.live:error "frm" end,
      hint = "Raise outside, so that the faint directions matter, and add labels so that FRM alone can learn them.",
      solution = { outside = 0.5, labels = 250 },
      because = function(run)
        return ([[FRM + reg. has an error of %s, against %s alone. The auto-encoder keeps the directions that vary
          most, and never sees y. What it throws away, no number of labels can bring back.]])
          :format(error_of(run, "frm_regularized"), error_of(run, "frm"))
      end,
    },
  },
  {
    pane = "share", knobs = { comparison = true },
    text = [[FRM's assumption can fail too. These errors are means over many draws. On the right all the noise is in
      the slopes, as FRM expects, and on the left it is all added to y, as ERM expects. Look for where the curves of
      ERM and FRM cross. Neither paper ran this experiment.]],
  },
}
