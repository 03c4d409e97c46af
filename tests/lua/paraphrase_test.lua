-- The paraphrase scene, on made-up pairs: they agree if both name the same colour.
local Encoder = require "paraphrase.encoder"
local experiment = require "support.experiment"
local findings = require "paraphrase.findings"
local frm = require "frm"
local methods = require "paraphrase.methods"
local shell = require "support.shell"
local sources = require "paraphrase.sources"
local t = require "support.test"

local COLOURS = { "red", "blue" }

local function made_up()
  local data = shell.folder()
  for name, count in pairs { train = 60, test = 20 } do
    local file <close> = assert(io.open(("%s/msr_paraphrase_%s.txt"):format(data, name), "w"))
    file:write "Quality\t#1 ID\t#2 ID\t#1 String\t#2 String\n"
    for i = 1, count do
      local colour = i % 4 == 0 and 2 or 1
      file:write(("%d\t%d\t%d\tIt is red.\tIt is %s.\n"):format(2 - colour, i, i, COLOURS[colour]))
    end
  end
  return data
end

local function run(...)
  return shell.run("", "env", "FRMLAB_DATA=" .. shell.folder(), shell.frmlab, "run", "paraphrase", ...)
end

t.case("accuracy and F1", function()
  local found = methods.score(frm.tensor { 2, 2, 2, 1, 1 }, frm.tensor { 2, 2, 1, 2, 1 })
  t.close({ found.accuracy, found.f1 }, { 60, 200 / 3 }, 1e-12)
end)

t.case("held-out pairs are kept from training", function()
  local data = made_up()
  local parts, seen = sources.pairs(data, frm.rng(1)), {}
  for _, name in ipairs { "pool", "validation" } do
    for _, pair in ipairs(parts[name].pairs) do
      t.equal(seen[pair], nil)
      seen[pair] = true
    end
  end
  t.equal(#parts.pool.pairs .. " " .. #parts.validation.pairs, "48 12")
end)

local function checkpoint()
  local bert = frm.bert.new({ hidden_size = 32, num_hidden_layers = 1, num_attention_heads = 2, intermediate_size = 16,
    max_position_embeddings = 12, initializer_range = 0.3, hidden_dropout_prob = 0, attention_probs_dropout_prob = 0 },
    { tokenizer = frm.bert.vocabulary { "it is red blue." } })
  return bert:save(shell.folder())
end

t.case("with given weights, every method is trained, scored and drawn", function()
  local data = made_up()
  local out = shell.folder()
  local status, output, errors = run("data=" .. data, "checkpoint=" .. checkpoint(), "--json", "--out", out,
    "--format", "svg")
  assert(status == 0, errors)
  local found = frm.json.decode(output).results
  t.close({ found.always.accuracy, found.always.f1 }, { 75, 600 / 7 }, 1e-9)
  t.equal(found.pretrained[1].accuracy, 100)
  for _, method in ipairs(methods.ALL) do
    t.between(found[method.name][1].accuracy, 75, 100)
    t.equal(found[method.name][1].runs[2].weight ~= nil, method.p ~= nil)
  end
  t.contains(shell.read(out .. "/paraphrase.svg"), "always yes", "given weights", "A: It is red.")
end)

t.case("size=bert adds FRM, and marks each test pair", function()
  local status, output, errors = run("data=" .. made_up(), "checkpoint=" .. checkpoint(), "size=bert", "--json")
  assert(status == 0, errors)
  local found = frm.json.decode(output)
  t.equal(#found.results.frm[1].runs, 3)
  for _, result in ipairs(found.results.frm[1].runs) do
    t.close(select(2, result.marks:gsub("1", "")) / #result.marks * 100, result.accuracy, 1e-9)
  end
  t.contains(found.claims[#found.claims].name, "FRM adds")
end)

t.case("a single run's lead has the interval of its test pairs", function()
  require("frm.experiment.sweep").restart() -- or its workers would run this file again
  local marks = { better = "1111111100", worse = "1111100001" }
  local sweep = frm.sweep({ grid = { method = { "better", "worse" } }, trial = function(point)
    return { marks = marks[point.method], accuracy = 10 * select(2, marks[point.method]:gsub("1", "")) }
  end }):run()
  local lead = findings.lead(sweep, { method = "better" }, { method = "worse" })
  -- The differences are 100 three times, -100 once, and else 0; Student's t for 9 degrees of freedom is 2.262157.
  t.close({ lead.mean, lead.high }, { 20, 20 + 2.262157 * math.sqrt(36000 / 9 / 10) }, 1e-6)
end)

t.case("the encoder's pre-training resumes, and ends in a folder that loads", function()
  local data = made_up()
  local knobs = { corpus = shell.write("corpus.txt", ("it is red . it is blue .\n"):rep(600)), vocab = "" }
  local function open()
    local encoder = Encoder.new(knobs, sources.pairs(data, frm.rng(1)).pool, 3, 1)
    encoder.folder = data .. "/encoder"
    return encoder
  end
  local function first_step(encoder)
    repeat t.equal(encoder:advance(), false) until encoder.pretraining
    return encoder
  end
  first_step(open())
  local resumed = first_step(open())
  t.equal(resumed.pretraining:steps(), 2)
  t.equal(resumed:advance(), true)
  t.close(resumed.record.unigram, 0.75 * math.log(4) + 0.25 * math.log(8), 0.03)
  t.equal(table.concat(frm.bert.load(resumed.folder).tokenizer:split "It is blue", " "), "it is blue")
end)

t.case("the live run marks each answer by the pair's own label", function()
  local session = experiment.open("paraphrase", "data=" .. made_up(), "corpus=" .. shell.write("corpus.txt", "unused"))
  local function verdicts(threshold)
    session:set("threshold", threshold)
    local found = {}
    local figure = session:draw(session.scene.panes[1])
    for i, paragraph in ipairs(figure) do
      local second = paragraph.text:match "^B: It is (%a+)"
      if second then found[second] = figure[i - 2].text end
    end
    return found
  end
  session:set("pair", 12) -- the shortest come first, so here the list passes from red to blue
  local lenient, strict = verdicts(0), verdicts(1)
  t.contains(lenient.red, "Right: it says same")
  t.contains(lenient.blue, "Wrong: it says same")
  t.contains(strict.red, "Wrong: it says different")
  t.contains(strict.blue, "Right: it says different")
end)

t.case("a pre-trained method waits for its encoder, says so, and then trains", function()
  local corpus = shell.write("corpus.txt", ("it is red . it is blue .\n"):rep(60))
  local session =
    experiment.open("paraphrase", "data=" .. made_up(), "corpus=" .. corpus, "pretraining=2", "method=frozen")
  local watched = session.run
  watched.folder = shell.folder()
  watched.encoder.folder = watched.folder
  t.contains(session:draw(session.scene.panes[1])[1].text, "once its encoder has been pre-trained")
  while not watched.finished do session:step() end
  t.equal(watched.encoder.record.steps, 2)
  t.equal(watched.live.training:steps(), 40)
  t.contains(session:draw(session.scene.panes[1])[2].text, "A: It is red.")
end)

t.case("what is missing is named", function()
  local data = made_up()
  t.contains(select(3, run()), "msr_paraphrase_train.txt is missing", "data=FOLDER")
  t.contains(select(3, run("data=" .. data, "corpus=nowhere.txt")), "cannot read nowhere.txt")
  t.contains(select(3, run("data=" .. data, "checkpoint=" .. data)), "config.json")
end)

t.finish()
