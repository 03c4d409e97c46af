-- PYTHON=python taskset -c 0 frmlab run tests/bench/bert.lua [model=small|base]
-- A step of masked-token pre-training with Adam, in turn with PyTorch's if PYTHON is set: the best of three rounds.
local core = require "frm.core"
local frm = require "frm"

local MODELS = {
  small = { rows = 32, length = 80, steps = 40, pieces = 4096, config = {
    hidden_size = 128, num_hidden_layers = 2, num_attention_heads = 4, intermediate_size = 512,
    max_position_embeddings = 80,
    hidden_dropout_prob = 0, attention_probs_dropout_prob = 0,
  } },
  base = { rows = 8, length = 128, steps = 2, pieces = 30522, config = {} },
}
local chosen = MODELS[frm.knobs({ { name = "model", default = "small", choices = { "small", "base" } } }).model]

local pieces = { "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]" }
for i = #pieces + 1, chosen.pieces do pieces[i] = tostring(i) end
local bert = frm.bert.new(chosen.config, { tokenizer = frm.bert.tokenizer(pieces) })
local shape = { 8 * chosen.rows, 1, chosen.length }
local rows = frm.concat({ frm.rng():integers(shape, 6, #pieces), frm.ones(shape) }, 2)
local pretraining = frm.pretraining(bert.encoder, frm.regularizers.masked_tokens(bert), rows,
  { steps = 10000, batch = chosen.rows, rate = 1e-4 })
pretraining:advance(1)

local function ours()
  local started = core.clock()
  for _ = 1, chosen.steps do pretraining:advance(1) end
  return (core.clock() - started) / chosen.steps * 1000
end

local function theirs()
  local folder = assert(io.popen "mktemp -d"):read "l"
  core.write_file(folder .. "/config.json", frm.json.encode(bert.config))
  local pipe <close> =
    assert(io.popen(("%s tests/bench/transformers_bert.py step %s %d %d %d"):format(os.getenv "PYTHON", folder,
    chosen.rows, chosen.length, chosen.steps)))
  local time = pipe:read "n"
  os.remove(folder .. "/config.json")
  os.remove(folder)
  return time
end

local own, peer = math.huge, math.huge
for _ = 1, 3 do own, peer = math.min(own, ours()), os.getenv "PYTHON" and math.min(peer, theirs()) or 0 / 0 end
local status <close> = assert(io.open "/proc/self/status")
print(bert)
print(("ours %.1f ms, peer %.1f ms, ratio %.2f; peak memory %.0f MB"):format(own, peer, peer / own,
  status:read("a"):match "VmHWM:%s*(%d+)" / 1024))
