-- BERT's computation. States are [rows * length, width] throughout, so that a dense layer is one product.
local check = require "frm.base.check"
local elementwise = require "frm.tensor.math"
local text = require "frm.base.text"

local layers = {}

local MASKED = -1e30

---@param x Tensor
---@return Tensor
local function gelu_by_tanh(x)
  return x * 0.5 * (((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)):tanh() + 1)
end

local ACTIVATIONS = { gelu = elementwise.gelu, gelu_new = gelu_by_tanh, gelu_pytorch_tanh = gelu_by_tanh,
  relu = elementwise.relu }

---@param p { weight: Tensor, bias: Tensor }
---@param x Tensor
---@return Tensor
function layers.dense(p, x)
  return x:matmul(p.weight) + p.bias
end

---@param config BertConfig
---@param p { weight: Tensor, bias: Tensor }
---@param x Tensor
---@return Tensor
local function normalize(config, p, x)
  local centred = x - x:mean(-1, true)
  return centred * (1 / (centred:square():mean(-1, true) + config.layer_norm_eps):sqrt()) * p.weight + p.bias
end

---@param x Tensor
---@param probability number
---@param rng? Rng
---@return Tensor
function layers.dropout(x, probability, rng)
  if not rng or probability == 0 then return x end
  return x * (rng:bernoulli(x:shape(), 1 - probability, x:dtype()) * (1 / (1 - probability)))
end

---@param config BertConfig
---@param p table
---@param asking Tensor the states that attend: all, or one for each row
---@param states Tensor
---@param mask Tensor [rows, 1, 1, length], added to the scores
---@param rng? Rng
---@return Tensor
local function attend(config, p, asking, states, mask, rng)
  local size = config.hidden_size // config.num_attention_heads
  local function heads(x) return x:reshape { #mask, -1, config.num_attention_heads, size }:transpose { 1, 3, 2, 4 } end
  local queries = heads(layers.dense(p.query, asking) * (1 / math.sqrt(size)))
  local shares = (queries:matmul(heads(layers.dense(p.key, states)):transpose()) + mask):softmax()
  local mixed = layers.dropout(shares, config.attention_probs_dropout_prob,
    rng):matmul(heads(layers.dense(p.value, states)))
  return mixed:transpose { 1, 3, 2, 4 }:reshape { -1, config.hidden_size }
end

---@param config BertConfig
---@param p table
---@param x Tensor [rows, 2, length]
---@return Tensor states
local function embed(config, p, x)
  local rows, kinds, length = table.unpack(x:shape())
  if x:rank() ~= 3 or kinds ~= 2 then
    check.fail("BERT takes rows from tokenizer:encode, of shape [rows, 2, length], not %s", text.shape(x:shape()))
  end
  if length > config.max_position_embeddings then
    check.fail("rows of length %d are too long: this BERT has %d positions", length, config.max_position_embeddings)
  end
  local sum = p.words:take(x:slice(2, 1, 1)) + p.segments:take(x:slice(2, 2, 2):maximum(1)) + p.positions:slice(1, 1,
    length)
  return normalize(config, p.norm, sum:reshape { rows * length, -1 })
end

---@param config BertConfig
---@param p table
---@param x Tensor [rows, 2, length]
---@param rng? Rng
---@param places? Tensor [rows, count]: the last layer computes only these
---@return Tensor states [rows, length or count, width]
function layers.encode(config, p, x, rng, places)
  local function drop(own) return layers.dropout(own, config.hidden_dropout_prob, rng) end
  local states, width = drop(embed(config, p.embeddings, x)), config.hidden_size
  local mask = (x:slice(2, 2, 2):eq(0) * MASKED):unsqueeze(2):astype(states:dtype())
  for i, own in ipairs(p.layers) do
    local asking = places and i == #p.layers
      and states:reshape { #x, -1, width }:gather(places:unsqueeze(3), 2):reshape { -1, width } or states
    local attended = layers.dense(own.attention, attend(config, own, asking, states, mask, rng))
    states = normalize(config, own.attention_norm, asking + drop(attended))
    local inner = ACTIVATIONS[config.hidden_act](layers.dense(own.inner, states))
    states = normalize(config, own.norm, states + drop(layers.dense(own.outer, inner)))
  end
  return states:reshape { #x, -1, width }
end

---@param config BertConfig
---@param p table the predictor's
---@param words Tensor the encoder's embeddings, which also decode
---@param states Tensor [..., width]
---@return Tensor logits [..., pieces]
function layers.predict(config, p, words, states)
  local shape = states:shape()
  local inner = ACTIVATIONS[config.hidden_act](layers.dense(p.dense, states:reshape { -1, config.hidden_size }))
  shape[#shape] = #words
  return (normalize(config, p.norm, inner):matmul(words:transpose()) + p.bias):reshape(shape)
end

return layers
