-- Non-linear least squares from poor starts, against the certified values of NIST and curves that are known.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local NIST = frm.json.decode(shell.read "tests/lua/nist.json").problems

local function named(values)
  local by_name = {}
  for i, value in ipairs(values) do by_name["b" .. i] = value end
  return by_name
end

local function expect(found, wanted, tolerance)
  for name, value in pairs(wanted) do t.close(found[name], value, tolerance, 0) end
end

local function fit(formula, start, data, options)
  options = frm.lists.merge(options or {}, { quiet = true })
  return frm.fit(frm.formula(formula, { start = start }), data, options)
end

-- The JSON report of `frmlab fit`.
local function report(formula, start, x, y)
  local lines, values = { "x,y" }, {}
  for i = 1, #x do table.insert(lines, ("%.17g,%.17g"):format(x[i], y[i])) end
  for name, value in pairs(start) do table.insert(values, ("%s=%.17g"):format(name, value)) end
  local path = shell.write("rows.csv", table.concat(lines, "\n"))
  return frm.json.decode((shell.succeed("fit", path, "--y", "y", "--model", formula, "--start",
    table.concat(values, ","), "--cv", "0", "--json")))
end

t.case("all 27 of NIST's problems, from both starts, to 8 digits", function()
  t.equal(#NIST, 27)
  for _, problem in ipairs(NIST) do
    local y = frm.tensor(problem.y)
    local data = frm.dataset { x = frm.tensor(problem.x):transpose(), y = problem.log_y and y:log() or y }
    for _, start in ipairs(problem.starts) do
      local model = frm.formula(problem.formula, { inputs = problem.inputs, start = named(start) })
      local fitted = frm.fit(model, data, { quiet = true })
      t.equal(problem.name .. " " .. tostring(fitted.converged), problem.name .. " true")
      expect(fitted.params, named(problem.certified), 1e-8)
    end
  end
end)

t.case("the hardest of them through frmlab fit, and with all parameters in one tensor", function()
  local exp = frm.exp
  local forwards = {
    BoxBOD = function(p, x) return p.b[1] * (1 - exp(-p.b[2] * x)) end,
    MGH10 = function(p, x) return p.b[1] * exp(p.b[2] / (x + p.b[3])) end,
    MGH17 = function(p, x) return p.b[1] + p.b[2] * exp(-x * p.b[4]) + p.b[3] * exp(-x * p.b[5]) end,
  }
  for _, problem in ipairs(NIST) do
    if forwards[problem.name] then
      local erm = report(problem.formula, named(problem.starts[1]), problem.x[1], problem.y).methods.erm
      t.equal(erm.converged, true)
      expect(erm.coefficients, named(problem.certified), 1e-8)
      local model = frm.model { params = { b = problem.starts[1] }, forward = forwards[problem.name] }
      local fitted = frm.fit(model, frm.dataset { x = problem.x[1], y = problem.y }, { quiet = true })
      t.close(fitted.params.b, problem.certified, 1e-8, 0)
    end
  end
end)

t.case("curves without noise are recovered from starts that are flat, or wrong by many powers of ten", function()
  for _, case in ipairs {
    { "a*exp(-((x-m)/s)^2)", { a = 10, m = 5000, s = 10 }, { a = 12, m = 900, s = 250 }, 0, 1400 },
    { "a*exp(b*x)", { a = 1, b = 0.01 }, { a = 7e-34, b = 0.04 }, 1990, 2020 },
    { "a/(1+exp(-k*(x-m)))", { a = 1, k = 1, m = 1 }, { a = 1200, k = 0.2, m = 2003 }, 1980, 2024 },
    { "a*(1-exp(-b*x))", { a = 1, b = 1 }, { a = 90, b = 0.004 }, 50, 900 },
    { "a*exp(-q/(8.314*x))", { a = 1, q = 1 }, { a = 4e9, q = 7e4 }, 290, 380 },
  } do
    local formula, start, truth, low, high = table.unpack(case)
    local x = frm.linspace(low, high, 15):unsqueeze(2)
    local fitted = fit(formula, start, frm.dataset { x = x, y = frm.formula(formula, { start = truth })(x) })
    t.equal(fitted.converged, true)
    if fitted.params.s then fitted.params.s = fitted.params.s:abs() end
    expect(fitted.params, truth, 1e-9)
  end
end)

t.case("a minimum that explains next to nothing is left for a far better one, and only for such a one", function()
  local x = frm.linspace(0, 30, 70)
  local noise = frm.rng(1):normal { 70 }
  local start = { a = 1, c = 10, p = 0, w = 2.5 }
  local wave = fit("a*sin(w*x+p)+c", start, frm.dataset { x = x, y = 3 * frm.sin(0.8 * x + 0.5) + 10 + noise * 0.01 })
  t.close(wave.params.w:abs(), 0.8, 1e-3)
  local no_wave = fit("a*sin(w*x+p)+c", start, frm.dataset { x = x, y = noise + 10 })
  t.close(no_wave.params.w, 2.5, 0.1)
  t.lacks(tostring(no_wave), "began again")
end)

t.case("a restart is noted, is the same under every seed, and samples a long table", function()
  local x = frm.linspace(400, 500, 2000)
  local data = frm.dataset { x = x, y = 5 * frm.exp(-((x - 470) / 6) ^ 2) }
  local first = fit("a*exp(-((x-m)/s)^2)", nil, data, { seed = 1 })
  t.contains(first, "began again from other values")
  t.close(first.params.m, 470, 1e-12)
  t.equal(fit("a*exp(-((x-m)/s)^2)", nil, data, { seed = 2 }).steps, first.steps)
end)

t.case("a parabola in Unix times has the coefficients of the one in seconds, multiplied out", function()
  local origin, seconds = 1700000000, frm.range(0, 11) * 60
  local y = 3 + 0.008 * seconds - 2.8e-5 * seconds ^ 2 + frm.rng(1):normal { 12 } * 0.02
  local near = fit("a+b*x+c*x^2", nil, frm.dataset { x = seconds, y = y }).params
  local wanted = { a = near.a - near.b * origin + near.c * origin ^ 2, b = near.b - 2 * near.c * origin, c = near.c }
  local far = fit("a+b*x+c*x^2", nil, frm.dataset { x = seconds + origin, y = y })
  expect(far.params, wanted, 1e-9)
  t.contains(far, "Subtract a round number")
  t.fails(function() far:standard_errors() end, "Subtract a round number")
  local erm = report("a+b*x+c*x^2", { a = 1, b = 1, c = 1 }, (seconds + origin):totable(), y:totable()).methods.erm
  expect(erm.coefficients, wanted, 1e-9)
  t.equal(type(erm.standard_errors.b) == "number", false)
  local function bounded(high)
    return fit("a+b*x+c*x^2", nil, frm.dataset { x = seconds + origin, y = y }, { bounds = { c = { -1, high } } })
  end
  expect(bounded(1).params, wanted, 1e-9)
  t.equal(bounded(-0.5).converged, false)
  local cubic = fit("a+b*x+c*x^2+d*x^3", nil, frm.dataset { x = seconds + origin, y = y })
  t.equal(cubic.converged, false)
  t.contains(cubic.ending, "rounding swamps")
end)

t.case("project keeps the precision of least squares, whether or not it binds", function()
  local engel = frm.data.csv("scenes/data/engel.csv", { x = { "income" }, y = "foodexp", quiet = true })
  local function saturation(options) return fit("v*x/(k+x)", { v = 1000, k = 1000 }, engel, options) end
  local positive = saturation { project = function(p) return { k = p.k:maximum(1e-6) } end }
  t.close(positive.error, 10401.13, 1e-6)
  t.equal(positive.converged, true)
  for _, risk in ipairs { "erm", "frm" } do
    local capped = saturation { risk = risk, project = function(p) return { k = p.k:minimum(2000) } end }
    t.equal(capped.converged, true)
    expect(capped.params, saturation { risk = risk, bounds = { k = { 0, 2000 } } }.params, 1e-8)
  end
  local function shrink(p) return { k = p.k * 0.999 } end
  t.equal(saturation { project = shrink }.optimizer, "Adam")
  t.fails(function() saturation { project = shrink, optimizer = "lm" } end, "project changes its own results")
  t.fails(function() saturation { project = shrink, optimizer = "newton" } end, "project does not apply")
end)

t.case("on a ball that binds, the gradient points straight inwards", function()
  local x = frm.rng(2):normal { 40, 3 }
  local data = frm.dataset { x = x, y = x:matmul { 3, -2, 1 } + 1 }
  local fitted = frm.fit(frm.linear(3), data, {
    project = function(p) return { slopes = p.slopes / p.slopes:norm():maximum(1) } end,
  })
  local _, gradient = frm.objective(fitted.model, data)
  t.equal(fitted.converged, true)
  t.close(-gradient.slopes / gradient.slopes:norm(), fitted.params.slopes, 1e-6)
end)

t.case("an infinite slope is named by its row and parameter, whatever the optimizer", function()
  local data = frm.dataset { x = { 0, 0, 2, 3 }, y = { 0, 0, 3, 3.5 } }
  for _, options in ipairs { {}, { risk = "frm" }, { loss = "huber" }, { optimizer = "adam" } } do
    t.fails(function() fit("a + sqrt(k*x)", { a = 1, k = 0 }, data, options) end, "row 3", "slope by k is infinite")
  end
end)

t.finish()
