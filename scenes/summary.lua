-- The course's last chapter: many small data sets, fitted by ERM and FRM, with the two knobs that decide the winner.
local frm = require "frm"

local RISKS = { "erm", "frm" }
local ROWS = 30
local DRAWS = 200
local DRAWS_IN_STEP = 5
local SLOPE, OFFSET = 2, 1
local REACH = 3.5 -- of the picture's inputs

local TRUTH = frm.linear(1):with { intercept = OFFSET, slopes = { SLOPE } }
local ALTERNATING = frm.tensor(frm.lists.map(frm.range(ROWS):totable(), function(row) return (-1) ^ row end))
local ENDS = frm.tensor { -1, 1 }

local FITTERS = {}
for _, risk in ipairs(RISKS) do FITTERS[risk] = frm.fitter(frm.linear(1), { risk = risk, quiet = true }) end

---Both kinds of inputs have mean 0 and mean square 1, so the noise has the same total variance at every setting.
---@param knobs table
---@param rng Rng
---@return Dataset
local function draw_rows(knobs, rng)
  local x = knobs.inputs == "spread out" and rng:normal { ROWS } or ALTERNATING
  local slopes = rng:normal({ ROWS }, SLOPE, math.sqrt(knobs.slope_share))
  local offsets = rng:normal({ ROWS }, OFFSET, math.sqrt(1 - knobs.slope_share))
  return frm.dataset { x = x, y = slopes * x + offsets }
end

---For a line, the mean at -1 and 1 is also the mean over any inputs with mean 0 and mean square 1.
---@param fit Fit
---@return number error squared, to the true line
local function error_of(fit)
  return (fit:predict(ENDS) - TRUTH(ENDS)):square():mean():item()
end

---@param run Run
local function fit_another(run)
  run.draws = run.draws + 1
  run.data = draw_rows(run.knobs, run.rng)
  for _, risk in ipairs(RISKS) do
    run.fits[risk] = FITTERS[risk](run.data)
    run.totals[risk] = run.totals[risk] + error_of(run.fits[risk])
    table.insert(run.means[risk], run.totals[risk] / run.draws)
  end
  run.ratio = run.totals.erm / run.totals.frm
end

---@param run Run
local function setup(run)
  run.draws = 0
  run.fits = {}
  run.totals = { erm = 0, frm = 0 }
  run.means = { erm = {}, frm = {} }
  fit_another(run)
end

---@param run Run
---@return boolean finished
local function step(run)
  for _ = 1, math.min(DRAWS_IN_STEP, DRAWS - run.draws) do fit_another(run) end
  return run.draws == DRAWS
end

---@param run Run
---@return Figure
local function draw_data(run)
  local x = REACH * ENDS
  local figure = frm.figure {
    title = ("Data set %d of %d"):format(run.draws, DRAWS),
    x = { label = "x", min = -REACH, max = REACH }, y = { label = "y", min = -9, max = 11 },
    { kind = "line", x = x, y = TRUTH(x), color = "dim", dashed = true, label = "truth" },
  }
  for _, risk in ipairs(RISKS) do
    figure:add { kind = "line", x = x, y = run.fits[risk]:predict(x), color = risk, label = frm.text.risk(risk) }
  end
  return figure:add { kind = "points", x = run.data.x, y = run.data.y }
end

---@param run Run
---@return Figure
local function draw_errors(run)
  local figure = frm.figure {
    title = "Distance from the true line",
    x = { label = "data sets", min = 0, max = DRAWS }, y = { label = "mean squared error", min = 0 },
  }
  local counts = frm.range(run.draws)
  for _, risk in ipairs(RISKS) do
    figure:add { kind = "line", x = counts, y = run.means[risk], color = risk, label = frm.text.risk(risk) }
  end
  return figure
end

return frm.scene {
  name = "summary", title = "When does FRM beat ERM?",
  knobs = {
    { name = "slope_share", label = "noise in slope", default = 0.9, min = 0, max = 1, step = 0.1,
      help = "This share of the noise comes from each row's own slope, and the rest from its own offset." },
    { name = "inputs", default = "spread out", choices = { "spread out", "two values" },
      help = "The inputs follow a bell curve, so that some lie far out, or they are all -1 or 1." },
  },
  setup = setup, step = step,
  panes = {
    { name = "data", draw = draw_data,
      help = "These are the rows of the latest data set, with the lines fitted to it." },
    { name = "errors", draw = draw_errors,
      help = "Each curve is one method's squared distance from the true line, averaged over the data sets so far." },
  },
  caption = "Empirical risk minimization (ERM, here least squares) and functional risk minimization (FRM) fit a line "
    .. "to one data set after another. Press n for the lesson.",
  notes = function(run) return { ("ERM's error is %.2f times FRM's."):format(run.ratio) } end,
  results = function(run)
    return { draws = run.draws, erm = run.means.erm[run.draws], frm = run.means.frm[run.draws], ratio = run.ratio }
  end,
  lesson = require "summary.lesson",
}
