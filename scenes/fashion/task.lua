-- Training in the fashion scene: a denoising auto-encoder is pre-trained, and both arms learn from few labels.
local frm = require "frm"

local task = { LABELS = { 100, 500, 2000 }, MAPPED_LABELS = 500, SIDE = 28, NOISE = 0.2 }

task.PAPERS = { width = 1024, rate = 3e-4, runs = 5, repeats = 4 } -- each run adds so many points to the map
task.STEPS = { [100] = 200, [500] = 400, [2000] = 800 } -- by the number of labels
task.RATES = { -- by fit, as size=paper found them
  end_to_end100 = 3e-3, end_to_end500 = 3e-4, end_to_end2000 = 3e-3,
  regularized100 = 3e-3, regularized500 = 1e-3, regularized2000 = 3e-3,
}

local ARMS = frm.experiment.arms.NAMES
local PIXELS = task.SIDE * task.SIDE
local CLASSES = 10
local POOL = 50000
local VALIDATION = 10000
local MAPPED_ROWS = 500
local BATCH = 64
local EPOCHS = 4 -- of pre-training
local PRETRAINING_RATE = 1e-3

---@param arm string
---@param labels integer
---@return string fit its name, such as "regularized100", under which a trial returns its error in percent
function task.fit_name(arm, labels)
  return arm .. labels
end

---@param data Dataset of images
---@return Dataset flat with a row of pixels for each
function task.flattened(data)
  return frm.dataset { x = data.x:reshape { #data, -1 }, y = data.y }
end

---@return { pool: Dataset, validation: Dataset, test: Dataset }
local function read_parts()
  local all = task.flattened((frm.data.images("fashion", { rows = POOL + VALIDATION })))
  return {
    pool = all:take(frm.range(POOL)),
    validation = all:take(frm.range(POOL + 1, #all)),
    test = task.flattened((frm.data.images("fashion", { part = "test" }))),
  }
end

---@param width integer
---@param rng Rng
---@return Pair models
---@return Model decoder
function task.networks(width, rng)
  local inner = width == task.PAPERS.width and width or width // 2
  local function mlp(name, ...)
    return frm.nn.mlp { activation = "relu", init = "glorot", dtype = "f32", seed = rng:child(name), ... }
  end
  local h = frm.nn.sequential { mlp("h", PIXELS, width, inner, inner), frm.relu }
  return { h = h, f = mlp("f", inner, CLASSES) }, mlp("g", inner, inner, width, PIXELS)
end

---@param encoder Model
---@param decoder Model
---@param pool Dataset whose labels are not used
---@param steps integer
---@param rng Rng
---@param rate? number
---@return Pretraining
function task.pretraining(encoder, decoder, pool, steps, rng, rate)
  local options = {
    steps = steps, batch = BATCH, rate = rate or PRETRAINING_RATE, schedule = "linear", seed = rng, quiet = true,
  }
  return frm.pretraining(encoder, frm.regularizers.denoising(decoder, { noise = task.NOISE }), pool, options)
end

---@param models Pair
---@param pool Dataset
---@param labels integer
---@param rate number
---@param rng Rng the same stream gives both arms the same rows
---@param seed? integer orders the batches
---@return Training
function task.training(models, pool, labels, rate, rng, seed)
  local chosen = rng:child("labelled"):permutation(#pool):slice(1, 1, labels)
  return frm.training(models, pool:take(chosen), {
    loss = "cross_entropy", rate = rate, steps = task.STEPS[labels], batch = BATCH, schedule = "linear", quiet = true,
    seed = seed,
  })
end

---@param values Tensor
---@return table rounded to keep the journal small
local function brief(values)
  return ((values:astype "f64" * 1000):round() / 1000):totable()
end

---@param training Training
---@return Fit
local function finish(training)
  repeat until training:advance()
  return training:result()
end

---@param fit Fit
---@param unseen Dataset
---@return table place on the map: the chances that it gives to each class
local function place_of(fit, unseen)
  return brief(fit:predict(unseen.x:slice(1, 1, MAPPED_ROWS)):softmax(2):flatten())
end

---The paper's map has many runs on one set of labelled pictures. Pre-training is slow, so several runs share each
---encoder, in both arms alike, and differ in their last layer and their batches.
---@param run Run
---@param data { pool: Dataset, test: Dataset }
---@param starts table<string, Pair> by arm
---@param rng Rng
---@return table[] places by arm, for each repeat
local function repeats(run, data, starts, rng)
  local same_labels = frm.rng(run.seed):child "mapped"
  local found = {}
  for i = 1, task.PAPERS.repeats do
    local own = rng:child("repeat"):child(i)
    local head = task.networks(task.PAPERS.width, own).f
    local order = own:child("batches"):integers({ 1 }, 1, 1 << 30):item()
    found[i] = {}
    for _, arm in ipairs(ARMS) do
      local models = { h = starts[arm].h, f = head }
      local training = task.training(models, data.pool, task.MAPPED_LABELS, task.PAPERS.rate, same_labels, order)
      found[i][arm] = place_of(finish(training), data.test)
    end
  end
  return found
end

---One seed's whole experiment, so that its pre-training serves every number of labels.
---@param run Run
---@param point { seed: integer, rates: table<string, number>, searching?: boolean }
---@param rng Rng
---@return table result each fit's error, each arm's predictions for the map, and the `rebuilt` pictures
function task.trial(run, point, rng)
  local data = run:keep("images", {}, read_parts) -- so they are read only where trials run
  local is_exact = run.knobs.size == "exact"
  local width = is_exact and task.PAPERS.width or run.knobs.width
  local models, decoder = task.networks(width, rng)
  local pretrained = run:keep("pretrained", { run.seed, width, is_exact, point.seed, not point.searching }, function()
    local rate = is_exact and task.PAPERS.rate or nil
    local pretraining = task.pretraining(models.h, decoder, data.pool, EPOCHS * POOL // BATCH, rng, rate)
    repeat until pretraining:advance()
    return pretraining:parts()
  end)
  local starts = { end_to_end = models, regularized = { h = pretrained.h, f = models.f } }
  local unseen = point.searching and data.validation or data.test
  local result = {}

  local function error_of(arm, labels)
    local fit = finish(task.training(starts[arm], data.pool, labels, point.rates[task.fit_name(arm, labels)], rng))
    if labels == task.MAPPED_LABELS and not point.searching then result[arm] = place_of(fit, unseen) end
    return 100 * fit:evaluate(unseen)
  end
  for _, labels in ipairs(task.LABELS) do
    for _, arm in ipairs(ARMS) do
      result[task.fit_name(arm, labels)] = frm.experiment.unless_diverged(function() return error_of(arm, labels) end)
    end
  end
  if is_exact then result.repeats = repeats(run, data, starts, rng) end
  local is_shown = point.seed == 1 and not point.searching
  if is_shown then result.rebuilt = brief(pretrained.g(pretrained.h(run.noisy))) end
  return result
end

return task
