-- Every built-in regularizer on one small task, against the same h trained end to end.
local frm = require "frm"
local strokes = require "regularizers.strokes"
local task = require "regularizers.task"
local views = require "regularizers.views"

local arms = frm.experiment.arms
local claims = frm.experiment.claims
local map = frm.lists.map

local SHOWN_ROWS = 120
local TIE_BREAK = 1e-9 -- keeps equal scores in the order of their names
local SIZES = {
  small = { seeds = 20 },
  paper = { seeds = 200, search = { seeds = 30, rates = { 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3 } } },
}
local STORED = {
  autoencoder = { end_to_end = 0.01, regularized = 0.01 },
  denoising = { end_to_end = 0.01, regularized = 0.001 },
  sparse = { end_to_end = 0.01, regularized = 0.0003 },
  masked = { end_to_end = 0.01, regularized = 0.001 },
  variational = { end_to_end = 0.01, regularized = 0.01 },
  triplet = { end_to_end = 0.01, regularized = 0.1 },
  dictionary = { end_to_end = 0.3, regularized = 0.3 },
  two_dictionaries = { end_to_end = 0.3, regularized = 0.3 },
  lp = { end_to_end = 0.01, regularized = 0.001 },
  rbm = { end_to_end = 0.01, regularized = 0.0003 },
}

---@param run Run
local function setup(run)
  local size = SIZES[run.knobs.size]
  run.watched = {}
  run.shown = strokes.sample(SHOWN_ROWS, run.knobs.flips, run.rng:child "shown")
  run.tuning = frm.experiment.tuning {
    name = "regularizers", seeds = size.seeds, search = size.search,
    grid = { arm = arms.NAMES, regularizer = strokes.NAMES },
    stored = function(point) return STORED[point.regularizer][point.arm] end,
    stored_for = { mode = "pretrain", labels = 8, flips = 0.15 },
    settings = run.knobs,
    trial = function(point, rng) return task.trial(run.knobs, point, rng) end,
  }
  run.sweep = run.tuning.sweep
end

---@param run Run
---@return WatchedRun watched that of the regularizer on show
local function watched(run)
  local name = run.knobs.regularizer
  if not run.watched[name] then
    local point = { regularizer = name, arm = "regularized", rate = STORED[name].regularized }
    run.watched[name] = task.watch(run.knobs, point, run.rng:child "live")
  end
  return run.watched[name]
end

---@param run Run
---@return boolean finished
local function work(run)
  local is_trained = watched(run).advance()
  return run.tuning:advance() and is_trained
end

---@param run Run
---@param name string
---@param arm string
---@return Summary
local function accuracy(run, name, arm)
  return run.sweep:mean("accuracy", { regularizer = name, arm = arm })
end

---@param run Run
---@return string[] names from the most accurate down. A trial that diverged counts as getting nothing right.
local function ranked(run)
  local scores = {}
  for i, name in ipairs(strokes.NAMES) do
    local found = accuracy(run, name, "regularized")
    local score = 0
    if found.count > 0 then score = found.mean * (found.count / (found.count + (found.diverged or 0))) end
    scores[name] = score - i * TIE_BREAK
  end
  local names = frm.lists.merge(strokes.NAMES)
  table.sort(names, function(a, b) return scores[a] > scores[b] end)
  return names
end

---@param run Run
---@return Figure
local function draw_ranking(run)
  local names = ranked(run)
  local upwards = map(names, function(_, i) return names[#names + 1 - i] end)
  local figure = frm.figure {
    title = "Ranking", note = frm.text.count(run.knobs.labels, "label"), x = "% right",
    y = { names = upwards, min = 0.5, max = #names + 0.5 },
  }
  for _, arm in ipairs(arms.NAMES) do
    local style = arms.STYLES[arm]
    local means = {}
    for i, name in ipairs(upwards) do
      local found = accuracy(run, name, arm)
      figure:add { kind = "line", x = { found.low, found.high }, y = { i, i }, color = style.color, marker = "none" }
      means[i] = found.mean
    end
    figure:add(frm.lists.merge(style, { kind = "points", x = means, y = frm.range(#names) }))
  end
  return figure
end

---@param run Run
---@return table[] ranking
local function ranking(run)
  return map(ranked(run), function(name)
    return {
      name = name,
      end_to_end = accuracy(run, name, "end_to_end").mean,
      regularized = accuracy(run, name, "regularized").mean,
      gain = run.sweep:difference("accuracy", { regularizer = name, arm = "regularized" }, { arm = "end_to_end" }),
    }
  end)
end

---@param run Run
---@return string
local function report(run)
  local rows = { { "regularizer", "% right", "its h, end to end", "gain", "rates" } }
  for _, entry in ipairs(ranking(run)) do
    local rates = map(arms.NAMES, function(arm) return run.tuning:describe { regularizer = entry.name, arm = arm } end)
    table.insert(rows, {
      entry.name,
      ("%.1f"):format(entry.regularized),
      ("%.1f"):format(entry.end_to_end),
      claims.describe(entry.gain),
      table.concat(rates, ", "),
    })
  end
  return frm.text.table(rows, "lrrll") .. "\n" .. run.tuning:method()
end

---@param run Run
---@return Claim[]
local function measure_claims(run)
  return map(ranking(run), function(entry)
    return claims.above(entry.name .. ": points of accuracy gained", 0, entry.gain)
  end)
end

return frm.scene {
  name = "regularizers",
  title = "ten regularizers on one small task (appendix A)",
  caption =
    "Each picture has two of its class's three strokes. The colours are classes, which the regularizer never sees.",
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
  setup = setup,
  work = work,
  notes = function(run) return { run.tuning:progress(), run.tuning:method() } end,
  results = function(run) return { ranking = ranking(run) } end,
  report = report,
  claims = measure_claims,
  panes = {
    { name = "codes", draw = function(run) return views.codes(watched(run).h, run.shown, run.knobs.regularizer) end },
    { name = "ranking", draw = draw_ranking },
    { name = "units", draw = function(run) return views.units(watched(run).h, run.shown, run.knobs.regularizer) end },
  },
}
