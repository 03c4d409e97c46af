-- WordPiece: text as the numbers of pieces in a vocabulary. They count from 1, so each is one above Hugging Face's.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local reshaping = require "frm.tensor.reshaping"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@class frm.tokenizing
local M = {}

---@class Tokenizer
---@field pieces string[]
---@field numbers table<string, integer> by piece
---@field uncased boolean
---@field strip_accents boolean
---@field split_ideographs boolean
---@field cut fun(self: Tokenizer, texts: string[], size?: integer, pause?: fun()): Tokenizer from bert/vocabulary.lua
---@field package known table<string, integer[]> words that have been met
---@field package known_count integer
local Tokenizer = { __name = "tokenizer" }
Tokenizer.__index = Tokenizer

local tokenizer = { public = M, methods = Tokenizer }

tokenizer.SPECIAL = { "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]" }

local LONGEST_WORD = 100
local MOST_KNOWN = 200000
local ROWS_AT_ONCE = 1024
local MARKS_OF_A_PAIR = 3 -- [CLS], and a [SEP] after each text

---@param where string
---@param pause? fun()
---@return fun()
function tokenizer.pause_or_nothing(where, pause)
  check.value(where, "the pause", pause, "function")
  return pause or function() end
end

---@param vocabulary string|string[]
---@return string[] pieces a new list
---@return string source as a message names it
local function pieces_of(vocabulary)
  if type(vocabulary) == "string" then return files.lines(vocabulary), core.printable(vocabulary) end
  check.value("frm.bert.tokenizer", "the vocabulary", vocabulary, "table!")
  return check.merge(vocabulary), "the list"
end

---@class TokenizerOptions
---@field uncased? boolean
---@field strip_accents? boolean
---@field split_ideographs? boolean

local OPTIONS = { uncased = "boolean", strip_accents = "boolean", split_ideographs = "boolean" }

