-- Losses, schedules and supervision, and FRM on networks.
local frm = require "frm"
local check = require "frm.base.check"
local core = require "frm.core"
local slow = require "support.slow"
local spreads = require "frm.risk.spreads"
local t = require "support.test"

local rng = frm.rng(1)
local constant = frm.model { params = { c = 0 }, forward = function(p, x) return x * 0 + p.c end }
local skewed = frm.dataset { x = frm.zeros { 5 }, y = { 1, 2, 3, 7, 100 } }

t.case("each loss finds its own centre, without a learning rate", function()
  local function centre(loss) return frm.fit(constant, skewed, { loss = loss }).params.c end
  t.close(centre "squared", 22.6)
  t.close(centre "l1", 3, 1e-6)
  t.close(centre(function(prediction, target) return frm.huber(prediction, target, 3) end), 4, 1e-7)
  t.close(centre "huber", 3, 1e-7)
  t.close(centre(function(log_rate, count) return log_rate:exp() - count * log_rate end), math.log(22.6), 1e-7)
end)

t.case("logistic and softmax regression recover the log-odds of their counts", function()
  local x = { 0, 0, 0, 0, 1, 1, 1 }
  local fit = frm.fit(frm.linear(1), frm.dataset { x = x, y = { 1, 0, 0, 0, 1, 1, 0 } }, { loss = "cross_entropy" })
  t.close(fit:predict { 0, 1 }, { { -math.log(3) }, { math.log(2) } }, 1e-7)
  t.close(fit.error, 2 / 7)
  fit = frm.fit(frm.linear(1, 3), frm.dataset { x = x, y = { 1, 2, 3, 3, 1, 2, 3 } }, { loss = "cross_entropy" })
  t.close(fit:predict({ 0 }):softmax(), { { 0.25, 0.25, 0.5 } }, 1e-7)
  fit = frm.fit(frm.linear(1), frm.dataset { x = { 0, 1 }, y = { 0, 1 } }, { loss = "cross_entropy", quiet = true })
  t.contains(fit.notes[1], "separable")
end)

-- Its gradient is 1, so plain SGD moves it by the sum of the rates.
local function travelled(options)
  local slope = {
    loss = function(prediction) return prediction end, optimizer = "sgd", momentum = 0, steps = 10, rate = 1,
  }
  return -frm.fit(constant, skewed, check.merge(slope, options)).params.c
end

t.case("schedules, warm-up, clipping, weight decay and projection", function()
  t.close(travelled {}, 10)
  t.close(travelled { schedule = "linear" }, 5.5)
  t.close(travelled { schedule = "cosine" }, 5.5)
  t.close(travelled { warmup = 4 }, 8.5)
  t.close(travelled { schedule = function(step, steps) return step / steps ^ 2 end }, 0.55)
  t.close(travelled { clip = 0.25 }, 2.5)
  t.close(travelled { weight_decay = 0.5 }, 2 - 2 ^ -9)
  t.close(travelled { project = function(p) return { c = p.c:maximum(-3) } end }, 3)
end)

t.case("a pass of mini-batches takes every row once", function()
  local data = frm.dataset { x = frm.zeros { 6 }, y = 10 ^ frm.range(0, 5) }
  local fit = frm.fit(constant, data, {
    loss = function(prediction, target) return prediction * target end, optimizer = "sgd", momentum = 0, rate = 2,
    batch = 2, steps = 6,
  })
  t.close(fit.params.c, -222222)
end)

t.case("small batches do not bias FRM towards small residuals", function()
  local lopsided = frm.dataset { x = frm.zeros { 2000 }, y = -rng:uniform({ 2000 }):log() * 10 }
  for _, exact in ipairs { false, true } do
    local fit = frm.fit(frm.formula "exp(c)", lopsided,
      { risk = "frm", metric_gradient = exact, batch = 2, steps = 20000, rate = 0.003, schedule = "cosine",
        quiet = true })
    t.close(fit.params.c:exp(), lopsided.y:mean(), 0.01)
  end
end)

t.case("a semi-gradient is followed to its fixed point, not solved as if it were a gradient", function()
  local function backup(value, state, reward) return reward + 0.9 * value(state):stop_gradient() - value(state) end
  local loop = frm.dataset { x = { 0 }, y = { 1 } }
  t.close(frm.fit(constant, loop, { residual = backup, steps = 5000 }).params.c, 10, 1e-6)
  t.fails(function() frm.fit(constant, loop, { residual = backup, optimizer = "lm" }) end, "stop_gradient", "adam")
end)

