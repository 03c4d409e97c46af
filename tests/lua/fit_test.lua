local frm = require "frm"
local t = require "support.test"

local line = frm.model {
  params = { slope = 0, offset = 0 },
  forward = function(p, x) return p.slope * x + p.offset end,
}
local sales = frm.data.csv(frm.data.path "sacramento.csv", { x = "sqft", y = "price" })

local function coefficients(fit)
  return { fit.params.offset:item(), fit.params.slope:item() }
end

t.case("a line written in Lua gives the reference coefficients, and is left unchanged", function()
  t.close(coefficients(frm.fit(line, sales, { risk = "erm" })), { 13859.39322256357, 138.5464523427759 }, 1e-11)
  t.close(coefficients(frm.fit(line, sales, { risk = "frm" })), { 8320.72299719882, 143.53507650089475 }, 1e-11)
  t.equal(line.params.slope:item(), 0)
end)

t.case("adapting only the offset is least squares", function()
  t.close(coefficients(frm.fit(line, sales, { risk = "frm", adapt = "offset" })), coefficients(frm.fit(line, sales)))
end)

local rng = frm.rng(1)
local x = rng:uniform({ 60, 1 }, 0, 2)
local noisy = frm.dataset { x = x, y = 1.5 * frm.exp(0.8 * x) + rng:normal({ 60, 1 }, 0, 0.2) }
local curve = frm.model { params = { a = 1, b = 0 }, forward = function(p, at) return p.a * frm.exp(p.b * at) end }

t.case("SGD and Adam reach what QR finds, for both risks", function()
  for _, risk in ipairs { "erm", "frm" } do
    local exact = coefficients(frm.fit(line, noisy, { risk = risk }))
    for optimizer, rate in pairs { sgd = 0.002, adam = 0.01 } do
      local fit = frm.fit(line, noisy, { risk = risk, optimizer = optimizer, rate = rate, steps = 3000 })
      t.close(coefficients(fit), exact, 2e-3)
    end
  end
end)

t.case("small non-linear models end where their gradient vanishes", function()
  for _, options in ipairs { { risk = "erm" }, { risk = "frm", metric_gradient = true } } do
    local fit = frm.fit(curve, noisy, options)
    local value, gradient = frm.objective(fit.model, noisy, options)
    t.equal(fit.converged, true)
    t.close(fit.value, value)
    t.close({ gradient.a:item(), gradient.b:item() }, { 0, 0 }, 1e-7)
  end
end)

t.case("by default FRM ends at weighted least squares under its own weights", function()
  local fit = frm.fit(curve, noisy, { risk = "frm" })
  local gradient = frm.grad(function(m) return ((m(x) - noisy.y):flatten() ^ 2 * fit.weights):mean() end)(fit.model)
  t.close({ gradient.params.a:item(), gradient.params.b:item() }, { 0, 0 }, 1e-8)
end)

t.case("each row's adaptation fits it exactly, for a linear model", function()
  local fit = frm.fit(line, noisy, { risk = "frm" })
  t.close(fit.model:per_row(x, fit:adaptations()), noisy.y)
end)

t.case("a diverging run stops and names the step", function()
  t.fails(function() frm.fit(line, sales, { optimizer = "sgd", rate = 1 }) end, "diverged at step 2", "lower rate")
end)

t.case("mistakes are named, with the nearest name", function()
  t.fails(function() frm.fit(line, sales, { dampnig = 1 }) end, "did you mean 'damping'", "fit_test.lua:")
  t.fails(function() frm.fit(line, sales, { risk = "fmr" }) end, "did you mean 'frm'")
  t.fails(function() frm.fit(line, sales, { risk = "frm", adapt = "ofset" }) end, "did you mean 'offset'")
  t.fails(function() frm.dataset { x = { 1, 2 }, y = { 1, 0 / 0 } } end, "y holds nan in row 2")
  t.fails(function() frm.fit(frm.linear(1, 2), sales) end, "[932, 2]", "[932, 1]")
end)

t.case("a model that mixes rows is refused by FRM", function()
  local centred = frm.model { params = { a = 1 }, forward = function(p, at) return p.a * (at - at:mean()) end }
  t.fails(function() frm.fit(centred, noisy, { risk = "frm" }) end, "mixes rows", "beforehand")
end)

t.case("rows without spread, unused parameters and repeated columns are reported", function()
  local saturating = frm.model {
    params = { v = 2, k = 1, idle = 5 }, forward = function(p, at) return p.v * at / (p.k + at) end,
  }
  local data = frm.dataset { x = { 1, 0, 2, 4, 8 }, y = { 1, 0.1, 1.4, 1.5, 1.8 } }
  local fit = frm.fit(saturating, data, { risk = "frm", quiet = true })
  t.contains(table.concat(fit.notes, "\n"), "row 2 left out", "floor", "never uses idle")
  t.equal(fit.params.idle:item(), 5)
  fit = frm.fit(frm.linear(2), frm.dataset { x = frm.concat({ x, x * 3 }, 2), y = noisy.y }, { quiet = true })
  t.contains(fit.notes[1], "slopes[2] cannot be told apart from slopes[1]")
  t.equal(fit.rank, 2)
end)

local function houses(slope_noise)
  return frm.data.fgm {
    model = line, rows = 40,
    inputs = function(stream, n) return frm.exp(stream:normal({ n, 1 }, 4.6, 0.6)) end,
    params = function(stream, n)
      return { slope = stream:normal({ n }, 3, slope_noise), offset = stream:normal({ n }, 50, 20) }
    end,
  }
end

t.case("a generator gives each row its own line, and knows their mean", function()
  local data = houses(0.8):sample(3)
  t.close(data.y:flatten(), data.params.slope * data.x:flatten() + data.params.offset)
  t.equal(houses(0.8):sample(3).y, data.y)
  t.close(houses(0.8):truth { 100 }, { { 350 } }, 2e-3)
end)

t.case("FRM wins when slopes vary, and loses when only offsets do", function()
  local varied = frm.compare(line, houses(0.8), { seeds = 300 })
  t.equal(varied:verdict(), "FRM is better")
  t.close(varied.wins.erm + varied.wins.frm, 1)
  t.equal(frm.compare(line, houses(0), { seeds = 300 }):verdict(), "ERM is better")
  t.equal(frm.compare(line, houses(0.8), { seeds = 20, adapt = "offset" }):verdict(), "the two are the same")
end)

t.case("a comparison survives a failed draw, and scores observed targets on fresh rows", function()
  local draws = 0
  local source = frm.data.fgm {
    model = frm.formula "a * log(x)", rows = 10, noise = 0.1,
    inputs = function(stream, n) return stream:uniform({ n, 1 }, 1, 2) end,
    observe = function(y)
      draws = draws + (#y == 10 and 1 or 0)
      return y + (draws == 4 and 1e200 or 5)
    end,
  }
  local result = frm.compare(frm.formula "a * log(x) + b", source, { seeds = 6 })
  t.equal(result.draws, 5)
  t.contains(result, "1 draw left out", "held-out rows")
  t.between(result.errors.erm, 1e-4, 0.01)
end)

t.finish()
