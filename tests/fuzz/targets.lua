-- The fuzz targets for parsers in Lua. They write their input into the current folder.
local core = require "frm.core"
local csv = require "frm.data.csv"
local frm = require "frm"
local formula = require "frm.model.formula"
local Journal = require "frm.experiment.sweep.journal"
local origin = require "frm.experiment.sweep.origin"
local predict = require "frm.commands.predict"
local saved = require "frm.scene.saved"
local Session = require "frm.scene.session"
local t = dofile(core.root .. "/tests/support/test.lua")
local workbook = dofile(core.root .. "/tests/support/workbook.lua")

local targets = {}

local function write(name, bytes)
  local file <close> = assert(io.open(name, "wb"))
  file:write(bytes)
  return name
end

local input = ""

-- Input may be refused, but only by a check. Messages quote it, so it must not look like Lua's own error.
local function attempt(...)
  local fine, result = pcall(...)
  if fine then return result end
  assert(t.is_unexplained(input) or not t.is_unexplained(tostring(result)), result)
end

local READINGS = {
  {}, {}, {}, { decimal = "comma" }, { missing = { "-999" } }, { header = "none" }, { encoding = "shift_jis" },
  { categories = { "x" } }, { x = { "x" } }, { skip = 1 }, { footer = 1 }, { labels = { "NA" } },
  { weights = "x" }, { time = "x" }, { time = "x", x = { "x" } }, { classes = true },
}

function targets.table(bytes)
  local options = { y = "y", quiet = true }
  for name, value in pairs(READINGS[#bytes % #READINGS + 1]) do options[name] = value end
  local data = attempt(csv.read, write("table.csv", bytes), options)
  if not data then return end
  assert(#data > 0 and #data.y == #data and data.x:shape()[2] == #data.x_names, "the shapes disagree")
  assert(not core.find_nonfinite(data.x) and not core.find_nonfinite(data.y), "a value is not finite")
  assert(not data.weights or data.weights:min():item() > 0, "a weight is not positive")
  assert(tostring(data:summary()) and data:__show())
  attempt(csv.inputs, "table.csv", data.features, { keep = { "y" } })
  attempt(frm.data.csv, "table.csv", { like = data, quiet = true })
end

-- A whole archive, or the XML of its parts with a NUL after each, since a changed archive fails its checksums.
function targets.workbook(bytes)
  local next_part = bytes:gmatch "([^\0]*)\0"
  local xml = {}
  for _, name in ipairs { "sheet", "strings", "styles", "main", "relations" } do xml[name] = next_part() end
  targets.table((bytes:find "^PK" or not xml.sheet) and bytes or workbook.of(xml))
end

write("rows.csv", "income,x\n1000,a\n,b\n-5,c\n")

function targets.model(bytes)
  attempt(predict.main, "", write("model.json", bytes), "", "rows.csv")
end

local scene = frm.scene {
  name = "house", lesson = { "One.", "Two." },
  knobs = {
    { name = "areas", default = "log", choices = { "log", "uniform" } }, { name = "draws", default = true },
    { name = "edits", default = "" }, { name = "houses", default = 40, min = 2 },
    { name = "slope_noise", default = 0.8 },
  },
  panes = { { name = "data", draw = function()
    return frm.figure { y = { label = "price" }, { kind = "line", x = { 1, 2 }, y = { 3, 4 }, label = "FRM" },
      { kind = "points", x = { 1 }, y = { 9 } } }
  end } },
}

local function open_state(bytes)
  local opening = saved.resolve(write("state.json", bytes), { operands = {}, seed = 1 })
  local session = saved.restore(Session.new(scene, opening.words, opening.seed), opening)
  session:play(opening.state.step)
  local figures = { session:present(scene.panes[1]) }
  core.figure_text(figures, { width = 30, height = 8 })
  core.gnuplot_script(figures, nil, "svg")
  return saved.encode(session, "house")
end

function targets.state(bytes)
  local again = attempt(open_state, bytes)
  assert(not again or open_state(again) == again, "a state changed by being saved")
end

origin.journal = "journals"
core.make_folder(origin.journal)

-- Whatever the file held, a trial that is added after it must be found.
function targets.journal(bytes)
  write("journals/journal-1.jsonl", bytes)
  local journal = Journal.new("journal", { fingerprint = "1", first_release = "1", build = "2" })
  if not attempt(journal.read, journal) then return end
  journal:append("added", { error = 7 })
  journal.file:close()
  assert(journal:read().results.added.error == 7, "a trial was lost")
end

local SPECIAL = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n"

-- A vocabulary, a NUL, and then a text, which also serves as a file of sentence pairs.
function targets.tokenizer(bytes)
  local vocabulary, text = bytes:match "^([^\0]*)\0?(.*)$"
  attempt(frm.data.pairs, write("pairs.txt", text))
  local tokenizer = attempt(frm.bert.tokenizer, write("vocab.txt", SPECIAL .. vocabulary),
    { uncased = #bytes % 2 == 0 })
  if not tokenizer then return end
  assert(#tokenizer:split(text) == #tokenizer:ids(text), "a number has no piece")
  assert(tokenizer:encode({ text, { text, vocabulary } }, 9):size() == 36, "a row has the wrong length")
  attempt(tokenizer.pack, tokenizer, { text }, 8)
  attempt(frm.bert.vocabulary, { text }, 50)
end

function targets.wordpiece(bytes)
  write("tokenizer.json", bytes)
  os.remove "vocab.txt"
  local tokenizer = attempt(require("frm.model.bert.tokenizer_files").read, ".")
  assert(not tokenizer or #tokenizer:split "A café" == #tokenizer:ids "A café", "a number has no piece")
end

function targets.formula(bytes)
  attempt(formula.parse_start, bytes)
  local model = attempt(frm.formula, bytes)
  assert(not model or model { 1, 2 }:size() == 2, "a formula gave the wrong shape")
end

write("terms.csv", "y,a,b,f,g,lot area\n2,1,5,p,u,3\n4,2,3,q,u,1\n3,3,8,r,v,4\n8,4,-1,p,v,1\n7,6,2,q,v,0\n")

-- The fitted rows, read again like themselves, must give the same columns.
function targets.terms(bytes)
  local data = attempt(frm.data.csv, "terms.csv", { terms = bytes, quiet = true })
  if not data then return end
  assert(data.x:shape()[2] == #data.x_names and data.y:size() == #data, "the shapes disagree")
  assert(not core.find_nonfinite(data.x) and not core.find_nonfinite(data.y), "a value is not finite")
  local again = frm.data.csv("terms.csv", { like = data, quiet = true })
  assert(again.x == data.x and again.y == data.y, "the terms changed")
end

for name, target in pairs(targets) do
  targets[name] = function(bytes)
    input = bytes
    target(bytes)
  end
end

return targets
