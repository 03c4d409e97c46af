-- The lesson of the paraphrase scene.
local frm = require "frm"
local methods = require "paraphrase.methods"

local GOOD, FAIR = 85, 70 -- percent

---@param run Run
---@param part LivePart
---@return { accuracy: number, f1: number }
local function score(run, part)
  return run.live:score(part, run.knobs.threshold)
end

---@param run Run
---@return integer choice
local function how_well(run)
  local accuracy = score(run, "test").accuracy
  if accuracy > GOOD then return 1 end
  return accuracy >= FAIR and 2 or 3
end

---@param run Run
---@return boolean
local function misses_no_paraphrase(run)
  local is_same = frm.tensor(run.live.parts.test.classes):eq(methods.PARAPHRASE)
  local says_different = run.live:judge("test"):lt(run.knobs.threshold)
  return (is_same * says_different):sum():item() == 0
end

return {
  {
    pane = "pairs", knobs = { method = "random", comparison = false }, notes = false,
    text = [[Do sentences A and B say the same thing? A small language model, of the kind called BERT, reads both and
      gives the chance that they do. It starts from random weights and learns from a few labelled pairs. These are
      new pairs, which it does not learn from. The pair knob shows others.]],
  },
  {
    pane = "learning", hide = { "new pairs" },
    text = function(run)
      return ([[The model now gets %.0f%% of its %d training pairs right. The dashed line is the score on new pairs of
        always answering yes, the same. How many new pairs will the model get right in the end?]])
        :format(score(run, "train").accuracy, #run.live.parts.train.pairs)
    end,
    ask = {
      choices = { ("Over %d%%"):format(GOOD), ("%d to %d%%"):format(FAIR, GOOD), ("Under %d%%"):format(FAIR) },
      answer = how_well,
      because = function(run)
        return ([[It gets %.0f%%, and always answering yes gets %.0f%%. A model this flexible can learn a few pairs by
          heart, but a few pairs cannot teach it English.]])
          :format(score(run, "test").accuracy, run.live:always().accuracy)
      end,
    },
  },
  {
    pane = "pairs", knobs = { threshold = 0.9 },
    text = [[The paper also reports F1, a score that rewards finding the pairs that are the same without false alarms.
      The model says same when its chance reaches the threshold. Turn that knob until it misses no such pair.]],
    task = {
      done = misses_no_paraphrase, solution = { threshold = 0 },
      hint = "A lower threshold makes it say same more often.",
      because = function(run)
        return ([[Its F1 is now %.0f, and always answering yes scores %.0f. On the real corpus's whole test set that
          answer has an F1 of 79.9 and is right 66.5%% of the time, so scores near those show no skill.]])
          :format(score(run, "test").f1, run.live:always().f1)
      end,
    },
  },
  {
    pane = "pretraining", knobs = { comparison = true },
    text = [[The paper's remedy is to learn English first from text without labels, by guessing hidden words. This is
      called pre-training, and it acts as a regularizer. It takes minutes, and is then kept. Where the curve is below
      the dashed line, the model guesses better than it could from word counts alone.]],
  },
  {
    pane = "accuracy", knobs = { comparison = true },
    text = [[The paper's pre-trained BERT beats a random one by 11.4 points. This small one gains only 0.4 in the
      manual's full run, since it has 2 layers and has read little. The real BERT has 12 and read billions of words.
      Given all the pairs, it got 83% right here, and from a random start only 66%.]],
  },
}
