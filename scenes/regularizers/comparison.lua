-- The sweep of the regularizers scene: every regularizer against a network trained end to end, over many seeds.
local frm = require "frm"
local networks = require "regularizers.networks"
local rates = require "regularizers.rates"
local strokes = require "regularizers.strokes"
local task = require "regularizers.task"

local arms = frm.experiment.arms
local claims = frm.experiment.claims
local map = frm.lists.map

local comparison = {}

local TIE_BREAK = 1e-9 -- keeps equal scores in the order of their names
local SIZES = {
  small = { seeds = 20 },
  paper = { seeds = 60, search = { seeds = 8, rates = { 1e-5, 1e-4, 1e-3, 1e-2, 0.03, 0.1, 1 } } },
}

---@param run Run
function comparison.setup(run)
  local size = SIZES[run.knobs.size]
  run.tuning = frm.experiment.tuning {
    name = "regularizers", seeds = size.seeds, search = size.search,
    grid = { arm = arms.NAMES, regularizer = networks.NAMES },
    stored = function(point) return rates[run.knobs.pictures][point.regularizer][point.arm] end,
    stored_for = { mode = "pretrain", labels = 8, flips = 0.15 },
    settings = run.knobs, inputs = strokes.SETTINGS,
    trial = function(point, rng)
      return task.trial(run.knobs, task.pictures(run.knobs, point.regularizer), point, rng)
    end,
  }
  run.sweep = run.tuning.sweep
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
  for i, name in ipairs(networks.NAMES) do
    local found = accuracy(run, name, "regularized")
    local score = 0
    if found.count > 0 then score = found.mean * (found.count / (found.count + (found.diverged or 0))) end
    scores[name] = score - i * TIE_BREAK
  end
  local names = frm.lists.merge(networks.NAMES)
  table.sort(names, function(a, b) return scores[a] > scores[b] end)
  return names
end

---@param run Run
---@return Figure
function comparison.draw(run)
  local names = ranked(run)
  local upwards = map(names, function(_, i) return names[#names + 1 - i] end)
  local figure = frm.figure {
    title = "Ranking", note = frm.text.count(run.knobs.labels, "label"), x = { label = "% right", within = { 0, 100 } },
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
  return frm.panes.progress(figure, run.tuning)
end

---@param run Run
---@return table[] ranking
function comparison.ranking(run)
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
function comparison.report(run)
  local rows = { { "regularizer", "% right", "end to end", "gain", "rates" } }
  for _, entry in ipairs(comparison.ranking(run)) do
    local used = map(arms.NAMES, function(arm) return run.tuning:describe { regularizer = entry.name, arm = arm } end)
    table.insert(rows, {
      entry.name,
      ("%.1f"):format(entry.regularized),
      ("%.1f"):format(entry.end_to_end),
      claims.describe(entry.gain),
      table.concat(used, ", "),
    })
  end
  return frm.text.table(rows, "lrrll") .. "\n" .. run.tuning:method()
end

---@param run Run
---@return Claim[]
function comparison.claims(run)
  return map(comparison.ranking(run), function(entry)
    return claims.above(entry.name .. ": points of accuracy gained", 0, entry.gain)
  end)
end

return comparison
