-- A user's risk, the penalty, and standard errors: against the built-in risks, closed forms and the command line.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

require("frm.experiment.sweep").restart() -- as at the prompt: a worker would run this whole file again

local line = frm.model {
  params = { slope = 0, offset = 0 },
  forward = function(p, x) return p.slope * x + p.offset end,
}
local rng = frm.rng(3)
local x = rng:uniform({ 40, 1 }, 0, 4)
local data = frm.dataset { x = x, y = 2 * x + 1 + rng:normal { 40, 1 } * (0.2 + x / 4) }
local design = frm.concat({ frm.ones { 40, 1 }, x }, 2)
local curve = frm.formula("a * exp(b * x) + c", { start = { a = 1, b = 0.5, c = 0 } })

local function theta(params) return { params.offset:item(), params.slope:item() } end
local function fit(options) return frm.fit(line, data, frm.lists.merge({ quiet = true }, options)) end

local by_hand = frm.risk {
  name = "by hand",
  objective = function(residual, spread) return (residual ^ 2 / spread):mean():log() + spread:log():mean() end,
}
local robust = frm.risk {
  name = "robust", objective = function(residual, spread) return frm.log1p(residual ^ 2 / spread):mean() end,
}

t.case("FRM written by hand has FRM's value, exact gradient and minimum", function()
  local value, gradient = frm.objective(curve, data, { risk = by_hand })
  local expected, expected_gradient = frm.objective(curve, data, { risk = "frm" })
  t.close(value, expected, 1e-12)
  t.close(gradient.b, expected_gradient.b, 1e-9)
  t.close(theta(fit({ risk = by_hand }).params), theta(fit({ risk = "frm" }).params), 1e-9)
  local steps = { rate = 0.05, steps = 200 }
  t.close(theta(fit(frm.lists.merge(steps, { risk = by_hand })).params),
    theta(fit(frm.lists.merge(steps, { risk = "frm" })).params), 1e-9)
  t.equal(fit({ risk = by_hand }).risk, "by hand")
end)

t.case("a risk can borrow adaptive FRM's spreads, or have none", function()
  local borrowed = frm.risk { spreads = "adaptive", objective = function(r, s) return (r ^ 2 / s):mean() end }
  t.close(theta(fit({ risk = borrowed }).params), theta(fit({ risk = "adaptive" }).params), 1e-8)
  local plain = fit { risk = frm.risk { objective = function(residual) return (residual ^ 2):mean() end } }
  t.close(theta(plain.params), theta(fit({}).params), 1e-9)
  t.close(plain.value, plain.error, 1e-12)
  t.equal(plain.weights, nil)
end)

t.case("a robust risk ends where its gradient is zero, and shrugs off an outlier", function()
  local spoiled = frm.dataset { x = x, y = data.y + frm.range(40):eq(7):unsqueeze(2) * 500 }
  local fitted = frm.fit(line, spoiled, { risk = robust })
  local _, gradient = frm.objective(fitted.model, spoiled, { risk = robust })
  t.close(theta(gradient), { 0, 0 }, 1e-9)
  t.between(fitted.params.slope:item(), 1.7, 2.3)
  t.equal(fitted.converged, true)
end)

t.case("a risk with a corner finds a quantile", function()
  local constant = frm.model { params = { level = 0 }, forward = function(p, rows) return p.level + 0 * rows end }
  local pinball = frm.risk { objective = function(r) return frm.maximum(0.79 * r, -0.21 * r):mean() end }
  t.close(frm.fit(constant, data, { risk = pinball }).params.level, data.y:flatten():sort()[32], 1e-6)
end)

t.case("a score can weigh a classifier's margins", function()
  local classes = frm.dataset { x = x, y = (x + rng:normal { 40, 1 }):gt(2) }
  local probit = frm.risk { classes = true, score = function(rows) return -rows:margins():log_normal_cdf():mean() end }
  local function fitted(risk) return frm.fit(line, classes, { risk = risk, loss = "cross_entropy" }).params end
  t.close(theta(fitted(probit)), theta(fitted "frm"), 1e-7)
  t.fails(function() fitted(robust) end, "'robust' scores residuals", "rows:margins()")
end)

