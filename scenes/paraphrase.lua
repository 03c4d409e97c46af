-- Appendix E.2 of the regularization paper: a pre-trained BERT against a random one, on pairs of sentences.
local check = require "frm.base.check"
local claims = require "frm.experiment.claims"
local Encoder = require "paraphrase.encoder"
local frm = require "frm"
local methods = require "paraphrase.methods"
local sources = require "paraphrase.sources"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local LONGEST = 128
local SIZES = {
  small = { seeds = 2, steps = 2000, labels = { 200, 500, 1000 }, rates = { 1 / 3, 1 }, weights = { 1e-3, 1e-1 } },
  paper = {
    seeds = 3, steps = 8000, labels = { 200, 500, 1000, 2000, 3668 }, rates = { 1 / 3, 1, 3 },
    weights = { 1e-3, 1e-2, 1e-1, 1e1, 1e3 },
  },
}
local PAPER = { -- its accuracies: pre-trained, random, and random with each penalty
  [200] = { 68.1, 64.1, 54.7, 65.3 }, [500] = { 71.0, 64.7, 62.6, 66.4 }, [1000] = { 72.7, 67.0, 63.6, 65.3 },
  [2000] = { 74.9, 68.9, 63.4, 65.0 }, [3668] = { 80.3, 68.9, 66.3, 66.5 },
}
local NAMES = tree.map(methods.ALL, function(method) return method.name end)

---@param run Run
---@return { bert: Bert, pool: Dataset, validation: Dataset, test: Dataset } loaded where the trials run
local function loaded(run)
  if run.loaded then return run.loaded end
  local bert = frm.bert.load(run.folder, { quiet = true, seed = run.seed })
  if not bert.tokenizer then check.fail("%s has no vocab.txt", run.folder) end
  run.loaded = { bert = bert }
  for name, part in pairs(run.pairs) do
    run.loaded[name] = frm.dataset {
      x = bert.tokenizer:encode(part.pairs, math.min(LONGEST, bert.config.max_position_embeddings)), y = part.classes,
    }
  end
  return run.loaded
end

