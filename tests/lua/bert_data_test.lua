-- frm.bert against the transformers library, on data that cannot be shipped.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local reference = frm.json.decode(shell.read "tests/lua/bert.json").real
local sentences = frm.data.pairs(t.data_or_skip "mrpc/msr_paraphrase_test.txt")

t.case("every piece of MRPC's test sentences", function()
  local tokenizer, count, checksum = frm.bert.tokenizer(t.data_or_skip "text/bert-base-uncased/vocab.txt"), 0, 0
  for _, pair in ipairs(sentences) do
    for _, sentence in ipairs(pair) do
      for _, id in ipairs(tokenizer:ids(sentence)) do count, checksum = count + 1, (checksum * 31 + id) % 1000000007 end
      checksum = checksum * 31 % 1000000007
    end
  end
  t.equal(#sentences, 1725)
  t.equal(count, reference.count)
  t.equal(checksum, reference.checksum)
end)

t.case("the hidden states of tiny-bert-random", function()
  local bert = frm.bert.load(t.data_or_skip("text/tiny-bert-random/config.json"):match "(.*)/", { quiet = true })
  local states = bert.encoder(bert.tokenizer:encode({ table.unpack(sentences, 1, 3) }, reference.length))
  t.close(states:take(frm.range(1, reference.length, 12), 2), reference.states, 1e-5)
end)

t.finish()