t.case("a user's risk works in a comparison, the explorer's scene and a sweep", function()
  local compared = frm.compare(line, data, { risks = { "frm", by_hand, robust }, seeds = 5 })
  t.close(compared.errors["by hand"], compared.errors.frm, 1e-8)
  t.equal(compared:verdict(by_hand), compared:verdict "frm")
  t.contains(compared, "robust")

  local script = shell.write("mine.lua", [[
    local robust = frm.risk { name = "robust", objective = function(r, s) return frm.log1p(r ^ 2 / s):mean() end }
    local data = frm.dataset { x = { 1, 2, 3, 4, 5, 6 }, y = { 2, 4, 6.1, 8, 9.9, 50 } }
    if ... == "contour=robust" then return frm.explore { model = frm.linear(1), data = data, risk = robust } end
    local sweep = frm.sweep { seeds = 2, grid = { risk = { "erm", robust } }, trial = function(point)
      return { slope = frm.fit(frm.linear(1), data, { risk = point.risk }).params.slopes:item() }
    end }:run()
    return { erm = sweep:mean("slope", { risk = "erm" }).mean, robust = sweep:mean("slope", { risk = robust }).mean,
      by_name = sweep:mean("slope", { risk = "robust" }).mean }
  ]])
  local swept = frm.json.decode((shell.succeed("run", script, "--json", "--jobs", "2")))
  t.between(swept.robust, 1.9, 2.2)
  t.equal(swept.by_name, swept.robust)
  t.between(swept.erm, 7, 8)
  local out = shell.folder()
  local explored = shell.succeed("run", script, "contour=robust", "--json", "--out", out, "--format", "svg")
  t.close(frm.json.decode(explored).results.robust.params.slopes, { { swept.robust } }, 1e-6)
  t.contains(shell.read(out .. "/explore.svg"), "robust risk")
end)

t.case("a fit that fails counts against its risk in a comparison", function()
  local draws = frm.data.fgm { model = line, rows = 12, noise = { offset = 1 },
    inputs = function(stream, n) return stream:uniform { n, 1 } end }
  -- ERM is made to miss by far, and FRM to fail on every second draw.
  local calls = 0
  local fragile = frm.optimizer { name = "fragile", solver = function(problem, ...)
    calls = calls + 1
    if problem.risk.name == "frm" and calls > 2 and calls % 4 == 0 then error "blown up" end
    local solver = frm.optimizer("lm").solver(problem, ...)
    if problem.risk.name == "erm" then solver.parameters = function() return { frm.tensor(9), frm.tensor(9) } end end
    return solver
  end }
  local compared = frm.compare(line, draws, { risks = { "frm" }, seeds = 10, optimizer = fragile })
  t.equal(compared.failures.frm, 5)
  t.close({ compared.wins.frm, compared.wins.erm }, { 0.5, 0.5 })
  t.contains(compared:verdict(), "no clear difference", "FRM failed more often")
  t.contains(compared:caveat(), "FRM lost 5 draws by failing")
end)

t.case("a quadratic penalty gives ridge regression, by Newton's method or by steps", function()
  local ridge = { penalty = function(p) return 0.5 * p.slope ^ 2 end }
  local curvature = design:transpose():matmul(design) / 40 + frm.tensor { { 0, 0 }, { 0, 0.5 } }
  local expected = curvature:solve(design:transpose():matmul(data.y) / 40):flatten()
  local fitted = fit(ridge)
  t.close(theta(fitted.params), expected, 1e-10)
  t.close(fitted.value, fitted.error + 0.5 * expected[2]:item() ^ 2, 1e-10)
  t.close((frm.objective(fitted.model, data, ridge)), fitted.value, 1e-12)
  t.close(theta(fit(frm.lists.merge(ridge, { optimizer = "sgd", rate = 0.02 })).params), expected, 1e-8)
  t.fails(function() fit(frm.lists.merge(ridge, { optimizer = "lm" })) end, "'newton'")
end)

