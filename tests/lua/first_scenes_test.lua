-- The live runs of the course's first scenes, against closed forms or a second route.
local evidence = require "house.evidence"
local experiment = require "support.experiment"
local frm = require "frm"
local line = require "losses.line"
local problems = require "linear.problems"
local t = require "support.test"
local wedges = require "classify.wedges"

local function played(name, ...)
  local session = experiment.open(name, ...)
  repeat session:step() until session.run.finished
  return session.run
end

t.case("losses: the searches end at the least-squares slope, and at the weighted median", function()
  local run = played("losses", "outlier=10")
  local points = line.draw_fit(run)[5]
  local x, y = points.x, points.y
  t.close(line.slope(run, "squared"), ((x * y):sum() / x:square():sum()):item(), 2e-3)
  local ratios = y / x -- the least absolute error lies at one of these
  local best = (y - ratios:unsqueeze(2) * x):abs():sum(2):argmin():item()
  t.close(line.slope(run, "absolute"), ratios[best]:item(), 2e-3)
end)

t.case("house: a share is judged early only when it is far from its threshold", function()
  local run = experiment.open("house", "adaptive=off", "seeds=150").run
  t.equal(evidence.wins_at_least(run, "erm", 0.99), nil)
  for _ = 1, 100 do run.comparison:advance() end
  t.equal(evidence.wins_at_least(run, "erm", 0.99), false)
  t.equal(evidence.wins_at_least(run, "erm", 1 / 3), nil)
  repeat until run.comparison:advance()
  t.equal(evidence.wins_at_least(run, "erm", 1 / 3), run.comparison.wins.erm >= 1 / 3)
end)

t.case("linear: the expected error is the average over fresh noise on the same rows", function()
  local mix, rows, draws = 0.7, 12, 600
  local rng = frm.rng(1)
  local source, test = problems.pose("1-D", "positive", mix, rng)
  local x = source:draw_inputs(rng:child "rows", rows)
  local total, weights = 0, nil
  for _ = 1, draws do
    local slopes = rng:normal({ rows, 1 }, 1, math.sqrt(mix))
    local offsets = rng:normal({ rows, 1 }, 1, math.sqrt(1 - mix))
    local fit = problems.BY_NAME["1-D"].fit.frm(frm.dataset { x = x, y = slopes * x + offsets })
    total = total + fit:evaluate(test)
    weights = fit.weights
  end
  t.between(total / draws / problems.expected_error(x, weights, mix, test.x), 0.85, 1.15) -- three standard errors
end)

t.case("linear: the live run ends with the fits to all its rows", function()
  local live = played("linear").live
  t.equal(#live.seen, 100)
  local x = live.seen.x
  local weights = 1 / (1 + (x - x:mean()):square() / (x - x:mean()):square():mean())
  local centred = x - (weights * x):sum() / weights:sum()
  local slope = (weights * centred * live.seen.y):sum() / (weights * centred:square()):sum()
  t.close(live.fits.frm.params.slopes:item(), slope:item(), 1e-9)
end)

t.case("classify: on each dashed border, the two best classes tie", function()
  for classes = 2, 5 do
    local _, truth = wedges.pose { classes = classes, noise = "weights" }
    local angles = wedges.borders(classes)
    local scores = truth(frm.stack({ angles:cos(), angles:sin() }, 2)):sort(2)
    t.close(scores:column(classes) - scores:column(classes - 1), frm.zeros { classes, 1 }, 1e-6)
  end
end)

t.finish()
