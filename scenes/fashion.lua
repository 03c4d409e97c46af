-- Appendix E.1 of the regularization paper: a denoising auto-encoder before a classifier of Fashion-MNIST.
local arms = require "frm.experiment.arms"
local claims = require "frm.experiment.claims"
local frm = require "frm"
local pictures = require "frm.scene.panes.pictures"
local student = require "frm.tensor.student"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local Tuning = require "frm.experiment.tuning"

local LABELS, MAPPED_LABELS, MAPPED_ROWS, SHOWN = { 100, 500, 2000 }, 500, 500, 6
local POOL, VALIDATION, SIDE, CLASSES, NOISE, BATCH, EPOCHS = 50000, 10000, 28, 10, 0.2, 64, 4
local STEPS = { [100] = 200, [500] = 400, [2000] = 800 }
local SIZES = {
  small = { seeds = 6 },
  paper = { seeds = 100, search = { seeds = 2, rates = { 1e-4, 3e-4, 1e-3, 3e-3, 1e-2 } } },
}
local STORED = {
  end_to_end = { [100] = 3e-3, [500] = 3e-4, [2000] = 3e-3 },
  regularized = { [100] = 3e-3, [500] = 1e-3, [2000] = 3e-3 },
}

---@param part "train"|"test"
---@param rows? integer
---@return Dataset flat
local function images(part, rows)
  local data = frm.data.images("fashion", { part = part, rows = rows })
  return frm.dataset { x = data.x:reshape { #data, -1 }, y = data.y }
end

---@param run Run
---@return { pool: Dataset, validation: Dataset, test: Dataset } parts read only where trials run
local function parts_of(run)
  return run:keep("images", {}, function()
    local all = images("train", POOL + VALIDATION)
    return { pool = all:take(frm.range(POOL)), validation = all:take(frm.range(POOL + 1, #all)), test = images "test" }
  end)
end

---@param width integer
---@param rng Rng
---@return Pair models
---@return Model decoder
local function networks(width, rng)
  local inner = width == 1024 and width or width // 2
  local function mlp(name, ...)
    return frm.nn.mlp { activation = "relu", init = "glorot", dtype = "f32", seed = rng:child(name), ... }
  end
  return { h = frm.nn.sequential { mlp("h", SIDE * SIDE, width, inner, inner), frm.relu },
    f = mlp("f", inner, CLASSES) },
    mlp("g", inner, inner, width, SIDE * SIDE)
end

---@param values Tensor
---@return table rounded to keep the journal small
local function brief(values)
  return ((values:astype "f64" * 1000):round() / 1000):totable()
end

---One seed's whole experiment, so that its pre-training serves every number of labels.
---@param run Run
---@param point { seed: integer, rate?: number } with a rate, it is part of the search
---@param rng Rng
---@return table result the error under names such as "regularized100"
local function trial(run, point, rng)
  local data, result = parts_of(run), {}
  local models, decoder = networks(run.knobs.width, rng)
  local pretrained = run:keep("pretrained", { run.seed, run.knobs.width, point.seed, point.rate ~= nil }, function()
    return frm.pretrain(models.h, frm.regularizers.denoising(decoder, { noise = NOISE }), data.pool,
      { steps = EPOCHS * POOL // BATCH, batch = BATCH, rate = 1e-3, schedule = "linear", seed = rng, quiet = true })
  end)
  local unseen, order = point.rate and data.validation or data.test, rng:child("labelled"):permutation(POOL)
  for _, labels in ipairs(LABELS) do
    for _, arm in ipairs(arms.NAMES) do
      local fit = frm.fit({ h = arm == "regularized" and pretrained.h or models.h, f = models.f },
        data.pool:take(order:slice(1, 1, labels)), {
          loss = "cross_entropy", rate = point.rate or run.rate(arm, labels), steps = STEPS[labels], batch = BATCH,
          schedule = "linear", quiet = true,
        })
      result[arm .. labels] = 100 * fit:evaluate(unseen)
      if labels == MAPPED_LABELS and not point.rate then
        result[arm] = brief(fit:predict(unseen.x:slice(1, 1, MAPPED_ROWS)):softmax(2):flatten())
      end
    end
  end
  if point.seed == 1 and not point.rate then result.rebuilt = brief(pretrained.g(pretrained.h(run.noisy))) end
  return result
end

---@param run Run
local function setup(run)
  run.size = SIZES[run.knobs.size]
  run.clean = images("test", SHOWN).x
  run.noisy = run.clean + run.rng:normal(run.clean:shape(), 0, NOISE, "f32")
  local function own_trial(point, rng) return trial(run, point, rng) end
  local search = run.size.search
  run.search = search and frm.sweep { name = "fashion rates", seeds = search.seeds, grid = { rate = search.rates },
    trial = own_trial }
  function run.rate(arm, labels)
    if run.search then return run.search:best(arm .. labels, "rate") end
    return STORED[arm][labels]
  end
  run.sweep = frm.sweep { name = "fashion", seeds = run.size.seeds, trial = own_trial }
end

---@param run Run
---@param arm string
---@param labels integer
---@return Summary percent
local function accuracy(run, arm, labels)
  local wrong = run.sweep:mean(arm .. labels)
  return { mean = 100 - wrong.mean, low = 100 - wrong.high, high = 100 - wrong.low, count = wrong.count }
end

---@param run Run
---@param labels integer
---@return Summary points of accuracy, paired by the labelled rows and the start
local function gain(run, labels)
  return run.sweep:difference { "end_to_end" .. labels, "regularized" .. labels }
end

---@param run Run
---@return RunMap
local function map_of(run)
  run.map = arms.map(run.map, run.sweep, frm.space.isomap)
  return run.map
end

local PANES = {
  { name = "accuracy", draw = function(run)
    return arms.curves(frm.figure { title = "Test accuracy", x = { label = "labels", log = true }, y = "% right" },
      LABELS,
      function(arm, labels) return accuracy(run, arm, labels) end)
  end },
  { name = "gain", draw = function(run)
    local figure = frm.figure {
      title = "Gain", note = "paired", x = { label = "labels", log = true }, y = "points",
      { kind = "line", x = { LABELS[1], LABELS[#LABELS] }, y = { 0, 0 }, color = "dim", dashed = true,
        marker = "none" },
    }
    claims.draw(figure, LABELS, tree.map(LABELS, function(labels) return gain(run, labels) end), { color = "accent" })
    return figure
  end },
  { name = "reconstructions", draw = function(run)
    local rebuilt = run.sweep:values("rebuilt")[1]
    return pictures.figure({ title = "Reconstructions", rows = { "image", "noisy", "rebuilt" } },
      tree.map({ run.clean, run.noisy, rebuilt and frm.tensor(rebuilt, "f32") or run.clean * 0 },
        function(row) return row:clip(0, 1):reshape { SHOWN, SIDE, SIDE, 1 } end))
  end },
  { name = "runs", draw = function(run) return arms.draw_map(map_of(run), "Runs, by Isomap") end },
}

---@param run Run
---@return table
local function results(run)
  local found = { labels = LABELS, spread = map_of(run).spread }
  for _, arm in ipairs(arms.NAMES) do
    found[arm] = tree.map(LABELS, function(labels) return accuracy(run, arm, labels).mean end)
  end
  return found
end

---@param run Run
---@return string
local function report(run)
  local found, rows = results(run), { { "labels", "end to end, %", "regularized, %", "gain", "rates" } }
  for i, labels in ipairs(LABELS) do
    local rates = tree.map(arms.NAMES, function(arm)
      local rate, at_edge = run.rate(arm, labels)
      return ("%g%s"):format(rate, at_edge and "*" or "")
    end)
    rows[i + 1] = {
      text.count(labels), ("%.1f"):format(found.end_to_end[i]), ("%.1f"):format(found.regularized[i]),
      claims.describe(gain(run, labels)), table.concat(rates, ", "),
    }
  end
  return ("%s\nAt %d labels, two runs' probabilities differ by %s, and by %s when regularized.\n%s"):format(
    text.table(rows, "rrrll"), MAPPED_LABELS, text.number(found.spread.end_to_end, 3),
    text.number(found.spread.regularized, 3), Tuning.describe_method(run.search ~= nil))
end

---@param run Run
---@return Claim[]
local function measure_claims(run)
  local found = tree.map(LABELS, function(labels)
    return claims.above(("points of accuracy gained at %s labels"):format(text.count(labels)), 0, gain(run, labels))
  end)
  local function gains(labels)
    return frm.tensor(run.sweep:values("end_to_end" .. labels)) - run.sweep:values("regularized" .. labels)
  end
  found[#found + 1] = claims.above("the gain is largest with the fewest labels: less that with the most", 0,
    student.summary(gains(LABELS[1]) - gains(LABELS[#LABELS])))
  found[#found + 1] = arms.claim_closer(map_of(run))
  return found
end

return frm.scene {
  name = "fashion", title = "denoising before classifying clothes (appendix E.1)",
  lesson = { [[
    An encoder learns to remove noise from pictures of clothes, and is then fine-tuned to name them from few labels.
    It gains under half a point over training end to end. The map shows each run as a point.]] },
  knobs = {
    { name = "width", default = 256, choices = { 128, 256, 1024 },
      help = "of the first layer; the paper's is 1024, which is much slower" },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "6 runs at stored rates, or a search and 100 runs" },
  },
  setup = setup, panes = PANES, results = results, report = report, claims = measure_claims,
  work = function(run) return (not run.search or run.search:advance()) and run.sweep:advance() end,
  notes = function(run)
    local searching = run.search and run.search.done < run.search.total
    return { (searching and run.search or run.sweep):progress(), Tuning.describe_method(run.search ~= nil) }
  end,
  caption = "The encoder first learns to remove noise from 50,000 images without labels.",
}