t.case("an absolute penalty gives the lasso's soft threshold", function()
  local centred = x - x:mean()
  local covariance, variance = (centred * data.y):mean():item(), centred:square():mean():item()
  for _, weight in ipairs { 1, 100 } do
    local fitted = fit { penalty = function(p) return weight * p.slope:abs() end }
    t.close(fitted.params.slope, math.max(covariance - weight / 2, 0) / variance, 1e-7)
  end
end)

t.case("a fit from Lua has the standard errors that `frmlab fit` prints", function()
  local path = frm.data.path "engel.csv"
  local engel = frm.data.csv(path, { y = "foodexp" })
  local linear = frm.json.decode((shell.succeed("fit", path, "--y", "foodexp", "--cv", "0", "--json"))).methods
  local power = frm.json.decode((shell.succeed("fit", path, "--y", "foodexp", "--cv", "0", "--json", "--model",
    "a * x ^ b"))).methods
  for _, risk in ipairs { "erm", "frm", "adaptive" } do
    local errors = frm.fit(frm.linear(1), engel, { risk = risk }):standard_errors()
    local printed = linear[risk].standard_errors
    t.close({ errors.intercept:item(), errors.slopes:item() }, { printed["(intercept)"], printed.income }, 1e-6, 0)
    errors = frm.fit(frm.formula "a * x ^ b", engel, { risk = risk }):standard_errors()
    t.close(errors.b, power[risk].standard_errors.b, 1e-4, 0)
  end
end)

t.case("other risks get Huber's sandwich, and those with corners are refused", function()
  local fitted = fit { risk = frm.risk { objective = function(residual) return (residual ^ 2):mean():log() end } }
  local bread = design:transpose():matmul(design):inv()
  local influences = (design * (data.y - fitted:predict(x))):matmul(bread)
  t.close(theta(fitted:standard_errors()), influences:norm(1) * math.sqrt(40 / 38), 1e-8, 0)
  t.fails(function() fit({ loss = "l1" }):standard_errors() end, "corners")
  local network = frm.fit(frm.nn.mlp { 1, 100, 1 }, data, { steps = 1, quiet = true })
  t.fails(function() network:standard_errors() end, "up to 256 parameters")
end)

t.case("the distance for use inside a model is the D of FRM's own risk", function()
  local images = rng:normal { 6, 3, 10 }
  local mixer = frm.model {
    params = { weights = rng:normal { 1, 3 } },
    forward = function(p, rows) return p.weights:matmul(rows):reshape { -1, 10 } end,
  }
  local targets = frm.dataset { x = images, y = rng:normal { 6, 10 } }
  local function risk(scale)
    return (frm.objective(mixer, targets, { risk = "frm", damping = 0.2, floor = 0.3, scale = scale }))
  end
  local residuals = (targets.y - mixer(images)):unsqueeze(2)
  local distances = frm.functional_distance(residuals, images, { damping = 0.2, floor = 0.3 })
  t.close(distances:mean() / 10, risk(0.5) - risk(1), 1e-12)
end)

t.case("mistakes in a risk or a penalty are named", function()
  t.fails(function() frm.risk { objectiv = print } end, "did you mean 'objective'")
  t.fails(function() fit { risk = frm.risk { objective = function(r) return r ^ 2 end } } end, "one number", "[40, 1]")
  t.fails(function() fit { risk = function() end } end, "frm.risk")
  t.fails(function() fit { risk = "fmr" } end, "did you mean 'frm'")
  t.fails(function() fit { penalty = function(p) return p.slope * x end } end, "add :sum()")
end)

t.case("errors have a kind, which rewording keeps", function()
  local function kind(body) return frm.error_kind(select(2, pcall(body))) end
  t.equal(kind(function() fit { optimizer = "sgd", rate = 50 } end), "diverged")
  t.equal(kind(function() frm.solve({ { 0 } }, { 1 }) end), "singular")
  t.equal(kind(function() frm.zeros { 1e12 } end), "memory")
  t.equal(kind(function() error "training diverged" end), nil)
end)

t.finish()
