-- One short training of a classifier of sentence pairs. It takes only the shortest pairs, which are quick to learn
-- from and to read on screen.
local comparison = require "paraphrase.comparison"
local Encoder = require "paraphrase.encoder"
local frm = require "frm"
local made_up = require "paraphrase.made_up"
local methods = require "paraphrase.methods"
local sources = require "paraphrase.sources"

---@alias LivePart "train"|"test"

---@class ParaphraseLive
---@field method table as methods.named gives it
---@field parts table<LivePart, PairPart>
---@field steps integer[] at which the chances were recorded
---@field chances table<LivePart, Tensor[]> at each of those, the chance that it gives each pair of being a paraphrase
---@field training? Training|Staged absent while its encoder is still being pre-trained
---@field private setting? PairSetting
---@field private run Run
local Live = { PAIRS = 48, STEPS = 40 }
Live.__index = Live

local MADE_UP_PAIRS = 16 -- to train on; they are so alike that more would take longer to tell apart
local RECORD_EVERY = 4 -- steps
local CANDIDATE = { factor = 3, weight = 1e-3 } -- the sweep's highest rate, as the run is short, and its lowest weight

---@param run Run
---@return table<LivePart, PairPart>
local function choose_pairs(run)
  if run.pairs then
    return { train = sources.shortest(run.pairs.pool, Live.PAIRS), test = sources.shortest(run.pairs.test, Live.PAIRS) }
  end
  local rng = run.rng:child "live"
  return { train = made_up(MADE_UP_PAIRS, rng:child "train"), test = made_up(Live.PAIRS, rng:child "test") }
end

---@param run Run
---@return ParaphraseLive
function Live.new(run)
  local self = setmetatable({
    run = run, method = methods.named(run.knobs.method), parts = choose_pairs(run), steps = {},
    chances = { train = {}, test = {} },
  }, Live)
  self:begin_if_ready()
  return self
end

---A random encoder has nothing to wait for, and needs only the words of these few pairs.
---@private
---@return Bert? bert nil if there are no pre-trained weights yet
function Live:find_bert()
  local run = self.run
  if run.loaded then return run.loaded.bert end
  if run.folder and not run.encoder then return comparison.load_bert(run) end
  if self.method.pretrained then return run.encoder and run.encoder.record and comparison.load_bert(run) end
  local sentences = sources.sentences(self.parts.train)
  for _, sentence in ipairs(sources.sentences(self.parts.test)) do table.insert(sentences, sentence) end
  return frm.bert.new(Encoder.CONFIG, { tokenizer = frm.bert.vocabulary(sentences), seed = run.rng:child "live" })
end

---@param bert Bert
---@param part PairPart
---@return Dataset padded no further than its longest pair
local function encoded(bert, part)
  local rows = bert.tokenizer:encode(part.pairs, bert.config.max_position_embeddings)
  return frm.dataset { x = methods.without_padding(rows), y = part.classes }
end

---@private
function Live:begin_if_ready()
  local bert = self:find_bert()
  if not bert then return end
  local data = { train = encoded(bert, self.parts.train), test = encoded(bert, self.parts.test) }
  local candidate = {
    rate = CANDIDATE.factor * methods.usual_rate(self.method, bert),
    weight = self.method.p and CANDIDATE.weight,
  }
  self.setting = methods.prepare(self.method, bert, data, self.run.rng:child "live")
  self.training = self.setting.begin(candidate, Live.STEPS)
  self:record()
end

---@param part LivePart
---@param rows? integer[] by default all
---@return Tensor chances that those pairs are paraphrases, by the model as it stands
function Live:judge(part, rows)
  local inputs = self.setting.data[part].x
  local logits = self.setting.forward(self.training:model(), rows and inputs:take(rows) or inputs)
  return logits:softmax(2):column(methods.PARAPHRASE):flatten()
end

---@private
function Live:record()
  table.insert(self.steps, self.training:steps())
  for part, history in pairs(self.chances) do table.insert(history, self:judge(part)) end
end

---While it waits for its encoder it helps to pre-train it, since `frmlab run` does no other work until the last step.
---@return boolean finished
function Live:step()
  if not self.training then
    if not self.run.encoder then return true end
    if self.run.encoder:advance() then self:begin_if_ready() end
    return false
  end
  local finished = self.training:advance(1)
  if finished or self.training:steps() % RECORD_EVERY == 0 then self:record() end
  return finished
end

---@param part LivePart
---@param threshold number the least chance at which it answers "same"
---@param record? integer by default the latest
---@return { accuracy: number, f1: number }
function Live:score(part, threshold, record)
  local says_same = self.chances[part][record or #self.steps]:ge(threshold)
  return methods.score(says_same:where(methods.PARAPHRASE, 1), frm.tensor(self.parts[part].classes))
end

---@return { accuracy: number, f1: number } scores on the new pairs, of always answering "same"
function Live:always()
  local classes = frm.tensor(self.parts.test.classes)
  return methods.score(frm.full(classes:shape(), methods.PARAPHRASE), classes)
end

return Live
