-- Guarded FRM. The reference values are those of an independent implementation in NumPy.
local core = require "frm.core"
local frm = require "frm"
local methods = require "frm.analysis.methods"
local shell = require "support.shell"
local t = require "support.test"

local LINE, GUARDED = { intercept = true }, { risk = "guarded", quiet = true }
local REFERENCES = {
  {
    file = "engel.csv", y = "foodexp", x = { "income" }, trust = 0.4469936853588474,
    coefficients = { 110.10918853652501, 0.5271311189595201 },
    intervals = { { 239.518727, 367.638177 }, { 301.636045, 445.082760 }, { 454.855821, 702.629577 } },
  },
  {
    file = "sacramento.csv", y = "price", x = { "sqft", "beds", "baths" }, trust = 0.3250387435653269,
    coefficients = { 53461.29100849365, 160.63919453858844, -25986.38756771241, 4330.576809034478 },
    intervals = { { 53798.7309, 250710.0333 }, { 79464.2730, 289266.4629 }, { 47961.2013, 242977.4540 } },
    shares = { 0.16799748, 0.39898788, 0, 0.43301464, 0 },
  },
}

local function read(case)
  return frm.data.csv(frm.data.path(case.file), { y = case.y, x = case.x, quiet = true })
end

local function guarded(form, data)
  return methods.all(form, data, { standard_errors = true, pooled = { "erm", "guarded" } }).guarded
end

-- Each row's prediction, and the ends of its interval.
local function answers(form, fitted, x, level)
  local predicted = methods.predict(form, fitted, x)
  return frm.stack({ predicted.value, methods.interval(fitted, predicted, level or 0.9) }, 2)
end

local function predictions(model, path, ...)
  local rows = {}
  for value, low, high in shell.succeed("predict", model, path, ...):gmatch "\n%d+,([^,]+),([^,]+),([^,\n]+)" do
    table.insert(rows, { tonumber(value), tonumber(low), tonumber(high) })
  end
  return frm.tensor(rows)
end

