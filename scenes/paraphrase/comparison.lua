-- The experiment of the paraphrase scene: an encoder is pre-trained, and then every method is tried over several seeds.
local Encoder = require "paraphrase.encoder"
local frm = require "frm"
local methods = require "paraphrase.methods"
local sources = require "paraphrase.sources"

local claims = frm.experiment.claims
local map = frm.lists.map
local text = frm.text

local comparison = {}

local LONGEST = 128 -- pieces in a pair
local SIZES = {
  small = { seeds = 2, steps = 2000, labels = { 200, 500, 1000 }, rates = { 1 / 3, 1 }, weights = { 1e-3, 1e-1 } },
  paper = {
    seeds = 3, steps = 8000, labels = { 200, 500, 1000, 2000, 3668 }, rates = { 1 / 3, 1, 3 },
    weights = { 1e-3, 1e-2, 1e-1, 1e1, 1e3 },
  },
}
local PAPER = { -- its accuracies, by the number of pairs
  [200] = { pretrained = 68.1, random = 64.1, random_l1 = 54.7, random_l2 = 65.3 },
  [500] = { pretrained = 71.0, random = 64.7, random_l1 = 62.6, random_l2 = 66.4 },
  [1000] = { pretrained = 72.7, random = 67.0, random_l1 = 63.6, random_l2 = 65.3 },
  [2000] = { pretrained = 74.9, random = 68.9, random_l1 = 63.4, random_l2 = 65.0 },
  [3668] = { pretrained = 80.3, random = 68.9, random_l1 = 66.3, random_l2 = 66.5 },
}
local NAMES = methods.NAMES

---@param run Run whose folder holds an encoder
---@return Bert
function comparison.load_bert(run)
  local bert = frm.bert.load(run.folder, { quiet = true, seed = run.seed })
  if not bert.tokenizer then frm.fail("%s has no vocab.txt or tokenizer.json", run.folder) end
  return bert
end

---@param run Run
---@return { bert: Bert, pool: Dataset, validation: Dataset, test: Dataset } loaded where the trials run
local function loaded(run)
  if run.loaded then return run.loaded end
  local bert = comparison.load_bert(run)
  local length = math.min(LONGEST, bert.config.max_position_embeddings)
  run.loaded = { bert = bert }
  for name, part in pairs(run.pairs) do
    run.loaded[name] = frm.dataset { x = bert.tokenizer:encode(part.pairs, length), y = part.classes }
  end
  return run.loaded
end

---@param wanted integer[] rising
---@param available integer
---@return integer[] labels those that there are pairs for, and then all the pairs
local function feasible(wanted, available)
  local labels = {}
  for _, count in ipairs(wanted) do
    table.insert(labels, math.min(count, available))
    if count >= available then break end
  end
  return labels
end

---@param model Model
---@return number[] weights the first of each tensor, which tell a journal one checkpoint from another
local function sample_weights(model)
  local weights = {}
  frm.map_params(model, function(values)
    table.insert(weights, values:flatten()[1]:item())
    return values
  end)
  return weights
end

