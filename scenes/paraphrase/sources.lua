-- Where the paraphrase scene's pairs, corpus and vocabulary come from.
local frm = require "frm"

local sources = {}

sources.TINY = "google/bert_uncased_L-2_H-128_A-2"
sources.BASE = "google-bert/bert-base-uncased"
sources.ABOUT = {
  [sources.TINY] = "Google pre-trained this BERT of 2 layers on English Wikipedia and BookCorpus, a set of novels.",
  [sources.BASE] = "Google pre-trained this BERT of 12 layers on English Wikipedia and BookCorpus, a set of novels.",
}

local POOL = 3668
local VALIDATION = 300 -- or a fifth, if that is fewer
local FEWEST_PAIRS = 10

---@class PairPart
---@field pairs string[][]
---@field classes integer[]

---@param given string a knob's value
---@param name string of the data set
---@return string place
local function given_or_usual(given, name)
  return given ~= "" and given or frm.data.folder(name)
end

---@param folder string
---@param name "train"|"test"
---@return string
local function path_of(folder, name)
  return ("%s/msr_paraphrase_%s.txt"):format(folder, name)
end

---@param given string a folder, or "" for the usual one
---@return string? advice if one of MRPC's files is missing
function sources.missing(given)
  for _, name in ipairs { "train", "test" } do
    local path = path_of(given_or_usual(given, "mrpc"), name)
    if not frm.files.kind(path) then
      return path .. " is missing. Get the Microsoft Research Paraphrase Corpus from Microsoft, under its own "
        .. "licence, and put its two files there; or give data=FOLDER"
    end
  end
end

---@param folder string
---@param name "train"|"test"
---@return PairPart
local function read_pairs(folder, name)
  local found, classes = frm.data.pairs(path_of(folder, name))
  return { pairs = found, classes = classes }
end

---@param all PairPart
---@param order integer[]
---@param first integer
---@param last integer
---@return PairPart
local function part_of(all, order, first, last)
  local part = { pairs = {}, classes = {} }
  for i = first, last do
    table.insert(part.pairs, all.pairs[order[i]])
    table.insert(part.classes, all.classes[order[i]])
  end
  return part
end

---@param given string a folder, or "" for the usual one
---@param rng Rng splits the training file
---@return table<"pool"|"validation"|"test", PairPart>
function sources.pairs(given, rng)
  local missing = sources.missing(given)
  if missing then frm.fail("%s", missing) end
  local folder = given_or_usual(given, "mrpc")
  local train = read_pairs(folder, "train")
  local test = read_pairs(folder, "test")
  local count = #train.pairs
  if count < FEWEST_PAIRS then
    frm.fail("%s has only %d training pairs; it takes at least %d", folder, count, FEWEST_PAIRS)
  end
  local order = rng:permutation(count):totable()
  local held = math.min(VALIDATION, count // 5)
  return {
    validation = part_of(train, order, 1, held),
    pool = part_of(train, order, held + 1, math.min(count, held + POOL)),
    test = test,
  }
end

---@param part PairPart
---@param most integer
---@return PairPart shortest its pairs with the fewest letters, the shortest first
function sources.shortest(part, most)
  local lengths = frm.lists.map(part.pairs, function(pair) return #pair[1] + #pair[2] end)
  return part_of(part, frm.tensor(lengths):argsort():totable(), 1, math.min(most, #lengths))
end

---@param part PairPart
---@return string[]
function sources.sentences(part)
  local sentences = {}
  for _, pair in ipairs(part.pairs) do
    table.insert(sentences, pair[1])
    table.insert(sentences, pair[2])
  end
  return sentences
end

---@param folder string
---@return string[] paths
local function text_files_in(folder)
  local paths = {}
  for _, name in ipairs(frm.files.list(folder)) do
    if name:find "%.txt$" then table.insert(paths, folder .. "/" .. name) end
  end
  return paths
end

---@param given string a text file, a folder of them, or "" for the usual folder
---@param pool PairPart stands in if that has none
---@return string[] lines
function sources.corpus(given, pool)
  local place = given_or_usual(given, "text")
  local is_one_file = given ~= "" and frm.files.kind(given) ~= "folder"
  local paths = is_one_file and { given } or text_files_in(place)
  local lines = {}
  for _, path in ipairs(paths) do
    for line in frm.files.read(path):gmatch "[^\n]+" do
      if line:find "%S" then table.insert(lines, line) end
    end
  end
  if #lines > 0 then return lines end
  if given ~= "" then frm.fail("%s holds no text: give a file, or a folder of .txt files", given) end
  frm.notice(("%s has no .txt file, so the training sentences stand in for a corpus; give corpus=FILE"):format(place))
  return sources.sentences(pool)
end

---@param given string a vocab.txt, or "" for the usual one
---@return string? path nil if that is absent
function sources.vocabulary_file(given)
  if given ~= "" then return given end
  local usual = frm.data.folder "text" .. "/bert-base-uncased/vocab.txt"
  if frm.files.kind(usual) then return usual end
end

---@param given string as for vocabulary_file; without a file, the texts' own words are the pieces
---@param texts string[]
---@param size integer
---@param pause? fun() is called often
---@return Tokenizer
function sources.tokenizer(given, texts, size, pause)
  local path = sources.vocabulary_file(given)
  if not path then return frm.bert.vocabulary(texts, size, pause) end
  return frm.bert.tokenizer(path):cut(texts, size, pause)
end

return sources
