-- Vocabularies that fit a corpus.
local check = require "frm.base.check"
local core = require "frm.core"
local tokenizer = require "frm.model.bert.tokenizer"
local tree = require "frm.base.tree"

---@class frm.vocabularies
local M = {}

local UNCASED = { uncased = true, strip_accents = true, split_ideographs = true }

---@param whole Tokenizer
---@return TokenizerOptions
local function rules_of(whole)
  return { uncased = whole.uncased, strip_accents = whole.strip_accents, split_ideographs = whole.split_ideographs }
end

---@param where string
---@param texts string[]
---@param rules TokenizerOptions
---@param pause fun()
---@return table<string, integer> counts by word
---@return table<string, boolean> letters each in both forms, to begin a word and to go on with one
local function count_words(where, texts, rules, pause)
  check.value(where, "the list of texts", texts, "table!")
  local counts = {}
  for i, source in ipairs(texts) do
    check.value(where, "text " .. i, source, "string!")
    local words = core.split_words(source, rules.uncased, rules.strip_accents, rules.split_ideographs)
    for word in words:gmatch "[^ ]+" do counts[word] = (counts[word] or 0) + 1 end
    pause()
  end
  local letters = {}
  for word in pairs(counts) do
    for letter in word:gmatch(utf8.charpattern) do
      letters[letter] = true
      if letter ~= word then letters["##" .. letter] = true end
    end
  end
  return counts, letters
end

---@param whole Tokenizer
---@param counts table<string, integer>
---@param letters table<string, boolean>
---@param size integer
---@param pause fun()
---@return Tokenizer cut without unused pieces, and with at most `size`
local function most_used(whole, counts, letters, size, pause)
  local uses = {}
  for word, count in pairs(counts) do
    for _, id in ipairs(whole:ids(word)) do uses[id] = (uses[id] or 0) + count end
    pause()
  end
  local needed = 0
  local ranked = {}
  for id, piece in ipairs(whole.pieces) do
    local is_needed = letters[piece] or check.index_of(tokenizer.SPECIAL, piece)
    if is_needed then
      uses[id] = math.huge
      needed = needed + 1
    end
    if uses[id] then table.insert(ranked, id) end
  end
  if size < needed then check.fail("the corpus needs %d pieces for its letters alone, not %d", needed, size) end
  table.sort(ranked, function(a, b)
    if uses[a] ~= uses[b] then return uses[a] > uses[b] end
    return a < b
  end)
  local kept = table.move(ranked, 1, math.min(size, #ranked), 1, {})
  table.sort(kept)
  local pieces = tree.map(kept, function(id) return whole.pieces[id] end)
  return tokenizer.public.tokenizer(pieces, rules_of(whole))
end

---A tokenizer with at most `size` of these pieces: the special ones, the corpus's single letters, so that its
---words can still be spelled, and then those that it uses most. They are numbered anew.
---
---    frm.bert.vocabulary({ "a small corpus", "and more" }):cut({ "a corpus" }, 20)
---@param self Tokenizer
---@param texts string[]
---@param size? integer by default all that the corpus uses
---@param pause? fun() is called often, so that a coroutine can yield while a large corpus is read
---@return Tokenizer
function tokenizer.methods.cut(self, texts, size, pause)
  pause = tokenizer.pause_or_nothing("cut", pause)
  check.value("cut", "the size", size, "count")
  local counts, letters = count_words("cut", texts, rules_of(self), pause)
  return most_used(self, counts, letters, size or #self.pieces, pause)
end

---An uncased tokenizer for when there is no vocab.txt: a corpus's letters, and its most frequent words.
---
---    frm.bert.vocabulary({ "a small corpus" }, 100)
---@param texts string[]
---@param size? integer the most pieces
---@param pause? fun() as for a tokenizer's `cut`
---@return Tokenizer
function M.vocabulary(texts, size, pause)
  pause = tokenizer.pause_or_nothing("frm.bert.vocabulary", pause)
  check.value("frm.bert.vocabulary", "the size", size, "count")
  local counts, letters = count_words("frm.bert.vocabulary", texts, UNCASED, pause)
  local pieces = check.merge(tokenizer.SPECIAL)
  for _, piece in ipairs(check.sorted_keys(check.merge(counts, letters))) do pieces[#pieces + 1] = piece end
  return most_used(tokenizer.public.tokenizer(pieces), counts, letters, size or #pieces, pause)
end

return M
