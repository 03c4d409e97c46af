-- The paraphrase scene's own small BERT: pre-trained once, resumably, and then kept in the user's cache.
local frm = require "frm"
local sources = require "paraphrase.sources"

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
---@field steps integer
---@field private preparing? thread reads the corpus, a little at a time
---@field private knobs table
---@field private pool PairPart
---@field private corpus string[]
---@field private seed integer
---@field private bert? Bert as it starts
---@field private held? Tensor rows that pre-training never sees
---@field private pieces? integer
local Encoder = { LENGTH = 96 }
Encoder.__index = Encoder

local FORMAT = 1
local PIECES = 8192
local HELD_SHARE = 0.02
local FRAMING_PIECES = 3 -- in each row
local WAVE_HEIGHT = 4 -- of the positions at the start, over the usual spread of weights
local NEIGHBOURS = { -1, 1, -2, 2 } -- one for each head
local CONFIG = {
  hidden_size = 128, num_hidden_layers = 2, num_attention_heads = 4, intermediate_size = 512,
  max_position_embeddings = Encoder.LENGTH, hidden_dropout_prob = 0, attention_probs_dropout_prob = 0,
}
Encoder.CONFIG = CONFIG
local OPTIONS = { batch = 16, rate = 2e-3, warmup = 200, schedule = "linear", clip = 1, weight_decay = 0.01 }

local SLICE_SECONDS = 0.02 -- of reading the corpus, between looks at the keyboard
local RECORD = "/record.json"
local CHECKPOINT = "/progress.safetensors"

---@param path string
---@return EncoderRecord
local function read_record(path)
  local fine, record = pcall(frm.json.decode, frm.files.read(path))
  if not fine or type(record) ~= "table" then frm.fail("%s is damaged; remove it to pre-train again", path) end
  return record
end

---@param knobs { corpus: string, vocab: string }
---@param pool PairPart
---@param steps integer
---@param seed integer
---@return Encoder
function Encoder.new(knobs, pool, steps, seed)
  local corpus = sources.corpus(knobs.corpus, pool)
  local vocabulary = sources.vocabulary_file(knobs.vocab)
  local folder = frm.files.cache("paraphrase", {
    frm.json.encode { FORMAT, PIECES, CONFIG, OPTIONS, steps, seed, pool.pairs },
    vocabulary and frm.files.read(vocabulary) or "",
    table.concat(corpus, "\n"),
  })
  local self = { folder = folder, knobs = knobs, pool = pool, corpus = corpus, steps = steps, seed = seed }
  if frm.files.kind(folder .. RECORD) then self.record = read_record(folder .. RECORD) end
  return setmetatable(self, Encoder)
end