---@param run Run
---@param point { method: string, labels: integer }
---@param rng Rng
---@return table result
local function trial(run, point, rng)
  local all = loaded(run)
  local train = all.pool:take(rng:child("rows"):permutation(#all.pool):slice(1, 1, point.labels))
  local data = { train = train, validation = all.validation, test = all.test }
  return methods.run(methods.named(point.method), all.bert, data, SIZES[run.knobs.size], rng)
end

---@param run Run
function comparison.setup(run)
  local knobs = run.knobs
  local size = SIZES[knobs.size]
  run.pairs = sources.pairs(knobs.data, run.rng:child "split")
  run.labels = feasible(size.labels, #run.pairs.pool.pairs)
  run.folder = knobs.checkpoint
  if knobs.checkpoint == "" then
    local steps = knobs.pretraining > 0 and knobs.pretraining or size.steps
    -- It is kept, so that turning any other knob loses no pre-training.
    local inputs = { knobs.data, knobs.corpus, knobs.vocab, steps, run.seed }
    run.encoder = run:keep("encoder", inputs, function() return Encoder.new(knobs, run.pairs.pool, steps, run.seed) end)
    run.folder = run.encoder.folder
  end
  local given_weights = not run.encoder and sample_weights(loaded(run).bert.encoder)
  local classes = frm.tensor(run.pairs.test.classes)
  run.always = methods.score(frm.full(classes:shape(), methods.PARAPHRASE), classes)
  run.sweep = frm.sweep {
    name = "paraphrase", seeds = size.seeds, grid = { method = NAMES, labels = run.labels },
    inputs = { run.pairs, run.folder, given_weights },
    trial = function(point, rng) return trial(run, point, rng) end,
  }
end

---@param run Run
---@return table
function comparison.results(run)
  local found = { labels = run.labels, always = run.always, encoder = run.folder }
  local record = run.encoder and run.encoder.record
  if record then
    found.pretraining = { steps = record.steps, pieces = record.pieces, loss = record.loss, unigram = record.unigram }
  end
  for _, name in ipairs(NAMES) do
    found[name] = map(run.labels, function(labels)
      local point = { method = name, labels = labels }
      return {
        accuracy = run.sweep:mean("accuracy", point).mean,
        f1 = run.sweep:mean("f1", point).mean,
        runs = run.sweep:by_seed(point),
      }
    end)
  end
  return found
end

---@param run Run
---@return string
function comparison.report(run)
  local found = comparison.results(run)
  local rows = {}
  local function add_row(label, cells) table.insert(rows, { label, table.unpack(cells) }) end
  local function cell(scores) return ("%.1f / %.1f"):format(scores.accuracy, scores.f1) end
  add_row("accuracy / F1", map(run.labels, function(labels) return text.count(labels) end))
  for _, method in ipairs(methods.ALL) do add_row(method.label, map(found[method.name], cell)) end
  add_row("always yes", map(run.labels, function() return cell(run.always) end))
  local choices = ("Means of %s. The step, and the rate or the weight, were chosen on %d held-out pairs.")
    :format(text.count(run.sweep.seeds, "run"), #run.pairs.validation.pairs)
  local encoder = "The encoder is from " .. run.folder
  if found.pretraining then
    encoder = ("The encoder is a small one, pre-trained on %s; it is kept in %s")
      :format(text.count(found.pretraining.pieces, "piece"), run.folder)
  end
  return table.concat({ text.table(rows, "l" .. ("r"):rep(#run.labels)), choices, encoder }, "\n")
end

---@param record EncoderRecord
---@return Claim
local function claim_pretraining(record)
  return {
    name = "pre-training beats the pieces' frequencies: held-out loss",
    paper = "no figure; below " .. text.number(record.unigram, 3),
    measured = record.loss,
    holds = record.loss < record.unigram,
  }
end

---@param run Run
---@return Claim[]
function comparison.claims(run)
  local most = run.labels[#run.labels]
  local paper = PAPER[most] or PAPER[200]
  local function papers_lead(other) return math.floor(10 * (paper.pretrained - other) + 0.5) / 10 end
  local function lead(other)
    return run.sweep:difference("accuracy", { method = "pretrained", labels = most }, other)
  end
  local found = {}
  for _, method in ipairs(methods.ALL) do
    if not method.pretrained then
      local name = ("points of accuracy over %s, at %s"):format(method.label, text.count(most, "pair"))
      table.insert(found, claims.at_least(name, papers_lead(paper[method.name]), lead { method = method.name }))
    end
  end
  table.insert(found, claims.above("over frozen", 0, lead { method = "frozen" }))
  local fewest = run.labels[1]
  local name = ("over its own at %d pairs"):format(fewest)
  table.insert(found, claims.at_least(name, papers_lead(PAPER[200].pretrained), lead { labels = fewest }))
  if run.encoder and run.encoder.record then table.insert(found, claim_pretraining(run.encoder.record)) end
  return found
end

---@param run Run
---@return Encoder|Sweep stage the one that has work to do
function comparison.stage(run)
  local is_pretraining = run.encoder and not run.encoder.record
  return is_pretraining and run.encoder or run.sweep
end

---@param run Run
---@return boolean finished
function comparison.work(run)
  local current = comparison.stage(run)
  return current:advance() and current == run.sweep
end

return comparison
