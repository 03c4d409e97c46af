-- frm.bert. The transformers library wrote tests/formats/bert and bert.json: see tests/bench/transformers_bert.py.
local check = require "frm.base.check"
local frm = require "frm"
local layers = require "frm.model.bert.layers"
local shell = require "support.shell"
local t = require "support.test"

local FOLDER = "tests/formats/bert"
local reference = frm.json.decode(shell.read "tests/lua/bert.json").small
local bert = frm.bert.load(FOLDER)
local x = bert.tokenizer:encode(reference.pairs, 14)

local function joined(pieces) return table.concat(pieces, " ") end

t.case("accents, case, punctuation, ideographs, controls and special pieces", function()
  local cased = frm.bert.tokenizer(FOLDER .. "/vocab.txt", { uncased = false })
  for i, source in ipairs(reference.texts) do
    t.equal(joined(bert.tokenizer:split(source)), joined(reference.pieces[i]))
    t.equal(joined(cased:split(source)), joined(reference.cased[i]))
  end
  t.equal(joined(bert.tokenizer:split "a\255\0b"), "a ##b")
end)

t.case("pairs are cut and padded alike", function()
  t.close(x, frm.stack({ frm.tensor(reference.ids) + 1, reference.segments }, 2), 0)
  t.close(bert.tokenizer:encode { "a", "a b" },
    { { { 3, 13, 4, 1 }, { 1, 1, 1, 0 } }, { { 3, 13, 14, 4 }, { 1, 1, 1, 1 } } }, 0)
end)