---@param rows Tensor
---@param tokenizer Tokenizer
---@return Tensor counts of each piece, less those that frame a row
local function count_pieces(rows, tokenizer)
  local ids = rows:slice(2, 1, 1):flatten():astype "f64"
  local is_text = ids:ne(tokenizer.numbers["[CLS]"]) * ids:ne(tokenizer.numbers["[SEP]"])
  return is_text:scatter(ids, 1, #tokenizer.pieces)
end

---@param angles Tensor
---@return Tensor matrix that turns each pair of a sine and a cosine by its angle
local function rotation(angles)
  local cos = frm.eye(#angles) * angles:cos()
  local sin = frm.eye(#angles) * angles:sin()
  return frm.concat { frm.concat({ cos, -sin }, 2), frm.concat({ sin, cos }, 2) }
end

---From BERT's usual start, so small a model stays near the unigram loss for as long as we can train it. So positions
---start as waves, and each head of the first layer as the rotation of them that looks at one neighbour.
---@param bert Bert
---@param rng Rng
---@return Model encoder
local function attending_nearby(bert, rng)
  local width = CONFIG.hidden_size
  local size = width // #NEIGHBOURS
  local frequencies = (frm.range(size // 2) - rng:uniform { size // 2 }) * (2 * math.pi / size)
  local angles = frm.range(Encoder.LENGTH):unsqueeze(2) * frequencies
  local waves = frm.concat({ angles:sin(), angles:cos() }, 2):pad(2, 0, width - size)
  local function side_by_side(block_of)
    return { weight = frm.concat(frm.lists.map(NEIGHBOURS, block_of), 2):pad(1, 0, width - size) }
  end
  local first_layer = {
    query = side_by_side(function(offset) return rotation(frequencies * offset) end),
    key = side_by_side(function() return frm.eye(size) end),
  }
  local positions = waves * WAVE_HEIGHT * bert.config.initializer_range
  return bert.encoder:with { embeddings = { positions = positions }, layers = { first_layer } }
end

---@private
---@param pause fun() lets other work go on
function Encoder:begin(pause)
  local rng = frm.rng(self.seed):child "encoder"
  local texts = frm.lists.merge(self.corpus)
  for _, sentence in ipairs(sources.sentences(self.pool)) do table.insert(texts, sentence) end
  local tokenizer = sources.tokenizer(self.knobs.vocab, texts, PIECES, pause)
  local rows = tokenizer:pack(self.corpus, Encoder.LENGTH, pause)
  if #rows < 2 then frm.fail("the corpus is too short: it takes at least %d pieces", 2 * Encoder.LENGTH) end
  self.pieces = #rows * (Encoder.LENGTH - FRAMING_PIECES)

  local order = rng:permutation(#rows)
  local held_rows = math.ceil(HELD_SHARE * #rows)
  self.held = rows:take(order:slice(1, 1, held_rows))
  local seen = rows:take(order:slice(1, held_rows + 1))
  local counts = count_pieces(seen, tokenizer) + 1
  local log_chances = (counts / counts:sum()):log()
  local held_counts = count_pieces(self.held, tokenizer)
  self.unigram = -((held_counts * log_chances):sum() / held_counts:sum()):item()
  pause()

  -- Starting at the frequencies leaves the steps for what context adds.
  local bert = frm.bert.new(CONFIG, { tokenizer = tokenizer, seed = rng })
  self.bert = bert:with { h = attending_nearby(bert, rng), g = { bias = log_chances } }
  local checkpoint = frm.files.make_folder(self.folder) .. CHECKPOINT
  local options = frm.lists.merge(OPTIONS, { steps = self.steps, seed = rng, checkpoint = checkpoint })
  self.pretraining = frm.pretraining(self.bert.encoder, frm.regularizers.masked_tokens(self.bert), seen, options)
end

---@private
function Encoder:finish()
  local trained = self.bert:with(self.pretraining:parts())
  local always_hidden = frm.regularizers.masked_tokens(trained, { kept = 0, swapped = 0 })
  local record = {
    format = FORMAT, steps = self.steps, pieces = self.pieces, history = self.pretraining.history,
    loss = always_hidden:evaluate(trained.encoder, self.held, { batch = OPTIONS.batch }), unigram = self.unigram,
  }
  frm.files.save(trained:save(self.folder) .. RECORD, frm.json.encode(record))
  os.remove(self.folder .. CHECKPOINT)
  self.record = record
end

---Reading a large corpus takes seconds, so it is done in slices.
---@private
function Encoder:prepare()
  local preparing = self.preparing or coroutine.create(function()
    local deadline = os.clock() + SLICE_SECONDS
    self:begin(function()
      if os.clock() < deadline then return end
      coroutine.yield()
      deadline = os.clock() + SLICE_SECONDS
    end)
  end)
  self.preparing = nil -- so that after an error it begins again
  local fine, problem = coroutine.resume(preparing)
  if not fine then error(problem, 0) end
  if not self.pretraining then self.preparing = preparing end
end

---@return boolean finished
function Encoder:advance()
  if self.record then return true end
  if not self.pretraining then self:prepare() end
  if not self.pretraining then return false end
  if self.pretraining:advance() then self:finish() end
  return self.record ~= nil
end

---@return string
function Encoder:state()
  if self.record then return "finished" end
  if not self.pretraining then return "reading the corpus" end
  return ("step %s of %s"):format(frm.text.count(self.pretraining:steps()), frm.text.count(self.steps))
end

---@return string
function Encoder:progress()
  return "pre-training: " .. self:state()
end

return Encoder
