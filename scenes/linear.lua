-- Figure 7 of the FRM paper: a linear model, as its noise moves from the offset to the slopes. Test
-- errors are to the true function, and errors are averaged over draws before they are divided.
local frm = require "frm"

local claims = frm.experiment.claims
local map = frm.lists.map

local RISKS = { "erm", "frm", "adaptive" }
local RIVALS = { "frm", "adaptive" } -- of ERM
local DRAWS_IN_TRIAL = 20
local TEST_ROWS = 1000
local SIZES = { small = { trials = 10, mixes = 5 }, paper = { trials = 100, mixes = 10 } }

local INPUTS = {
  uniform = function(rng, shape) return rng:uniform(shape, -1, 1) * math.sqrt(3) end,
  positive = function(rng, shape) return rng:uniform(shape) * math.sqrt(3) end,
  gaussian = function(rng, shape) return rng:normal(shape) end,
  heavy = function(rng, shape) return rng:normal(shape) * (rng:normal { shape[1], 1 } - 1):exp() end,
}

local HEAVY = "10-D, heavy tails"
local ORDER = { "1-D", "10-D", HEAVY }
local PROBLEMS = {
  ["1-D"] = { pane = "1-D", columns = 1, rows = 100 },
  ["10-D"] = { pane = "10-D", columns = 10, rows = 200 },
  [HEAVY] = { pane = "10-D-heavy", columns = 10, rows = 200, inputs = "heavy" },
}

for _, problem in pairs(PROBLEMS) do
  problem.truth = frm.linear(problem.columns):with { intercept = 1, slopes = frm.ones { problem.columns } }
  problem.fit = {}
  for _, risk in ipairs(RISKS) do
    problem.fit[risk] = frm.fitter(frm.linear(problem.columns), { risk = risk, quiet = true })
  end
end

---Inputs have mean square 1, so `mix` is the slopes' share of the noise's variance.
---@param inputs string
---@param point { problem: string, mix: number }
---@param rng Rng
---@return table<string, number> errors such as "train erm" and "test frm"
local function trial(inputs, point, rng)
  local problem = PROBLEMS[point.problem]
  local draw_inputs = INPUTS[problem.inputs or inputs]
  local source = frm.data.fgm {
    model = problem.truth,
    rows = problem.rows,
    inputs = function(stream, rows) return draw_inputs(stream, { rows, problem.columns }) end,
    noise = { intercept = math.sqrt(1 - point.mix), slopes = math.sqrt(point.mix / problem.columns) },
  }
  local x = source:draw_inputs(rng:child "test", TEST_ROWS)
  local test = frm.dataset { x = x, y = problem.truth(x) }
  local errors = {}
  local function add(field, error)
    errors[field] = (errors[field] or 0) + error / DRAWS_IN_TRIAL
  end
  for draw = 1, DRAWS_IN_TRIAL do
    local data = source:sample(rng:child(draw))
    for _, risk in ipairs(RISKS) do
      local fit = problem.fit[risk](data)
      add("train " .. risk, fit.error)
      add("test " .. risk, fit:evaluate(test))
    end
  end
  return errors
end

---@param run Run
local function setup(run)
  local size = SIZES[run.knobs.size]
  local inputs = run.knobs.inputs
  run.mixes = (frm.range(0, size.mixes) / size.mixes):totable()
  run.sweep = frm.sweep {
    name = "linear", seeds = size.trials, grid = { problem = ORDER, mix = run.mixes },
    trial = function(point, rng) return trial(inputs, point, rng) end,
  }
end

---@param run Run
---@param part "train"|"test"
---@param risk string
---@param problem string
---@return Summary[] ratios of ERM's error to the risk's, along the mixes
local function ratios(run, part, risk, problem)
  return map(run.mixes, function(mix)
    return run.sweep:ratio({ part .. " erm", part .. " " .. risk }, { problem = problem, mix = mix })
  end)
end

---@param summaries Summary[]
---@return number[]
local function means(summaries)
  return map(summaries, function(summary) return summary.mean end)
end

