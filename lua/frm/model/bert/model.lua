-- A BERT: its encoder, the two heads that go with it, and its tokenizer.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local layers = require "frm.model.bert.layers"
local model = require "frm.model"
local nn = require "frm.model.nn"
local read_config = require "frm.model.bert.config"
local streams = require "frm.model.nn.weights"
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
---@field save fun(self: Bert, folder: string): string from frm/bert/folder.lua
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
  local function new(own, forward) return model.public.model { params = own, forward = forward } end
  return setmetatable({
    config = config, tokenizer = tokenizer, predictor = params.predictor,
    encoder = new(params.encoder, function(p, x, rng) return layers.encode(config, p, x, rng) end),
    sentence = new(params.encoder, function(p, x, rng)
      return layers.encode(config, p, x, rng, create.ones({ #x, 1 }, x:dtype())):squeeze(2)
    end),
    pooler = new(params.pooler, function(p, x) return layers.dense(p, x):tanh() end),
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
  options = check.options("frm.bert.new", options, { tokenizer = "table", seed = "any", dtype = streams.OPTIONS.dtype })
  if type(sizes) ~= "string" then check.value("frm.bert.new", "the configuration", sizes, "table!") end
  local config, params, tokenizer = read_config("frm.bert.new", sizes), {}, options.tokenizer
  if tokenizer and tokenizer.__name ~= "tokenizer" then check.fail "frm.bert.new: tokenizer must come from frm.bert" end
  if tokenizer and (type(sizes) == "string" or not sizes.vocab_size) then config.vocab_size = #tokenizer.pieces end
  local fill = bert.fresh(config, streams.stream("frm.bert.new", options.seed), options.dtype or "f32")
  for _, part in ipairs(weights.PARTS) do params[part] = weights[part](config, fill) end
  return bert.assemble(config, params, tokenizer)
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
  local tuned = trained.f and trained.f.params[1]
  local pools = tuned and tuned.weight
    and text.shape(tuned.weight:shape()) == text.shape(self.pooler.params.weight:shape())
  local predictor = model.public.model { params = self.predictor, forward = self.pooler.forward }
  return bert.assemble(self.config, {
    encoder = self.encoder:with(trained.h or {}).params,
    pooler = self.pooler:with(trained.pooler or pools and tuned or {}).params,
    predictor = predictor:with(trained.g or {}).params,
  }, self.tokenizer)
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
  local last = nn.dense(config.hidden_size, classes,
    { gain = config.initializer_range * math.sqrt(config.hidden_size), dtype = self.encoder.dtype, seed = seed })
  return { h = self.sentence, f = nn.sequential { self.pooler, nn.dropout(config.hidden_dropout_prob), last } }
end

---@return string
function Bert:__tostring()
  local size, config = 0, self.config
  for _, leaf in ipairs((tree.flatten { self.encoder, self.pooler })) do size = size + leaf:size() end
  return ("BERT, %s: %s of width %d, %s, %s"):format(self.encoder.dtype, text.count(config.num_hidden_layers, "layer"),
    config.hidden_size, text.count(config.vocab_size, "piece"), text.count(size, "parameter"))
end

return bert
