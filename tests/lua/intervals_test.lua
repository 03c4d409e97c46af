-- Prediction intervals hold new rows as often as they say, or are refused. tests/bench/coverage.lua has more cases.
local coverage = require "support.coverage"
local frm = require "frm"
local notice = require "frm.base.notice"
local shell = require "support.shell"
local t = require "support.test"

local notes = {}
notice.sink = function(message) table.insert(notes, message) end

local function waves(seed, rows)
  local rng = frm.rng(seed)
  local x = rng:uniform({ rows, 3 }, 0, 2)
  return frm.dataset { x = x, y = 2 * frm.sin(2 * x:sum(2, true)) + rng:normal { rows, 1 } * 0.5 }
end

local function lines(seed, rows)
  local rng = frm.rng(seed)
  local x = rng:uniform { rows, 1 }
  return frm.dataset { x = x, y = 1 + 2 * x + rng:normal { rows, 1 } * 0.1 }
end

local function ends(...) return frm.concat({ ... }):flatten() end

local network = frm.nn.mlp { 3, 24, 1, seed = 1 }
local STEPS = { steps = 150, rate = 0.05 }

for _, case in ipairs(coverage.CASES) do
  if case.quick then
    t.case("coverage: " .. case.name, function() t.between(coverage.measure(case, case.draws), 0.87, 0.93) end)
  end
end

t.case("far from the rows, gradient steps give the interval of the textbook's formula", function()
  local data = lines(1, 8)
  local x, y = data.x - data.x:mean(), data.y - data.y:mean()
  local slope = (x * y):sum() / x:square():sum()
  local deviation = ((y - slope * x):square():sum() / 6):sqrt()
  local far = 10 - data.x:mean()
  local half_width = 1.9431802805 * deviation * (1 + 1 / 8 + far:square() / x:square():sum()):sqrt()
  local expected = data.y:mean() + slope * far + half_width * frm.tensor { -1, 1 }
  local function interval_by(options) return ends(frm.fit(frm.linear(1), data, options):interval { { 10 } }) end
  for _, optimizer in ipairs { "lm", "newton" } do t.close(interval_by { optimizer = optimizer }, expected, 1e-8) end
  for _, optimizer in ipairs { "adam", "sgd" } do
    t.close(interval_by { optimizer = optimizer, rate = 0.1 }, expected, 1e-6)
  end
  local stopped_short = interval_by { optimizer = "adam", steps = 100 }
  t.between((stopped_short[2] - expected:mean()):item(), 0, half_width:item()) -- it still reaches past least squares
end)

t.case("each output has its own deviation, in samples too", function()
  local rng = frm.rng(2)
  local x = rng:uniform { 2000, 1 }
  local data = frm.dataset { x = x, y = x + rng:normal { 2000, 2 } * frm.tensor { 1, 100 } }
  for _, risk in ipairs { "erm", "frm" } do
    local fit = frm.fit(frm.nn.mlp { 1, 2 }, data, { risk = risk })
    local deviations = fit:deviation(x)
    t.close((1 / deviations:square()):mean(1) ^ -0.5 / frm.tensor { 1, 100 }, { 1, 1 }, 0.05)
    t.close(((fit:sample(x, 1).y - fit:predict(x)) / deviations):std(1), { 1, 1 }, 0.05)
  end
end)

t.case("calibration takes the order statistic of the errors on the given rows", function()
  local fit = frm.fit(network, waves(1, 60), STEPS)
  local unseen = waves(2, 19)
  local sizes = (unseen.y - fit:predict(unseen.x)):abs():flatten():sort()
  local x = { { 1, 1, 1 } }
  local low, high = fit:interval(x, 0.9, { calibration = unseen })
  t.close(((high - low) / 2):item(), sizes[18]:item(), 1e-12)
  t.close(fit:deviation(x, { calibration = unseen }):item(), sizes:square():mean():sqrt():item(), 1e-12)

  t.fails(function() fit:interval(x, 0.9, { calibration = fit.data }) end, "was fitted to many of these rows")
  t.fails(function() fit:interval(x, 0.9, { calibration = waves(2, 3) }) end, "at least 5 rows")
  t.fails(function() fit:interval(x, 0.9, { calibration = lines(2, 30) }) end, "calibration", "shapes")
end)

