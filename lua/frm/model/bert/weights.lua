-- BERT's parameters: their shapes, and the names under which Hugging Face stores them.
local weights = {}

---@class Slot one parameter
---@field stored string its name in a checkpoint, less any "bert." in front
---@field shape Shape here
---@field start "normal"|"ones"|"zeros"
---@field transposed? boolean in a checkpoint

---@alias Fill fun(slot: Slot): any

---@param fill Fill
---@param stored string
---@param inputs integer
---@param outputs integer
---@return table
local function dense(fill, stored, inputs, outputs)
  return {
    weight = fill { stored = stored .. ".weight", shape = { inputs, outputs }, start = "normal", transposed = true },
    bias = fill { stored = stored .. ".bias", shape = { outputs }, start = "zeros" },
  }
end

---@param fill Fill
---@param stored string
---@param width integer
---@return table
local function norm(fill, stored, width)
  return {
    weight = fill { stored = stored .. ".LayerNorm.weight", shape = { width }, start = "ones" },
    bias = fill { stored = stored .. ".LayerNorm.bias", shape = { width }, start = "zeros" },
  }
end

---@param config BertConfig
---@param fill Fill
---@return table params
function weights.encoder(config, fill)
  local width = config.hidden_size
  local inner = config.intermediate_size
  local function embedding(name, count)
    local stored = ("embeddings.%s_embeddings.weight"):format(name)
    return fill { stored = stored, shape = { count, width }, start = "normal" }
  end
  local embeddings = {
    words = embedding("word", config.vocab_size),
    positions = embedding("position", config.max_position_embeddings),
    segments = embedding("token_type", config.type_vocab_size),
    norm = norm(fill, "embeddings", width),
  }
  local layers = {}
  for i = 1, config.num_hidden_layers do
    local prefix = ("encoder.layer.%d."):format(i - 1)
    layers[i] = {
      attention = dense(fill, prefix .. "attention.output.dense", width, width),
      attention_norm = norm(fill, prefix .. "attention.output", width),
      inner = dense(fill, prefix .. "intermediate.dense", width, inner),
      outer = dense(fill, prefix .. "output.dense", inner, width),
      norm = norm(fill, prefix .. "output", width),
    }
    for _, name in ipairs { "query", "key", "value" } do
      layers[i][name] = dense(fill, prefix .. "attention.self." .. name, width, width)
    end
  end
  return { embeddings = embeddings, layers = layers }
end

---@param config BertConfig
---@param fill Fill
---@return table params
function weights.pooler(config, fill)
  return dense(fill, "pooler.dense", config.hidden_size, config.hidden_size)
end

---@param config BertConfig
---@param fill Fill
---@return table params
function weights.predictor(config, fill)
  return {
    dense = dense(fill, "cls.predictions.transform.dense", config.hidden_size, config.hidden_size),
    norm = norm(fill, "cls.predictions.transform", config.hidden_size),
    bias = fill { stored = "cls.predictions.bias", shape = { config.vocab_size }, start = "zeros" },
  }
end

weights.PARTS = { "encoder", "pooler", "predictor" }

return weights
