-- A BERT's sizes, under the names of a Hugging Face config.json.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"

---@class BertConfig
---@field vocab_size integer
---@field hidden_size integer
---@field num_hidden_layers integer
---@field num_attention_heads integer
---@field intermediate_size integer
---@field max_position_embeddings integer
---@field type_vocab_size integer
---@field hidden_act string
---@field hidden_dropout_prob number
---@field attention_probs_dropout_prob number
---@field initializer_range number
---@field layer_norm_eps number

---The defaults are bert-base's.
local SETTINGS = {
  vocab_size = { rule = "count", default = 30522 },
  hidden_size = { rule = "count", default = 768 },
  num_hidden_layers = { rule = "count", default = 12 },
  num_attention_heads = { rule = "count", default = 12 },
  intermediate_size = { rule = "count", default = 3072 },
  max_position_embeddings = { rule = "count", default = 512 },
  type_vocab_size = { rule = "count", default = 2 },
  hidden_act = { rule = { "gelu", "gelu_new", "gelu_pytorch_tanh", "relu" }, default = "gelu" },
  hidden_dropout_prob = { rule = "fraction", default = 0.1 },
  attention_probs_dropout_prob = { rule = "fraction", default = 0.1 },
  initializer_range = { rule = "positive", default = 0.02 },
  layer_norm_eps = { rule = "positive", default = 1e-12 },
}

local RULES = {}
for name, setting in pairs(SETTINGS) do RULES[name] = setting.rule end

---Other values of these describe networks that are not built here.
local FIXED = {
  model_type = "bert",
  position_embedding_type = "absolute",
  is_decoder = false,
  tie_word_embeddings = true,
}

---@param where string
---@param given table
---@return BertConfig
local function complete(where, given)
  for _, name in ipairs(check.sorted_keys(FIXED)) do
    if given[name] ~= nil and given[name] ~= FIXED[name] then
      check.fail("%s: %s is %s, but only %s is supported", where, name, core.printable(tostring(given[name])),
        FIXED[name])
    end
  end
  local config = {}
  for _, name in ipairs(check.sorted_keys(SETTINGS)) do
    local setting = SETTINGS[name]
    check.value(where, name, given[name], setting.rule)
    config[name] = given[name] or setting.default
    if setting.rule == "count" then config[name] = math.tointeger(config[name]) end
  end
  if config.hidden_size % config.num_attention_heads ~= 0 then
    check.fail("%s: hidden_size, %d, is not a multiple of num_attention_heads, %d", where, config.hidden_size,
      config.num_attention_heads)
  end
  return config
end

---@param where string
---@param given string|table a file, whose other entries are ignored, or a table
---@return BertConfig
return function(where, given)
  if type(given) == "string" then return complete(core.printable(given), files.json(given)) end
  return complete(where, check.options(where, given, RULES))
end