t.case("only an interval repeats a fit, once, unwatched, and leaving the fit as it was", function()
  local checks = 0
  local fit = frm.fit(network, waves(1, 60), { steps = 100, callback = function() checks = checks + 1 end })
  local x = { { 1, 1, 1 } }
  local before = fit:predict(x)
  notes = {}
  fit:deviation(x)
  fit:sample(x, 1)
  t.equal(#notes, 1)
  t.contains(notes[1], "fits some of the noise", "calibration")
  local first = ends(fit:interval(x))
  t.close(ends(fit:interval(x)), first, 0, 0)
  t.close({ #notes, checks }, { 2, 100 }, 0, 0)
  t.contains(notes[2], "repeated 10 times")
  t.close(fit:predict(x), before, 0, 0)
end)

t.case("a fit that continues another is repeated from the very start", function()
  local data, x = waves(1, 60), { { 1, 1, 1 } }
  local options = { optimizer = "sgd", momentum = 0, steps = 200, rate = 0.05 }
  local continued = frm.fit(frm.fit(network, data, options).model, data, options)
  options.steps = 400
  t.close(ends(continued:interval(x)), ends(frm.fit(network, data, options):interval(x)), 1e-9)
end)

t.case("a start that has learned the rows elsewhere is refused, and one that learned others is not", function()
  local x = { { 1, 1, 1 } }
  local trained = frm.fit(network, waves(1, 60), { steps = 500, rate = 0.05 })
  local function continue(subject, data) return frm.fit(subject, data, { steps = 20 }) end
  t.fails(function() continue(trained.model, waves(1, 60)):interval(x) end, "already learned", "calibration = rows")
  local copied = continue(network:with(trained.params), trained.data)
  t.fails(function() copied:interval(x) end, "seems to know them", "calibration = rows")
  local calibrated = ends(copied:interval(x, 0.9, { calibration = waves(2, 60) }))
  for _, found in ipairs { calibrated, ends(continue(trained.model, waves(3, 60)):interval(x)) } do
    t.between((found[2] - found[1]):item(), 2 * 1.645 * 0.5, 8) -- no narrower than the noise alone
  end
  t.fails(function() frm.fit(frm.linear(1), lines(1, 2)):interval { 1 } end, "too few", "calibration = rows")
end)

t.case("a line of fits does not keep its earlier rows and models", function()
  local kept = setmetatable({}, { __mode = "k" })
  local subject = frm.linear(1)
  for seed = 1, 20 do
    local data = lines(seed, 10)
    subject = frm.fit(subject, data).model
    kept[data], kept[subject] = true, true
  end
  for _ = 1, 3 do collectgarbage() end
  local count = 0
  for _ in pairs(kept) do count = count + 1 end
  t.between(count, 1, 4)
end)

t.case("standard errors are refused far from the minimum that they describe", function()
  local data = lines(1, 30)
  local function errors_after(steps)
    return frm.fit(frm.linear(1), data, { rate = 0.05, steps = steps }):standard_errors()
  end
  t.close(errors_after(1000).slopes, frm.fit(frm.linear(1), data):standard_errors().slopes, 1e-6)
  t.fails(function() errors_after(5) end, "away from it", "more steps")
end)

t.case("predict and frm.fit leave Student's interval together, where outliers make it too wide", function()
  local data = lines(1, 300)
  data.y = data.y + frm.rng(2):uniform({ 300, 1 }):lt(0.03) * frm.rng(3):normal { 300, 1 } * 5
  local rows = { "x,y" }
  for i = 1, #data do rows[i + 1] = ("%.17g,%.17g"):format(data.x[i]:item(), data.y[i]:item()) end
  local saved = shell.folder() .. "/model.json"
  shell.succeed("fit", shell.write("rows.csv", table.concat(rows, "\n")), "--y", "y", "--cv", "0", "--save", saved)
  local new = shell.write("new.csv", "x\n0.5\n")
  local output, said = shell.succeed("predict", saved, new)
  local lower, upper = output:match "\n2,.-,(.-),(.-)\n"
  t.contains(said, "left-out rows")
  t.close({ tonumber(lower), tonumber(upper) }, ends(frm.fit(frm.linear(1), data):interval { 0.5 }), 1e-9)
  t.between(tonumber(upper) - tonumber(lower), 0.3, 0.5) -- 90% of the rows are within 0.18 of the true line
  local damaged = shell.write("damaged.json", (shell.read(saved):gsub('"error_sizes": %[', "%0-1,", 1)))
  t.contains(select(3, shell.call("predict", damaged, new)), "is damaged", "error_sizes")
end)

t.finish()