---A tokenizer from a vocab.txt, which has a piece on each line, or from a list of pieces. It lowers the case unless
---`uncased` is false, and `strip_accents` is by default the same. Each Chinese character is a word unless
---`split_ideographs` is false.
---
---    frm.bert.tokenizer({ "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "cafe", "##s", "!" }):split "Cafés!"
---@param vocabulary string|string[]
---@param options? TokenizerOptions
---@return Tokenizer
function M.tokenizer(vocabulary, options)
  options = check.options("frm.bert.tokenizer", options, OPTIONS)
  if options.strip_accents == nil then options.strip_accents = options.uncased ~= false end
  local pieces, source = pieces_of(vocabulary)
  local numbers = {}
  for i, piece in ipairs(pieces) do
    check.value("frm.bert.tokenizer", "piece " .. i, piece, "string!")
    pieces[i] = piece:gsub("[ \t]+$", "")
    numbers[pieces[i]] = i
  end
  for _, name in ipairs(tokenizer.SPECIAL) do
    if not numbers[name] then check.fail("%s has no %s, so it is not a BERT vocabulary", source, name) end
  end
  return setmetatable({
    pieces = pieces,
    numbers = numbers,
    uncased = options.uncased ~= false,
    strip_accents = options.strip_accents,
    split_ideographs = options.split_ideographs ~= false,
    known = {},
    known_count = 0,
  }, Tokenizer)
end

---The longest piece that fits, again and again; a word that cannot be spelled so is one unknown piece.
---@param numbers table<string, integer>
---@param word string
---@return integer[]
local function spell(numbers, word)
  if utf8.len(word) > LONGEST_WORD then return { numbers["[UNK]"] } end
  local spelled = {}
  local first = 1
  while first <= #word do
    local prefix = first > 1 and "##" or ""
    local last = #word
    while last >= first and not numbers[prefix .. word:sub(first, last)] do
      last = utf8.offset(word, 0, last) - 1 -- one letter shorter
    end
    if last < first then return { numbers["[UNK]"] } end
    spelled[#spelled + 1] = numbers[prefix .. word:sub(first, last)]
    first = last + 1
  end
  return spelled
end

---@param self Tokenizer
---@param plain string with no special pieces
---@param ids integer[] gets those of the text
local function append(self, plain, ids)
  if self.known_count > MOST_KNOWN then
    self.known = {}
    self.known_count = 0
  end
  for word in core.split_words(plain, self.uncased, self.strip_accents, self.split_ideographs):gmatch "[^ ]+" do
    local spelled = self.known[word]
    if not spelled then
      spelled = spell(self.numbers, word)
      self.known[word] = spelled
      self.known_count = self.known_count + 1
    end
    table.move(spelled, 1, #spelled, #ids + 1, ids)
  end
end

---The numbers of a text's pieces. [MASK], [SEP] and the other special pieces stand for themselves.
---
---    frm.bert.vocabulary({ "a small corpus" }):ids "a [MASK] corpus"
---@param source string
---@return integer[]
function Tokenizer:ids(source)
  check.value("tokenizer", "a text", source, "string!")
  local ids = {}
  local unread = 1
  for first, name, after in source:gmatch "()(%[%u+%])()" do
    if check.index_of(tokenizer.SPECIAL, name) then
      append(self, source:sub(unread, first - 1), ids)
      ids[#ids + 1] = self.numbers[name]
      unread = after
    end
  end
  append(self, source:sub(unread), ids)
  return ids
end

---A text's pieces.
---
---    frm.bert.vocabulary({ "a small corpus" }):split "A mall"
---@param source string
---@return string[]
function Tokenizer:split(source)
  return tree.map(self:ids(source), function(id) return self.pieces[id] end)
end

---Too long a pair loses pieces from the end of its longer text.
---@param texts integer[][] one or two
---@param room integer
---@return integer[] lengths that fit into it together
local function kept_lengths(texts, room)
  local lengths = { #texts[1], texts[2] and #texts[2] or 0 }
  local shorter = lengths[2] < lengths[1] and 2 or 1
  local longer = 3 - shorter
  lengths[shorter] = math.min(lengths[shorter], room // 2)
  lengths[longer] = math.min(lengths[longer], room - lengths[shorter])
  return lengths
end

---@param self Tokenizer
---@param texts integer[][] one or two
---@param length integer
---@return integer[][] row the pieces, and their segments
local function lay_out(self, texts, length)
  local marks = 1 + #texts
  local kept = kept_lengths(texts, length - marks)
  local ids = { self.numbers["[CLS]"] }
  local segments = {}
  for segment, text_ids in ipairs(texts) do
    table.move(text_ids, 1, kept[segment], #ids + 1, ids)
    ids[#ids + 1] = self.numbers["[SEP]"]
    for i = #segments + 1, #ids do segments[i] = segment end
  end
  for i = #ids + 1, length do
    ids[i] = self.numbers["[PAD]"]
    segments[i] = 0
  end
  return { ids, segments }
end

---@param count integer
---@param row fun(i: integer): integer[][]
---@return Tensor rows made in parts, as Lua's tables are four times the size
local function collect(count, row)
  local blocks = {}
  for first = 1, count, ROWS_AT_ONCE do
    local rows = {}
    for i = first, math.min(count, first + ROWS_AT_ONCE - 1) do rows[#rows + 1] = row(i) end
    blocks[#blocks + 1] = core.tensor(rows, "f32")
  end
  return reshaping.concat(blocks)
end

---Rows for an encoder, [texts, 2, length]: the pieces' numbers, and their segments, which are 1 or 2, or 0 for
---padding. Each entry is a text or a pair of them. The length is by default the longest's.
---
---    frm.bert.vocabulary({ "a small corpus" }):encode { "a corpus", { "small", "a small corpus" } }
---@param entries (string|string[])[]
---@param length? integer
---@return Tensor
function Tokenizer:encode(entries, length)
  check.value("encode", "the list of texts", entries, "table!")
  check.value("encode", "the length", length, "count")
  local is_too_short = length and length < MARKS_OF_A_PAIR
  if entries[1] == nil or is_too_short then
    check.fail "encode: it takes at least one text, and a length of 3 or more"
  end
  local all = {}
  local longest = MARKS_OF_A_PAIR
  for i, entry in ipairs(entries) do
    local texts = type(entry) == "table" and entry or { entry }
    if texts[1] == nil or #texts > 2 then check.fail("encode: entry %d is neither a text nor a pair", i) end
    all[i] = tree.map(texts, function(source) return self:ids(source --[[@as string]]) end)
    local needed = 1 -- for [CLS]
    for _, ids in ipairs(all[i]) do needed = needed + #ids + 1 end
    longest = math.max(longest, needed)
  end
  return collect(#all, function(i) return lay_out(self, all[i], length or longest) end)
end

---Rows for pre-training, in encode's form: the texts run on without padding, and each row is cut into a pair.
---
---    frm.bert.vocabulary({ "a small corpus" }):pack({ "a small corpus", "a corpus" }, 5)
---@param texts string[]
---@param length integer
---@param pause? fun() is called often, so that a coroutine can yield while a large corpus is read
---@return Tensor
function Tokenizer:pack(texts, length, pause)
  pause = tokenizer.pause_or_nothing("pack", pause)
  check.value("pack", "the list of texts", texts, "table!")
  check.value("pack", "the length", length, "count!")
  local room = length - MARKS_OF_A_PAIR
  local stream = {}
  for _, source in ipairs(texts) do
    local ids = self:ids(source)
    table.move(ids, 1, #ids, #stream + 1, stream)
    pause()
  end
  if room < 2 or #stream < room then
    check.fail("pack: %s cannot fill a row of length %d, which must be at least 5", text.count(#stream, "piece"),
      length)
  end
  return collect(#stream // room, function(i)
    pause()
    local first = (i - 1) * room + 1
    local middle = first + math.max(1, room // 4) + i * 7 % (room // 2) -- so that segments end in many places
    local before = table.move(stream, first, middle - 1, 1, {})
    local after = table.move(stream, middle, i * room, 1, {})
    return lay_out(self, { before, after }, length)
  end)
end

---@return string
function Tokenizer:__tostring()
  local case = self.uncased and "uncased" or "cased"
  return ("WordPiece tokenizer, %s, %s"):format(text.count(#self.pieces, "piece"), case)
end

return tokenizer
