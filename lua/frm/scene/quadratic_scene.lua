-- The scenes `autoencoder` and `masked`: one experiment, on the two kinds of data in quadratic.lua.
local arms = require "frm.experiment.arms"
local check = require "frm.base.check"
local claims = require "frm.experiment.claims"
local frm = require "frm"
local quadratic = require "frm.experiment.quadratic"
local student = require "frm.tensor.student"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local Tuning = require "frm.experiment.tuning"

local BASE = { labels = 300, d = 100, r = 30 }
local VARIED = { labels = { 100, 300, 1000, 3000, 10000 }, r = { 10, 20, 30, 40 }, d = { 70, 100, 150, 200 } }
local ORDER, TEST_ROWS = { "labels", "r", "d" }, 1000
local RUNS = { autoencoder = { small = 16, paper = 1000 }, masked = { small = 16, paper = 200 } } -- in each arm
local SIZES = {
  small = { seeds = 4 },
  paper = { seeds = 10, search = { seeds = 3, rates = { 0.001, 0.003, 0.01, 0.03, 0.1, 0.3 } } },
}

---@param name string
---@param value integer
---@return string case such as "r10"; every study passes through "base"
local function case_of(name, value)
  return value == BASE[name] and "base" or name .. value
end

local CASES, SETTINGS = {}, {}
for _, name in ipairs(ORDER) do
  for _, value in ipairs(VARIED[name]) do
    local case = case_of(name, value)
    CASES[#CASES + 1], SETTINGS[case] = not SETTINGS[case] and case or nil, check.merge(BASE, { [name] = value })
  end
end

---@param run Run
---@param point { case: string, arm: string, rate: number }
---@param world Rng draws the data
---@param rng Rng draws the starting weights and the batches
---@return Tensor predictions on unseen rows, in y's own units
---@return Tensor targets
---@return Quadratic
local function train(run, point, world, rng)
  local setting = SETTINGS[point.case]
  local data = quadratic.new(run.kind, setting.d, setting.r, world)
  local models, regularizer = data:models(rng)
  if point.arm == "regularized" then -- the cases that differ only in labels follow one another, and share it
    models.h = run:keep("pretrained", { setting.d, setting.r, run.knobs.unlabelled, run.knobs.shift,
      tostring(rng:child("name"):uniform():item()) }, function()
      local unlabelled = data:sample(run.knobs.unlabelled, world:child "unlabelled", run.knobs.shift)
      return frm.pretrain(models.h, regularizer, unlabelled, data:pretraining(rng)).h
    end)
  end
  local fit = frm.fit(models, data:sample(setting.labels, world:child "labelled"),
    quadratic.labelled(point.rate, rng:child "batches"))
  local unseen = data:sample(TEST_ROWS, world:child "unseen")
  return fit:predict(unseen.x):astype "f64" * data.unit, unseen.y:astype "f64" * data.unit, data
end

---@param run Run
---@param stored table<string, table<string, number>> rates by arm and case
local function setup(run, stored)
  run.size = SIZES[run.knobs.size]
  run.tuning = Tuning.new {
    name = run.kind, seeds = run.size.seeds, search = run.size.search, grid = { arm = arms.NAMES, case = CASES },
    stored = function(point) return stored[point.arm][point.case] end,
    trial = function(point, rng)
      local predictions, targets, data = train(run, point, rng, rng)
      local mse = frm.mse(predictions, targets):item() -- it spans decades, so rates are judged by its logarithm
      return { mse = mse, error = math.log(mse), relative = mse / (data.unit * data.r) }
    end,
  }
  run.sweep = run.tuning.sweep
  run.repeats = frm.sweep {
    name = run.kind .. " runs", seeds = RUNS[run.kind][run.knobs.size],
    trial = function(_, rng)
      local result = {}
      for _, arm in ipairs(arms.NAMES) do
        local point = { case = "base", arm = arm }
        point.rate = run.tuning:rate(point)
        local predictions = train(run, point, frm.rng(run.seed):child "runs", rng)
        result[arm] = ((predictions:flatten() * 100):round() / 100):totable()
      end
      return result
    end,
  }
end

---@param run Run
---@param arm string
---@param labels integer
---@return Summary mse the geometric mean over seeds
local function error_at(run, arm, labels)
  return arms.exponential(run.sweep:mean("error", { arm = arm, case = case_of("labels", labels) }))
end

---@param run Run
---@param labels integer
---@return Summary ratio of the regularized error to the other
local function ratio_at(run, labels)
  return arms.exponential(run.sweep:difference("error", { arm = "regularized", case = case_of("labels", labels) },
    { arm = "end_to_end" }))
end

---@param run Run
---@param name "r"|"d"
---@param value integer
---@return table<integer, number> savings by seed; against d they are over the mean of |x|^2, as in the paper
local function savings(run, name, value)
  local field, case, found = name == "d" and "relative" or "mse", case_of(name, value), {}
  local regularized = run.sweep:by_seed { arm = "regularized", case = case }
  for seed, plain in pairs(run.sweep:by_seed { arm = "end_to_end", case = case }) do
    found[seed] = plain[field] and (regularized[seed] or {})[field] and plain[field] - regularized[seed][field] or nil
  end
  return found
end

---@param run Run
---@param name "r"|"d"
---@param value integer
---@return Summary
local function saving(run, name, value)
  return run.sweep:difference(name == "d" and "relative" or "mse", { arm = "end_to_end", case = case_of(name, value) },
    { arm = "regularized" })
end

---@param run Run
---@param name "r"|"d"
---@param from integer
---@param to integer
---@return Summary growth of the saving, as a factor: the geometric mean over the seeds that have a saving at both
local function growth(run, name, from, to)
  local before, after, logarithms = savings(run, name, from), savings(run, name, to), {}
  for seed = 1, run.size.seeds do
    local both = (before[seed] or 0) > 0 and (after[seed] or 0) > 0
    logarithms[#logarithms + 1] = both and math.log(after[seed] / before[seed]) or nil
  end
  return arms.exponential(student.summary(logarithms))
end

---@param name "r"|"d"
---@return Pane
local function saving_pane(name)
  return { name = "saving-" .. name, draw = function(run)
    local figure = frm.figure {
      title = "Saving against " .. name, note = BASE.labels .. " labels",
      x = name == "r" and "r, features" or "d, inputs", y = name == "r" and "MSE saved" or "MSE saved / |x|²",
    }
    local lemma = run.kind == "masked" and 7 or 6
    local function predicted(value)
      return frm.bounds["lemma" .. lemma](check.merge({ d = BASE.d, r = BASE.r, eps = 1 }, { [name] = value })).saving
    end
    figure:add { -- its constant is free, so only its shape says anything
      kind = "line", x = VARIED[name], color = "dim", dashed = true, marker = "none",
      label = ("Lemma %d, scaled"):format(lemma),
      y = frm.tensor(tree.map(VARIED[name], predicted)) * (saving(run, name, BASE[name]).mean / predicted(BASE[name])),
    }
    claims.draw(figure, VARIED[name], tree.map(VARIED[name], function(value) return saving(run, name, value) end),
      { color = "accent", label = "measured" })
    return figure
  end }
end

---@param run Run
---@return RunMap
local function map_of(run)
  run.map = arms.map(run.map, run.repeats, frm.space.tsne)
  return run.map
end

local PANES = {
  { name = "error", draw = function(run)
    return arms.curves(frm.figure {
      title = "Test error", note = ("%s unlabelled"):format(text.count(run.knobs.unlabelled)),
      x = { label = "labels", log = true }, y = { label = "MSE", log = true },
    }, VARIED.labels, function(arm, labels) return error_at(run, arm, labels) end)
  end },
  { name = "runs", draw = function(run) return arms.draw_map(map_of(run), "Runs, by t-SNE") end },
  saving_pane "r", saving_pane "d",
}

---@param run Run
---@return table
local function results(run)
  local found = { labels = VARIED.labels, spread = map_of(run).spread }
  for _, arm in ipairs(arms.NAMES) do
    found[arm] = tree.map(VARIED.labels, function(labels) return error_at(run, arm, labels).mean end)
  end
  for _, name in ipairs { "r", "d" } do
    found[name] = VARIED[name]
    found["saving_by_" .. name] = tree.map(VARIED[name], function(value) return saving(run, name, value).mean end)
  end
  return found
end

---@param run Run
---@return string
local function report(run)
  local function rates(case)
    return table.concat(tree.map(arms.NAMES, function(arm) return run.tuning:describe { arm = arm, case = case } end),
      ", ")
  end
  local errors = { { "labels", "end to end", "regularized", "ratio", "rates" } }
  for i, labels in ipairs(VARIED.labels) do
    errors[i + 1] = {
      text.count(labels), text.number(error_at(run, "end_to_end", labels).mean, 3),
      text.number(error_at(run, "regularized", labels).mean, 3), claims.describe(ratio_at(run, labels)),
      rates(case_of("labels", labels)),
    }
  end
  local saved = { { "", ("saved at %d labels"):format(BASE.labels), "rates" } }
  for _, name in ipairs { "r", "d" } do
    for _, value in ipairs(VARIED[name]) do
      saved[#saved + 1] = { ("%s = %d"):format(name, value), claims.describe(saving(run, name, value)),
        rates(case_of(name, value)) }
    end
  end
  local map = map_of(run)
  return table.concat({
    text.table(errors, "rrrll"), "Test MSE: geometric means over seeds.\n", text.table(saved, "lll"),
    "Savings against d are over the mean of |x|^2.\n",
    ("%s of each arm differ by %s, and by %s when regularized."):format(text.count(map.count, "run"),
      text.number(map.spread.end_to_end, 3), text.number(map.spread.regularized, 3)), run.tuning:method(),
  }, "\n")
end

---@param run Run
---@return Claim[]
local function measure_claims(run)
  local found = tree.map(VARIED.labels, function(labels)
    return claims.below(("regularized error over end-to-end, %s labels"):format(text.count(labels)), 1,
      ratio_at(run, labels))
  end)
  found[#found + 1] = claims.above("the saving grows with r: at 40, over that at 20", 1, growth(run, "r", 20, 40))
  found[#found + 1] = claims.below("it barely changes with d: at 200, over that at 100", 1.5,
    growth(run, "d", 100, 200))
  found[#found + 1] = arms.claim_closer(map_of(run))
  return found
end

---@param definition { name: QuadraticKind, title: string, caption: string, lesson: table, rates: table }
---@return Scene
return function(definition)
  return frm.scene {
    name = definition.name, title = definition.title, caption = definition.caption, panes = PANES,
    lesson = definition.lesson,
    knobs = {
      { name = "unlabelled", default = 10000, choices = { 10, 30, 100, 300, 1000, 3000, 10000 },
        help = "rows that the regularizer sees" },
      { name = "shift", default = 0, min = 0, max = 1, step = 0.1,
        help = "share of the leading directions that are different ones in the unlabelled rows (Theorem 3)" },
      { name = "size", default = "small", choices = { "small", "paper" },
        help = "4 seeds and 16 runs at stored rates, or a search, 10 seeds and hundreds of runs" },
    },
    setup = function(run)
      run.kind = definition.name
      setup(run, definition.rates)
    end,
    work = function(run) return run.tuning:advance() and run.repeats:advance() end,
    notes = function(run)
      return { (run.sweep.done < run.sweep.total and run.tuning or run.repeats):progress(), run.tuning:method() }
    end,
    results = results, report = report, claims = measure_claims,
  }
end
