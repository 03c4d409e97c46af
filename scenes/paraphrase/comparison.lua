-- The experiment of the paraphrase scene: an encoder is pre-trained, and then every method is tried over several seeds.
local Encoder = require "paraphrase.encoder"
local frm = require "frm"
local methods = require "paraphrase.methods"
local plans = require "paraphrase.plans"
local sources = require "paraphrase.sources"

local comparison = {}

local LONGEST = 128 -- pieces in a pair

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
  local method = methods.named(point.method)
  local recipe = run.plan.recipe(method, point.labels == run.labels[1])
  if recipe.by_length then train = frm.dataset { x = methods.without_padding(train.x), y = train.y } end
  local data = { train = train, validation = all.validation, test = all.test }
  return methods.run(method, all.bert, data, recipe, rng)
end

---@param run Run
---@param name string of a method
---@param labels integer
---@return integer runs that the plan has there
function comparison.runs(run, name, labels)
  if not run.plan.runs then return run.plan.seeds end
  return run.plan.runs(methods.named(name), labels == run.labels[1], labels == run.labels[#run.labels], labels)
end

---@param run Run
function comparison.setup(run)
  local knobs = run.knobs
  local plan = plans[knobs.size]
  run.plan = plan
  run.pairs = sources.pairs(knobs.data, run.rng:child "split")
  run.labels = feasible(plan.labels, #run.pairs.pool.pairs)
  if not run.folder then
    local steps = knobs.pretraining > 0 and knobs.pretraining or plan.steps
    -- It is kept, so that turning any other knob loses no pre-training.
    local inputs = { knobs.data, knobs.corpus, knobs.vocab, steps, run.seed }
    run.encoder = run:keep("encoder", inputs, function() return Encoder.new(knobs, run.pairs.pool, steps, run.seed) end)
    run.folder = run.encoder.folder
  end
  local given_weights = not run.encoder and sample_weights(loaded(run).bert.encoder)
  local classes = frm.tensor(run.pairs.test.classes)
  run.always = methods.score(frm.full(classes:shape(), methods.PARAPHRASE), classes)
  run.sweep = frm.sweep {
    name = "paraphrase", seeds = plan.seeds, grid = { method = plan.methods, labels = run.labels },
    wanted = function(point) return point.seed <= comparison.runs(run, point.method, point.labels) end,
    inputs = { run.pairs, run.folder, given_weights },
    trial = function(point, rng) return trial(run, point, rng) end,
  }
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
