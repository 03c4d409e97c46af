-- The lesson of the cnn scene. Its figures over 60 seeds are those of docs/experiments.md.
local task = require "cnn.task"

local CLOSE_FIT = 0.05 -- a mean squared error, where the labels' variance is 1

---@param run Run
---@param method string
---@return number error the mean squared error on all eight labels, whatever their signs
local function misfit(run, method)
  local labels = run.live.problem.y:slice(1, 1, task.LABELS):flatten()
  return (run.live:outputs(method, task.LABELS) - labels):square():mean():item()
end

---@param run Run
---@param method string
---@return number percent the size of the first layer's change, over that of its starting weights
local function filters_moved(run, method)
  local start = run.live.problem.start.params[1].weight
  local change = run.live.learners[method].model.params[1].weight - start
  return 100 * (change:norm() / start:norm()):item()
end

---@param run Run
---@return string
local function comparison_so_far(run)
  local ratio = run.sweep:ratio("error", { setting = "base", method = "frm" }, { method = "erm" })
  if ratio.count < 2 then return "" end
  return (" The %d seeds on screen give %.2f."):format(ratio.count, ratio.mean)
end

---@type LessonStep[]
return {
  { pane = "images",
    text = [[
      A small convolutional network must predict one number for each image, and is given only these eight labelled
      examples. The labels come from a hidden network, whose weights vary a little from image to image. Such noise is
      what functional risk minimization (FRM) assumes.]] },
  { pane = "outputs", replay = true,
    text = [[
      Bars are labels, and only errors on the positive ones count. Empirical risk minimization (ERM) minimizes just that
      error, so it fits the positive training labels and ignores the rest. FRM moves towards all eight, by seeking
      weights that need only a small change to fit each.]],
    holds = function(run) return run.live:error("erm", "train") < 0.01 end },
  { pane = "filters",
    text = function(run)
      return ([[The first layer slides four small filters over the image. Both networks start from the same random
        filters, and the rows called change show what training has added. ERM has moved them by %.0f%% of their size,
        and FRM by %.0f%%. Press w to watch it again.]]):format(filters_moved(run, "erm"), filters_moved(run, "frm"))
    end },
  { pane = "training", hide = { "ERM", "FRM" },
    text = [[
      ERM's error on the training images falls to almost 0. The grey line is the error of a lazy rule that always
      answers 0. Where will ERM's error on 300 new images end?]],
    holds = function(run) return run.live:error("erm", "train") < 0.01 end,
    ask = {
      choices = { "Nearer to 0", "Nearer to the grey line" },
      answer = function(run) return run.live:error("erm", "test") > run.live.zero / 2 and 2 or 1 end,
      because = function(run)
        local live = run.live
        return ([[On new images ERM's error is %.2f and FRM's is %.2f, while always answering 0 gives %.2f. One run is
          noisy, but over 60 seeds the three were 0.40, 0.47 and 0.51. Neither method learns much from eight labels.]])
          :format(live:error("erm", "test"), live:error("frm", "test"), live.zero)
      end,
    } },
  { pane = "outputs",
    text = function(run)
      return ([[Perhaps FRM was not trained hard enough: its mean squared error on the eight training labels is %.2f.
        Bring that below %.2f, so that its markers sit on the first eight bars.]]):format(misfit(run, "frm"), CLOSE_FIT)
    end,
    task = {
      done = function(run) return misfit(run, "frm") < CLOSE_FIT end,
      hint = "Raise FRM's learning rate to about that of ERM.",
      solution = { frm_rate = 0.01 },
      because = function(run)
        return ([[FRM fits its training labels, and its error on new images is %.2f, against ERM's %.2f. A closer fit to
          eight noisy labels need not help. The low rate was chosen because it did best on validation images.]])
          :format(run.live:error("frm", "test"), run.live:error("erm", "test"))
      end,
    } },
  { pane = "errors", knobs = { comparison = true },
    text = function(run)
      return [[The paper reports that FRM's error is 0.65 times ERM's. That claim failed here: in our full experiment it
        was 1.17 times ERM's, and no variant of FRM came near the paper's figure. With settings chosen to imitate
        the paper's ERM, it was 1.10.]] .. comparison_so_far(run)
    end },
}
