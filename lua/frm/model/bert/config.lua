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

---Each has its rule, and bert-base's value.
local SETTINGS = {
  vocab_size = { "count", 30522 }, hidden_size = { "count", 768 }, num_hidden_layers = { "count", 12 },
  num_attention_heads = { "count", 12 }, intermediate_size = { "count", 3072 },
  max_position_embeddings = { "count", 512 },
  type_vocab_size = { "count", 2 }, hidden_act = { { "gelu", "gelu_new", "gelu_pytorch_tanh", "relu" }, "gelu" },
  hidden_dropout_prob = { "fraction", 0.1 }, attention_probs_dropout_prob = { "fraction", 0.1 },
  initializer_range = { "positive", 0.02 }, layer_norm_eps = { "positive", 1e-12 },
}
local FIXED = { model_type = "bert", position_embedding_type = "absolute", is_decoder = false,
  tie_word_embeddings = true }

---@param where string
---@param given string|table a file, whose other entries are ignored, or a table
---@return BertConfig
return function(where, given)
  local rules, config = {}, {}
  for name, setting in pairs(SETTINGS) do rules[name] = setting[1] end
  if type(given) == "string" then
    where, given = core.printable(given), files.json(given)
  else
    check.options(where, given, rules)
  end
  for _, name in ipairs(check.sorted_keys(FIXED)) do
    if given[name] ~= nil and given[name] ~= FIXED[name] then
      check.fail("%s: %s is %s, but only %s is supported", where, name, core.printable(tostring(given[name])),
        FIXED[name])
    end
  end
  for _, name in ipairs(check.sorted_keys(SETTINGS)) do
    check.value(where, name, given[name], rules[name])
    config[name] = given[name] or SETTINGS[name][2]
    if rules[name] == "count" then config[name] = math.tointeger(config[name]) end
  end
  if config.hidden_size % config.num_attention_heads ~= 0 then
    check.fail("%s: hidden_size, %d, is not a multiple of num_attention_heads, %d", where, config.hidden_size,
      config.num_attention_heads)
  end
  return config
end
