-- BERT folders as the transformers library saves them. tests/bench/transformers_bert.py wrote tests/formats/tokenizers.
local core = require "frm.core"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local ROOT = "tests/formats/tokenizers/"
local ANSWERS = frm.json.decode(shell.read(ROOT .. "answers.json"))

-- The small model, with no tokenizer but the given files.
local function folder_with(tokenizer_files)
  local folder = shell.folder()
  for _, name in ipairs { "config.json", "model.safetensors" } do
    core.write_file(folder .. "/" .. name, shell.read("tests/formats/bert/" .. name))
  end
  for name, bytes in pairs(tokenizer_files) do core.write_file(folder .. "/" .. name, bytes) end
  return folder
end

local function require_pieces(bert, expected)
  for i, text in ipairs(ANSWERS.texts) do
    t.equal(table.concat(bert.tokenizer:split(text), " "), table.concat(expected[i], " "))
  end
end

for _, name in ipairs { "usual", "accents", "cased", "joined" } do
  t.case(name .. ": the pieces are those of transformers, from either file and after saving", function()
    local whole = shell.read(ROOT .. name .. "/tokenizer.json")
    local settings = shell.read(ROOT .. name .. "/tokenizer_config.json")
    t.contains(settings, "1000000000000000019884624838656")
    for _, given in ipairs {
      { ["tokenizer.json"] = whole }, { ["tokenizer.json"] = whole, ["tokenizer_config.json"] = settings },
      { ["vocab.txt"] = shell.read "tests/formats/bert/vocab.txt", ["tokenizer_config.json"] = settings },
    } do
      local folder = folder_with(given)
      local bert = frm.bert.load(folder)
      require_pieces(bert, ANSWERS[name])
      require_pieces(frm.bert.load(bert:save(shell.folder())), ANSWERS[name])
      require_pieces(frm.bert.load(bert:save(folder)), ANSWERS[name])
    end
  end)
end

t.case("a tokenizer that is not BERT's is refused, and added tokens get a note", function()
  local whole = shell.read(ROOT .. "usual/tokenizer.json")
  local function changed(from, to) return folder_with { ["tokenizer.json"] = whole:gsub(from, to) } end
  t.fails(function() frm.bert.load(changed('"WordPiece"', '"BPE"')) end, "tokenizer.json is not a WordPiece")
  t.fails(function() frm.bert.load(changed('"BertNormalizer"', '"NFC"')) end, "NFC")
  t.fails(function() frm.bert.load(changed('"the": 5', '"the": 500')) end, "no piece has the number 5")
  t.fails(function() frm.bert.load(changed("$", (" "):rep(33 << 20))) end, "limit of 32 MiB")
  local folder = changed('"added_tokens": %[', '%0{"content": "covid"},')
  local _, _, notes = shell.call("run", shell.write("load.lua", ("frm.bert.load %q"):format(folder)))
  t.contains(notes, "1 added token", "covid")
  local other = frm.bert.new("tests/formats/bert/config.json")
  t.fails(function() other:save(folder) end, "tokenizer.json of another model")
end)

t.case("saved weights name the framework that transformers 4 asks for", function()
  local folder = frm.bert.load("tests/formats/bert"):save(shell.folder())
  t.contains(shell.read(folder .. "/model.safetensors"), '"format":"pt"')
end)

t.case("a model that has not been downloaded is refused with the command that fetches it", function()
  t.fails(function() frm.bert.load "some/missing" end, "hf download some/missing")
end)

for _, name in ipairs { "sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased" } do
  local folder = t.published(name)
  if not folder then
    print("skipped, as FRMLAB_MODELS does not hold it: " .. name)
  else
    t.case(name .. " has the states that transformers gives", function()
      local bert = frm.bert.load(folder, { quiet = true })
      local rows = bert.tokenizer:encode(ANSWERS.pairs)
      t.close(bert.encoder(rows):slice(2, 1, 6):slice(3, 1, 8), ANSWERS[name].states, 1e-4)
      t.close(bert.pooler(bert.sentence(rows)):slice(2, 1, 8), ANSWERS[name].pooled, 1e-4)
    end)
  end
end

t.finish()
