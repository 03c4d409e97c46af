-- Figure 7 of the FRM paper: a linear model, as its noise moves from the offset to the slopes. Test
-- errors are to the true function, and errors are averaged over draws before they are divided.
local frm = require "frm"
local claims = require "frm.experiment.claims"
local text = require "frm.base.text"

local RISKS, DRAWS_IN_TRIAL, TEST_ROWS = { "erm", "frm", "adaptive" }, 20, 1000
local SIZES = { small = { trials = 10, mixes = 5 }, paper = { trials = 100, mixes = 10 } }

local INPUTS = {
  uniform = function(rng, shape) return rng:uniform(shape, -1, 1) * math.sqrt(3) end,
  positive = function(rng, shape) return rng:uniform(shape) * math.sqrt(3) end,
  gaussian = function(rng, shape) return rng:normal(shape) end,
  heavy = function(rng, shape) return rng:normal(shape) * (rng:normal { shape[1], 1 } - 1):exp() end,
}

local PROBLEMS = {
  ["1-D"] = { columns = 1, rows = 100 },
  ["10-D"] = { columns = 10, rows = 200 },
  ["10-D, heavy tails"] = { columns = 10, rows = 200, inputs = "heavy" },
}
local ORDER = { "1-D", "10-D", "10-D, heavy tails" }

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
  local problem, errors = PROBLEMS[point.problem], {}
  local source = frm.data.fgm {
    model = problem.truth, rows = problem.rows,
    inputs = function(own, n) return INPUTS[problem.inputs or inputs](own, { n, problem.columns }) end,
    noise = { intercept = math.sqrt(1 - point.mix), slopes = math.sqrt(point.mix / problem.columns) },
  }
  local x = source:draw_inputs(rng:child "test", TEST_ROWS)
  local test = frm.dataset { x = x, y = problem.truth(x) }
  for draw = 1, DRAWS_IN_TRIAL do
    local data = source:sample(rng:child(draw))
    for _, risk in ipairs(RISKS) do
      local fit = problem.fit[risk](data)
      for field, error in pairs { ["train " .. risk] = fit.error, ["test " .. risk] = fit:evaluate(test) } do
        errors[field] = (errors[field] or 0) + error / DRAWS_IN_TRIAL
      end
    end
  end
  return errors
end

---@param run Run
local function setup(run)
  local size, inputs = SIZES[run.knobs.size], run.knobs.inputs
  run.mixes = (frm.range(0, size.mixes) / size.mixes):totable()
  run.sweep = frm.sweep {
    name = "linear", seeds = size.trials, grid = { problem = ORDER, mix = run.mixes },
    trial = function(point, rng) return trial(inputs, point, rng) end,
  }
end

---@param run Run
---@param part string "train" or "test"
---@param risk string
---@param problem string
---@param mix number
---@return Summary ratio of ERM's error to the risk's
local function ratio(run, part, risk, problem, mix)
  return run.sweep:ratio({ part .. " erm", part .. " " .. risk }, { problem = problem, mix = mix })
end

---@param problem string
---@return Pane
local function pane(problem)
  return { name = problem:gsub(", heavy tails", "-heavy"), draw = function(run)
    local figure = frm.figure {
      title = problem, note = PROBLEMS[problem].inputs == nil and run.knobs.inputs .. " inputs" or nil,
      x = "slopes' share", y = { label = "error ratio", log = true },
      { kind = "line", x = { 0, 1 }, y = { 1, 1 }, color = "dim" },
    }
    for _, risk in ipairs { "frm", "adaptive" } do
      local train, test = {}, {}
      for i, mix in ipairs(run.mixes) do
        train[i], test[i] = ratio(run, "train", risk, problem, mix).mean, ratio(run, "test", risk, problem, mix)
      end
      figure:add { kind = "line", x = run.mixes, y = train, color = risk, dashed = true, marker = "none" }
      claims.draw(figure, run.mixes, test, { color = risk, label = text.risk(risk) })
    end
    return figure:add { kind = "line", x = {}, y = {}, dashed = true, label = "train" }
  end }
end

---@param run Run
---@return table<string, table> test ratios by problem and risk, along the mixes
local function results(run)
  local found = { mixes = run.mixes }
  for _, problem in ipairs(ORDER) do
    found[problem] = { frm = {}, adaptive = {} }
    for risk, ratios in pairs(found[problem]) do
      for i, mix in ipairs(run.mixes) do ratios[i] = ratio(run, "test", risk, problem, mix).mean end
    end
  end
  return found
end

---@param run Run
---@return string
local function report(run)
  local found, rows = results(run), { { "share of the noise in the slopes", "" } }
  for i, mix in ipairs(run.mixes) do rows[1][i + 2] = text.number(mix) end
  for _, problem in ipairs(ORDER) do
    for _, risk in ipairs { "frm", "adaptive" } do
      rows[#rows + 1] = { risk == "frm" and problem or "", text.risk(risk) }
      for i, value in ipairs(found[problem][risk]) do rows[#rows][i + 2] = ("%.2f"):format(value) end
    end
  end
  return ("ERM's test error over each method's, from %s\n%s"):format(
    text.count(run.sweep.seeds * DRAWS_IN_TRIAL, "draw")
      .. (run.knobs.size == "paper" and "" or "; size=paper has more"),
    text.table(rows, "ll"))
end

---@param run Run
---@return Claim[]
local function measure_claims(run)
  local highest = ratio(run, "train", "frm", ORDER[1], 0)
  for _, problem in ipairs(ORDER) do
    for _, mix in ipairs(run.mixes) do
      local own = ratio(run, "train", "frm", problem, mix)
      highest = own.mean > highest.mean and own or highest
    end
  end
  return {
    claims.at_most("ERM's training error is always lower: highest ratio", 1, highest),
    claims.near("1-D, offset noise: test ratio", 0.88, ratio(run, "test", "frm", "1-D", 0)),
    claims.at_least("1-D, slope noise: test ratio", 1.4, ratio(run, "test", "frm", "1-D", 1)),
    claims.at_least("10-D, slope noise: test ratio", 4, ratio(run, "test", "frm", "10-D", 1)),
    claims.at_least("10-D, slope noise, heavy-tailed inputs", 4, ratio(run, "test", "frm", ORDER[3], 1)),
  }
end

return frm.scene {
  name = "linear", title = "where the noise lives decides who wins (figure 7)",
  lesson = require "linear.lesson",
  knobs = {
    { name = "inputs", default = "uniform", choices = { "uniform", "positive", "gaussian", "heavy" },
      help = "of the first two panes: centred uniform, uniform above 0, Gaussian, or rows of very unequal lengths" },
    { name = "size", default = "small", choices = { "small", "paper" }, help = "200 draws at 6 mixes, or 2,000 at 11" },
  },
  setup = setup, results = results, report = report, claims = measure_claims,
  work = function(run) return run.sweep:advance() end,
  notes = function(run) return { run.sweep:progress() } end,
  caption =
    "ERM's error over each method's, as the noise moves to the slopes: above 1 it wins. Bands are 95% intervals.",
  panes = { pane(ORDER[1]), pane(ORDER[2]), pane(ORDER[3]) },
}
