-- Claims, and what diverged trials do to them.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local claims = frm.experiment.claims

require("frm.experiment.sweep").restart() -- as at the prompt: a worker would run this whole file again

t.case("each kind of claim holds on one side of its figure only", function()
  local measured = frm.experiment.summary { 1.9, 2, 2.1 } -- 1.75 to 2.25
  for kind, figures in pairs {
    at_least = { 1.99, 2.01 }, at_most = { 2.01, 1.99 }, near = { 2.1, 2.11 }, above = { 1.7, 1.8 },
    below = { 2.3, 2.2 },
  } do
    t.equal(claims[kind](kind, figures[1], measured).holds, true)
    t.equal(claims[kind](kind, figures[2], measured).holds, false)
    t.equal(claims[kind](kind, figures[1], frm.lists.merge(measured, { diverged = 1 })).holds, false)
    t.equal(claims[kind](kind, figures[1], frm.experiment.summary {}).holds, false)
  end
end)

-- "new" has half the error of "old". The method that the knob names diverges on every other seed.
local SCENE = [[
local frm = require "frm"
local function trial(knobs, point)
  local is_unstable = point.method == knobs.unstable and point.seed % 2 == 0
  if is_unstable and knobs.by == "nan" then return { error = 0 / 0, steps = 50 } end
  local options = { optimizer = "sgd", rate = is_unstable and 1e6 or point.rate, steps = 50, quiet = true }
  frm.fit(frm.linear(1), frm.dataset { x = { 1, 2 }, y = { 3, 5 } }, options)
  return { error = point.method == "new" and 1 or 2 }
end
return frm.scene {
  name = "toy", knobs = { { name = "unstable", default = "none" }, { name = "by", default = "training" } },
  setup = function(run)
    run.tuning = frm.experiment.tuning { name = "toy", seeds = 10, grid = { method = { "old", "new" } },
      stored = function() return 0.01 end, trial = function(point) return trial(run.knobs, point) end }
  end,
  work = function(run) return run.tuning:advance() end,
  report = function(run) return run.tuning:progress() end,
  claims = function(run)
    local ratio = run.tuning.sweep:ratio("error", { method = "new" }, { method = "old" })
    return { frm.experiment.claims.at_most("new over old", 0.6, ratio) }
  end,
}]]

local function run(...)
  return (shell.succeed("run", shell.write("toy.lua", SCENE), ...))
end

t.case("without divergence the claim holds, and nothing is said of it", function()
  local output = run("--json", "--jobs", "1")
  t.equal(frm.json.decode(output).claims[1].holds, true)
  t.equal(output:find "diverged", nil)
end)

for _, case in ipairs { { "new", "training", "2" }, { "old", "training", "1" }, { "new", "nan", "1" } } do
  local method, by, jobs = table.unpack(case)
  t.case(("no claim holds when '%s' diverges on 5 of 10 seeds, by %s"):format(method, by), function()
    local found = frm.json.decode(run("unstable=" .. method, "by=" .. by, "--json", "--jobs", jobs))
    local claim = found.claims[1]
    t.equal(claim.holds, false)
    t.close({ claim.measured, claim.diverged, claim.trials }, { 0.5, 5, 10 })
    t.equal(#found.diverged, 1)
    t.equal(found.diverged[1].point.method, method)
  end)
end

t.case("the report and the notes show the count", function()
  t.contains(run("unstable=new", "--jobs", "1"), "20 trials, 5 diverged", "5 of 10  toy  method=new",
    "NO: 5 of 10 diverged")
end)

t.case("an error that only speaks of divergence is still an error", function()
  local sweep = frm.sweep { may_diverge = true, trial = function() error "training diverged, or so I say" end }
  t.fails(function() sweep:run() end, "or so I say")
end)

t.case("each of a trial's fits gets its own rate, and is charged with its own divergence alone", function()
  local line = frm.model { params = { a = 1 }, forward = function(p, x) return p.a * x end }
  local function error_at(x, rate)
    return frm.experiment.unless_diverged(function()
      local options = { optimizer = "sgd", momentum = 0, rate = rate, steps = 401, quiet = true }
      return frm.fit(line, frm.dataset { x = { x }, y = { 0 } }, options).error
    end)
  end
  local tuning = frm.experiment.tuning({
    name = "two", seeds = 2, fits = { "near", "far" }, search = { seeds = 1, rates = { 1 / 200, 1 / 2 } },
    trial = function(point)
      local far = point.seed == 2 and 100 or 10
      return { near = error_at(1, point.rates.near), far = error_at(far, point.rates.far) }
    end,
  }):run()
  t.close({ tuning:rate({}, "near"), (tuning:rate({}, "far")) }, { 1 / 2, 1 / 200 }) -- 1 / (2 x^2)
  t.equal(tuning.sweep:mean("near").diverged, nil)
  t.equal(claims.describe(tuning.sweep:mean "far"), "0; 1 of 2 diverged")
end)

t.case("a study runs on a task of the user's own", function()
  local source = {}
  function source.sample(_, rows, rng) -- y is the one direction in which x varies much
    local signal = rng:normal { rows, 1 }
    return frm.dataset { x = signal / 2 + rng:normal({ rows, 20 }, 0, 0.5), y = signal }
  end
  local study = frm.experiment.study({
    name = "mine", base = { labels = 5 }, labels = { 5 }, unlabelled = 500, seeds = 6, runs = 3,
    data = function() return source end,
    models = function()
      return { h = frm.nn.dense(20, 1), f = frm.nn.dense(1, 1) }, frm.regularizers.autoencoder(frm.nn.dense(1, 20))
    end,
    pretrain = { steps = 300, rate = 0.03 }, fit = { steps = 200, optimizer = "sgd" },
    search = { seeds = 2, rates = { 0.003, 0.03 } },
  }):run()
  t.equal(study:claims()[1].holds, true)
  t.contains(study:report(), "3 runs of each arm")
end)

t.finish()
