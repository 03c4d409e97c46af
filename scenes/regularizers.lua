-- Every built-in regularizer on one small task, against the same h trained end to end.
local arms = require "frm.experiment.arms"
local check = require "frm.base.check"
local claims = require "frm.experiment.claims"
local frm = require "frm"
local parts = require "frm.regularize.parts"
local pictures = require "frm.scene.panes.pictures"
local strokes = require "regularizers.strokes"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local Tuning = require "frm.experiment.tuning"

local UNLABELLED, TEST_ROWS, SHOWN_ROWS, STEPS, WEIGHT = 2000, 1000, 120, 200, 0.03
local SIZES = {
  small = { seeds = 20 },
  paper = { seeds = 200, search = { seeds = 30, rates = { 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3 } } },
}
local STORED = { -- end to end, and regularized
  rbm = { 0.01, 0.0003 }, denoising = { 0.01, 0.001 }, masked = { 0.01, 0.001 }, autoencoder = { 0.01, 0.01 },
  variational = { 0.01, 0.01 }, triplet = { 0.01, 0.1 }, lp = { 0.01, 0.001 }, sparse = { 0.01, 0.0003 },
  dictionary = { 0.3, 0.3 }, two_dictionaries = { 0.3, 0.3 },
}

---@param run Run
---@param point { regularizer: string, arm: string, rate: number }
---@param rng Rng
---@return Training
local function begin(run, point, rng)
  local k = run.knobs
  local models, options = strokes.pose(point.regularizer, UNLABELLED, k.flips, rng)
  local mode = point.regularizer == "lp" and "joint" or k.mode -- alone, it would shrink h to nothing
  return frm.training(models, strokes.sample(k.labels, k.flips, rng:child "labelled"), check.merge(options, {
    mode = point.arm == "end_to_end" and "end_to_end" or mode, weight = WEIGHT, loss = "cross_entropy",
    rate = point.rate,
    steps = STEPS, schedule = "linear", quiet = true,
  }))
end

---@param run Run
local function setup(run)
  run.size, run.live = SIZES[run.knobs.size], {}
  run.shown = strokes.sample(SHOWN_ROWS, run.knobs.flips, run.rng:child "shown")
  run.tuning = Tuning.new {
    name = "regularizers", seeds = run.size.seeds, search = run.size.search,
    grid = { arm = arms.NAMES, regularizer = strokes.NAMES },
    stored = function(point) return STORED[point.regularizer][check.index_of(arms.NAMES, point.arm)] end,
    trial = function(point, rng)
      local training = begin(run, point, rng)
      repeat until training:advance()
      local wrong = training:result():evaluate(strokes.sample(TEST_ROWS, run.knobs.flips, rng:child "unseen"))
      return { error = wrong, accuracy = 100 * (1 - wrong) }
    end,
  }
  run.sweep = run.tuning.sweep
end

---@param run Run
---@return Staged training of the regularizer on show
local function live(run)
  local name = run.knobs.regularizer
  run.live[name] = run.live[name]
    or begin(run, { regularizer = name, arm = "regularized", rate = STORED[name][2] }, run.rng:child "live")
  return run.live[name]
end

---@param run Run
---@return Model h as the unlabelled rows leave it, or as it ends where there is no pre-training
local function representation(run)
  local training = live(run)
  return (training.plan.pretraining and training.plan.pretraining:parts()
    or parts.of(training:model())).h --[[@as Model]]
end

---@param run Run
---@return Figure
local function draw_codes(run)
  local codes = representation(run)(run.shown.x)
  codes = codes - codes:mean(1)
  local axes = select(2, frm.eigh(codes:transpose():matmul(codes))):take({ strokes.UNITS, strokes.UNITS - 1 }, 2)
  local points = codes:matmul(axes * (axes:sum(1):ge(0) * 2 - 1))
  return frm.figure {
    title = "Codes by class", note = run.knobs.regularizer, x = "first component", y = "second",
    { kind = "points", x = points:column(1), y = points:column(2), colors = run.shown.y },
  }
end

---@param run Run
---@return Figure
local function draw_units(run)
  local weights
  for _, leaf in ipairs((tree.flatten(representation(run)))) do
    if leaf:rank() == 2 then weights = #leaf == strokes.UNITS and leaf or leaf:transpose() end
  end
  local shape, half = { -1, strokes.SIDE, strokes.SIDE, 1 }, strokes.UNITS // 2
  weights = (weights / (2 * weights:abs():max()) + 0.5):reshape(shape)
  return pictures.figure({ title = "What the units read", note = run.knobs.regularizer,
    rows = { "data", "units", "" } },
    { run.shown.x:slice(1, 1, half):reshape(shape), weights:slice(1, 1, half), weights:slice(1, half + 1) })
