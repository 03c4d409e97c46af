-- The scenes of the FRM paper on generated data: a few of their trials, against theory or a second route.
local car = require "mountain-car.car"
local experiment = require "support.experiment"
local frm = require "frm"
local t = require "support.test"

t.case("losses: each noise gives shares in proportion to exp(-loss)", function()
  local session = experiment.open("losses", "confidence=2")
  repeat session:step() until session.run.finished
  local claims = session.scene.claims(session.run)
  t.equal(#claims, 4)
  for _, claim in ipairs(claims) do t.close(claim.measured, 1, 0.02) end
  local counts = session.run.counts["error-rate"]
  t.close(counts[2] / counts:sum(), math.exp(1) / (3 + math.exp(1)), 0.005)
end)

t.case("universal: the distance falls with the width, to that of the target's own draws", function()
  local session = experiment.open "universal"
  local narrow, middle = experiment.mean(session, { width = 2 }), experiment.mean(session, { width = 8 })
  local wide = experiment.mean(session, { width = 64 })
  t.between(middle.network / narrow.network, 0.2, 0.45)
  t.between(wide.network / wide.floor, 1, 1.2)
  t.between(wide.floor, 0.02, 0.04)
end)

t.case("projection: Eq. 7 and Eq. 9 agree for a line, and part as a curve's noise grows", function()
  local line = experiment.mean(experiment.open("projection", "model=line"), {})
  t.close(line.gap, 0, 1e-3)
  t.between(line.exact, 0, 0.25) -- about sqrt(2 / 200) is expected
  local near = experiment.mean(experiment.open("projection", "spread=0.1"), {})
  t.between(experiment.mean(experiment.open("projection", "spread=0.6"), {}).gap / near.gap, 3, 12)
end)

t.case("adaptations: both fits pass through every point, and Eq. 10's centre is FRM's fit", function()
  local session = experiment.open "adaptations"
  local run = session.run
  local features = frm.concat({ frm.nn.fourier(2, 1)(run.data.x), frm.ones { #run.data, 1 } }, 2)
  t.close((features * run.hyper.adapted):sum(2, true), run.data.y, 1e-9)
  local nearest = (run.stable + run.spiky):take((run.data.x:flatten() * 600):round() + 1)
  local function size(values) return values:abs():mean():item() end
  t.between(size(nearest - run.data.y) / size(run.stable:take((run.data.x:flatten() * 600):round() + 1) - run.data.y),
    0, 0.5)
  t.close(experiment.mean(session, {}, 3).explicit, 0, 1e-7)
end)

t.case("linear: FRM wins with noisy slopes, and loses with a noisy offset", function()
  local claims = experiment.claims(experiment.open "linear", 10, function(point)
    return point.problem == "1-D" and (point.mix == 0 or point.mix == 1)
  end)
  local slopes = claims["1-D, slope noise: test ratio"]
  experiment.holds(slopes, true)
  t.between(slopes.measured, 1.3, 1.7) -- 1.5 over many draws
  t.between(claims["1-D, offset noise: test ratio"].measured, 0.75, 0.97) -- 0.86
  experiment.holds(claims["ERM's training error is always lower: highest ratio"], true)
end)

t.case("classify: the margin is exact for two classes, and FRM wins with noisy weights", function()
  local session = experiment.open "classify"
  t.between(experiment.mean(session, { classes = 2, noise = "weights" }, 3).approximation, 0, 0.012)
  local errors = experiment.mean(session, { classes = 4, noise = "weights" }, 12)
  t.between(errors.frm / errors.erm, 0.4, 0.9)
end)

t.case("mountain-car: true values obey Bellman's equation", function()
  local states = car.states(frm.rng(1), 200, "uniform")
  local after = states:totable()
  for i, state in ipairs(after) do after[i] = { car.move(state[1], state[2]) } end
  t.close(car.values(states), car.values(frm.tensor(after)) * 0.99 - 1)
  t.close({ car.move(0, 0.01) }, { 0.0085, 0.0085 })
  t.close(car.features(states, "dense"):sum(2), frm.ones { 200 }, 1e-5)
end)

t.case("mountain-car: FRM beats ERM on dense features, and semi-gradient TD beats both", function()
  local session = experiment.open "mountain-car"
  local dense = { sampling = "uniform", layout = "dense" }
  local claims = experiment.claims(session, 1, function(point)
    return point.sampling == dense.sampling and point.layout == dense.layout
  end)
  local function error(method) return session.run.sweep:mean("error", frm.lists.merge(dense, { method = method })) end
  experiment.holds(claims["Dense features"], true)
  experiment.holds(claims["Dense features, against semi-gradient TD"], false)
  t.between(error("erm").mean, 8, 14)
  t.between(claims["Dense features"].measured, 0.5, 0.9)
  t.between(error("semi").mean, 3, 5)
end)

for _, name in ipairs { "projection", "universal", "adaptations", "linear", "classify", "mountain-car" } do
  t.case(name .. " reports, and gnuplot draws its panes", function() experiment.check_outputs(name) end)
end

t.case("a search gives each method the same rates, on draws that the measurement never sees", function()
  require("frm.experiment.sweep").restart()
  local line, seen = frm.model { params = { a = 1 }, forward = function(p, x) return p.a * x end }, {}
  local tuning = frm.experiment.tuning {
    name = "toy", seeds = 2, grid = { size = { 1, 2 } }, search = { seeds = 2, rates = { 0.125, 0.5, 1e6 } },
    trial = function(point, rng)
      local draw = rng:normal():item()
      assert(seen[draw] == nil or seen[draw] == (point.searching or false))
      seen[draw] = point.searching or false
      return { error = frm.fit(line, frm.dataset { x = { point.size }, y = { 0 } },
        { optimizer = "sgd", momentum = 0, rate = point.rate, steps = 41, quiet = true }).error }
    end,
  }
  repeat until tuning:advance()
  t.equal(tuning:describe { size = 1 }, "0.5") -- 1 / (2 x^2) reaches the minimum in one step
  t.equal(tuning:describe { size = 2 }, "0.125*")
  t.equal(tuning.sweep:mean("error", { size = 2 }).mean, 0)
end)

t.finish()
