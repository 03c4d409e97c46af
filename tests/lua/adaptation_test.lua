-- Rows with functions of their own: finding them, drawing them, and integrating over them.
local frm = require "frm"
local slow = require "support.slow"
local t = require "support.test"

local rng = frm.rng(1)
local x = rng:uniform({ 25, 1 }, 0, 2)
local curve = frm.model {
  params = { a = 1.5, b = 0.8, c = 1 }, forward = function(p, at) return p.a * frm.exp(p.b * at) + p.c end,
}
local data = frm.dataset { x = x, y = curve(x) + rng:normal({ 25, 1 }, 0, 0.15) }

t.case("exact adaptations fit each row, and are stationary in the metric", function()
  local fit = frm.fit(curve, data, { risk = "frm" })
  local first, exact = fit:adaptations(), fit:adaptations(nil, { exact = true })
  assert((fit.model:per_row(x, first) - data.y):abs():max():item() > 1e-3)
  t.close(fit.model:per_row(x, exact), data.y, 1e-9)
  local metric = slow.metric(slow.derivative(fit.model, function(model) return model(x) end), 0)
  for _, row in ipairs { 1, 13 } do -- M times the change is parallel to the row's own gradient
    local own = fit.model:with { a = exact.a[row], b = exact.b[row], c = exact.c[row] }
    local pull = metric:matmul(slow.flatten(own) - slow.flatten(fit.model))
    t.close(pull / pull[3], slow.derivative(own, function(model) return model(x[row]):item() end), 1e-7)
  end
end)

t.case("the three solvers give the same adaptations and covariance", function()
  local network, results = frm.nn.mlp { 1, 12, 1 }, {}
  for i, solver in ipairs { "primal", "dual", "cg" } do
    local fit = frm.fit(network, data, { risk = "frm", solver = solver, steps = 3, quiet = true })
    results[i] = { slow.flatten(fit:adaptations()), fit:covariance() }
    t.close(results[i][1], results[1][1], 1e-7)
    t.close(results[i][2], results[1][2], 1e-7)
  end
end)

t.case("a fit's samples have the deviation that it states", function()
  local fit = frm.fit(curve, data, { risk = "frm" })
  local drawn = fit:sample(frm.full({ 20000, 1 }, 2), 1).y -- each bound is five standard errors
  t.close(drawn:std(), fit:deviation({ 2 }):item(), 0.025, 0)
  t.close((drawn:mean() - fit:predict({ 2 }):item()) / drawn:std(), 0, 0.036)
end)

t.case("a network generates rows from noise in its weights, exactly or to first order", function()
  local network, at = frm.nn.mlp { 2, 5, 1 }, frm.tensor { { 0.5, -1 } }
  local function source(noise, linearized)
    return frm.data.fgm {
      model = network, rows = 20000, noise = noise, linearized = linearized,
      inputs = function(_, n) return at:broadcast { n, 2 } end,
    }
  end
  local jacobian = slow.derivative(network, function(model) return model(at):item() end)
  t.close(source(1e-3):sample(1).y:std(), jacobian:norm() * 1e-3, 0.025, 0)
  t.close(source(10, true):sample(1).y:std(), jacobian:norm() * 10, 0.025, 0)
  t.close(source(10, true):truth(at), network(at))
  local offsets = source({ ["2.bias"] = 3 }):sample(1)
  t.close(offsets.y, network(at) + offsets.params["2.bias"])
end)

t.case("for linear models the integral of Eq. 7 is Eq. 9", function()
  local constant = frm.model { params = { c = 1 }, forward = function(p, at) return at * 0 + p.c end }
  for _, model in ipairs { constant, frm.linear(1), frm.nn.sequential { frm.nn.polynomial(2), frm.nn.dense(2, 1) } } do
    for _, options in ipairs { {}, { scale = 4, anchors = { 0, 0.5, 1, 3 } } } do
      local value = frm.exact_risk(model, data, options)
      options.risk = "frm"
      t.close(value, frm.objective(model, data, options), 1e-9)
    end
  end
end)

t.case("for a non-linear model it matches a plain sum, and nears Eq. 9 as the noise shrinks", function()
  local bent = frm.model { params = { b = 0.8, c = 1 }, forward = function(p, at) return frm.exp(p.b * at) + p.c end }
  local noise = rng:normal { 25, 1 }
  local rows, scale = frm.dataset { x = x, y = bent(x) + noise * 0.2 }, 0.04
  local rates = frm.linspace(-2, 2, 4001):reshape { -1, 1, 1 }
  local offsets = rows.y - (rates * x):exp() -- [rates, rows, 1]
  local distances = ((rates * x:transpose()):exp() + offsets - bent(x):transpose()):square():mean(3)
  local _, details = frm.exact_risk(bent, rows, { scale = scale, quiet = true })
  t.close(details.rows + details.log_normalizer, ((distances / (-2 * scale)):exp():sum(1) * 0.001):log(), 1e-4)
  local function gap(size)
    local value, found = frm.exact_risk(curve, frm.dataset { x = x, y = curve(x) + noise * size })
    return math.abs(value - found.taylor)
  end
  t.between(gap(0.01) / gap(0.001), 5, 200)
  t.between(gap(0.001), 0, 1e-3)
end)

t.case("quadrature says what it needs, and when the integral may not exist", function()
  local scaled = frm.model { params = { a = 1 }, forward = function(p, at) return p.a * at end }
  t.fails(function() frm.exact_risk(scaled, data) end, "needs an offset")
  t.fails(function() frm.exact_risk(frm.nn.mlp { 1, 2, 1 }, data) end, "up to 3 parameters, not 7")
  local flat = frm.model { params = { b = 2, c = 0 }, forward = function(p, at) return frm.tanh(p.b * at) + p.c end }
  t.between(select(2, frm.exact_risk(flat, data, { scale = 1, quiet = true })).edge, 1e-3, 1)
end)

t.finish()
