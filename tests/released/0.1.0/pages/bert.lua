do
local frm = require "frm"

local texts = { "the cat sat on the mat", "the dog sat on the log", "a cat saw a dog", "a dog saw a cat" }
local tokenizer = frm.bert.vocabulary(texts)   -- or frm.bert.tokenizer("vocab.txt"):cut(texts, 8000)
local bert = frm.bert.new({ hidden_size = 16, num_hidden_layers = 1, num_attention_heads = 2, intermediate_size = 32 },
  { tokenizer = tokenizer })                   -- or frm.bert.load "bert-base-uncased"

bert = bert:with(frm.pretrain(bert.encoder, frm.regularizers.masked_tokens(bert), tokenizer:encode(texts),
  { steps = 100, checkpoint = "progress.safetensors" }))
bert:save "my-bert"

local pairs = tokenizer:encode { { texts[1], texts[2] }, { texts[3], texts[4] } }
print(frm.fit(bert:classifier(2), frm.dataset { x = pairs, y = { 1, 2 } }, { loss = "cross_entropy", steps = 50 }).error)
end