---@param run Run
local function setup(run)
  local k, size = run.knobs, SIZES[run.knobs.size]
  run.pairs, run.labels = sources.pairs(k.data, run.rng:child "split"), {}
  for _, labels in ipairs(size.labels) do
    labels = math.min(labels, #run.pairs.pool.pairs)
    run.labels[#run.labels + 1] = labels ~= run.labels[#run.labels] and labels or nil
  end
  run.encoder = k.checkpoint == "" and Encoder.new(k, run.pairs.pool, k.pretraining > 0 and k.pretraining
    or size.steps, run.seed) or nil
  run.folder = run.encoder and run.encoder.folder or k.checkpoint
  local weights = not run.encoder and tree.map(tree.flatten(loaded(run).bert.encoder),
    function(leaf) return leaf:flatten()[1]:item() end)
  local classes = frm.tensor(run.pairs.test.classes)
  run.always = methods.score(classes * 0 + 2, classes)
  run.sweep = frm.sweep {
    name = "paraphrase", seeds = size.seeds, grid = { method = NAMES, labels = run.labels },
    inputs = { run.pairs, run.folder, weights },
    trial = function(point, rng)
      local own = loaded(run)
      local train = own.pool:take(rng:child("rows"):permutation(#own.pool):slice(1, 1, point.labels))
      return methods.run(methods.ALL[check.index_of(NAMES, point.method)], own.bert,
        { train = train, validation = own.validation, test = own.test }, size, rng)
    end,
  }
end

---@param field "accuracy"|"f1"
---@param title string
---@return Pane
local function scores(field, title)
  return { name = field, draw = function(run)
    local ends = { run.labels[1], run.labels[#run.labels] }
    local figure = frm.figure {
      title = title, x = { label = "training pairs", log = true }, y = "%",
      { kind = "line", x = ends, y = { run.always[field], run.always[field] }, color = "dim", dashed = true,
        marker = "none", label = "always yes" },
    }
    for _, method in ipairs(methods.ALL) do
      figure:add {
        kind = "line", x = run.labels, color = method.color, label = method.label, ghost = true,
        y = tree.map(run.labels,
          function(labels) return run.sweep:mean(field, { method = method.name, labels = labels }).mean end),
      }
    end
    return figure
  end }
end

---@param run Run
---@return Figure
local function draw_pretraining(run)
  local encoder = run.encoder or {}
  local history, unigram = (encoder.record or encoder.pretraining or {}).history or {},
    (encoder.record or encoder).unigram
  local figure = frm.figure { title = "Pre-training", note = not run.encoder and "given weights" or nil, x = "step",
    y = "loss, nats" }
  if #history == 0 then return figure end
  local steps = tree.map(history, function(entry) return entry.step end)
  return figure:add {
    kind = "line", x = { 0, steps[#steps] }, y = { unigram, unigram }, color = "dim", dashed = true, marker = "none",
    label = "unigram",
  }:add { kind = "line", x = steps, y = tree.map(history, function(entry) return entry.loss end), color = "accent",
    label = "masked pieces" }
end

---@param run Run
---@return table
local function results(run)
  local record = run.encoder and run.encoder.record
  local found = {
    labels = run.labels, always = run.always, encoder = run.folder,
    pretraining = record and { steps = record.steps, pieces = record.pieces, loss = record.loss,
      unigram = record.unigram },
  }
  for _, name in ipairs(NAMES) do
    found[name] = tree.map(run.labels, function(labels)
      local point = { method = name, labels = labels }
      return { accuracy = run.sweep:mean("accuracy", point).mean, f1 = run.sweep:mean("f1", point).mean,
        runs = run.sweep:by_seed(point) }
    end)
  end
  return found
end

---@param run Run
---@return string
local function report(run)
  local function cell(own) return ("%.1f / %.1f"):format(own.accuracy, own.f1) end
  local found = results(run)
  local rows = { { "accuracy / F1",
    table.unpack(tree.map(run.labels, function(labels) return text.count(labels) end)) } }
  for i, method in ipairs(methods.ALL) do
    rows[i + 1] = { method.label, table.unpack(tree.map(found[method.name], cell)) }
  end
  rows[#rows + 1] = { "always yes", table.unpack(tree.map(run.labels, function() return cell(run.always) end)) }
  return ("%s\nMeans of %s. The step, and the rate or the weight, were chosen on %d held-out pairs.\n%s"):format(
    text.table(rows, "l" .. ("r"):rep(#run.labels)), text.count(run.sweep.seeds, "run"), #run.pairs.validation.pairs,
    found.pretraining and ("The encoder is a small one, pre-trained on %s; it is kept in %s"):format(
      text.count(found.pretraining.pieces, "piece"), run.folder) or "The encoder is from " .. run.folder)
end

---@param run Run
---@return Claim[]
local function measure_claims(run)
  local most, record, found = run.labels[#run.labels], run.encoder and run.encoder.record, {}
  local function lead(other)
    return run.sweep:difference("accuracy", { method = "pretrained", labels = most }, other)
  end
  local paper = PAPER[most] or PAPER[200]
  local function margin(other) return math.floor(10 * (paper[1] - other) + 0.5) / 10 end
  for i = 1, 3 do
    local other = methods.ALL[i + 2]
    found[i] = claims.at_least(("points of accuracy over %s, at %s"):format(other.label, text.count(most, "pair")),
      margin(paper[i + 1]), lead { method = other.name })
  end
  found[#found + 1] = claims.above("over frozen", 0, lead { method = "frozen" })
  found[#found + 1] = claims.at_least(("over its own at %d pairs"):format(run.labels[1]), margin(PAPER[200][1]),
    lead { labels = run.labels[1] })
  found[#found + 1] = record and {
    name = "pre-training beats the pieces' frequencies: held-out loss", paper = "no figure; below "
      .. text.number(record.unigram, 3),
    measured = record.loss, holds = record.loss < record.unigram,
  }
  return found
end

---@param run Run
---@return boolean
local function is_pretraining(run)
  return run.encoder ~= nil and not run.encoder.record
end

return frm.scene {
  name = "paraphrase", title = "a pre-trained BERT on pairs of sentences (appendix E.2)",
  lesson = { [[
    Do two sentences say the same? A small BERT first learns to guess hidden words in plain text, and is then fine-
    tuned on labelled pairs. Random encoders, with and without a penalty, are the comparison. It takes minutes.]] },
  knobs = {
    { name = "checkpoint", default = "", help = "a Hugging Face folder; without it, a small encoder is pre-trained" },
    { name = "data", default = "", help = "the folder of MRPC's two files" },
    { name = "corpus", default = "", help = "a text file to pre-train on, or a folder of them" },
    { name = "vocab", default = "", help = "a vocab.txt, to be cut down to the corpus" },
    { name = "pretraining", default = 0, min = 0, max = 1000000, step = 1000,
      help = "steps of it; 0 leaves that to size" },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "3 sizes and 2 runs, or 5 and 3 with a wider search" },
  },
  setup = setup, results = results, report = report, claims = measure_claims,
  work = function(run)
    if not is_pretraining(run) then return run.sweep:advance() end
    run.encoder:advance()
    return false
  end,
  notes = function(run)
    local working = is_pretraining(run) and run.encoder or run.sweep
    return { working:progress(), "Pre-training resumes where it was stopped." }
  end,
  caption = "Do two sentences say the same? Most do, so the dashed line is the score to beat.",
  panes = { scores("accuracy", "Test accuracy"), scores("f1", "Test F1"),
    { name = "pretraining", draw = draw_pretraining } },
}
