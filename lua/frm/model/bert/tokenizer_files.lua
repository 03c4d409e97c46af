-- The tokenizer of a folder, from vocab.txt or tokenizer.json, and tokenizer_config.json.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local json = require "frm.base.json"
local text = require "frm.base.text"
local tokenizer = require "frm.model.bert.tokenizer"

local tokenizer_files = {}

local VOCABULARY, WHOLE, SETTINGS = "/vocab.txt", "/tokenizer.json", "/tokenizer_config.json"
local LARGEST_MIB = 32
local ADDED_SHOWN = 3

---@param path string
---@return table? content of a JSON file, if there is one
local function read_if_there(path)
  if not core.path_kind(path) then return nil end
  local file <close> = io.open(path)
  if file and (file:seek "end" or 0) > LARGEST_MIB << 20 then
    check.fail("%s is larger than the limit of %d MiB", core.printable(path), LARGEST_MIB)
  end
  return files.json(path)
end

---@param path string
---@param whole table what tokenizer.json holds
---@return string[] pieces
local function pieces_in(path, whole)
  check.value(path, "model", whole.model, "table!")
  local model = whole.model
  if (model.type or "WordPiece") ~= "WordPiece" or model.continuing_subword_prefix ~= "##" then
    check.fail("%s is not a WordPiece tokenizer whose later pieces begin with ##, as BERT's is", path)
  end
  check.value(path, "vocab", model.vocab, "table!")
  local pieces, count = {}, 0
  for piece, number in pairs(model.vocab) do
    check.value(path, "each piece of vocab", piece, "string!")
    check.value(path, "the number of " .. core.printable(piece), number, "integer!")
    pieces[number + 1], count = piece, count + 1
  end
  for place = 1, count do
    if not pieces[place] then check.fail("%s: no piece has the number %d", path, place - 1) end
  end
  return pieces
end

---@param where string
---@param ... any values for one setting, of which the first that is given counts
---@return boolean?
local function first_given(where, ...)
  for i = 1, select("#", ...) do
    local value = select(i, ...)
    check.value(where, "each setting of the tokenizer", value, "boolean")
    if value ~= nil then return value end
  end
end

---@param folder string
---@param whole table
---@param settings table
---@return TokenizerOptions
local function options_in(folder, whole, settings)
  check.value(folder .. WHOLE, "normalizer", whole.normalizer, "table")
  local normalizer = whole.normalizer or {}
  if (normalizer.type or "BertNormalizer") ~= "BertNormalizer" then
    check.fail("%s: its normalizer is %s, but only BertNormalizer is supported", folder .. WHOLE,
      core.printable(tostring(normalizer.type)))
  end
  return {
    uncased = first_given(folder, settings.do_lower_case, normalizer.lowercase),
    strip_accents = first_given(folder, settings.strip_accents, normalizer.strip_accents),
    split_ideographs = first_given(folder, settings.tokenize_chinese_chars, normalizer.handle_chinese_chars),
  }
end

---@param folder string
---@param whole table
---@param settings table
---@return string? note
local function note_on_added(folder, whole, settings)
  local added = {}
  local tokens = whole.added_tokens or settings.added_tokens_decoder
  for _, token in pairs(type(tokens) == "table" and tokens or {}) do
    local content = type(token) == "table" and token.content
    if type(content) == "string" and not check.index_of(tokenizer.SPECIAL, content) then
      added[core.printable(content)] = true
    end
  end
  local names = check.sorted_keys(added)
  if #names == 0 then return nil end
  return ("%s has %s, such as %s; frmlab splits those as it does any other text"):format(folder,
    text.count(#names, "added token"), text.list { table.unpack(names, 1, math.min(#names, ADDED_SHOWN)) })
end

---@param folder string
---@return Tokenizer? tokenizer nil if the folder has none
---@return string? note
function tokenizer_files.read(folder)
  local has_list = core.path_kind(folder .. VOCABULARY) ~= nil
  local whole = read_if_there(folder .. WHOLE)
  if not (has_list or whole) then return nil end
  whole = whole or {}
  local settings = read_if_there(folder .. SETTINGS) or {}
  local vocabulary = has_list and folder .. VOCABULARY or pieces_in(core.printable(folder) .. WHOLE, whole)
  local shown = core.printable(folder)
  local options = options_in(shown, whole, settings)
  return tokenizer.public.tokenizer(vocabulary, options), note_on_added(shown, whole, settings)
end

---A tokenizer that is already there would otherwise be taken for this model's.
---@param folder string
---@param own? Tokenizer
function tokenizer_files.require_free(folder, own)
  if not own and core.path_kind(folder .. VOCABULARY) then
    check.fail("save: %s has a vocab.txt, but this BERT has no tokenizer; choose another folder",
      core.printable(folder))
  elseif core.path_kind(folder .. WHOLE) then
    local stored = own and tokenizer_files.read(folder)
    if not (stored and own and table.concat(stored.pieces, "\n") == table.concat(own.pieces, "\n")) then
      check.fail("save: %s has the tokenizer.json of another model; choose another folder", core.printable(folder))
    end
  end
end

---@param folder string
---@param own Tokenizer
function tokenizer_files.write(folder, own)
  core.write_file(folder .. VOCABULARY, table.concat(own.pieces, "\n") .. "\n")
  core.write_file(folder .. SETTINGS, json.encode {
    do_lower_case = own.uncased, strip_accents = own.strip_accents, tokenize_chinese_chars = own.split_ideographs,
  } .. "\n")
end

return tokenizer_files
