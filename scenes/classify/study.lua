-- Section 4.2 of the FRM paper, over many draws: each method's error, and that of the multi-class approximation.
local frm = require "frm"
local wedges = require "classify.wedges"

local claims = frm.experiment.claims

local study = {}

local SEEDS = { small = 40, paper = 400 }
local GRID = { classes = { 2, 4 }, noise = { "weights", "bias" } }
local CLOSE = 0.05 -- in probability; the paper gives no figure
local ORDER = { "erm", "frm", "rest" }
local METHODS = wedges.METHODS

---@param point table
---@param rng Rng
---@return table<string, number> points of error above Bayes', by method; and the approximation's error
local function trial(point, rng)
  local source, bayes = wedges.pose(point)
  local data = source:sample(rng:child "train")
  local test = source:sample(rng:child "test", wedges.TEST_ROWS)
  local result = {}
  local least = bayes(test.x):argmax(2, true):ne(test.y):mean():item()
  for _, method in ipairs(ORDER) do
    local fit = frm.fit(wedges.untrained(point.classes), data, wedges.options(method))
    result[method] = 100 * (fit:evaluate(test) - least)
    if method == "frm" then
      local approximate, counted = wedges.probabilities(fit, rng)
      result.approximation = (approximate - counted):abs():mean():item()
    end
  end
  return result
end

---@param run Run
function study.setup(run)
  run.sweep = frm.sweep { name = "classify", seeds = SEEDS[run.knobs.size], grid = GRID, trial = trial }
end

---@param run Run
---@return table[] cases the grid's points, each with a summary by method
function study.cases(run)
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
function study.draw(run)
  local figure = frm.figure {
    title = "Many draws", note = "noisy " .. run.knobs.noise,
    x = { label = "classes", min = 1, max = 5 }, y = { label = "extra error, %", min = 0 },
  }
  for i, method in ipairs(ORDER) do
    local means = {}
    for j, classes in ipairs(GRID.classes) do
      means[j] = run.sweep:mean(method, { classes = classes, noise = run.knobs.noise })
    end
    claims.mark(figure, frm.tensor(GRID.classes) + (i - 2) * 0.25, means,
      { color = METHODS[method].color, label = method == "rest" and "one against rest" or METHODS[method].label })
  end
  return frm.panes.progress(figure, run.sweep)
end

---@param run Run
---@return string
function study.report(run)
  local rows = { { "noise", "classes", METHODS.erm.label, METHODS.frm.label, METHODS.rest.label } }
  for i, case in ipairs(study.cases(run)) do
    rows[i + 1] = { case.noise, tostring(case.classes) }
    for j, method in ipairs(ORDER) do rows[i + 1][j + 2] = claims.describe(case[method]) end
  end
  return ("Points of error above Bayes', from %s\n%s"):format(frm.text.count(run.sweep.seeds, "draw"),
    frm.text.table(rows, "lrlll"))
end

---@param run Run
---@return Claim[]
function study.claims(run)
  local found = {}
  local all = study.cases(run)
  for i = 1, #GRID.classes do
    local case = all[i]
    found[i] =
      claims.above(("%d classes, noisy %s: points of error saved"):format(case.classes, case.noise), 0, case.gain)
  end
  found[#found + 1] =
    claims.below("4 classes: the joint margin's error in probability", CLOSE, all[2].approximation)
  return found
end

return study
