-- A user's optimizer, `freeze` and `bounds`: against the fused kernels, recurrences by hand and reduced models.
local frm = require "frm"
local t = require "support.test"

local line = frm.model {
  params = { slope = 0, offset = 0 },
  forward = function(p, x) return p.slope * x + p.offset end,
}
local rng = frm.rng(3)
local x = rng:uniform({ 40, 1 }, 0, 4)
local falling = frm.dataset { x = x, y = 5 * frm.exp(-0.8 * x) + 1 + rng:normal({ 40, 1 }, 0, 0.1) }
local network = frm.nn.mlp { 1, 5, 1 }

local function fit(model, options) return frm.fit(model, falling, frm.lists.merge({ quiet = true }, options)) end

local sign_descent = frm.optimizer {
  name = "sign descent",
  start = function(value) return { mean = 0 * value } end,
  step = function(value, gradient, state, rate)
    local mean = 0.9 * state.mean + 0.1 * gradient
    return value - rate * frm.sign(mean), { mean = mean }
  end,
}

t.case("a scripted optimizer follows its recurrence, with the schedule's rates", function()
  local model, means = line, { slope = 0, offset = 0 }
  for step = 1, 30 do
    local _, gradient = frm.objective(model, falling)
    local moved = {}
    for name, mean in pairs(means) do
      means[name] = 0.9 * mean + 0.1 * gradient[name]
      moved[name] = model.params[name] - 0.1 * (1 - (step - 1) / 30) * frm.sign(means[name])
    end
    model = model:with(moved)
  end
  local fitted = fit(line, { optimizer = sign_descent, rate = 0.1, steps = 30, schedule = "linear" })
  t.close(fitted:predict(x), model(x), 1e-12)
  t.equal(fitted.optimizer, "sign descent")
end)

t.case("the written steps of Adam and SGD agree with their fused kernels", function()
  for _, name in ipairs { "adam", "sgd" } do
    local written = frm.optimizer { start = frm.optimizer(name).start, step = frm.optimizer(name).step }
    local options = {
      risk = "frm", damping = 0.1, steps = 40, batch = 16, clip = 0.5, weight_decay = 0.1, momentum = 0.8,
    }
    t.close(fit(network, frm.lists.merge(options, { optimizer = written })):predict(x),
      fit(network, frm.lists.merge(options, { optimizer = name })):predict(x), 1e-9)
  end
end)

t.case("a scripted optimizer trains f32 models, and pre-trains", function()
  local narrow = fit(frm.nn.mlp { 1, 8, 1, dtype = "f32" }, { optimizer = sign_descent, schedule = "linear" })
  t.between(narrow.error, 0, 0.02)
  local regularizer = frm.regularizers.autoencoder(frm.nn.dense(1, 1))
  t.between(frm.pretrain(frm.nn.dense(1, 1), regularizer, x, { optimizer = sign_descent }).loss, 0, 0.05)
end)

t.case("mistakes in an optimizer are named, and no optimizer can hide a NaN", function()
  local function with_step(step, start) fit(line, { optimizer = frm.optimizer { step = step, start = start } }) end
  t.fails(function() with_step(function() end) end, "must return the next value")
  t.fails(function() with_step(function(value) return value * x end) end, "shape [40, 1]")
  t.fails(function() with_step(function(value, gradient) return value, { mean = gradient } end) end,
    "starts with no state", "state.mean []")
  local hiding = frm.optimizer { step = function(value, gradient) return value - gradient:gt(0) end }
  local root = frm.model { params = { k = 0 }, forward = function(p, rows) return p.k:sqrt() + rows end }
  t.fails(function() fit(root, { optimizer = hiding }) end, "slope by k is infinite")
  t.fails(function() fit(line, { optimizer = "adm" }) end, "did you mean 'adam'")
end)

local function decay(source, start) return frm.formula(source, { start = start }) end
local FULL = decay("a * exp(-b * x) + c", { a = 1, b = 0.1, c = 0.5 })

