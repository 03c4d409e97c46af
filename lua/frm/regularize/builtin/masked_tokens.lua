-- BERT's pre-training: hidden pieces of a text must be told from the rest.
local check = require "frm.base.check"
local frm = require "frm"
local layers = require "frm.model.bert.layers"

---@class frm.masked_tokens
local M = {}

---@param x Tensor [rows, 2, length]
---@param numbers table<string, integer>
---@param share number
---@param rng Rng
---@return Tensor places [rows, most], in random order
---@return Tensor counted 1 for as many of those as the row's own length calls for
local function choose(x, numbers, share, rng)
  local ids, most = x:slice(2, 1, 1):squeeze(2), math.max(1, math.floor(share * x:shape()[3] + 0.5))
  local plain = x:slice(2, 2, 2):squeeze(2):gt(0) * ids:ne(numbers["[CLS]"]) * ids:ne(numbers["[SEP]"])
  local count = plain:sum(2, true)
  return (rng:uniform(ids:shape()) - 2 * plain):argsort(2):slice(2, 1, most),
    (count * share + 0.5):maximum(1):minimum(count):ge(frm.range(most):astype(x:dtype()))
end

---The cross-entropy of a `share` (0.15) of each row's pieces, chosen afresh at each step. A share `kept` (0.1) of
---them stays in sight, `swapped` (0.1) become random pieces, and the rest [MASK]. h is bert.encoder or bert.sentence.
---
---    frm.regularizers.masked_tokens(frm.bert.new({ hidden_size = 12, num_hidden_layers = 1, intermediate_size = 8 },
---      { tokenizer = frm.bert.vocabulary { "a small corpus" } }))
---@param bert Bert
---@param options? { share?: number, kept?: number, swapped?: number }
---@return Regularizer
function M.masked_tokens(bert, options)
  options = check.options("masked_tokens", options, { share = "fraction", kept = "fraction", swapped = "fraction" })
  if type(bert) ~= "table" or not bert.tokenizer then
    check.fail "masked_tokens: it takes a BERT that has a tokenizer"
  end
  local share, kept, swapped = options.share or 0.15, options.kept or 0.1, options.swapped or 0.1
  if share == 0 or kept + swapped > 1 then
    check.fail "masked_tokens: share must be above 0, and kept + swapped at most 1"
  end
  local numbers = bert.tokenizer.numbers
  return frm.regularizer {
    name = "masked_tokens", g = bert.predictor,
    loss = function(h, g, x, rng)
      if not h.params.embeddings or x:rank() ~= 3 then
        check.fail "masked_tokens: h must be the BERT's encoder, and the rows come from tokenizer:pack or :encode"
      end
      local ids, places, counted = x:slice(2, 1, 1):squeeze(2), choose(x, numbers, share, rng)
      local truth, fate = ids:gather(places, 2), rng:uniform(places:shape())
      local random = rng:integers(places:shape(), 1, #bert.tokenizer.pieces):astype(x:dtype())
      local shown = fate:lt(kept):where(truth, fate:lt(kept + swapped):where(random, numbers["[MASK]"]))
      ids = ids + ((shown - truth) * counted):scatter(places, 2, ids:shape()[2])
      local states = layers.encode(bert.config, h.params, frm.concat({ ids:unsqueeze(2), x:slice(2, 2) }, 2), rng,
        places)
      local logits = layers.predict(bert.config, g, h.params.embeddings.words, states)
      local losses = logits:logsumexp(3) - logits:gather(truth:unsqueeze(3), 3):squeeze(3)
      return (losses * counted):sum() / counted:sum():maximum(1)
    end,
  }
end

return M