t.case("options and losses that would mislead are refused", function()
  t.fails(function() frm.fit(constant, skewed, { damping = 1 }) end, "damping is for FRM", 'risk = "frm"')
  t.fails(function() frm.fit(constant, skewed, { loss = "l1", optimizer = "lm" }) end, "sum of squares")
  t.fails(function() frm.fit(constant, skewed, { loss = function(a, b) return -(a - b) ^ 2 end }) end, "no lower bound")
  t.fails(function()
    frm.fit(constant, skewed, { risk = "frm", loss = function(rate, count) return rate:exp() - count * rate end })
  end, "not least there")
  local normed = frm.model {
    params = { a = 1 }, forward = function(p, at, training) return p.a * (training and at - at:mean() or at) end,
  }
  t.fails(function() frm.fit(normed, frm.dataset { x = skewed.y, y = skewed.y }, { risk = "frm" }) end, "mixes rows")
end)

t.case("early stopping goes back to the best check", function()
  local seen = {}
  local fit = frm.fit(constant, frm.dataset { x = { 0 }, y = { 10 } }, {
    optimizer = "sgd", momentum = 0, rate = 0.01, every = 5, patience = 3,
    validation = frm.dataset { x = { 0 }, y = { 4 } },
    callback = function(state) seen[#seen + 1] = state.model.params.c:item() end,
  })
  t.equal(fit.best_step, 25) -- where 10 (1 - 0.98^step) is nearest to 4
  t.equal(fit.steps, 40)
  t.close(fit.params.c, 10 * (1 - 0.98 ^ 25))
  t.close(seen, 10 * (1 - 0.98 ^ frm.range(5, 40, 5)))
  t.close(fit.validation, fit.history[5].validation)
  t.fails(function() frm.fit(constant, skewed, { patience = 3 }) end, "patience needs validation")
end)

t.case("a callback can stop training, and a share of rows can be held out", function()
  local fit = frm.fit(constant, skewed, {
    rate = 0.1, every = 7, validation = 0.4, callback = function(state) return state.step >= 20 end,
  })
  t.equal(fit.steps, 21)
  t.contains(fit, "3 rows", "held out")
end)

local x = rng:uniform({ 400, 2 }, -2, 2)
local waves = frm.dataset { x = x, y = x:column(1):sin() * x:column(2) + rng:normal({ 400, 1 }, 0, 0.05) }

t.case("networks learn under both risks, both types, and frozen or exact gradients", function()
  for _, own in ipairs { { risk = "erm" }, { risk = "frm" }, { risk = "frm", metric_gradient = true } } do
    for _, dtype in ipairs { "f32", "f64" } do
      local fit = frm.fit(frm.nn.mlp { 2, 24, 24, 1, dtype = dtype, seed = 1 }, waves,
        check.merge(own, { batch = 32, anchor_batch = 32, steps = 1000, schedule = "cosine", refresh = 100 }))
      t.between(fit.error, 0.001, waves.y:var():item() / 20)
      t.equal(fit.params[1].weight:dtype(), dtype)
    end
  end
end)

t.case("a step of SGD follows frm.objective's gradient when exact, and the weighted squares' when frozen", function()
  local model, few = frm.nn.mlp { 2, 12, 1 }, waves:take(frm.range(30))
  local options = { risk = "frm", optimizer = "sgd", momentum = 0, rate = 1e-3, steps = 1, quiet = true }
  local function moved(own) return (slow.flatten(model) - slow.flatten(frm.fit(model, few, own).params)) * 1e3 end
  t.close(moved(check.merge(options, { metric_gradient = true })),
    slow.flatten(select(2, frm.objective(model, few, { risk = "frm" }))), 1e-10)
  local jacobian = slow.derivative(model, function(at) return at(few.x) end)
  local frozen = slow.spreads(jacobian, slow.metric(jacobian, 0.1))
  t.close(moved(options), slow.derivative(model, function(at) return slow.risk(few.y - at(few.x), frozen) end), 1e-7)
end)

t.case("anchors drawn from the rows are kept apart from those that they weigh", function()
  local wide, rows = frm.nn.mlp { 50, 100, 1, seed = 1 }, rng:normal { 60, 50 } * rng:normal({ 60, 1 }, 0, 0.5):exp()
  local data, options = frm.dataset { x = rows, y = rows:column(1) }, { risk = "frm", steps = 1, quiet = true }
  t.contains(frm.fit(wide, data, options).notes[1], "nearly equal")
  local apart = frm.training(wide, data, check.merge(options, { batch = 10, anchor_batch = 10 }))
  t.equal(#apart:result().notes, 0)
  local spread = spreads.all(apart.problem, apart.problem.start, apart.rows, rng).matrix
  t.between(spread:min():item(), 10, math.huge) -- one of 10 anchors would have a spread below 10
end)

t.case("many rows are taken in parts, with the same result", function()
  local many = rng:normal { 9000, 2 }
  local data, model = frm.dataset { x = many, y = many:column(1):sin() }, frm.nn.mlp { 2, 200, 1 }
  local options = { risk = "frm", anchors = x:slice(1, 1, 40) }
  local fit = frm.fit(model, data, check.merge(options, { steps = 1, batch = 10 }))
  t.close(fit.value, frm.objective(fit.model, data, options), 1e-10)
  t.close(fit.error, frm.mse(fit:predict(many), data.y))
end)

t.case("a constant that a model makes at each call is not taken for chance", function()
  local function fit(dropout)
    return frm.fit(frm.model { params = { w = { 0, 0 } }, forward = function(p, rows, stream)
      return frm.nn.dropout(dropout)(frm.concat({ rows, frm.ones { #rows, 1 } }, 2) * p.w, stream):sum(2, true)
    end }, frm.dataset { x = { 100, 200, 300 }, y = { 307, 607, 907 } }, { quiet = true })
  end
  t.close(fit(0).params.w, { 3, 7 }, 1e-10)
  t.contains(fit(0.5), "Adam")
end)

t.case("a run is a function of its seed, dropout and sampled anchors included", function()
  local model = frm.nn.mlp { 2, 30, 30, 1, dropout = 0.2 }
  local function run(seed, exact)
    local options = { risk = "frm", batch = 16, anchor_batch = 16, steps = 30, seed = seed, metric_gradient = exact }
    return slow.flatten(frm.fit(model, waves, options).params)
  end
  for _, exact in ipairs { false, true } do
    t.equal(run(1, exact), run(1, exact))
    assert(run(1, exact) ~= run(2, exact))
  end
end)

t.case("FRM's steps allocate nothing, and an unused parameter escapes weight decay", function()
  local model = frm.model {
    params = { net = frm.nn.mlp { 2, 30, 1 }, idle = 3 }, forward = function(p, at) return p.net(at) end,
  }
  local training = frm.training(model, waves, { risk = "frm", metric_gradient = true, batch = 16, weight_decay = 1 })
  local rates = frm.full({ 50 }, 1e-3)
  local before = select(2, core.memory())
  training.solver.stepper.trainer:run(rates)
  t.equal(select(2, core.memory()) - before, 1) -- the list of losses
  t.equal(training:result().params.idle:item(), 3)
end)

t.case("FRM classifies a ring with a network, and a plane without a learning rate", function()
  local ring = frm.dataset { x = x, y = x:norm(2):gt(1) + x:norm(2):gt(1.8) + 1 }
  local options = { risk = "frm", loss = "cross_entropy" }
  t.between(frm.fit(frm.nn.mlp { 2, 16, 3 }, ring, check.merge(options, { steps = 600, refresh = 50 })).error, 0, 0.05)
  local sides = frm.dataset { x = x, y = (x:column(1) + rng:normal({ 400, 1 }, 0, 0.5)):gt(0) }
  local fit = frm.fit(frm.linear(2), sides, options)
  t.close(slow.flatten(select(2, frm.objective(fit.model, sides, options))), { 0, 0, 0 }, 1e-7)
end)

t.case("temporal differences on a chain find its values", function()
  local states = frm.eye(3)
  local moves = frm.dataset { x = frm.concat({ states, states:pad(1, 0, 1):slice(1, 2) }, 2), y = { -1, -1, -1 } }
  for _, risk in ipairs { "erm", "frm" } do
    local fit = frm.fit(frm.nn.dense(3, 1, { bias = false }), moves, {
      risk = risk, quiet = true,
      residual = function(value, pair, reward)
        return reward + 0.5 * value(pair:slice(2, 4)) - value(pair:slice(2, 1, 3))
      end,
    })
    t.close(fit.params.weight:flatten(), { -1.75, -1.5, -1 })
  end
end)

t.finish()
