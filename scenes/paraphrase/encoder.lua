-- The paraphrase scene's own small BERT: pre-trained once, resumably, and then kept in the user's cache.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local frm = require "frm"
local sources = require "paraphrase.sources"
local text = require "frm.base.text"

---@class EncoderRecord what is known of a finished pre-training
---@field format integer
---@field steps integer
---@field pieces integer in the corpus
---@field history { step: integer, loss: number }[]
---@field loss number on held-out text, with every chosen piece hidden
---@field unigram number the same, from the pieces' frequencies alone

---@class Encoder
---@field folder string which frm.bert.load reads, once `record` is there
---@field record? EncoderRecord
---@field pretraining? Pretraining
---@field unigram? number
---@field private knobs table
---@field private pool PairPart
---@field private corpus string[]
---@field private steps integer
---@field private seed integer
---@field private finish? fun(): EncoderRecord
local Encoder = { LENGTH = 96 }
Encoder.__index = Encoder

local FORMAT, PIECES, HELD_SHARE = 1, 8192, 0.02
local NEIGHBOURS = { -1, 1, -2, 2 } -- one for each head
local CONFIG = {
  hidden_size = 128, num_hidden_layers = 2, num_attention_heads = 4, intermediate_size = 512,
  max_position_embeddings = Encoder.LENGTH, hidden_dropout_prob = 0, attention_probs_dropout_prob = 0,
}
local OPTIONS = { batch = 16, rate = 2e-3, warmup = 200, schedule = "linear", clip = 1, weight_decay = 0.01 }

---@param knobs { corpus: string, vocab: string }
---@param pool PairPart
---@param steps integer
---@param seed integer
---@return Encoder
function Encoder.new(knobs, pool, steps, seed)
  local corpus, vocabulary = sources.corpus(knobs.corpus, pool), sources.vocabulary_file(knobs.vocab)
  local key = core.hash(table.concat({
    frm.json.encode { FORMAT, PIECES, CONFIG, OPTIONS, steps, seed, pool.pairs },
    vocabulary and files.read(vocabulary) or "", table.concat(corpus, "\n"),
  }, "\0"))
  local folder = ("%s/paraphrase-%s"):format(files.folder "cache", key)
  return setmetatable({
    folder = folder, knobs = knobs, pool = pool, corpus = corpus, steps = steps, seed = seed,
    record = core.path_kind(folder .. "/record.json") and files.json(folder .. "/record.json") or nil,
  }, Encoder)
end

---@param rows Tensor
---@param tokenizer Tokenizer
---@return Tensor counts of each piece, less those that frame a row
local function count_pieces(rows, tokenizer)
  local ids = rows:slice(2, 1, 1):flatten():astype "f64"
  return (ids:ne(tokenizer.numbers["[CLS]"]) * ids:ne(tokenizer.numbers["[SEP]"])):scatter(ids, 1, #tokenizer.pieces)
end

---From BERT's usual start, so small a model stays near the unigram loss for as long as we can train it. So positions
---start as waves, and each head of the first layer as the rotation of them that looks at one neighbour.
---@param bert Bert
---@param rng Rng
---@return Model encoder
local function attending_nearby(bert, rng)
  local width, size = CONFIG.hidden_size, CONFIG.hidden_size // #NEIGHBOURS
  local frequencies = (frm.range(size // 2) - rng:uniform { size // 2 }) * (2 * math.pi / size)
  local angles, queries, keys = frm.range(Encoder.LENGTH):unsqueeze(2) * frequencies, {}, {}
  for head, offset in ipairs(NEIGHBOURS) do
    local turn = frequencies * offset
    local cos, sin = frm.eye(size // 2) * turn:cos(), frm.eye(size // 2) * turn:sin()
    queries[head], keys[head] = frm.concat { frm.concat({ cos, -sin }, 2), frm.concat({ sin, cos }, 2) }, frm.eye(size)
  end
  local function weight(blocks) return { weight = frm.concat(blocks, 2):pad(1, 0, width - size) } end
  local waves = frm.concat({ angles:sin(), angles:cos() }, 2):pad(2, 0, width - size)
    * 4 * bert.config.initializer_range
  return bert.encoder:with { embeddings = { positions = waves },
    layers = { { query = weight(queries), key = weight(keys) } } }
end

---@private
function Encoder:begin()
  local rng = frm.rng(self.seed):child "encoder"
  local tokenizer = sources.tokenizer(self.knobs.vocab, axes.join(self.corpus, sources.sentences(self.pool)), PIECES)
  local rows = tokenizer:pack(self.corpus, Encoder.LENGTH)
  if #rows < 2 then check.fail("the corpus is too short: it takes at least %d pieces", 2 * Encoder.LENGTH) end
  local order, count = rng:permutation(#rows), math.ceil(HELD_SHARE * #rows)
  local held, seen = rows:take(order:slice(1, 1, count)), rows:take(order:slice(1, count + 1))
  local counts, held_counts = count_pieces(seen, tokenizer) + 1, count_pieces(held, tokenizer)
  local chances = (counts / counts:sum()):log()
  self.unigram = -((held_counts * chances):sum() / held_counts:sum()):item()

  -- Starting at the frequencies leaves the steps for what context adds.
  local bert = frm.bert.new(CONFIG, { tokenizer = tokenizer, seed = rng })
  bert = bert:with { h = attending_nearby(bert, rng), g = { bias = chances } }
  local checkpoint = self.folder .. "/progress.safetensors"
  core.make_folder(self.folder)
  self.pretraining = frm.pretraining(bert.encoder, frm.regularizers.masked_tokens(bert), seen,
    check.merge(OPTIONS, { steps = self.steps, seed = rng, checkpoint = checkpoint }))
  function self.finish()
    local trained = bert:with(self.pretraining:parts())
    local record = {
      format = FORMAT, steps = self.steps, pieces = #rows * (Encoder.LENGTH - 3), history = self.pretraining.history,
      loss = frm.regularizers.masked_tokens(trained, { kept = 0, swapped = 0 }):evaluate(trained.encoder, held,
        { batch = 16 }),
      unigram = self.unigram,
    }
    core.write_file(trained:save(self.folder) .. "/record.json", frm.json.encode(record))
    os.remove(checkpoint)
    return record
  end
end

---@return boolean finished
function Encoder:advance()
  if self.record then return true end
  if not self.pretraining then self:begin() end
  if self.pretraining:advance() then self.record = self.finish() end
  return self.record ~= nil
end

---@return string
function Encoder:progress()
  if not self.pretraining then return "reading the corpus" end
  return ("pre-training: step %s of %s"):format(text.count(self.pretraining:steps()), text.count(self.steps))
end

return Encoder
