-- Appendix E.1 of the regularization paper: a denoising auto-encoder before a classifier of Fashion-MNIST.
local frm = require "frm"
local task = require "fashion.task"

local arms = frm.experiment.arms
local claims = frm.experiment.claims
local map = frm.lists.map

local LABELS = task.LABELS
local SHOWN = 6
local SIZES = {
  small = { seeds = 6 },
  paper = { seeds = 100, search = { seeds = 2, rates = { 1e-4, 3e-4, 1e-3, 3e-3, 1e-2 } } },
}
local STORED = { -- by fit
  end_to_end100 = 3e-3, end_to_end500 = 3e-4, end_to_end2000 = 3e-3,
  regularized100 = 3e-3, regularized500 = 1e-3, regularized2000 = 3e-3,
}

---@param run Run
local function setup(run)
  local size = SIZES[run.knobs.size]
  run.clean = task.images("test", SHOWN).x
  run.noisy = run.clean + run.rng:normal(run.clean:shape(), 0, task.NOISE, "f32")
  run.tuning = frm.experiment.tuning {
    name = "fashion", seeds = size.seeds, search = size.search, fits = frm.lists.keys(STORED),
    stored = function(_, fit) return STORED[fit] end,
    stored_for = { width = 256 },
    settings = run.knobs,
    trial = function(point, rng) return task.trial(run, point, rng) end,
  }
  run.sweep = run.tuning.sweep
end

---@param run Run
---@param arm string
---@param labels integer
---@return Summary percent
local function accuracy(run, arm, labels)
  local wrong = run.sweep:mean(task.fit_name(arm, labels))
  return frm.lists.merge(wrong, { mean = 100 - wrong.mean, low = 100 - wrong.high, high = 100 - wrong.low })
end

---@param labels integer
---@return string[] fits of both arms
local function fits_at(labels)
  return map(arms.NAMES, function(arm) return task.fit_name(arm, labels) end)
end

---@param run Run
---@param labels integer
---@return Summary points of accuracy, paired by the labelled rows and the start
local function gain(run, labels)
  return run.sweep:difference(fits_at(labels))
end

---@param run Run
---@return Summary points the gain with the fewest labels, less that with the most
local function fall_in_gain(run)
  local few = fits_at(LABELS[1])
  local many = fits_at(LABELS[#LABELS])
  local terms = { { few[1] }, { few[2] }, { many[1] }, { many[2] } }
  return run.sweep:combine(terms, function(plain_few, regularized_few, plain_many, regularized_many)
    return (plain_few - regularized_few) - (plain_many - regularized_many)
  end)
end

---@param run Run
---@return RunMap
local function map_of(run)
  run.map = arms.map(run.map, run.sweep, frm.space.isomap)
  return run.map
end

---@param run Run
---@return Figure
local function draw_accuracy(run)
  local figure = frm.figure { title = "Test accuracy", x = { label = "labels", log = true }, y = "% right" }
  return arms.curves(figure, LABELS, function(arm, labels) return accuracy(run, arm, labels) end)
end

---@param run Run
---@return Figure
local function draw_gain(run)
  local ends = { LABELS[1], LABELS[#LABELS] }
  local figure = frm.figure {
    title = "Gain", note = "paired", x = { label = "labels", log = true }, y = "points",
    { kind = "line", x = ends, y = { 0, 0 }, color = "dim", dashed = true, marker = "none" },
  }
  return claims.draw(figure, LABELS, map(LABELS, function(labels) return gain(run, labels) end), { color = "accent" })
end

---@param run Run
---@return Figure
local function draw_reconstructions(run)
  local made = run.sweep:values("rebuilt")[1]
  local rebuilt = made and frm.tensor(made, "f32") or run.clean * 0
  local rows = map({ run.clean, run.noisy, rebuilt }, function(row)
    return row:clip(0, 1):reshape { SHOWN, task.SIDE, task.SIDE, 1 }
  end)
  return frm.panes.pictures({ title = "Reconstructions", rows = { "image", "noisy", "rebuilt" } }, rows)
end

---@param run Run
---@return table
local function results(run)
  local found = { labels = LABELS, spread = map_of(run).spread }
  for _, arm in ipairs(arms.NAMES) do
    found[arm] = map(LABELS, function(labels) return accuracy(run, arm, labels).mean end)
  end
  return found
end

---@param run Run
---@return string
local function report(run)
  local found = results(run)
  local rows = { { "labels", "end to end, %", "regularized, %", "gain", "rates" } }
  for i, labels in ipairs(LABELS) do
    local rates = map(fits_at(labels), function(fit) return run.tuning:describe({}, fit) end)
    table.insert(rows, {
      frm.text.count(labels),
      ("%.1f"):format(found.end_to_end[i]),
      ("%.1f"):format(found.regularized[i]),
      claims.describe(gain(run, labels)),
      table.concat(rates, ", "),
    })
  end
  local spreads = ("At %d labels, two runs' probabilities differ by %s, and by %s when regularized."):format(
    task.MAPPED_LABELS, frm.text.number(found.spread.end_to_end, 3), frm.text.number(found.spread.regularized, 3))
  return table.concat({ frm.text.table(rows, "rrrll"), spreads, run.tuning:method() }, "\n")
end

---@param run Run
---@return Claim[]
local function measure_claims(run)
  local found = map(LABELS, function(labels)
    return claims.above(("points of accuracy gained at %s labels"):format(frm.text.count(labels)), 0, gain(run, labels))
  end)
  local name = "the gain is largest with the fewest labels: less that with the most"
  table.insert(found, claims.above(name, 0, fall_in_gain(run)))
  table.insert(found, arms.claim_closer(map_of(run)))
  return found
end

return frm.scene {
  name = "fashion",
  title = "denoising before classifying clothes (appendix E.1)",
  caption = "The encoder first learns to remove noise from 50,000 images without labels.",
  lesson = { [[
    An encoder learns to remove noise from pictures of clothes, and is then fine-tuned to name them from few labels.
    It gains under half a point over training end to end. The map shows each run as a point.]] },
  knobs = {
    { name = "width", default = 256, choices = { 128, 256, 1024 },
      help = "of the first layer; the paper's is 1024, which is much slower" },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "6 runs at stored rates, or a search and 100 runs" },
  },
  setup = setup,
  work = function(run) return run.tuning:advance() end,
  notes = function(run) return { run.tuning:progress(), run.tuning:method() } end,
  results = results,
  report = report,
  claims = measure_claims,
  panes = {
    { name = "accuracy", draw = draw_accuracy },
    { name = "gain", draw = draw_gain },
    { name = "reconstructions", draw = draw_reconstructions },
    { name = "runs", draw = function(run) return arms.draw_map(map_of(run), "Runs, by Isomap") end },
  },
}
