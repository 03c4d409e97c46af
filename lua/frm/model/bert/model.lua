-- A BERT: its encoder, the two heads that go with it, and its tokenizer.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local layers = require "frm.model.bert.layers"
local model = require "frm.model"
local nn = require "frm.model.nn"
local read_config = require "frm.model.bert.config"
local starts = require "frm.model.weights"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local weights = require "frm.model.bert.weights"

---@class frm.berts
local M = {}

---@class Bert
---@field config BertConfig
---@field encoder Model rows from tokenizer:encode to hidden states [rows, length, width]
---@field sentence Model the same parameters, to the state of [CLS] alone, [rows, width]; that takes less work
---@field pooler Model of that state
---@field predictor table the parameters that turn a state into logits of pieces
---@field tokenizer? Tokenizer
---@field save fun(self: Bert, folder: string): string from bert/folder.lua
local Bert = { __name = "bert" }
Bert.__index = Bert

local bert = { public = M, methods = Bert }

---@param config BertConfig
---@param params { encoder: table, pooler: table, predictor: table }
---@param tokenizer? Tokenizer
---@return Bert
function bert.assemble(config, params, tokenizer)
  if tokenizer and #tokenizer.pieces > config.vocab_size then
    check.fail("the vocabulary has %d pieces, but vocab_size is %d", #tokenizer.pieces, config.vocab_size)
  end
  local function encode_all(p, x, rng)
    return layers.encode(config, p, x, rng)
  end
  local function encode_first(p, x, rng)
    local first_places = create.ones({ #x, 1 }, x:dtype())
    return layers.encode(config, p, x, rng, first_places):squeeze(2)
  end
  local function pool(p, x)
    return layers.dense(p, x):tanh()
  end
  return setmetatable({
    config = config,
    tokenizer = tokenizer,
    encoder = model.public.model { params = params.encoder, forward = encode_all },
    sentence = model.public.model { params = params.encoder, forward = encode_first },
    pooler = model.public.model { params = params.pooler, forward = pool },
    predictor = params.predictor,
  }, Bert)
end

---@param config BertConfig
---@param rng Rng
---@param dtype Dtype
---@return Fill
function bert.fresh(config, rng, dtype)
  return function(slot)
    if slot.start ~= "normal" then return create[slot.start](slot.shape, dtype) end
    return rng:normal(slot.shape, nil, config.initializer_range, dtype)
  end
end

---A BERT with random weights, sized by a Hugging Face config.json or by a table with its names. What is left out
---is as in bert-base, but that a tokenizer sets vocab_size. The element type is f32 by default.
---
---    frm.bert.new { vocab_size = 50, hidden_size = 12, num_hidden_layers = 1, intermediate_size = 8 }
---@param sizes string|table
---@param options? { tokenizer?: Tokenizer, seed?: Rng|integer, dtype?: Dtype }
---@return Bert
function M.new(sizes, options)
  options = check.options("frm.bert.new", options, { tokenizer = "table", seed = "any", dtype = starts.DTYPES })
  if type(sizes) ~= "string" then check.value("frm.bert.new", "the configuration", sizes, "table!") end
  local config = read_config("frm.bert.new", sizes)
  local tokenizer = options.tokenizer
  if tokenizer then
    if tokenizer.__name ~= "tokenizer" then check.fail "frm.bert.new: tokenizer must come from frm.bert" end
    local size_is_chosen = type(sizes) == "table" and sizes.vocab_size
    if not size_is_chosen then config.vocab_size = #tokenizer.pieces end
  end
  local fill = bert.fresh(config, starts.stream("frm.bert.new", options.seed), options.dtype or "f32")
  local params = {}
  for _, part in ipairs(weights.PARTS) do params[part] = weights[part](config, fill) end
  return bert.assemble(config, params, tokenizer)
end

---How many pieces each row has before its padding. As the option `lengths` of frm.fit, it makes training faster.
---
---    frm.bert.lengths { { { 3, 5, 4, 1 }, { 1, 1, 1, 0 } } }
---@param rows Array from tokenizer:encode
---@return Tensor lengths
function M.lengths(rows)
  check.value("frm.bert.lengths", "the rows", rows, "array!")
  local x = core.tensor(rows)
  layers.require_rows(x)
  local is_text = x:slice(2, 2, 2):ne(0):squeeze(2):astype "f64"
  return (is_text * create.range(x:shape()[3])):max(2):maximum(1)
end

---@param subject Bert
---@param head? Model the f of a fit
---@return table? params of its first layer, if that is a pooler
local function pooler_within(subject, head)
  local first = head and head.params[1]
  if not (first and first.weight) then return nil end
  if text.shape(first.weight:shape()) ~= text.shape(subject.pooler.params.weight:shape()) then return nil end
  return first
end

---A copy with trained parts: from what frm.pretrain returns, from the fit of a classifier (all but its last layer),
---or from a table with any of `h` (the encoder or the sentence model), `g` (the predictor) and `pooler`.
---
---    frm.bert.new({ vocab_size = 9, hidden_size = 12, num_hidden_layers = 1, intermediate_size = 8 }):with {}
---@param trained { h?: Model, g?: table, pooler?: Model, f?: Model }
---@return Bert
function Bert:with(trained)
  check.value("with", "what was trained", trained, "table!")
  if next(trained) and not (trained.h or trained.g or trained.pooler) then
    check.fail "with: it takes a fit, what frm.pretrain returns, or a table such as { h = encoder }"
  end
  local pooler = trained.pooler or pooler_within(self, trained.f)
  local predictor = model.public.model { params = self.predictor, forward = self.pooler.forward } -- only for :with
  return bert.assemble(self.config, {
    encoder = self.encoder:with(trained.h or {}).params,
    pooler = self.pooler:with(pooler or {}).params,
    predictor = predictor:with(trained.g or {}).params,
  }, self.tokenizer)
end

---@param name string
---@param given any a model, or its parameters
---@param usual table parameters
---@return table params the given ones, which have the usual names
local function parameters_like(name, given, usual)
  if given == nil then return usual end
  local params = tree.is_model(given) and given.params or given
  if not tree.match(select(2, tree.flatten(usual)), params, {}) then
    check.fail("guess: %s must have the same parameters as this BERT's", name)
  end
  return params
end

---The logits of every piece of the vocabulary at some places of each row: what BERT takes a [MASK] to hide.
---In training, `parts` gives the encoder and the predictor to use in place of its own, and the random stream.
---
---    frm.bert.new({ vocab_size = 9, hidden_size = 12, num_hidden_layers = 1, intermediate_size = 8 })
---      :guess({ { { 3, 5, 4 }, { 1, 1, 1 } } }, { { 2 } }):shape()
---@param x Array rows from tokenizer:encode
---@param places Array [rows, count], counted from 1
---@param parts? { encoder?: Model, predictor?: table, rng?: Rng }
---@return Tensor logits [rows, count, pieces]
function Bert:guess(x, places, parts)
  parts = check.options("guess", parts, { encoder = "table", predictor = "table", rng = "table" })
  if parts.rng and parts.rng.__name ~= "rng" then check.fail "guess: rng must come from frm.rng" end
  local encoder = parameters_like("the encoder", parts.encoder, self.encoder.params)
  local predictor = parameters_like("the predictor", parts.predictor, self.predictor)
  local states = layers.encode(self.config, encoder, core.tensor(x), parts.rng, core.tensor(places))
  return layers.predict(self.config, predictor, encoder.embeddings.words, states)
end

---The { h, f } for frm.fit that classifies a text or a pair: the sentence model; then the pooler and a new layer.
---
---    frm.bert.new({ vocab_size = 9, hidden_size = 12, num_hidden_layers = 1, intermediate_size = 8 }):classifier(2)
---@param classes integer
---@param seed? Rng|integer
---@return Pair
function Bert:classifier(classes, seed)
  check.value("classifier", "the number of classes", classes, "count!")
  local config = self.config
  local gain = config.initializer_range * math.sqrt(config.hidden_size) -- so that it starts as BERT's own layers do
  local last = nn.dense(config.hidden_size, classes, { gain = gain, dtype = self.encoder.dtype, seed = seed })
  local head = nn.sequential { self.pooler, nn.dropout(config.hidden_dropout_prob), last }
  return { h = self.sentence, f = head }
end

---@return string
function Bert:__tostring()
  local config = self.config
  local size = self.encoder:size() + self.pooler:size()
  return ("BERT, %s: %s of width %d, %s, %s"):format(self.encoder.dtype, text.count(config.num_hidden_layers, "layer"),
    config.hidden_size, text.count(config.vocab_size, "piece"), text.count(size, "parameter"))
end

return bert
