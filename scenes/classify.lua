-- Section 4.2 of the FRM paper: linear classifiers, on points whose labels each come from their own weights.
local frm = require "frm"

local claims = frm.experiment.claims

local ROWS = 200
local TEST_ROWS = 10000
local NOISE = 0.5 -- the deviation of the weights, or of the biases
local DRAWS = 2000 -- of Monte Carlo
local STEPS = 150
local SEEDS = { small = 40, paper = 400 }
local GRID = { classes = { 2, 4 }, noise = { "weights", "bias" } }
local CLOSE = 0.05 -- in probability; the paper gives no figure
local ORDER = { "erm", "frm", "rest" }
local METHODS = {
  erm = { label = "ERM", color = "erm" }, frm = { label = "FRM", color = "frm", risk = "frm" },
  rest = { label = "FRM, one against the rest", color = "accent", risk = "frm", margin = "one_against_rest" },
}

---@param method string
---@return FitOptions
local function options(method)
  return { loss = "cross_entropy", risk = METHODS[method].risk, margin = METHODS[method].margin, quiet = true }
end

---@param classes integer
---@return Model
local function untrained(classes)
  return frm.nn.dense(2, classes, { init = "zeros" })
end

---Classes are equal wedges. The noise is the same for each, so the mean weights are Bayes' classifier.
---@param point { classes: integer, noise: string }
---@return Generator
---@return Model bayes
local function pose(point)
  local angles = frm.range(point.classes) * (2 * math.pi / point.classes) + 0.5
  local bayes = untrained(point.classes):with { weight = frm.stack({ angles:cos(), angles:sin() }, 1) }
  local noisy = point.noise == "weights" and "weight" or "bias"
  return frm.data.fgm {
    model = bayes, rows = ROWS,
    noise = { [noisy] = NOISE },
    inputs = function(rng, n) return rng:normal { n, 2 } * (rng:normal { n, 1 } * 0.75):exp() end,
    observe = function(logits) return logits:argmax(2, true) end,
  }, bayes
end

---FRM's noise moves each logit on its own. The joint margin stands in for all the rivals at once.
---@param fit Fit
---@param rng Rng
---@return Tensor approximate probability of each row's class
---@return Tensor counted the same, by Monte Carlo
local function probabilities(fit, rng)
  local logits = fit:predict(fit.data.x)
  local spreads = 1 / fit.weights:unsqueeze(2)
  local is_label = fit.data.y:eq(frm.range(logits:shape()[2]))
  local rivals = is_label:where(-math.huge, logits)
  spreads = spreads / spreads:mean()
  local margins = (logits * is_label):sum(2, true) - rivals:logsumexp(2, true)
  local approximate = (margins / spreads:sqrt()):log_normal_cdf():exp()
  local deviations = (spreads / (1 + rivals:softmax(2):square():sum(2, true))):sqrt()
  local winners = (logits + deviations * rng:normal { DRAWS, 1, logits:shape()[2] }):argmax(3)
  return approximate:flatten(), winners:eq(fit.data.y:flatten()):mean(1)
end

---@param point table
---@param rng Rng
---@return table<string, number> points of error above Bayes', by method; and the approximation's error
local function trial(point, rng)
  local source, bayes = pose(point)
  local data = source:sample(rng:child "train")
  local test = source:sample(rng:child "test", TEST_ROWS)
  local result = {}
  local least = bayes(test.x):argmax(2, true):ne(test.y):mean():item()
  for _, method in ipairs(ORDER) do
    local fit = frm.fit(untrained(point.classes), data, options(method))
    result[method] = 100 * (fit:evaluate(test) - least)
    if method == "frm" then
      local approximate, counted = probabilities(fit, rng)
      result.approximation = (approximate - counted):abs():mean():item()
    end
  end
  return result
end

---@param run Run
local function setup(run)
  run.sweep = frm.sweep { name = "classify", seeds = SEEDS[run.knobs.size], grid = GRID, trial = trial }
  local data = pose(run.knobs):sample(run.rng)
  local model = untrained(run.knobs.classes)
  run.trainings = {}
  for _, risk in ipairs { "erm", "frm" } do
    run.trainings[risk] = frm.training(model, data, frm.lists.merge(options(risk), { rate = 0.1, steps = STEPS }))
  end
  run.approximate, run.counted = probabilities(frm.fit(model, data, options "frm"), run.rng)
