-- The lesson of the resnet scene. Its figures over ten seeds are those of docs/networks.md.
local frm = require "frm"
local Live = require "resnet.live"

local CLEAR_LEAD = 5 -- in points of accuracy

---@param run Run
---@return integer choice
local function verdict(run)
  local lead = run.live:accuracy "frm" - run.live:accuracy "erm"
  if math.abs(lead) <= CLEAR_LEAD then return 2 end
  return lead > 0 and 1 or 3
end

---@param run Run
---@return number? ratio of the greatest weight to the least, once there are weights
local function range_of_weights(run)
  local weights = run.live.weights
  return weights and (weights:max() / weights:min()):item()
end

---@type LessonStep[]
return {
  {
    pane = "learning", knobs = { comparison = false }, hide = { "FRM" },
    text = [[The network ResNet-18 has eleven million weights, and has already learned from a million photographs. It
      now learns ten classes from only 160 labelled pictures. The curve shows the usual method, empirical risk
      minimization (ERM). How will functional risk minimization (FRM) do?]],
    ask = {
      choices = { "Over 5 points better", "Within 5 points", "Over 5 points worse" },
      answer = function(run) return run.finished and verdict(run) or nil end,
      because = function(run)
        return ([[In this short run FRM gets %.0f%% right, and ERM %.0f%%. They are scored on only %d pictures, so even
          ten points either way can be luck.]]):format(run.live:accuracy "frm", run.live:accuracy "erm", Live.UNSEEN)
          .. (run.has_network and "" or " ResNet-18 has not been downloaded, so a tiny untrained network stood in.")
      end,
    },
  },
  {
    pane = "trusted", beside = "doubted", holds = function(run) return range_of_weights(run) > 1 end,
    text = function(run)
      local ratio = range_of_weights(run)
      return [[FRM imagines that each picture was labelled by a slightly different network. If such a small change would
        move the answer far, then a mistake on that picture is easily explained, and it gets little weight.]]
        .. (ratio and (" Here the most trusted picture has %s times the weight of the least trusted.")
          :format(frm.text.number(ratio, 2)) or " The weights appear when training ends.")
    end,
  },
  {
    pane = "doubted",
    text = [[A low weight does not mean that a label is wrong. It means that the network's answer for that picture is
      unsteady. Look further along the ranking, on page 5 or later.]],
    task = {
      done = function(run) return run.knobs.page >= 5 end, solution = { page = 5 },
      hint = "Choose the page knob, and press the right arrow.",
      because = [[The weights at the top of the pane are now nearer to 1, which is their mean. Only the pictures at the
        two ends of the ranking are treated very differently from how ERM treats them.]],
    },
  },
  {
    pane = "accuracy", knobs = { comparison = true },
    text = [[One short run proves little, so the full experiment is longer, and fills in slowly. Over the manual's ten
      runs, ERM names 76.0% of the test pictures rightly and FRM 74.9%. So FRM is affordable here, at under twice ERM's
      time, but it is slightly worse. Nothing says that the noise in these labels is of the kind that FRM assumes.]],
  },
}
