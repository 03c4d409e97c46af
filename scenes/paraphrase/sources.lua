-- Where the paraphrase scene's pairs, corpus and vocabulary come from.
local catalogue = require "frm.data.catalogue"
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local frm = require "frm"
local notice = require "frm.base.notice"

local sources = {}

local POOL, VALIDATION = 3668, 300

---@class PairPart
---@field pairs string[][]
---@field classes integer[]

---@param all PairPart
---@param order integer[]
---@param first integer
---@param last integer
---@return PairPart
local function part_of(all, order, first, last)
  local part = { pairs = {}, classes = {} }
  for i = first, last do
    part.pairs[i - first + 1], part.classes[i - first + 1] = all.pairs[order[i]], all.classes[order[i]]
  end
  return part
end

---@param given string a folder, or "" for the usual one
---@param rng Rng splits the training file
---@return table<"pool"|"validation"|"test", PairPart>
function sources.pairs(given, rng)
  local folder, parts = given ~= "" and given or catalogue.destination "mrpc", {}
  for _, name in ipairs { "train", "test" } do
    local path = ("%s/msr_paraphrase_%s.txt"):format(folder, name)
    if not core.path_kind(path) then
      check.fail("%s is missing. Get the Microsoft Research Paraphrase Corpus from Microsoft, under its own licence, "
        .. "and put its two files there; or give data=FOLDER", core.printable(path))
    end
    local found, classes = frm.data.pairs(path)
    parts[name] = { pairs = found, classes = classes }
  end
  local count = #parts.train.pairs
  if count < 10 then
    check.fail("%s has only %d training pairs; it takes at least 10", core.printable(folder), count)
  end
  local order, held = rng:permutation(count):totable(), math.min(VALIDATION, count // 5)
  return {
    validation = part_of(parts.train, order, 1, held), test = parts.test,
    pool = part_of(parts.train, order, held + 1, math.min(count, held + POOL)),
  }
end

---@param part PairPart
---@return string[]
function sources.sentences(part)
  local sentences = {}
  for i, pair in ipairs(part.pairs) do sentences[2 * i - 1], sentences[2 * i] = pair[1], pair[2] end
  return sentences
end

---@param given string a text file, a folder of them, or "" for the usual folder
---@param pool PairPart stands in if that has none
---@return string[] lines
function sources.corpus(given, pool)
  local place, paths, lines = given ~= "" and given or catalogue.destination "text", {}, {}
  if core.path_kind(place) == "folder" then
    for _, name in ipairs(core.list_folder(place)) do
      paths[#paths + 1] = name:find "%.txt$" and place .. "/" .. name or nil
    end
    table.sort(paths)
  elseif given ~= "" then
    paths[1] = given
  end
  for _, path in ipairs(paths) do
    for _, line in ipairs(files.lines(path)) do lines[#lines + 1] = line:find "%S" and line or nil end
  end
  if #lines > 0 then return lines end
  if given ~= "" then check.fail("%s holds no text: give a file, or a folder of .txt files", core.printable(given)) end
  notice.say(("%s has no .txt file, so the training sentences stand in for a corpus; give corpus=FILE"):format(place))
  return sources.sentences(pool)
end

---@param given string a vocab.txt, or "" for the usual one
---@return string? path nil if that is absent
function sources.vocabulary_file(given)
  local usual = catalogue.destination "text" .. "/bert-base-uncased/vocab.txt"
  return given ~= "" and given or core.path_kind(usual) and usual or nil
end

---@param given string as for vocabulary_file; without a file, the texts' own words are the pieces
---@param texts string[]
---@param size integer
---@return Tokenizer
function sources.tokenizer(given, texts, size)
  local path = sources.vocabulary_file(given)
  return path and frm.bert.tokenizer(path):cut(texts, size) or frm.bert.vocabulary(texts, size)
end

return sources
