-- `converged` is true at a minimum and nowhere else, and a fit that ends elsewhere says what it saw.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local x = frm.linspace(0, 10, 21)
local noise = frm.rng(1):normal { 21 } * 0.05
local decay = 3 * frm.exp(-0.4 * x)
local SOLVERS = { lm = {}, newton = { loss = "huber" } }

local function fit(model, y, options, start)
  if type(model) == "string" then model = frm.formula(model, { start = start }) end
  return frm.fit(model, frm.dataset { x = x, y = y }, frm.lists.merge(options or {}, { quiet = true }))
end

local function expect_minimum(fitted)
  t.equal(fitted.ending, nil)
  t.equal(fitted.converged, true)
  return fitted
end

local function expect_ending(fitted, ...)
  t.equal(fitted.converged, false)
  t.contains(fitted.ending, ...)
end

for name, options in pairs(SOLVERS) do
  t.case(name .. ": exact fits have converged, even with a term to spare", function()
    t.close(expect_minimum(fit("a*exp(-b*x)", decay, options)).params.b, 0.4, 1e-13)
    t.close(expect_minimum(fit("a*exp(-b*x)+c*exp(-d*x)", decay, options)).error, 0, 1e-25)
    t.close(expect_minimum(fit("a*exp(-b*x)", x * 0, options)).params.a, 0, 1e-20)
  end)

  t.case(name .. ": the steps of rounding along an endless valley are no minima", function()
    for _, formula in ipairs { "a*(1-exp(-b^2*x))", "a*(sqrt(1+b^2*x)-1)", "a*log(1+b^2*x)" } do
      for seed = 1, 3 do -- a concave curve comes nearest to convex rows as a line, where a is infinite
        t.equal(fit(formula, frm.exp(0.4 * x) + frm.rng(seed):normal { 21 }, options).converged, false)
      end
    end
  end)

  t.case(name .. ": parameters that are redundant everywhere give the reduced model's minimum", function()
    local reduced = fit("a*exp(-b*x)", decay + noise, options)
    for _, formula in ipairs { "a*c*exp(-b*x)", "a*exp(c-b*x)" } do
      local redundant = expect_minimum(fit(formula, decay + noise, options))
      t.close(redundant.params.b, reduced.params.b, 1e-8)
      t.contains(redundant, "cannot be told apart")
    end
  end)

  t.case(name .. ": minima on a bound, at a corner, and where a column vanishes", function()
    local bounds = { a = { 0, 9 }, b = { 0, 9 } }
    local switched_off = fit("a*exp(-b*x)+c", x + noise, frm.lists.merge(options, { bounds = bounds }))
    t.equal(expect_minimum(switched_off).params.a:item(), 0)
    local notched = (x - 5):abs() - x:eq(5)
    t.close(expect_minimum(fit("a+b*abs(x-c)", notched, options, { a = 0, b = 1, c = 4 })).params.c, 5, 1e-8)
    t.close(expect_minimum(fit("a^2*x+b", noise - x, options)).params.a, 0, 1e-6)
  end)

  t.case(name .. ": a start on a saddle or a hump is left behind", function()
    local product = expect_minimum(fit("a*b*x", 2 * x, options, { a = 0, b = 0 })).params
    t.close(product.a * product.b, 2, 1e-12)
    t.close(expect_minimum(fit("cos(w*x)", frm.cos(0.2 * x), options, { w = 0 })).params.w:abs(), 0.2, 1e-12)
    local twin_peaks = frm.exp(-(x - 2) ^ 2) + frm.exp(-(x - 8) ^ 2)
    local peak = expect_minimum(fit("a*exp(-(x-m)^2/4)", twin_peaks, options, { a = 1, m = 5 }))
    t.between((peak.params.m - 5):abs():item(), 2.9, 3.1)
  end)

  t.case(name .. ": runaways, plateaus and the limit on steps are told apart", function()
    expect_ending(fit("v*x/(k+x)", x, options), "run away", "k = ")
    expect_ending(fit("a*(1-exp(-b*x))", x:gt(0) * (2 + 1 / (x + 1)), options), "flat", "b = ")
    expect_ending(fit("1/(1+exp(-k*(x-m)))", x:gt(5.2), options), "k = ")
    local short = fit("a*exp(-b*x)", decay + noise, frm.lists.merge(options, { steps = 2 }))
    expect_ending(short, "limit on steps")
    t.contains(short, "had not converged after 2 steps: it reached the limit")
  end)
end

t.case("an edge of the model's domain, with the error still falling, is no minimum", function()
  expect_ending(fit("a*exp(-q/x)", x:gt(0) * decay), "an edge beyond which the model is not defined")
end)

t.case("a model too large to restart says that its start is flat", function()
  local wide = frm.model {
    params = { w = frm.ones { 40 } * 100 },
    forward = function(p, at) return frm.exp(-(at - p.w):square()):sum(2, true) end,
  }
  expect_ending(fit(wide, -decay, { optimizer = "lm" }), "it started at w[1] = 100", "flat")
end)

t.case("Newton: classes that are wholly or partly separable have no minimum, unless there is a penalty", function()
  local function classify(inputs, y, options)
    options = frm.lists.merge(options, { loss = "cross_entropy", quiet = true })
    return frm.fit(frm.linear(1), frm.dataset { x = inputs, y = y }, options)
  end
  for _, risk in ipairs { "erm", "frm" } do
    expect_ending(classify(x, x:gt(5.2), { risk = risk }), "run away")
    expect_ending(classify({ 1, 2, 3, 3, 4, 5 }, { 0, 0, 0, 1, 1, 1 }, { risk = risk }), "run away")
    expect_minimum(classify({ 1, 2, 3, 4, 5, 6 }, { 0, 0, 1, 0, 1, 1 }, { risk = risk }))
    expect_minimum(classify(x, x:gt(5.2), { risk = risk, penalty = function(p) return p.slopes:square():sum() end }))
  end
end)

t.case("Newton: a loss that is level at the start, a hump, and a median that is not unique", function()
  local function gives_up(prediction, target) return 1 - frm.exp(-(prediction - target):square()) end
  expect_ending(fit(frm.linear(1), x + 1000, { loss = gives_up }), "it started at", "flat")
  local function two_wells(prediction) return (prediction:square() - 1):square() end
  t.close(expect_minimum(fit("c+0*x", x, { loss = two_wells }, { c = 0 })).params.c:abs(), 1, 1e-8)
  local far_apart = frm.dataset { x = { 1, 2, 3, 4 }, y = { 0, 1, 100, 101 } }
  t.close(expect_minimum(frm.fit(frm.formula "c+0*x", far_apart, { loss = "l1" })).value, 50, 1e-9)
end)

t.case("early stopping that goes back to earlier parameters has not converged", function()
  local other = frm.dataset { x = x, y = frm.exp(-x) }
  local fitted = fit("a*exp(-b*x)", decay + noise, { validation = other, patience = 1000 })
  t.between(fitted.best_step, 1, 3)
  t.equal(fitted.converged, false)
end)

t.case("frmlab fit says what it saw, and gives no verdict", function()
  local path = shell.write("straight.csv", "x,y\n1,2\n2,4\n3,6\n4,8\n5,10\n6,12\n")
  local report = frm.json.decode((shell.succeed("fit", path, "--y", "y", "--model", "v*x/(k+x)", "--json")))
  t.equal(report.methods.erm.converged, false)
  t.contains(table.concat(report.notes, "\n"), "did not converge: the error keeps falling as the parameters run away")
  t.equal(report.cross_validation, nil)
end)

t.finish()
