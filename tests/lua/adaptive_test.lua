-- Adaptive FRM through frm.fit.
local frm = require "frm"
local slow = require "support.slow"
local t = require "support.test"

local rng = frm.rng(1)
local sales = frm.data.csv(frm.data.path "sacramento.csv", { x = { "beds", "baths", "sqft" }, y = "price" })

local function shares(fit)
  return { fit.shares.offset, fit.shares["function"], fit.shares.slope }
end

t.case("a linear model gets the reference shares and coefficients", function()
  local fit = frm.fit(frm.linear(3), sales, { risk = "adaptive" })
  t.close(shares(fit), { 0.08191089, 0.49174536, 0.42634375 }, 1e-3)
  t.close(slow.flatten(fit.params), { 46976.0606, -24558.7787, 2274.1517, 164.709413 }, 1e-3)
  local value, gradient = frm.objective(fit.model, sales, { risk = "adaptive" })
  t.close(value, fit.value, 1e-9)
  t.close(gradient.slopes * fit.params.slopes, frm.zeros { 3, 1 }, 1e-7)
end)

t.case("a non-linear model's shares maximize the restricted likelihood of its linearization", function()
  local x, model = rng:uniform({ 80, 1 }, 0, 2), frm.formula("a * exp(b * x) + c", { start = { a = 2, b = 1, c = 0 } })
  local data = frm.dataset { x = x, y = model(x) * rng:normal({ 80, 1 }, 1, 0.05) + rng:normal({ 80, 1 }, 0, 0.2) }
  local fit = frm.fit(model, data, { risk = "adaptive" })
  local jacobian = slow.derivative(fit.model, function(at) return at(x) end)
  local design, residuals = jacobian:squeeze(2), (data.y - fit:predict(x)):flatten()
  local leverage, moving = slow.spreads(jacobian, slow.metric(jacobian, 0)):flatten(), design:slice(2, 1, 2) ^ 2
  local parts = frm.stack({ frm.ones { 80 }, leverage / leverage:mean(), (moving / moving:mean(1)):mean(2) }, 2)
  local function deviance(mix)
    local spread = parts:matmul(mix)
    local scaled, target = design / spread:sqrt():unsqueeze(2), residuals / spread:sqrt()
    local rest = target - scaled:matmul((frm.lstsq(scaled, target)))
    return (77 * rest:square():sum():log() + spread:log():sum() + scaled:transpose():matmul(scaled):logdet()):item()
  end
  for offset = 1, 20 do
    for own = 0, 20 - offset do
      t.between(deviance { offset / 20, own / 20, (20 - offset - own) / 20 }, deviance(shares(fit)) - 1e-5, math.huge)
    end
  end
  t.close((residuals / parts:matmul(shares(fit))):matmul(design), { 0, 0, 0 }, 1e-5)
  t.close(fit:deviation(x):flatten(), (parts:matmul(shares(fit)) * fit.noise):sqrt(), 1e-7)
end)

t.case("gradient steps learn from held-out rows where the noise grows, and where it does not", function()
  local x = rng:uniform({ 3000, 1 }, 0, 3)
  local function growth(model, noise)
    local data = frm.dataset { x = x, y = x + noise * rng:normal { 3000, 1 } }
    local fit = frm.fit(model, data,
      { risk = "adaptive", batch = 100, steps = 1500, schedule = "cosine", refresh = 300 })
    t.equal(#fit.data, 2400)
    return (fit:deviation { 2.7 } / fit:deviation { 0.3 }):item()
  end
  local network = frm.nn.mlp { 1, 20, 1, activation = "relu", seed = 1 }
  t.close(growth(frm.linear(1), 0.2 * x), 9, 0.1)
  t.between(growth(network, 0.2 * x), 2, 9) -- none of a network's three parts is proportional to x^2
  t.between(growth(network, 0.3), 0.8, 1.25)
end)

t.case("factored Jacobians give the slope part that dense ones give", function()
  local x, network = rng:normal { 40, 3 } + 1, frm.nn.mlp { 3, 4, 1 }
  local dense = frm.model { params = network.params, forward = function(p, at)
    return ((at:unsqueeze(3) * p[1].weight):sum(2) + p[1].bias):tanh():matmul(p[2].weight) + p[2].bias
  end }
  local data = frm.dataset { x = x, y = x:column(1) ^ 3 * rng:normal { 40, 1 } }
  local value, gradient = frm.objective(network, data, { risk = "adaptive", damping = 0.1 })
  local expected, expected_gradient = frm.objective(dense, data, { risk = "adaptive", damping = 0.1 })
  t.close(value, expected, 1e-9)
  t.close(slow.flatten(gradient), slow.flatten(expected_gradient), 1e-7)
  assert(math.abs(value - math.log((frm.objective(network, data)))) > 0.01)
end)

t.case("with nothing to learn from, all the noise is in the offset, and a note says why", function()
  for reason, data in pairs {
    ["the fit is exact"] = { x = frm.range(8), y = frm.range(8) * 0.1 + 3 },
    ["fewer than 3 rows are spare"] = { x = { 1, 2, 3, 9 }, y = { 1, 5, 2, 4 } },
    ["no input varies"] = { x = frm.ones { 8 }, y = frm.range(8):sin() },
  } do
    local fit = frm.fit(frm.linear(1), frm.dataset(data), { risk = "adaptive", quiet = true })
    t.close(shares(fit), { 1, 0, 0 })
    t.contains(fit.notes[1], reason)
  end
  t.fails(function() frm.fit(frm.linear(1, 2), frm.dataset { x = { 1, 2 }, y = frm.eye(2) }, { risk = "adaptive" }) end,
    "one output")
end)

t.case("a fit's intervals are those of statsmodels", function()
  local data = frm.data.csv(frm.data.path "engel.csv", { y = "foodexp" })
  for risk, expected in pairs { erm = { 1408.1982039493503, 1797.8231151596026 },
    frm = { 1266.1452556058323, 2221.8645648050606 } } do
    t.close(frm.concat({ frm.fit(frm.linear(1), data, { risk = risk }):interval { 3000 } }):flatten(), expected, 1e-10)
  end
end)

t.finish()
