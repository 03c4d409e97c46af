-- BERT's computation. States are [rows * length, width] throughout, so that a dense layer is one product.
local check = require "frm.base.check"
local elementwise = require "frm.tensor.math"
local text = require "frm.base.text"

local layers = {}

local MASKED = -1e30 -- added to the scores of padding
local GELU_CUBIC = 0.044715
local SWAP_HEADS_AND_PLACES = { 1, 3, 2, 4 }

---@param x Tensor
---@return Tensor
local function gelu_by_tanh(x)
  local half = x * 0.5
  local inner = (x + x * x * x * GELU_CUBIC) * math.sqrt(2 / math.pi)
  return half * (inner:tanh() + 1)
end

local ACTIVATIONS = {
  gelu = elementwise.gelu,
  gelu_new = gelu_by_tanh,
  gelu_pytorch_tanh = gelu_by_tanh,
  relu = elementwise.relu,
}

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
  local variance = centred:square():mean(-1, true)
  local scale = 1 / (variance + config.layer_norm_eps):sqrt()
  return centred * scale * p.weight + p.bias
end

---@param x Tensor
---@param probability number
---@param rng? Rng
---@return Tensor
function layers.dropout(x, probability, rng)
  if not rng or probability == 0 then return x end
  local kept = rng:bernoulli(x:shape(), 1 - probability, x:dtype())
  return x * (kept * (1 / (1 - probability)))
end

---@param config BertConfig
---@param p table
---@param asking Tensor the states that attend: all, or one for each row
---@param states Tensor
---@param mask Tensor [rows, 1, 1, length], added to the scores
---@param rng? Rng
---@return Tensor
local function attend(config, p, asking, states, mask, rng)
  local head_size = config.hidden_size // config.num_attention_heads
  local function by_head(x) -- to [rows, heads, places, head_size]
    return x:reshape({ #mask, -1, config.num_attention_heads, head_size }):transpose(SWAP_HEADS_AND_PLACES)
  end
  local queries = by_head(layers.dense(p.query, asking) * (1 / math.sqrt(head_size)))
  local keys = by_head(layers.dense(p.key, states))
  local scores = queries:matmul(keys:transpose()) + mask
  local shares = layers.dropout(scores:softmax(), config.attention_probs_dropout_prob, rng)
  local values = by_head(layers.dense(p.value, states))
  return shares:matmul(values):transpose(SWAP_HEADS_AND_PLACES):reshape { -1, config.hidden_size }
end

---@param x Tensor
function layers.require_rows(x)
  if x:rank() == 3 and x:shape()[2] == 2 then return end
  check.fail("BERT takes rows from tokenizer:encode, of shape [rows, 2, length], not %s", text.shape(x:shape()))
end

---@param config BertConfig
---@param p table
---@param x Tensor [rows, 2, length]
---@return Tensor states
local function embed(config, p, x)
  layers.require_rows(x)
  local rows, _, length = table.unpack(x:shape())
  if length > config.max_position_embeddings then
    check.fail("rows of length %d are too long: this BERT has %d positions", length, config.max_position_embeddings)
  end
  local words = p.words:take(x:slice(2, 1, 1))
  local segments = p.segments:take(x:slice(2, 2, 2):maximum(1)) -- padding is in segment 0
  local sum = words + segments + p.positions:slice(1, 1, length)
  return normalize(config, p.norm, sum:reshape { rows * length, -1 })
end

---@param config BertConfig
---@param p table
---@param x Tensor [rows, 2, length]
---@param rng? Rng
---@param places? Tensor [rows, count]: the last layer computes only these
---@return Tensor states [rows, length or count, width]
function layers.encode(config, p, x, rng, places)
  local function drop(values) return layers.dropout(values, config.hidden_dropout_prob, rng) end
  local width = config.hidden_size
  local states = drop(embed(config, p.embeddings, x))
  local is_padding = x:slice(2, 2, 2):eq(0)
  local mask = (is_padding * MASKED):unsqueeze(2):astype(states:dtype())
  for i, layer in ipairs(p.layers) do
    local asking = states
    if places and i == #p.layers then
      asking = states:reshape({ #x, -1, width }):gather(places:unsqueeze(3), 2):reshape { -1, width }
    end
    local attended = layers.dense(layer.attention, attend(config, layer, asking, states, mask, rng))
    states = normalize(config, layer.attention_norm, asking + drop(attended))
    local inner = ACTIVATIONS[config.hidden_act](layers.dense(layer.inner, states))
    states = normalize(config, layer.norm, states + drop(layers.dense(layer.outer, inner)))
  end
  return states:reshape { #x, -1, width }
end

---@param config BertConfig
---@param p table the predictor's
---@param words Tensor the encoder's embeddings, which also decode
---@param states Tensor [..., width]
---@return Tensor logits [..., pieces]
function layers.predict(config, p, words, states)
  local flat = states:reshape { -1, config.hidden_size }
  local inner = ACTIVATIONS[config.hidden_act](layers.dense(p.dense, flat))
  local logits = normalize(config, p.norm, inner):matmul(words:transpose()) + p.bias
  local shape = states:shape()
  shape[#shape] = #words
  return logits:reshape(shape)
end

return layers
