-- BERT's pre-training: hidden pieces of a text must be told from the rest.
local frm = require "frm"

---@class frm.regularizers
local M = {}

---@param x Tensor [rows, 2, length]
---@param numbers table<string, integer>
---@param share number
---@param rng Rng
---@return Tensor places [rows, most], in random order
---@return Tensor counted 1 for as many of those as the row's own length calls for
local function choose(x, numbers, share, rng)
  local ids = x:slice(2, 1, 1):squeeze(2)
  local segments = x:slice(2, 2, 2):squeeze(2)
  local is_plain = segments:gt(0) * ids:ne(numbers["[CLS]"]) * ids:ne(numbers["[SEP]"])
  local plain_count = is_plain:sum(2, true)
  local most = math.max(1, math.floor(share * x:shape()[3] + 0.5))
  local plain_first = (rng:uniform(ids:shape()) - 2 * is_plain):argsort(2)
  local places = plain_first:slice(2, 1, most)
  local wanted = (plain_count * share + 0.5):maximum(1):minimum(plain_count)
  return places, wanted:ge(frm.range(most):astype(x:dtype()))
end

---@param truth Tensor the pieces at the chosen places
---@param tokenizer Tokenizer
---@param kept number
---@param swapped number
---@param rng Rng
---@return Tensor shown in their stead
local function disguise(truth, tokenizer, kept, swapped, rng)
  local fate = rng:uniform(truth:shape())
  local random = rng:integers(truth:shape(), 1, #tokenizer.pieces):astype(truth:dtype())
  local is_kept = fate:lt(kept)
  local replacement = fate:lt(kept + swapped):where(random, tokenizer.numbers["[MASK]"])
  return is_kept:where(truth, replacement)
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
  options = frm.check_options("masked_tokens", options, { share = "fraction", kept = "fraction", swapped = "fraction" })
  if type(bert) ~= "table" or not bert.tokenizer then
    frm.fail "masked_tokens: it takes a BERT that has a tokenizer"
  end
  local share = options.share or 0.15
  local kept = options.kept or 0.1
  local swapped = options.swapped or 0.1
  if share == 0 or kept + swapped > 1 then
    frm.fail "masked_tokens: share must be above 0, and kept + swapped at most 1"
  end
  return frm.regularizer {
    name = "masked_tokens",
    g = bert.predictor,
    loss = function(h, g, x, rng)
      if not h.params.embeddings or x:rank() ~= 3 then
        frm.fail "masked_tokens: h must be the BERT's encoder, and the rows come from tokenizer:pack or :encode"
      end
      local ids = x:slice(2, 1, 1):squeeze(2)
      local places, counted = choose(x, bert.tokenizer.numbers, share, rng)
      local truth = ids:gather(places, 2)
      local shown = disguise(truth, bert.tokenizer, kept, swapped, rng)
      ids = ids + ((shown - truth) * counted):scatter(places, 2, ids:shape()[2])
      local rows = frm.concat({ ids:unsqueeze(2), x:slice(2, 2) }, 2)
      local logits = bert:guess(rows, places, { encoder = h, predictor = g, rng = rng })
      local losses = logits:logsumexp(3) - logits:gather(truth:unsqueeze(3), 3):squeeze(3)
      return (losses * counted):sum() / counted:sum():maximum(1)
    end,
  }
end

return M