t.case("a frozen parameter keeps its value under every optimizer, and the rest fit around it", function()
  local reduced = fit(decay("a * exp(-b * x) + 0.5", { a = 1, b = 0.1 }), {})
  for optimizer, tolerance in pairs { lm = 1e-10, newton = 1e-9, adam = 1e-4 } do
    local steps = optimizer == "adam" and { steps = 3000, weight_decay = 1e-9, rate = 0.02 } or {}
    local fitted = fit(FULL, frm.lists.merge(steps, { freeze = { "c" }, optimizer = optimizer }))
    t.equal(fitted.params.c:item(), 0.5)
    t.close({ fitted.params.a, fitted.params.b }, { reduced.params.a, reduced.params.b }, tolerance)
    t.equal(#fitted.notes, 0)
  end
  local frozen = fit(FULL, { freeze = "c" })
  t.close({ frozen:standard_errors().b, frozen:standard_errors().c }, { reduced:standard_errors().b, 0 }, 1e-8)
  t.close((frozen:interval { 1 }), (reduced:interval { 1 }), 1e-8)
  local layers = fit(network, { freeze = "1", optimizer = sign_descent, steps = 5, weight_decay = 0.1 })
  t.equal(layers.params[1].weight, network.params[1].weight)
  t.close(fit(line, { freeze = { "offset" } }).params.slope, (x * falling.y):sum() / (x * x):sum(), 1e-13)
end)

t.case("a bound that binds gives the reduced model's fit, to Levenberg-Marquardt's precision", function()
  local reduced = fit(decay("a * exp(-0.5 * x) + c", { a = 1, c = 0.5 }), {})
  for optimizer, tolerance in pairs { auto = 1e-11, newton = 1e-10, adam = 1e-4 } do
    local steps = optimizer == "adam" and { steps = 3000, rate = 0.02 } or {}
    local fitted = fit(FULL, frm.lists.merge(steps, { bounds = { b = { 0, 0.5 } }, optimizer = optimizer }))
    t.equal(fitted.params.b:item(), 0.5)
    t.close({ fitted.params.a, fitted.params.c }, { reduced.params.a, reduced.params.c }, tolerance)
    t.contains(fitted, "b ended on its bound")
  end
  local bounded = fit(FULL, { bounds = { b = { 0, 0.5 } } })
  t.equal(bounded.optimizer .. " " .. tostring(bounded.converged), "Levenberg-Marquardt true")
  t.equal(bounded:standard_errors().b:isfinite():item(), 0)
end)

t.case("a bound that does not bind changes nothing, even from a start outside it", function()
  for _, risk in ipairs { "erm", "frm", "adaptive" } do
    local bounded = fit(FULL, { risk = risk, bounds = { b = { 0.3, math.huge }, c = { -math.huge, 9 } } })
    t.close(bounded.params.b, fit(FULL, { risk = risk }).params.b, 1e-8)
  end
end)

t.case("non-negative least squares meets the conditions of Karush, Kuhn and Tucker", function()
  local binding = 0
  for seed = 1, 10 do
    local stream = frm.rng(seed)
    local inputs = stream:normal { 30, 8 } + stream:normal { 30, 1 } * 2
    local data = frm.dataset { x = inputs, y = inputs:matmul(stream:normal { 8, 1 }) }
    local fitted = frm.fit(frm.linear(8), data, { bounds = { slopes = { 0, math.huge } }, quiet = true })
    local _, gradient = frm.objective(fitted.model, data)
    t.between(fitted.params.slopes:min():item(), 0, math.huge)
    binding = binding + fitted.params.slopes:eq(0):sum():item()
    t.between(gradient.slopes:min():item(), -1e-10, math.huge)
    t.close((gradient.slopes * fitted.params.slopes):abs():max(), 0, 1e-10)
  end
  t.between(binding, 20, 70)
end)

t.case("mistakes in freeze and bounds are named", function()
  t.fails(function() fit(line, { freeze = { "ofset" } }) end, "freeze", "did you mean 'offset'")
  t.fails(function() fit(line, { freeze = { offset = true } }) end, "a list of names")
  t.fails(function() fit(line, { freeze = { "offset", "slope" } }) end, "no parameter to fit")
  t.fails(function() fit(line, { bounds = { slop = { 0, 1 } } }) end, "bounds", "did you mean 'slope'")
  t.fails(function() fit(line, { bounds = { slope = { 1, 0 } } }) end, "the lowest first")
  t.fails(function() fit(line, { bounds = { slope = 0 } }) end, "{ lowest, highest }")
  t.fails(function() fit(line, { bounds = { slope = { 1, 2 } }, freeze = "slope" }) end, "outside its bounds")
end)

t.finish()