end

---@param run Run
---@return table[] cases the grid's points, each with a summary by method
local function cases(run)
  local found = {}
  for _, noise in ipairs(GRID.noise) do
    for _, classes in ipairs(GRID.classes) do
      local point = { classes = classes, noise = noise }
      local case = frm.lists.merge(point)
      for _, field in ipairs { "erm", "frm", "rest", "approximation" } do case[field] = run.sweep:mean(field, point) end
      case.gain = run.sweep:difference({ "erm", "frm" }, point)
      found[#found + 1] = case
    end
  end
  return found
end

---@param run Run
---@return Figure
local function errors(run)
  local figure = frm.figure {
    title = "Many draws", note = run.knobs.noise .. " vary", x = { label = "classes", min = 1, max = 5 },
    y = { label = "points above the best", min = 0 },
  }
  for i, method in ipairs(ORDER) do
    local means = {}
    for j, classes in ipairs(GRID.classes) do
      means[j] = run.sweep:mean(method, { classes = classes, noise = run.knobs.noise })
    end
    claims.mark(figure, frm.tensor(GRID.classes) + (i - 2) * 0.25, means,
      { color = METHODS[method].color, label = method == "rest" and "one against rest" or METHODS[method].label })
  end
  return figure
end

---@param run Run
---@return string
local function report(run)
  local rows = { { "noise", "classes", METHODS.erm.label, METHODS.frm.label, METHODS.rest.label } }
  for i, case in ipairs(cases(run)) do
    rows[i + 1] = { case.noise, tostring(case.classes) }
    for j, method in ipairs(ORDER) do rows[i + 1][j + 2] = claims.describe(case[method]) end
  end
  return ("Points of error above Bayes', from %s\n%s"):format(frm.text.count(run.sweep.seeds, "draw"),
    frm.text.table(rows, "lrlll"))
end

return frm.scene {
  name = "classify",
  title = "decision boundaries, and the multi-class approximation (section 4.2)",
  lesson = { [[
    If each point has its own weights, points far from the boundary can still fall on the wrong side. Cross-entropy
    finds them shocking, and bends towards them; FRM expects them. Turn noise to see when each is right.]] },
  knobs = {
    { name = "classes", default = 4, min = 2, max = 5 },
    { name = "noise", default = "weights", choices = GRID.noise, help = "what differs from point to point" },
    { name = "size", default = "small", choices = { "small", "paper" }, help = "40 draws, or 400" },
  },
  setup = setup,
  report = report,
  results = function(run) return { cases = cases(run) } end,
  step = function(run)
    run.trainings.erm:advance(2)
    return run.trainings.frm:advance(2)
  end,
  work = function(run) return run.sweep:advance() end,
  notes = function(run) return { run.sweep:progress() } end,
  claims = function(run)
    local found = {}
    local all = cases(run)
    for i = 1, #GRID.classes do
      local case = all[i]
      found[i] =
        claims.above(("%d classes, noisy %s: points of error saved"):format(case.classes, case.noise), 0, case.gain)
    end
    found[#found + 1] =
      claims.below("4 classes: the joint margin's error in probability", CLOSE, all[2].approximation)
    return found
  end,
  caption = "With noisy weights, far points are no surer than near ones. FRM knows that; cross-entropy does not.",
  panes = {
    { name = "boundaries", draw = function(run) return frm.panes.margins(run.trainings) end },
    { name = "errors", draw = errors },
    { name = "approximation", draw = function(run)
      return frm.figure {
        title = "Chance of each point's class", x = "by Monte Carlo", y = "by the joint margin",
        { kind = "line", x = { 0, 1 }, y = { 0, 1 }, color = "dim" },
        { kind = "points", x = run.counted, y = run.approximate, color = "frm", marker = "dot" },
      }
    end },
  },
}