for _, case in ipairs(REFERENCES) do
  t.case(case.file .. ": fit, predict and frm.fit agree with the reference", function()
    local path, model = frm.data.path(case.file), shell.folder() .. "/model.json"
    local output = shell.succeed("fit", path, "--y", case.y, "--x", table.concat(case.x, ","), "--cv", "0", "--json",
      "--save", model)
    local reported = frm.json.decode(output).methods.guarded
    t.close(reported.trust, case.trust, 1e-4)
    for j, name in ipairs { "(intercept)", table.unpack(case.x) } do
      t.close(reported.coefficients[name], case.coefficients[j], 1e-4, 0)
    end
    t.close(predictions(model, path, "--method", "guarded"):slice(1, 1, 3):slice(2, 2), case.intervals, 1e-4, 0)

    local data = read(case)
    local fit = frm.fit(frm.linear(#case.x), data, GUARDED)
    t.close(frm.concat { fit.params.intercept, fit.params.slopes:flatten() }, case.coefficients, 1e-4, 0)
    t.close(frm.concat({ fit:interval(data.x:slice(1, 1, 3)) }, 2), case.intervals, 1e-4, 0)
    t.close(fit:standard_errors().intercept:item(), reported.standard_errors["(intercept)"], 1e-6)
    for j, name in ipairs(case.shares and { "offset", "function", "slope", "rising", "falling" } or {}) do
      t.close(fit.shares[name], case.shares[j], 1e-3)
    end
  end)
end

t.case("units, a repeated column and a column of ones in place of the intercept change nothing", function()
  local data = read(REFERENCES[1])
  local x = data.x
  local wanted = answers(LINE, guarded(LINE, data), x)
  for _, unit in ipairs { 1e-120, 1e120 } do
    local scaled = frm.dataset { x = x / unit, y = data.y * unit }
    t.close(answers(LINE, guarded(LINE, scaled), scaled.x) / unit, wanted, 1e-4)
  end
  local twice = frm.dataset { x = frm.concat({ x, x * 2 }, 2), y = data.y }
  local fitted = guarded(LINE, twice)
  t.close(fitted.regression.kept, { 1, 1, 0 }, 0)
  t.close(answers(LINE, fitted, twice.x), wanted, 1e-4)
  local with_ones = frm.dataset { x = frm.concat({ x * 0 + 1, x }, 2), y = data.y }
  t.close(answers({}, guarded({}, with_ones), with_ones.x), wanted, 1e-4)
end)

t.case("a formula's predictions do not depend on how its parameters are written", function()
  local data = read(REFERENCES[1])
  local function fit(formula, start)
    return frm.fit(frm.formula(formula, { inputs = { "x" }, start = start }), data, GUARDED)
  end
  local power, logs = fit("a * x ^ b", { a = 1, b = 1 }), fit("exp(c + log(x) / d)", { c = 0, d = 1 })
  t.between(power.trust, 0.1, 1)
  local least_squares = frm.fit(frm.formula("a * x ^ b", { inputs = { "x" }, start = { a = 1, b = 1 } }), data)
  t.between((power.params.b - least_squares.params.b):item(), 0.01, 0.1)
  -- Only the slope part looks at single columns of the Jacobian.
  t.close(logs:predict(data.x), power:predict(data.x), 0.01)
  local low, high = power:interval(data.x)
  t.between((data.y:ge(low) * data.y:le(high)):mean():item(), 0.88, 0.93)
end)

t.case("standard errors and lopsided intervals cover, under equal and under growing noise", function()
  local draws, rows = 150, 600
  for _, growth in ipairs { 0, 2 } do
    local coefficients_covered, below, above = 0, 0, 0
    for number = 1, draws do
      local rng = frm.rng(number)
      local x = (rng:normal { 2 * rows, 2 } / 2):exp()
      local skewed = rng:normal({ 2 * rows, 4 }):square():sum(2) - 4
      local train, test = frm.dataset({ x = x, y = 1 + x:sum(2) + x:sum(2) ^ growth * skewed }):split(0.5, rng)
      local fitted = guarded(LINE, train)
      local misses = (fitted.coefficients - 1):abs() / fitted.regression.standard_errors
      coefficients_covered = coefficients_covered + misses:le(1.96):mean():item() / draws
      local low, high = methods.interval(fitted, methods.predict(LINE, fitted, test.x), 0.9)
      below = below + test.y:flatten():lt(low):mean():item() / draws
      above = above + test.y:flatten():gt(high):mean():item() / draws
    end
    t.between(coefficients_covered, 0.91, 0.98)
    t.between(below, 0.025, 0.06) -- Student's interval leaves out almost none on this side
    t.between(above, 0.04, 0.065)
  end
end)

t.case("intervals go on widening beyond the farthest residual", function()
  local data = read(REFERENCES[1])
  local fitted, x = guarded(LINE, data), data.x:slice(1, 1, 1)
  local function width(level) return answers(LINE, fitted, x, level):matmul { 0, -1, 1 }:item() end
  t.between(width(0.999999) / width(0.995), 1.5, 2) -- as Student's, 1.77
end)

t.case("without noise to learn from, it stays with least squares and says why", function()
  local exact = frm.fit(frm.linear(1), frm.dataset { x = frm.range(9), y = 2 * frm.range(9) }, GUARDED)
  t.equal(exact.trust, 0)
  t.contains(exact.notes[1], "the fit is exact", "stays with least squares")
  local few = frm.dataset { x = { 1, 2, 4 }, y = { 1, 3, 4 } }
  t.close(frm.concat { frm.fit(frm.linear(1), few, GUARDED):interval { 3 } },
    frm.concat { frm.fit(frm.linear(1), few):interval { 3 } }, 1e-12)
  local flat = frm.dataset { x = { -2, -1, 0, 1, 2, 0 }, y = { 3, 1, 0, 1, 3, 4 } }
  assert(not core.find_nonfinite(answers(LINE, guarded(LINE, flat), frm.tensor { { 0 }, { 50 } })))
end)

t.case("frm.compare takes it, and what it cannot fit is refused", function()
  local data = read(REFERENCES[1])
  local comparison = frm.compare(frm.linear(1), data, { risk = "guarded", seeds = 5, quiet = true })
  t.between(comparison.ratios.guarded, 0.7, 1.5)
  t.fails(function() frm.fit(frm.nn.mlp { 1, 64, 1 }, data, GUARDED) end, "guarded FRM needs", "193 parameters")
  t.fails(function() frm.fit(frm.linear(1, 2), data, { risk = "guarded", loss = "cross_entropy" }) end, "not a class")
  t.fails(function() frm.fit(frm.linear(1, 2), data, GUARDED) end, "one number for each row")
  t.fails(function() frm.fit(frm.linear(1), data, { risk = "guarded", rate = 0.1 }) end, "rate does not apply")
  t.fails(function() frm.training(frm.linear(1), data, GUARDED) end, "not trained step by step")
end)

t.case("a stored model opens, an older one lacks the method, and damage is named", function()
  local new = shell.write("new.csv", "income\n420.157650843928\n")
  t.close(predictions("tests/formats/guarded-4.json", new), { { 331.5874, 239.518727, 367.638177 } }, 1e-4)
  local _, _, said = shell.call("predict", "tests/formats/linear-1.json", new, "--method", "guarded")
  t.contains(said, "guarded", "again")
  local stored = shell.read "tests/formats/guarded-4.json"
  for _, name in ipairs { "quantiles", "step", "scales", "rising" } do
    local damaged = shell.write("damaged.json", (stored:gsub(('"%s":'):format(name), '"other":')))
    t.contains(select(3, shell.call("predict", damaged, new)), "is damaged", name)
  end
end)

t.finish()
