-- The figures of a quadratic scene's live run.
local arms = require "frm.experiment.arms"
local check = require "frm.base.check"
local figure = require "frm.figure"
local text = require "frm.base.text"

local figures = {}

local SHOWN_ROWS = 60
local ROW_LENGTH = 0.55 -- of a typical row in the picture, where a direction has length 1
local UNLABELLED = { kind = "points", color = "adaptive", marker = "circle", size = 0.6, label = "unlabelled" }

---@param rows Dataset
---@return Tensor x of the first few
local function first_inputs(rows)
  return rows.x:slice(1, 1, math.min(#rows, SHOWN_ROWS))
end

---@param live QuadraticLive
---@return { x: Tensor, y: Tensor } lengths of each unlabelled row's parts within the true subspace and outside it
local function split_rows(live)
  local x = first_inputs(live.trial.unlabelled):astype "f64"
  local source = live.trial.source --[[@as Quadratic]]
  if source.with_sum then x = x:slice(2, 2) end
  local within = x:matmul(live.truth)
  local outside = x - within:matmul(live.truth:transpose())
  local scale = ROW_LENGTH / x:square():sum(2):mean():sqrt()
  return { x = within:norm(2) * scale, y = outside:norm(2) * scale }
end

---@param drawn Figure
---@param angles number[] in degrees
---@param style table of every line
---@param naming table more for the first, which names them all
local function add_directions(drawn, angles, style, naming)
  for i, degrees in ipairs(angles) do
    local angle = math.rad(degrees)
    local line = { kind = "line", x = { 0, math.cos(angle) }, y = { 0, math.sin(angle) }, marker = "none" }
    drawn:add(check.merge(line, style, i == 1 and naming or {}))
  end
end

---Any vector is placed by its lengths within the true subspace and outside it, so a direction shows its true angle.
---@param run Run
---@return Figure
function figures.subspace(run)
  local live = run.live
  local drawn = figure.figure {
    title = "Directions", note = ("kept %d of %d"):format(live.found, #live.angles),
    x = { label = "part that y depends on", min = -0.05, max = 1.15 },
    y = { label = "part y ignores", min = -0.05, max = 1.05 },
    { kind = "line", x = { 0, 1.15 }, y = { 0, 0 }, color = "text", dashed = true, marker = "none", label = "truth" },
  }
  add_directions(drawn, live.first_angles, { color = "dim", background = true, detail = true }, { tag = "start" })
  add_directions(drawn, live.angles, { color = "accent", arrow = true }, { label = "kept" })
  return drawn:add(check.merge(UNLABELLED, split_rows(live)))
end

---@param run Run
---@return Figure
function figures.guesses(run)
  local trial = run.live.trial
  local function guessed(rows)
    local x = first_inputs(rows)
    return { x = x:column(1), y = run.live:guess(x) }
  end
  local unlabelled = guessed(trial.unlabelled)
  local unseen = guessed(trial.unseen)
  local ends = {
    math.min(unlabelled.x:min():item(), unseen.x:min():item()),
    math.max(unlabelled.x:max():item(), unseen.x:max():item()),
  }
  return figure.figure {
    title = "Guessing input 1", note = ("test error %.1f%%"):format(100 * run.live.guess_error),
    x = "true value", y = "guess",
    { kind = "line", x = ends, y = ends, color = "dim", marker = "none" },
    check.merge(UNLABELLED, unlabelled),
    check.merge(unseen, { kind = "points", color = "frm", marker = "plus", label = "test rows" }),
  }
end

---@param run Run
---@return Figure
function figures.training(run)
  local steps = run.study.definition.fit.steps
  local baseline = run.live.trial.baseline
  local drawn = figure.figure {
    title = "Test error, this run", note = text.count(run.knobs.labels, "label"),
    x = { label = "training steps", min = 0, max = steps },
    y = { label = "squared error", log = true },
    { kind = "line", x = { 0, steps }, y = { baseline, baseline }, color = "dim", style = "dotted", marker = "none",
      tag = "a constant" },
  }
  for _, arm in ipairs(arms.NAMES) do
    local curve = run.live.trial.curves[arm]
    drawn:add(check.merge(arms.STYLES[arm], { kind = "line", x = curve.steps, y = curve.errors, ghost = true }))
  end
  return drawn
end

return figures
