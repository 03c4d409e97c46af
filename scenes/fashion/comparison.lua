-- The sweep of the fashion scene: the whole experiment on many seeds, with its figures, report and claims.
local frm = require "frm"
local task = require "fashion.task"

local arms = frm.experiment.arms
local claims = frm.experiment.claims
local map = frm.lists.map

local comparison = {}

local LABELS = task.LABELS
local SHOWN = 6
local SIZES = {
  small = { seeds = 6 },
  paper = { seeds = 100, search = { seeds = 2, rates = { 1e-4, 3e-4, 1e-3, 3e-3, 1e-2 } } },
  exact = { seeds = task.PAPERS.runs, rate = task.PAPERS.rate },
}

---The map takes a sweep with one run in each trial. This one trains nothing, and only deals out the repeats.
---@param measured Sweep
---@return Sweep
local function sweep_of_repeats(measured)
  local repeats = task.PAPERS.repeats
  local function trial(point)
    local source = measured:by_seed({})[(point.seed - 1) // repeats + 1]
    return source.repeats[(point.seed - 1) % repeats + 1]
  end
  return frm.sweep { name = "fashion map", seeds = measured.seeds * repeats, trial = trial }
end

---@param run Run
function comparison.setup(run)
  local size = SIZES[run.knobs.size]
  run.clean = run.pictures.x:slice(1, 1, SHOWN)
  run.noisy = run.clean + run.rng:normal(run.clean:shape(), 0, task.NOISE, "f32")
  run.tuning = frm.experiment.tuning {
    name = "fashion", seeds = size.seeds, search = size.search, fits = frm.lists.keys(task.RATES),
    stored = function(_, fit) return size.rate or task.RATES[fit] end,
    stored_for = not size.rate and { width = 256 } or nil,
    settings = run.knobs,
    trial = function(point, rng) return task.trial(run, point, rng) end,
  }
  run.sweep = run.tuning.sweep
  run.mapped = run.knobs.size == "exact" and sweep_of_repeats(run.sweep) or run.sweep
end

---@param run Run
---@return boolean finished
function comparison.work(run)
  return run.tuning:advance() and run.mapped:advance()
end

---@param run Run
---@return string sentence on the learning rates
function comparison.method(run)
  if run.knobs.size ~= "exact" then return run.tuning:method() end
  return "The width of 1,024 and the learning rate are the paper's, and nothing was searched."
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
  run.map = arms.map(run.map, run.mapped, frm.space.isomap)
  return run.map
end

---@param run Run
---@return Figure
function comparison.draw_accuracy(run)
  local figure = frm.figure {
    title = "Test accuracy", x = { label = "labels", log = true }, y = { label = "% right", within = { 0, 100 } },
  }
  arms.curves(figure, LABELS, function(arm, labels) return accuracy(run, arm, labels) end)
  return frm.panes.progress(figure, run.tuning)
end

---@param run Run
---@return Figure
function comparison.draw_gain(run)
  local ends = { LABELS[1], LABELS[#LABELS] }
  local figure = frm.figure {
    title = "Gain from the regularizer", x = { label = "labels", log = true },
    y = { label = "points", within = { -100, 100 } },
    { kind = "line", x = ends, y = { 0, 0 }, color = "dim", dashed = true, marker = "none" },
  }
  claims.draw(figure, LABELS, map(LABELS, function(labels) return gain(run, labels) end), { color = "accent" })
  return frm.panes.progress(figure, run.tuning)
end

---@param run Run
---@return Figure
function comparison.draw_reconstructions(run)
  local made = run.sweep:values("rebuilt")[1]
  local rebuilt = made and frm.tensor(made, "f32") or run.clean * 0
  local rows = map({ run.clean, run.noisy, rebuilt }, function(row)
    return row:clip(0, 1):reshape { SHOWN, task.SIDE, task.SIDE, 1 }
  end)
  local note = made and "fully trained" or "waiting for the first trial"
  return frm.panes.pictures({ title = "Reconstructions", note = note, rows = { "clean", "noisy", "rebuilt" } }, rows)
end

---@param run Run
---@return Figure
function comparison.draw_runs(run)
  return frm.panes.progress(arms.draw_map(map_of(run), "Map of the runs"), run.tuning)
end

---@param run Run
---@return table
function comparison.results(run)
  local found = { labels = LABELS, spread = map_of(run).spread }
  for _, arm in ipairs(arms.NAMES) do
    found[arm] = map(LABELS, function(labels) return accuracy(run, arm, labels).mean end)
  end
  return found
end

---@param run Run
---@return string
function comparison.report(run)
  local found = comparison.results(run)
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
  return table.concat({ frm.text.table(rows, "rrrll"), spreads, comparison.method(run) }, "\n")
end

---@param run Run
---@return Claim[]
function comparison.claims(run)
  local found = map(LABELS, function(labels)
    return claims.above(("points of accuracy gained at %s labels"):format(frm.text.count(labels)), 0, gain(run, labels))
  end)
  local name = "the gain is largest with the fewest labels: less that with the most"
  table.insert(found, claims.above(name, 0, fall_in_gain(run)))
  table.insert(found, arms.claim_closer(map_of(run)))
  return found
end

return comparison