t.case("packing loses only the end of the text", function()
  local rows, read = bert.tokenizer:pack({ "a b the ,", "the . a b", "a" }, 7), {}
  for _, id in ipairs(rows:slice(2, 1, 1):flatten():totable()) do
    read[#read + 1] = id > 5 and bert.tokenizer.pieces[id] or nil
  end
  t.equal(joined(read), "a b the , the . a b")
  t.equal(rows:slice(2, 2):min():item(), 1)
end)

t.case("a cut vocabulary keeps the frequent pieces, and still spells the corpus", function()
  local corpus = { "the the the a", "bab ab, unaffable" }
  t.equal(joined(bert.tokenizer:cut(corpus):split(corpus[2])), joined(bert.tokenizer:split(corpus[2])))
  t.equal(joined(bert.tokenizer:cut(corpus, 11).pieces), "[PAD] [UNK] [CLS] [SEP] [MASK] the a b ##b ##a ,")
  local own = frm.bert.vocabulary({ "to be or not to be, bet" }, 20)
  t.equal(joined(own:split "To be, bet not"), "to be , be ##t n ##o ##t")
  t.fails(function() bert.tokenizer:cut(corpus, 6) end, "needs 10 pieces")
end)

t.case("states, the pooler, logits and a gradient", function()
  t.close(bert.encoder(x), reference.states, 1e-5)
  t.close(bert.pooler(bert.sentence(x)), reference.pooled, 1e-5)
  local function logits(p)
    return layers.predict(bert.config, bert.predictor, p.embeddings.words,
      layers.encode(bert.config, p, x, nil, frm.full({ #x, 1 }, 3))):squeeze(2)
  end
  t.close(logits(bert.encoder.params), reference.logits, 1e-5)
  local gradient = frm.grad(function(p)
    return frm.cross_entropy(logits(p), x:slice(2, 1, 1):slice(3, 3, 3):flatten())
  end)
  t.close(gradient(bert.encoder.params).embeddings.words, reference.gradient, 1e-5)
end)

t.case("padding changes nothing, and dropout acts only in training", function()
  local short, padded = bert.tokenizer:encode { "a b" }, bert.tokenizer:encode({ "a b" }, 16)
  t.close(bert.encoder(padded):slice(2, 1, 4), bert.encoder(short), 1e-6)
  t.between((bert.encoder(short, frm.rng()) - bert.encoder(short)):abs():max():item(), 1e-3, 10)
  t.fails(function() bert.encoder(bert.tokenizer:encode({ "a" }, 17)) end, "bert_test.lua:", "16 positions")
  t.fails(function() bert.encoder(frm.ones { 2, 5 }) end, "tokenizer:encode", "[2, 5]")
end)

local function variant(change, config)
  local folder, tensors = shell.folder(), {}
  for name, tensor in pairs(frm.load(FOLDER .. "/model.safetensors")) do
    local new_name, new_tensor = change(name, tensor)
    if new_name then tensors[new_name] = new_tensor or tensor end
  end
  frm.save(folder .. "/model.safetensors", tensors)
  local file <close> = assert(io.open(folder .. "/config.json", "w"))
  file:write(frm.json.encode(check.merge(frm.json.decode(shell.read(FOLDER .. "/config.json")), config or {})))
  return folder
end
local function same(name) return name end

t.case("old names, bare names, other types, absent heads and shards all load", function()
  for _, change in ipairs {
    function(name)
      return (name:gsub("LayerNorm.weight", "LayerNorm.gamma"):gsub("LayerNorm.bias", "LayerNorm.beta"))
    end,
    function(name, tensor) return name:match "^bert%.(.*)", tensor:astype "f64" end,
    function(name) return not name:find "pooler" and name end,
  } do
    local loaded = frm.bert.load(variant(change), { quiet = true })
    t.close(loaded.encoder(x), bert.encoder(x), 0)
    t.equal(loaded.encoder.dtype, "f32")
  end
  local folder = variant(function(name) return name:find "layer" and name end)
  os.rename(folder .. "/model.safetensors", folder .. "/1.safetensors")
  os.rename(variant(function(name) return not name:find "layer" and name end) .. "/model.safetensors",
    folder .. "/2.safetensors")
  assert(io.open(folder .. "/model.safetensors.index.json",
    "w")):write '{"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}':close()
  t.close(frm.bert.load(folder).encoder(x), bert.encoder(x), 0)
end)

t.case("a saved folder has the library's names, and loads back equal", function()
  local folder = bert:save(shell.folder() .. "/new")
  local again, saved = frm.bert.load(folder), frm.load(folder .. "/model.safetensors")
  for name, tensor in pairs(frm.load(FOLDER .. "/model.safetensors")) do
    if not (name:find "seq_relationship" or name:find "decoder") then t.close(saved[name], tensor, 0) end
  end
  t.close(again.encoder(again.tokenizer:encode(reference.pairs, 14)), bert.encoder(x), 0)
end)

t.case("what is wrong with a checkpoint is named", function()
  local function fails(folder, ...) t.fails(function() frm.bert.load(folder) end, ...) end
  fails(variant(function(name) return not name:find "1.attention.self.key.bias" and name end),
    "encoder.layer.1.attention.self.key.bias is missing")
  fails(variant(function(name) return name ~= "bert.pooler.dense.bias" and name end), "pooler.dense.bias is missing")
  fails(variant(same, { intermediate_size = 13 }), "bert.encoder.layer.0.intermediate.dense.weight has shape [12, 8]",
    "[13, 8]")
  fails(variant(function(name, tensor) return name, name:find "position" and tensor / 0 or nil end),
    "position_embeddings", "not finite")
  fails(variant(same, { num_hidden_layers = 1 }), "only 1 layer")
  fails(variant(same, { model_type = "roberta" }), "config.json: model_type is roberta")
  fails(variant(same, { num_attention_heads = 3 }), "not a multiple")
  fails(variant(same, { hidden_act = "swish" }), "hidden_act")
  local cut = variant(same)
  local whole = shell.read(cut .. "/model.safetensors")
  assert(io.open(cut .. "/model.safetensors", "w")):write(whole:sub(1, -20)):close()
  fails(cut, "model.safetensors", "tensor '", "cut short")
  os.rename(cut .. "/model.safetensors", cut .. "/pytorch_model.bin")
  fails(cut, "has no model.safetensors", "pickle")
  assert(io.open(cut .. "/config.json", "w")):write "{ oops":close()
  fails(cut, "config.json")
  t.fails(function() frm.bert.tokenizer { "a" } end, "no [PAD]")
  t.fails(function() frm.bert.new { hidden = 8 } end, "hidden")
end)

t.case("masking scores only real pieces, and hides those that it scores", function()
  -- With every logit at the bias, the loss says which pieces were scored.
  local vocabulary, flat = #bert.tokenizer.pieces, { weight = frm.zeros { 8 }, bias = frm.zeros { 8 } }
  local blind = bert:with { g = { norm = flat, bias = frm.range(vocabulary):eq(13) * math.log(vocabulary - 1) } }
  local rows = bert.tokenizer:encode({ { "a a a", "a" }, "a", "" }, 16)
  t.close(frm.regularizers.masked_tokens(blind):evaluate(bert.encoder, rows), math.log(2), 1e-6)
  -- Independent draws from two pieces cannot be predicted, unless they stay in sight.
  local texts = {}
  for i, draw in ipairs(frm.rng(1):bernoulli({ 40000 }, 0.5):totable()) do texts[i] = draw > 0 and "a" or "b" end
  local small = frm.bert.new({ hidden_size = 8, num_hidden_layers = 1, num_attention_heads = 1, intermediate_size = 8,
    max_position_embeddings = 16, hidden_dropout_prob = 0 }, { tokenizer = frm.bert.vocabulary(texts) })
  for kept, loss in pairs { [0] = math.log(2), [0.5] = math.log(2) / 2 } do
    t.close(frm.pretrain(small.encoder, frm.regularizers.masked_tokens(small, { kept = kept, swapped = 0 }),
      small.tokenizer:pack(texts, 16), { steps = 300, batch = 32, schedule = "linear" }).loss, loss, 0.03)
  end
end)

t.case("pre-training learns from context, and a classifier then reads the text", function()
  local words, texts, classes = { "red", "green", "blue", "grey" }, {}, {}
  for i = 1, 64 do texts[i], classes[i] = (words[i % 4 + 1] .. " "):rep(6), i % 4 + 1 end
  local small = frm.bert.new({ hidden_size = 16, num_hidden_layers = 1, num_attention_heads = 2, intermediate_size = 16,
    max_position_embeddings = 8 }, { tokenizer = frm.bert.vocabulary(texts) })
  local rows = small.tokenizer:encode(texts)
  local fit = frm.fit(small:classifier(4), frm.dataset { x = rows, y = classes }, {
    regularizer = frm.regularizers.masked_tokens(small, { kept = 0, swapped = 0 }), unlabelled = rows,
    pretrain = { steps = 600, batch = 16, rate = 0.003 }, loss = "cross_entropy", steps = 60, batch = 16,
  })
  t.between(fit.pretrained.loss, 0, 0.1 * math.log(4))
  t.equal(fit.error, 0)
  local tuned = small:with(fit)
  t.close(tuned.pooler(tuned.sentence(rows)):matmul(fit.f.params[3].weight) + fit.f.params[3].bias, fit:predict(rows),
    1e-5)
  t.fails(function() small:with(fit.h) end, "{ h = encoder }")
end)

t.case("pairs of sentences are read as they stand, and a bad line is named", function()
  local found, classes = frm.data.pairs(shell.write("pairs.txt",
    '\239\187\191Quality\ta\tb\tc\td\r\n1\t1\t2\t"Yes, he said\tNo"\r\n\r\n0\t3\t4\tx\t"""y"""\t'))
  t.equal(found[1][1] .. found[1][2] .. found[2][2] .. classes[1] .. classes[2], '"Yes, he saidNo""y"21')
  t.fails(function() frm.data.pairs(shell.write("pairs.txt", "1\t1\t2\ta\tb\n1\t1\t2\ta\n")) end, "pairs.txt:2:",
    "not 4")
  t.fails(function() frm.data.pairs(shell.write("pairs.txt", "1\t1\t2\ta\tb\nyes\t1\t2\ta\tb\n")) end, "pairs.txt:2:",
    "'yes'")
  t.fails(function() frm.data.pairs(shell.write("pairs.txt", "1\t1\t2\ta\tb\n1\t1\t2\tcaf\233\tb\n")) end,
    "pairs.txt:2:", "UTF-8")
end)

t.case("a coroutine can yield while a corpus is read, and gets the same rows", function()
  local texts = { "the cat sat on the mat", "the dog sat on the log" }
  local function rows(pause)
    return frm.bert.vocabulary(texts, 40, pause):cut(texts, 38, pause):pack(texts, 7, pause)
  end
  local resume = coroutine.wrap(function() return rows(coroutine.yield) end)
  local pauses, found = 0, resume()
  while not found do pauses, found = pauses + 1, resume() end
  t.between(pauses, 3 * #texts, math.huge)
  t.close(found, rows(), 0)
end)

t.finish()
