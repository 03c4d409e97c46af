-- Derivatives where 0 meets infinity: at the edge of a domain, at kinks and after overflow.
local formulas = require "support.formulas"
local frm = require "frm"
local jacobian = require "frm.risk.jacobian"
local shell = require "support.shell"
local t = require "support.test"

local NAN = 0 / 0

local function finite(value)
  return math.abs(value) < math.huge
end

-- Exactly, with NaN equal to itself.
local function same(actual, expected)
  local wanted = frm.flatten(expected):totable()
  t.equal(actual:size(), #wanted)
  for i, value in ipairs(actual:flatten():totable()) do
    local both_nan = value ~= value and wanted[i] ~= wanted[i]
    if not both_nan then t.equal(value, wanted[i]) end
  end
end

local function slope(fn, at)
  return frm.grad(function(x) return fn(x):sum() end)(at)
end

t.case("a branch that is not taken has no say, at any order and in either type", function()
  local function root(x) return frm.where(x:gt(0), x:sqrt(), 0) end
  for _, dtype in ipairs { "f64", "f32" } do
    local at = frm.tensor({ -1, 0, 4 }, dtype)
    same(slope(root, at), { 0, 0, 1 / 4 })
    same(frm.per_row(frm.grad(frm.grad(root)))(at), { 0, 0, -1 / 32 })
    same(frm.per_row(frm.grad(frm.grad(frm.grad(root))))(at), { 0, 0, 3 / 256 })
    same(frm.jacobian(root)(at), { { 0, 0, 0 }, { 0, 0, 0 }, { 0, 0, 1 / 4 } })
  end
end)

t.case("a parameter that the data keep at an edge has slope 0, at any order", function()
  for _, fn in ipairs {
    function(p) return (p[1] * 0 * p[2]):sqrt() end,
    function(p) return (-(0 / p[1]) ^ p[2]):exp() end,
    function(p) return (-(0 / p[1]) ^ p[2]):exp() - (-(0 / p[1]):sqrt()):exp() end,
    function(p) return 1 / (1 + (p[1] / 0) ^ p[2]) end,
    function(p) return (p[2] * (0 / p[1]):log()):exp() end,
    function(p) return (p[1] * 0):sqrt() ^ 2 end,
    function(p) return 1 / (1 + (p[1] * 1000 + p[2]):exp()) end,
  } do
    same(frm.grad(fn) { 2, 0.5 }, { 0, 0 })
    same(frm.hessian(fn) { 2, 0.5 }, frm.zeros { 2, 2 })
    same(frm.jacobian(frm.hessian(fn)) { 2, 0.5 }, frm.zeros { 2, 2, 2 })
  end
end)

t.case("an infinite slope stays infinite, and does not spread to other elements", function()
  same(frm.jacobian(frm.sqrt) { -1, 0, 4 }, { { NAN, 0, 0 }, { 0, math.huge, 0 }, { 0, 0, 1 / 4 } })
  same(frm.grad(frm.log)(0), math.huge)
  local cube_root = frm.formula("cbrt(a * x)", { start = { a = 0 } })
  same(frm.jacobian(function(model) return model { { 0 }, { 1 } } end)(cube_root).params.a, { 0, math.huge })
  same(frm.grad(function(p) return (p[1] + p[2] * 0):sqrt() end) { 0, 1 }, { math.huge, 0 })
  same(frm.hessian(function(p) return p[1] ^ p[2] end)({ 0, 0.5 }):isfinite(), { { 0, 0 }, { 0, 1 } })
end)

t.case("a real NaN surfaces", function()
  same(slope(frm.sqrt, { -1, 4 }), { NAN, 1 / 4 })
  same(slope(function(x) return x:sqrt():maximum(0) end, { -1, 4 }), { NAN, 1 / 4 })
  same(slope(function(x) return x:sqrt():relu() end, { -1, 4 }), { NAN, 1 / 4 })
  same(slope(function(x) return x:sqrt() * { 0, 1 } end, { -1, 4 }), { NAN, 1 / 4 })
  same(slope(function(x) return (x * x - 1):sqrt() end, 0), NAN)
  same(slope(function(x) return (1 + x:exp()):log() end, { 800, 0 }), { NAN, 1 / 2 })
  same(frm.grad(frm.max) { 1, NAN }, { NAN, NAN })
end)

t.case("where 0 times infinity is a limit, the slope is NaN and not a wrong 0", function()
  for _, fn in ipairs {
    function(x) return x:sqrt() ^ 2 end,
    function(x) return x:sqrt() * (2 * x) ^ 0.5 end,
    function(x) return (x:sqrt() * { 1, 2 }):cos() end,
    function(x) return frm.stack({ x, x }):sqrt():sum() ^ 2 end,
    function(x) return (x ^ 3) ^ (1 / 3) end,
    function(x) return (x * x * x) ^ (1 / 3) end,
    function(x) return (x * x:sqrt()):sqrt() end,
    function(x) return x:log():exp() end,
    function(x) return 1 / (1 + 1 / x) end,
  } do
    same(slope(fn, 0), NAN)
  end
  same(slope(function(x) return x * x:sqrt() end, 0), 0)
end)

t.case("the tip of a cone has slope 0, as abs has", function()
  same(slope(function(x) return (x * x):sqrt() end, 0), 0)
  same(slope(function(x) return (x ^ 4) ^ 0.25 end, 0), 0)
  same(frm.grad(frm.norm) { 0, 0 }, { 0, 0 })
  same(frm.grad(frm.std) { 3, 3 }, { 0, 0 })
end)

t.case("0 cancels infinity and NaN inside a matrix product, narrow or wide", function()
  for _, dtype in ipairs { "f64", "f32" } do
    for _, width in ipairs { 1, 3, 70 } do
      local weights = frm.ones({ 2, width }, dtype)
      local with_zeros = frm.tensor({ { 1, 3 }, { 0, 0 } }, dtype)
      same(slope(function(w) return with_zeros:matmul(w):sqrt() end, weights), weights * { { 1 / 4 }, { 3 / 4 } })
      local with_gap = frm.tensor({ { 1, 3 }, { 5, NAN } }, dtype)
      same(slope(function(w) return frm.where({ { 1 }, { 0 } }, with_gap:matmul(w), 0) end, weights),
        weights * { { 1 }, { 3 } })
      same(slope(function(w) return with_gap:matmul(w) end, weights), weights * { { 6 }, { NAN } })
    end
  end
end)

-- Each row's Jacobian by all parameters, as the fits take it, and the products that stay in factors.
local function row_jacobians(model, x)
  local data = frm.dataset { x = x, y = frm.ones(model(x):shape()) }
  local problem = frm.training(model, data, { risk = "erm", steps = 1, optimizer = "adam" }).problem
  return frm.compile(function(leaves, rows)
    local _, blocks = jacobian.of(problem, { leaves = leaves, chosen = { 1 } }, { x = rows })
    local is_factored = blocks[1][1].inputs and 1 or 0
    return jacobian.dense(blocks), jacobian.gram(blocks, blocks), jacobian.own_grams(blocks), is_factored
  end)({ model.params.w }, x)
end

t.case("per-row Jacobians follow the rule in reverse mode, in factors and in forward mode", function()
  local x = frm.tensor { { 0, 0, 0 }, { 1, 0, 3 } }
  local layer = frm.model {
    params = { w = frm.ones { 3, 4 } },
    forward = function(p, rows) return rows:matmul(p.w):sqrt():sum(2, true) end,
  }
  local dense, gram, own_grams, is_factored = row_jacobians(layer, x)
  same(is_factored, 1)
  same(dense, (x / 4):unsqueeze(3):broadcast { 2, 3, 4 })
  same(gram, { { 0, 0 }, { 0, 2.5 } })
  same(own_grams, { 0, 2.5 })

  local function of_many_outputs(w, forward)
    return (row_jacobians(frm.model { params = { w = { w } }, forward = forward }, frm.tensor { { 0, 4, 16 } }))
  end
  same(of_many_outputs(1, function(p, rows) return (p.w * rows):sqrt() end), { 0, 1, 2 })
  same(of_many_outputs(0, function(p, rows) return (p.w * rows):sqrt() end), { 0, math.huge, math.huge })
  same(of_many_outputs(0, function(p, rows) return (p.w * rows):sqrt() ^ 2 end), { 0, NAN, NAN })
end)

-- Each input has two rows, as far above the curve as below, so least squares finds the true parameters.
t.case("models with a row at an edge, or beyond overflow, are fitted and give that row an interval", function()
  local doses = { 0, 0.1, 0.3, 1, 3, 10 }
  for _, case in ipairs {
    { "sqrt(k*x)", "k=3", { k = 4 }, doses },
    { "a*exp(-(x/t)^b)", "a=90,t=3,b=0.7", { a = 100, t = 3.5, b = 0.8 }, doses },
    { "a/(1+(c/x)^h)", "a=9,c=1.5,h=1", { a = 10, c = 1, h = 1.3 }, doses },
    { "a/(1+exp(h*(log(x)-log(c))))", "a=9,c=1.5,h=1", { a = 10, c = 1, h = 1.3 }, doses },
    { "a/(1+exp(-k*(x-m)))", "a=9,k=1,m=1000", { a = 10, k = 0.9, m = 1000.5 }, { 0, 998, 1000, 1001, 1003, 2000 } },
  } do
    local formula, start, truth, inputs = table.unpack(case)
    local lines = { "x,y" }
    for _, x in ipairs(inputs) do
      local names = setmetatable({ x = x + 0.0, sqrt = math.sqrt, exp = math.exp, log = math.log }, { __index = truth })
      local y = load("return " .. formula, formula, "t", names)()
      table.insert(lines, ("%.17g,%.17g\n%.17g,%.17g"):format(x, y + 0.1, x, y - 0.1))
    end
    local path = shell.write("rows.csv", table.concat(lines, "\n"))
    local saved = shell.folder() .. "/model.json"
    local report = shell.succeed("fit", path, "--y", "y", "--model", formula, "--start", start, "--cv", "0", "--json",
      "--save", saved)
    local coefficients = frm.json.decode(report).methods.erm.coefficients
    for name, value in pairs(truth) do t.close(coefficients[name], value, 1e-6) end
    local value, lower, upper = shell.succeed("predict", saved, path, "--method", "erm"):match "\n2,(.-),(.-),(.-)\n"
    t.between(tonumber(value) - tonumber(lower), 0.1, 0.5)
    t.between(tonumber(upper) - tonumber(value), 0.1, 0.5)
  end
end)

-- The property test. Formulas are differentiated by a, at values that put them on edges and kinks.
local PARAMETERS = { 0.0, 1.0, 1.0, -1.0, 0.5, 2.0 }
local DATA = { 0.0, 0.0, 0.0, 1.0, -1.0, 1000.0, -1000.0 }
local FORMULAS = 400
local POINTS = 12
local STEP = 1e-6
local TOLERANCE = 1e-3
local MOST_SIZE = 1e4 -- beside more than this, rounding swallows the step
local LEAST_SIZE = 1e-100 -- below this, a value may underflow though its slope does not

local function moved(at, step)
  return { a = at.a + step, b = at.b, x = at.x }
end

local function near(u, v)
  return math.abs(u - v) <= TOLERANCE * math.max(1, math.abs(u))
end

-- A one-sided slope: a number, an infinity if it grows as the step shrinks, or nil if it cannot be told.
local function one_sided(fn, at, side)
  local function quotient(step) return (fn(moved(at, step)) - fn(at)) / step end
  local coarse = quotient(side * STEP)
  local fine = quotient(side * STEP / 16)
  if not (finite(coarse) and finite(fine)) then return nil end
  if near(coarse, fine) then return fine end
  local is_a_jump = math.abs(fine) > 10 * math.abs(coarse)
  if math.abs(coarse) > 10 and fine / coarse > 1.5 and not is_a_jump then return fine * math.huge end
end

-- How many of the edges or kinks are at 0 here, and how many of those a step in a leaves.
local function count_touched(formula, at, kind)
  local here = select(2, formulas.evaluate(formula, at))[kind]
  local above = select(2, formulas.evaluate(formula, moved(at, 1e-3)))[kind]
  local below = select(2, formulas.evaluate(formula, moved(at, -1e-3)))[kind]
  local touched = 0
  local left = 0
  for i, value in ipairs(here) do
    if value == 0 then touched = touched + 1 end
    if value == 0 and (above[i] ~= 0 or below[i] ~= 0) then left = left + 1 end
  end
  return touched, left
end

-- Returns the kind of case that was checked, if any.
local function check_point(formula, at, derivatives)
  local function value_at(point) return (formulas.evaluate(formula, point)) end
  local value, seen = formulas.evaluate(formula, at)
  if not finite(value) or seen.undefined or seen.greatest > MOST_SIZE or seen.least < LEAST_SIZE then return nil end
  local below = one_sided(value_at, at, -1)
  local above = one_sided(value_at, at, 1)
  local edges, moving_edges = count_touched(formula, at, "edges")
  local _, moving_kinks = count_touched(formula, at, "kinks")
  local first, second = derivatives(at)
  local function require_that(holds, got)
    assert(holds, ("%s at a = %g, b = %g, x = %g: got %g, where the one-sided slopes are %s and %s"):format(
      formula.text, at.a, at.b, at.x, got, below, above))
  end

  if moving_edges + moving_kinks == 0 then
    if not (below and above and near(below, above)) then return nil end
    local _, seen_nearby = formulas.evaluate(formula, moved(at, STEP))
    if edges > 0 and seen_nearby.cancels and not finite(first + second) then return nil end -- as in sqrt(a - a)
    require_that(near(above, first), first)
    local bend = one_sided(derivatives, at, 1)
    require_that(not bend or near(bend, second), second)
    return seen.overflow and "overflow" or edges > 0 and "zero" or "ordinary"
  end
  if moving_kinks > 0 then
    -- No rule is right for two kinks that cancel, as in relu(a) - relu(-a).
    if moving_kinks + moving_edges > 1 or not (below and above) then return nil end
    local is_between = (first - below) * (first - above) <= 0
    require_that(is_between or near(below, first) or near(above, first), first)
    return "kink"
  end
  local sides = { below or above, above or below }
  if #sides == 0 or (finite(value_at(moved(at, -STEP))) and not below) then return nil end
  if finite(value_at(moved(at, STEP))) and not above then return nil end
  local is_between = (first - sides[1]) * (first - sides[2]) <= 0
  require_that(not finite(first) or is_between or near(first, sides[1]) or near(first, sides[2]), first)
  return finite(sides[1]) and "edge" or "infinite"
end

t.case("random formulas at zeros, kinks and overflow agree with one-sided differences", function()
  local rng = frm.rng(1)
  local counts = { ordinary = 0, zero = 0, overflow = 0, kink = 0, edge = 0, infinite = 0 }
  for _ = 1, FORMULAS do
    local formula = formulas.random(rng, 4)
    local first = frm.grad(formulas.traceable(formula))
    local both = frm.compile(function(a, b, x) return first(a, b, x), frm.grad(first)(a, b, x) end)
    local function derivatives(at)
      local slope_there, bend = both(at.a, at.b, at.x)
      return slope_there:item(), bend:item()
    end
    for _ = 1, POINTS do
      local at = { a = formulas.pick(rng, PARAMETERS), b = formulas.pick(rng, PARAMETERS) }
      at.x = formulas.pick(rng, DATA)
      local kind = check_point(formula, at, derivatives)
      if kind then counts[kind] = counts[kind] + 1 end
    end
  end
  for kind, count in pairs(counts) do assert(count >= 10, ("only %d cases of the kind '%s'"):format(count, kind)) end
end)

t.finish()
