-- Every form of the functional risk, by every solver, against the definition.
local frm = require "frm"
local check = require "frm.base.check"
local slow = require "support.slow"
local t = require "support.test"

local rng = frm.rng(1)

-- Without zeros, which would hide mistakes.
local function shaken(model)
  local theta = slow.flatten(model)
  return slow.with(model, theta + rng:normal({ #theta }, 0, 0.2))
end

local function outputs_of(x)
  return function(model) return model(x):reshape { #x, -1 } end
end

local function agree(model, data, options, expected, solvers)
  options = check.merge({ risk = "frm", damping = 0.3, cg_steps = 80 }, options)
  -- Each direction mixes all the parameters, so an error in any slope shows at its own size.
  local directions = frm.rng(2):normal { 5, #slow.flatten(model) }
  local slopes = slow.derivative(model, function(moved) return (frm.objective(moved, data, options)) end, directions)
  for _, solver in ipairs(solvers or { "primal", "dual", "cg" }) do
    local value, gradient = frm.objective(model, data, check.merge(options, { solver = solver }))
    t.close(value, expected, 1e-8)
    t.close((directions * slow.flatten(gradient)):sum(2), slopes, 1e-7)
  end
end

local function regression(name, model, row_shape)
  t.case(name, function()
    model = shaken(model)
    local x, anchors = rng:normal { 6, table.unpack(row_shape) }, rng:normal { 4, table.unpack(row_shape) }
    local data = frm.dataset { x = x, y = rng:normal(model(x):shape()) }
    local jacobian, residuals = slow.derivative(model, outputs_of(x)), (data.y - model(x)):reshape { #x, -1 }
    for _, apart in ipairs { false, true } do
      local metric = slow.metric(apart and slow.derivative(model, outputs_of(anchors)) or jacobian, 0.3)
      agree(model, data, { anchors = apart and anchors or nil, floor = apart and 0.05 or nil },
        slow.risk(residuals, slow.spreads(jacobian, metric, apart and 0.05 or 0)))
    end
  end)
end

regression("one output", frm.nn.mlp { 3, 4, 3, 1 }, { 3 })
regression("several outputs", frm.nn.mlp { 3, 4, 3, activation = "gelu" }, { 3 })
regression("convolution, pooling and layer norm", frm.nn.sequential {
  frm.nn.conv(1, 2, 2), frm.tanh, frm.nn.mean_pool(2), frm.nn.flatten(), frm.nn.layer_norm(4), frm.nn.dense(4, 2),
}, { 4, 2, 1 })
regression("a weight used twice, and one used transposed", frm.model {
  params = { twice = rng:normal { 5, 5 } / 2, turned = rng:normal { 3, 5 } },
  forward = function(p, x) return x:matmul(p.twice):tanh():matmul(p.twice):matmul(p.turned:transpose()):sin() end,
}, { 5 })
regression("tied weights", frm.model {
  params = { w = rng:normal { 5, 5 } / 2 },
  forward = function(p, x) return x:matmul(p.w):tanh():matmul(p.w:transpose()):sum(2, true) end,
}, { 5 })

local network, x = shaken(frm.nn.mlp { 3, 4, 3 }), rng:normal { 7, 3 }
local data = frm.dataset { x = x, y = rng:normal { 7, 3 } }
local jacobian, residuals = slow.derivative(network, outputs_of(x)), data.y - network(x)

t.case("adapt keeps only the named parameters' columns", function()
  local last = jacobian:slice(3, -15)
  agree(network, data, { adapt = "2" }, slow.risk(residuals, slow.spreads(last, slow.metric(last, 0.3))))
end)

t.case("adapting only the output offset is least squares, in value, gradient and fit", function()
  local squares, slopes = frm.objective(network, data)
  local value, gradient = frm.objective(network, data, { risk = "frm", adapt = "2.bias", damping = 0 })
  t.close(value, math.log(squares))
  t.close(slow.flatten(gradient), slow.flatten(slopes) / squares)
  local options = {
    risk = "erm", optimizer = "sgd", rate = 0.05, steps = 200, scale = 1, damping = 0, adapt = "2.bias",
  }
  t.close(slow.flatten(frm.fit(network, data, check.merge(options, { risk = "frm" })).params),
    slow.flatten(frm.fit(network, data, options).params), 1e-10)
end)

t.case("the identity, or a matrix, as the metric", function()
  agree(network, data, { metric = "identity" }, slow.risk(residuals, slow.spreads(jacobian, frm.eye(31))), { "auto" })
  local root = rng:normal { 40, 31 }
  local own = root:transpose():matmul(root)
  agree(network, data, { metric = own }, slow.risk(residuals, slow.spreads(jacobian, own)), { "auto" })
  t.fails(function() frm.objective(network, data, { risk = "frm", metric = -own }) end, "positive definite")
  t.fails(function() frm.objective(network, data, { risk = "frm", metric = frm.eye(3) }) end, "[3, 3]", "31 parameters")
end)

t.case("a loss's curvature enters H, and is differentiated with it", function()
  local function relative(prediction, target)
    local error = prediction - target
    return error ^ 2 / (1 + target ^ 2) + error:sum(2, true) ^ 2 + error ^ 4
  end
  local curvature = frm.eye(3) / (1 + network(x) ^ 2):unsqueeze(3) + 3
  agree(network, data, { loss = relative },
    slow.risk(residuals, slow.spreads(jacobian, slow.metric(jacobian, 0.3, curvature))))
  local plain = frm.objective(network, data, { risk = "frm", scale = 2 })
  t.close(frm.objective(network, data, { risk = "frm", loss = "huber", scale = 1 }), plain + math.log(2))
  for _, flat in ipairs { "l1", frm.l1, function(a, b) return (a - b) ^ 4 end } do
    t.fails(function() frm.objective(network, data, { risk = "frm", loss = flat }) end, "curvature", "Huber")
  end
end)

t.case("many outputs and few adapted parameters: Woodbury on each row's spread", function()
  local blur, images = shaken(frm.nn.conv(1, 1, 2)), rng:normal { 5, 4, 4, 1 }
  local noisy = frm.dataset { x = images, y = rng:normal { 5, 4, 4, 1 } }
  local own = slow.derivative(blur, outputs_of(images))
  local spreads = slow.spreads(own, slow.metric(own, 0.3), 0.1)
  agree(blur, noisy, { floor = 0.1 }, slow.risk((noisy.y - blur(images)):reshape { 5, 16 }, spreads))
  local fit = frm.fit(blur, noisy, { risk = "frm", floor = 0.1, damping = 0.3 })
  t.close(slow.flatten(select(2, frm.objective(fit.model, noisy, { risk = "frm", floor = 0.1, damping = 0.3 }))),
    frm.zeros { 5 }, 1e-10)
  t.close(fit.weights, spreads:inv():trace() / spreads:inv():trace():mean(), 1e-8)
  t.fails(function() frm.fit(blur, noisy, { risk = "frm" }) end, "5 adapted parameters", "16 outputs", "floor")
end)

t.case("a residual takes the place of a prediction", function()
  local value = shaken(frm.nn.mlp { 5, 6, 1 })
  local moves = frm.dataset { x = rng:normal { 8, 10 }, y = rng:normal { 8, 1 } }
  local function difference(model, states, rewards)
    return rewards + 0.9 * model(states:slice(2, 6)) - model(states:slice(2, 1, 5))
  end
  local own = slow.derivative(value, function(model) return difference(model, moves.x, moves.y) end)
  local errors = difference(value, moves.x, moves.y)
  agree(value, moves, { residual = difference }, slow.risk(errors, slow.spreads(own, slow.metric(own, 0.3))))
  t.close(frm.objective(value, moves, { residual = difference }), errors:square():mean())
end)

local function probit(margins, own, metric)
  local variances = slow.spreads(own, metric):diagonal()
  return -((1 + frm.erf(margins / (2 * variances / variances:mean()):sqrt())) / 2):log():mean()
end

t.case("two classes", function()
  local model, signs = shaken(frm.nn.mlp { 3, 4, 1 }), frm.tensor({ 1, -1, -1, 1, 1, -1, 1 }):unsqueeze(2)
  local own, sure = slow.derivative(model, outputs_of(x)), model(x):sigmoid():unsqueeze(3)
  for _, y in ipairs { signs, signs:gt(0) } do
    agree(model, frm.dataset { x = x, y = y }, { loss = "cross_entropy" },
      probit(signs * model(x), own, slow.metric(own, 0.3)))
  end
  agree(model, frm.dataset { x = x, y = signs }, { loss = "cross_entropy", curvature = "loss" },
    probit(signs * model(x), own, slow.metric(own, 0.3, sure * (1 - sure) / 2)))
end)

t.case("several classes: jointly, one against the rest, and with cross-entropy's curvature", function()
  local labelled = frm.dataset { x = x, y = { 1, 3, 2, 2, 3, 1, 1 } }
  local hot, sure = labelled.y:eq(frm.range(3)), network(x):softmax()
  local function joint(model) return (model(x) * hot):sum(2, true) - (model(x):exp() * (1 - hot)):sum(2, true):log() end
  local own, metric = slow.derivative(network, joint), slow.metric(jacobian, 0.3)
  agree(network, labelled, { loss = "cross_entropy" }, probit(joint(network), own, metric))
  agree(network, frm.dataset { x = x, y = hot }, { loss = frm.cross_entropy }, probit(joint(network), own, metric))
  agree(network, labelled, { loss = "cross_entropy", margin = "one_against_rest" },
    probit(network(x) * (2 * hot - 1), jacobian, metric))
  local curvature = (frm.eye(3) - sure:unsqueeze(2)) * sure:unsqueeze(3) / 2
  agree(network, labelled, { loss = "cross_entropy", curvature = "loss" },
    probit(joint(network), own, slow.metric(jacobian, 0.3, curvature)))
  t.fails(function() frm.fit(network, frm.dataset { x = x, y = labelled.y - 2 }, { loss = "cross_entropy" }) end,
    "classes from 1 to 3", "row 1 holds -1")
end)

t.case("a margin far on the wrong side keeps the risk and its gradient finite", function()
  local wrong = frm.linear(1):with { slopes = { { 1e4 } } }
  local value, gradient = frm.objective(wrong, frm.dataset { x = { -1, 1 }, y = { 1, 0 } },
    { risk = "frm", loss = "cross_entropy" })
  t.close(value, 5e7, 1e-6)
  t.close(gradient.slopes, { { 1e4 } }, 1e-6)
end)

t.case("in f32 the dual form stays accurate, also when the rows are their own anchors", function()
  local wide, inputs = frm.nn.mlp { 20, 100, 100, 1, seed = 1 }, rng:normal { 30, 20 }
  local narrow = frm.nn.mlp { 20, 100, 100, 1, seed = 1, dtype = "f32" }
  local rows = frm.dataset { x = inputs, y = rng:normal { 30, 1 } }
  for _, anchors in ipairs { false, rng:normal { 30, 20 } } do
    local options = { risk = "frm", anchors = anchors or nil }
    local value, gradient = frm.objective(wide, rows, options)
    local rough, rough_gradient = frm.objective(narrow, rows, options)
    t.close(rough, value, 1e-5)
    t.close((slow.flatten(rough_gradient) - slow.flatten(gradient)):norm() / slow.flatten(gradient):norm(), 0, 1e-3)
  end
end)

t.case("the solver is chosen by cost, and its limits are named", function()
  local options, many = { risk = "frm", steps = 1, rate = 1e-3, quiet = true }, rng:normal { 400, 3 }
  local tall = frm.dataset { x = many, y = many:column(1) }
  t.equal(frm.fit(frm.nn.mlp { 3, 8, 1 }, tall, options).solver, "primal")
  local fit = frm.fit(frm.nn.mlp { 3, 200, 200, 1 }, tall:take(frm.range(20)), options)
  t.equal(fit.solver, "dual")
  t.equal(fit.rank, 20)
  t.contains(frm.fit(frm.nn.mlp { 3, 20, 1 }, tall, check.merge(options, { solver = "cg", cg_steps = 2 })).notes[1],
    "raise cg_steps")
  t.fails(function() frm.objective(network, data, { risk = "frm", solver = "dual" }) end, "damping above 0")
end)

t.case("a singular metric, unspanned rows and a problem too large name their remedies", function()
  local dead = frm.model { params = { a = 0, b = 0 }, forward = function(p, at) return p.a * p.b * at end }
  t.fails(function() frm.objective(dead, frm.dataset { x = { 1, 2 }, y = { 1, 2 } }, { risk = "frm", damping = 1 }) end,
    "metric is singular", "raise damping")
  t.fails(function()
    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3 }, y = { 1, 2, 2 } }, { risk = "frm", anchors = { 1, 1 } })
  end, "row 2 moves in a direction that no anchor does", "damping")
  t.fails(function()
    frm.objective(frm.nn.mlp { 3, 1500, 1500, 3 }, data, { risk = "frm", solver = "primal" })
  end, "out of memory", "adapt fewer parameters")
end)

t.finish()