---@param run Run
---@param problem string
---@return Figure
local function draw_ratios(run, problem)
  local figure = frm.figure {
    title = problem, x = "slopes' share", y = { label = "error ratio", log = true },
    { kind = "line", x = { 0, 1 }, y = { 1, 1 }, color = "dim" },
  }
  if not PROBLEMS[problem].inputs then figure.note = run.knobs.inputs .. " inputs" end
  for _, risk in ipairs(RIVALS) do
    local train = means(ratios(run, "train", risk, problem))
    figure:add { kind = "line", x = run.mixes, y = train, color = risk, dashed = true, marker = "none" }
    claims.draw(figure, run.mixes, ratios(run, "test", risk, problem), { color = risk, label = frm.text.risk(risk) })
  end
  return figure:add { kind = "line", x = {}, y = {}, dashed = true, label = "train" }
end

---@param run Run
---@return table<string, table> test ratios by problem and risk, along the mixes
local function results(run)
  local found = { mixes = run.mixes }
  for _, problem in ipairs(ORDER) do
    found[problem] = {}
    for _, risk in ipairs(RIVALS) do found[problem][risk] = means(ratios(run, "test", risk, problem)) end
  end
  return found
end

---@param run Run
---@return string
local function report(run)
  local found = results(run)
  local mixes = map(run.mixes, function(mix) return frm.text.number(mix) end)
  local rows = { { "share of the noise in the slopes", "", table.unpack(mixes) } }
  for _, problem in ipairs(ORDER) do
    for i, risk in ipairs(RIVALS) do
      local cells = map(found[problem][risk], function(ratio) return ("%.2f"):format(ratio) end)
      table.insert(rows, { i == 1 and problem or "", frm.text.risk(risk), table.unpack(cells) })
    end
  end
  local draws = frm.text.count(run.sweep.seeds * DRAWS_IN_TRIAL, "draw")
  if run.knobs.size ~= "paper" then draws = draws .. "; size=paper has more" end
  return ("ERM's test error over each method's, from %s\n%s"):format(draws, frm.text.table(rows, "ll"))
end

---@param run Run
---@return Summary ratio the highest on the training rows; or one with diverged trials, since it might be that
local function highest_training_ratio(run)
  local highest
  for _, problem in ipairs(ORDER) do
    for _, ratio in ipairs(ratios(run, "train", "frm", problem)) do
      if ratio.diverged then return ratio end
      if not highest or ratio.mean > highest.mean then highest = ratio end
    end
  end
  return highest
end

---@param run Run
---@return Claim[]
local function measure_claims(run)
  local function test_ratio(problem, mix)
    return run.sweep:ratio({ "test erm", "test frm" }, { problem = problem, mix = mix })
  end
  return {
    claims.at_most("ERM's training error is always lower: highest ratio", 1, highest_training_ratio(run)),
    claims.near("1-D, offset noise: test ratio", 0.88, test_ratio("1-D", 0)),
    claims.at_least("1-D, slope noise: test ratio", 1.4, test_ratio("1-D", 1)),
    claims.at_least("10-D, slope noise: test ratio", 4, test_ratio("10-D", 1)),
    claims.at_least("10-D, slope noise, heavy-tailed inputs", 4, test_ratio(HEAVY, 1)),
  }
end

return frm.scene {
  name = "linear",
  title = "where the noise lives decides who wins (figure 7)",
  caption =
    "ERM's error over each method's, as the noise moves to the slopes: above 1 it wins. Bands are 95% intervals.",
  lesson = require "linear.lesson",
  knobs = {
    { name = "inputs", default = "uniform", choices = { "uniform", "positive", "gaussian", "heavy" },
      help = "of the first two panes: centred uniform, uniform above 0, Gaussian, or rows of very unequal lengths" },
    { name = "size", default = "small", choices = { "small", "paper" }, help = "200 draws at 6 mixes, or 2,000 at 11" },
  },
  setup = setup,
  work = function(run) return run.sweep:advance() end,
  notes = function(run) return { run.sweep:progress() } end,
  results = results,
  report = report,
  claims = measure_claims,
  panes = map(ORDER, function(problem)
    return { name = PROBLEMS[problem].pane, draw = function(run) return draw_ratios(run, problem) end }
  end),
}