end

---@param run Run
---@param name string
---@param arm string
---@return Summary
local function accuracy(run, name, arm)
  return run.sweep:mean("accuracy", { regularizer = name, arm = arm })
end

---@param run Run
---@return string[] names from the most accurate down
local function ranked(run)
  local names, scores = check.merge(strokes.NAMES), {}
  for i, name in ipairs(names) do
    local found = accuracy(run, name, "regularized")
    scores[name] = (found.count > 0 and found.mean or 0) - i * 1e-9
  end
  table.sort(names, function(a, b) return scores[a] > scores[b] end)
  return names
end

---@param run Run
---@return Figure
local function draw_ranking(run)
  local names, upwards = ranked(run), {}
  for i, name in ipairs(names) do upwards[#names + 1 - i] = name end
  local figure = frm.figure {
    title = "Ranking", note = text.count(run.knobs.labels, "label"), x = "% right",
    y = { names = upwards, min = 0.5, max = #names + 0.5 },
  }
  for _, arm in ipairs(arms.NAMES) do
    local found = tree.map(upwards, function(name) return accuracy(run, name, arm) end)
    for i, own in ipairs(found) do
      figure:add { kind = "line", x = { own.low, own.high }, y = { i, i }, color = arms.STYLES[arm].color,
        marker = "none" }
    end
    figure:add(check.merge(arms.STYLES[arm],
      { kind = "points", x = tree.map(found, function(own) return own.mean end), y = frm.range(#names) }))
  end
  return figure
end

---@param run Run
---@return table[] ranking
local function ranking(run)
  return tree.map(ranked(run), function(name)
    return {
      name = name, end_to_end = accuracy(run, name, "end_to_end").mean,
      regularized = accuracy(run, name, "regularized").mean,
      gain = run.sweep:difference("accuracy", { regularizer = name, arm = "regularized" }, { arm = "end_to_end" }),
    }
  end)
end

---@param run Run
---@return string
local function report(run)
  local rows = { { "regularizer", "% right", "its h, end to end", "gain", "rates" } }
  for i, entry in ipairs(ranking(run)) do
    rows[i + 1] = {
      entry.name, ("%.1f"):format(entry.regularized), ("%.1f"):format(entry.end_to_end), claims.describe(entry.gain),
      table.concat(tree.map(arms.NAMES, function(arm)
        return run.tuning:describe { regularizer = entry.name, arm = arm }
      end), ", "),
    }
  end
  return text.table(rows, "lrrll") .. "\n" .. run.tuning:method()
end

return frm.scene {
  name = "regularizers", title = "ten regularizers on one small task (appendix A)",
  lesson = { [[
    Ten regularizers learn codes for the same noisy pictures, without labels. Then eight labels must do the rest.
    Turn the first knob to see what each one has learned; the ranking shows that only some of them help.]] },
  knobs = {
    { name = "regularizer", default = "rbm", choices = strokes.NAMES, view = true, help = "the one that is drawn" },
    { name = "mode", default = "pretrain", choices = { "pretrain", "frozen", "joint" }, help = "lp is always joint" },
    { name = "labels", default = 8, min = 4, max = 200, step = 4, help = "labelled pictures, beside 2,000 without" },
    { name = "flips", default = 0.15, min = 0, max = 0.3, step = 0.05, help = "the chance that a pixel is inverted" },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "20 seeds at stored rates, or a search and 200" },
  },
  setup = setup, report = report,
  work = function(run)
    local trained = live(run):advance()
    return run.tuning:advance() and trained
  end,
  results = function(run) return { ranking = ranking(run) } end,
  claims = function(run)
    return tree.map(ranking(run), function(entry)
      return claims.above(entry.name .. ": points of accuracy gained", 0, entry.gain)
    end)
  end,
  notes = function(run) return { run.tuning:progress(), run.tuning:method() } end,
  caption =
    "Each picture has two of its class's three strokes. The colours are classes, which the regularizer never sees.",
  panes = { { name = "codes", draw = draw_codes }, { name = "ranking", draw = draw_ranking },
    { name = "units", draw = draw_units } },
}
