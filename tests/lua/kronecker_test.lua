-- The Kronecker metric against the exact one where they must agree, and against its own definition elsewhere.
local frm = require "frm"
local jacobian = require "frm.risk.jacobian"
local kronecker = require "frm.risk.kronecker"
local layered = require "support.layered"
local slow = require "support.slow"
local spreads = require "frm.risk.spreads"
local t = require "support.test"

local nn, merge = frm.nn, frm.lists.merge
local rng = frm.rng(1)
local KRONECKER = { risk = "frm", metric = "kronecker", quiet = true }

local function with(options) return merge(KRONECKER, options) end

local function begin(model, data, options)
  return frm.training(model, data, merge(with { steps = 1, rate = 0.1 }, options or {}))
end

local function spreads_of(training, anchors)
  local problem, rows = training.problem, training.rows
  local batch = { x = rows.x, y = rows.y }
  return spreads.against(problem, problem.start, batch, anchors or batch).matrix
end

local function agrees_with_exact(model, x, options, tolerance)
  local data = frm.dataset { x = x, y = rng:normal(model(x):shape()) }
  options = merge({ damping = 0.3 }, options or {})
  local value, gradient = frm.objective(model, data, with(options))
  local exact, exact_gradient = frm.objective(model, data, merge(with(options), { metric = "hessian" }))
  t.close(value, exact, tolerance or 1e-9)
  t.close(slow.flatten(gradient), slow.flatten(exact_gradient), tolerance or 1e-8, 1)
end

t.case("where H is one Kronecker product, the risk and its gradient are the exact metric's", function()
  local x = rng:normal { 30, 4 }:matmul(rng:normal { 4, 4 }) + 2
  agrees_with_exact(nn.dense(4, 3), x)
  agrees_with_exact(nn.dense(4, 1, { bias = false }), x, { anchors = rng:normal { 9, 4 }, floor = 0.1 })
  agrees_with_exact(nn.dense(4, 2), x, { loss = "huber" })
  agrees_with_exact(nn.conv(2, 2, 2, { padding = "valid" }), rng:normal { 20, 2, 2, 2 } + 1)
  agrees_with_exact(nn.embedding(7, 2), rng:integers({ 20, 1 }, 1, 6))
  local curve = frm.model {
    params = { c = { 1, 2, 0.5 } },
    forward = function(p, at) return p.c[1] * (p.c[2] * at + p.c[3]):sin() end,
  }
  agrees_with_exact(curve, rng:normal { 20, 1 })
  local unequal_outputs = nn.sequential { nn.dense(4, 2, { seed = 1 }), nn.dense(2, 2, { seed = 2 }) }
  agrees_with_exact(unequal_outputs, x, { adapt = "1", damping = 1e-10 }, 1e-5)
end)

t.case("a classifier's spreads follow the definition, computed by hand", function()
  local model = nn.mlp { 3, 4, 3, seed = 1 }
  local x, y = rng:normal { 25, 3 }, rng:integers({ 25, 1 }, 1, 3)
  local p, ones = model.params, frm.ones { 25, 1 }
  local hidden = (x:matmul(p[1].weight) + p[1].bias):tanh()
  local inputs = { frm.concat({ x, ones }, 2), frm.concat({ hidden, ones }, 2) }
  local slopes = { (1 - hidden ^ 2):unsqueeze(2) * p[2].weight:transpose(), frm.eye(3):broadcast { 25, 3, 3 } }
  local is_true = y:eq(frm.range(3))
  local by_logits = (is_true - is_true:where(-math.huge, model(x)):softmax()):unsqueeze(2)
  local traces = {}
  for i = 1, 2 do traces[i] = ((inputs[i] ^ 2):sum(2) * (slopes[i] ^ 2):sum { 2, 3 }):mean() end
  local ridge, wanted = 0.1 * (traces[1] + traces[2]) / (16 + 15), 0
  for i = 1, 2 do
    local a, b = inputs[i], slopes[i]:reshape { 75, -1 }
    local level = traces[i] / (a:shape()[2] * b:shape()[2])
    local function length(vectors, all, weights)
      local moments = all:transpose():matmul(all * weights:reshape { -1, 1 })
      local damped = level * moments / moments:diagonal():mean() + ridge * frm.eye(#moments)
      return (vectors:matmul(damped:inv()) * vectors):sum(2)
    end
    local of_inputs = length(a, a, (slopes[i] ^ 2):sum { 2, 3 })
    local of_slopes = length(by_logits:matmul(slopes[i]):squeeze(2), b, (a ^ 2):sum(2, true):broadcast { 25, 3 })
    wanted = wanted + of_inputs * of_slopes * (level + ridge)
  end
  t.close(spreads_of(begin(model, frm.dataset { x = x, y = y }, { loss = "cross_entropy" })):flatten(), wanted, 1e-9)
end)

local CLASSES = { 1, 2, 2, 1, 2, 1 }

-- One step of plain descent, against the gradient of the risk with the spreads as constants.
local function check_step(model, data, options)
  local training = begin(model, data, merge({ optimizer = "sgd", momentum = 0, loss = "cross_entropy" }, options))
  local deviations = spreads_of(training):flatten()
  deviations = (deviations / deviations:mean()):sqrt()
  local gradient = frm.grad(function(at)
    local logits = at(data.x)
    local margins = ((logits:column(1) - logits:column(2)) * (3 - 2 * data.y)):flatten()
    return -(margins / deviations):log_normal_cdf():mean() + (options.penalty and options.penalty(at.params) or 0)
  end)(model)
  training:advance()
  t.close(slow.flatten(training:model()), slow.flatten(model) - 0.1 * slow.flatten(gradient), 1e-10, 1)
end

for _, case in ipairs(layered) do
  t.case(case.name .. ": the spreads are J M^-1 J', and a step follows the gradient", function()
    local training = begin(case.model, frm.dataset { x = case.x, y = rng:normal { #case.x, 2 } })
    local problem, rows = training.problem, { x = case.x }
    local design = jacobian.design(problem, problem.start, rows)
    local measure = spreads.metric(problem, problem.start, rows, #case.x)
    local solved = frm.compile(function(vectors) return kronecker.solve(measure, problem, vectors) end)(design)
    local shape = { #case.x, 2, -1 }
    t.close(spreads_of(training), solved:reshape(shape):matmul(design:reshape(shape):transpose()), 1e-9, 1)
    check_step(case.model, frm.dataset { x = case.x, y = CLASSES }, {})
  end)
end

t.case("a step also trains the parameters that do not adapt, and heeds a penalty", function()
  local function penalty(p) return p[2].weight:square():sum() end
  local data = frm.dataset { x = layered[1].x, y = CLASSES }
  check_step(layered[1].model, data, { adapt = { "2.weight", "3.bias" }, penalty = penalty })
end)

t.case("each kind of layer is found, with its bias", function()
  local function kinds(case)
    local problem = begin(case.model, frm.dataset { x = case.x, y = CLASSES }, { loss = "cross_entropy" }).problem
    return table.concat(frm.lists.map(problem.layers, function(layer)
      return problem.names[layer.weight] .. ":" .. layer.kind .. (layer.bias and "+" .. problem.names[layer.bias] or "")
    end), " ")
  end
  t.equal(kinds(layered[6]),
    "head:product key:product query:product value:product+offset words:lookup gain:own places:own shift:own")
  local layers = { nn.conv(2, 3, 2), nn.flatten(), nn.dense(90, 4), frm.gelu, nn.layer_norm(4), nn.dense(4, 2) }
  t.equal(kinds { x = layered[3].x, model = nn.sequential(layers) },
    "1.weight:window+1.bias 3.weight:product+3.bias 6.weight:product+6.bias 5.bias:own 5.weight:own")
end)

t.case("the exact gradient goes through the factors", function()
  local model = nn.mlp { 2, 2, 2, seed = 1 }
  local data = frm.dataset { x = rng:normal { 6, 2 }, y = CLASSES }
  local options = with { loss = "cross_entropy", curvature = "loss" }
  local _, gradient = frm.objective(model, data, options)
  local direction = rng:normal { 12 }
  local function at(step)
    return (frm.objective(slow.with(model, slow.flatten(model) + direction * step), data, options))
  end
  t.close((slow.flatten(gradient) * direction):sum():item(), (at(1e-5) - at(-1e-5)) / 2e-5, 1e-6)
end)

local function rings(rows)
  local x = frm.rng(rows):normal { rows, 2 }
  return frm.dataset { x = x, y = x:norm(2):gt(0.8) + x:norm(2):gt(1.5) + 1 }
end

t.case("a classifier learns, and ends alike however its steps are divided", function()
  local model = nn.mlp { 2, 24, 3, seed = 1, dropout = 0.02, dtype = "f32" }
  local options = with { loss = "cross_entropy", batch = 32, steps = 400, rate = 0.03, schedule = "cosine" }
  local fit = frm.fit(model, rings(600), options)
  t.between(fit:evaluate(rings(500)), 0, 0.1)
  t.equal(fit.solver, "kronecker")
  local training = frm.training(model, rings(600), options)
  repeat until training:advance(3)
  t.close(slow.flatten(training:model()), slow.flatten(fit.model), 0)
end)

t.case("a fit of several outputs has deviations, adaptations and a covariance", function()
  local x = rng:normal { 40, 3 }
  local data = frm.dataset { x = x, y = x:slice(2, 1, 2) + rng:normal { 40, 2 } * 0.1 }
  local options = with { damping = 0.1, steps = 30, rate = 0.1, batch = 40 }
  local fit = frm.fit(nn.dense(3, 2, { seed = 1 }), data, options)
  local exact = frm.fit(nn.dense(3, 2, { seed = 1 }), data, merge(options, { metric = "hessian" }))
  t.close(fit.weights, exact.weights, 1e-8)
  t.close(fit:deviation(x), exact:deviation(x), 1e-8)
  t.close(fit:covariance(), exact:covariance(), 1e-8, 1)
  t.close(fit:adaptations().weight, exact:adaptations().weight, 1e-8, 1)
end)

t.case("the exact gradient serves batches with dropout, and a regularizer's joint mode the shared pass", function()
  local options = with { loss = "cross_entropy", batch = 32, steps = 150, rate = 0.05, schedule = "cosine" }
  local dropping = nn.mlp { 2, 16, 3, seed = 1, dropout = 0.02 }
  t.between(frm.fit(dropping, rings(300), merge(options, { metric_gradient = true })).error, 0, 0.2)
  local pair = { h = nn.sequential { nn.dense(2, 16, { seed = 1 }), frm.tanh }, f = nn.dense(16, 3, { seed = 2 }) }
  local regularizer = frm.regularizers.autoencoder(nn.dense(16, 2, { seed = 3 }))
  local joint = { mode = "joint", regularizer = regularizer, unlabelled = rings(100).x, weight = 0 }
  t.close(slow.flatten(frm.fit(pair, rings(300), merge(options, joint)).f),
    slow.flatten(frm.fit(pair, rings(300), merge(options, { mode = "end_to_end" })).f), 1e-6, 1)
end)

t.case("with random signs for its outputs, a large model's spreads stay near those from each output", function()
  local model = nn.mlp { 200, 250, 10, seed = 1, dtype = "f32" }
  local x = rng:normal({ 960, 200 }, nil, nil, "f32")
  local training = begin(model, frm.dataset { x = x:slice(1, 1, 20), y = frm.range(20) % 10 + 1 },
    { loss = "cross_entropy" })
  local each_output = spreads_of(training, { x = x:slice(1, 1, 950) }) -- just within the budget for that
  local ratios = spreads_of(training, { x = x }) / each_output
  t.between(ratios:log():std():item(), 0.005, 0.15)
  t.between(ratios:mean():item(), 0.85, 1.15)
end)

t.case("a fit that would be slow under the exact metric suggests this one", function()
  local data = frm.dataset { x = rng:normal { 64, 20 }, y = frm.range(64) % 10 + 1 }
  local function note(options)
    local usual = { risk = "frm", loss = "cross_entropy", batch = 8, steps = 1000000 }
    return frm.training(nn.mlp { 20, 40, 10 }, data, merge(usual, options)).solver.note
  end
  t.contains(note {}, 'metric = "kronecker"')
  t.equal(note { steps = 100 }, nil)
  t.equal(note { metric = "hessian" }, nil)
end)

t.case("options that it cannot honour are refused", function()
  local data = rings(10)
  t.fails(function() begin(nn.dense(2, 1), data, { damping = 0 }) end, "Kronecker metric needs damping above 0")
  t.fails(function() begin(nn.dense(2, 1), data, { solver = "dual" }) end, "leave out solver")
end)

t.case("a row's spread hardly depends on whether it is among a small sample of anchors", function()
  local x = rng:normal { 600, 200 } / frm.range(200):sqrt()
  local data = frm.dataset { x = x, y = rng:normal { 600, 1 } }
  local function weights(options)
    return frm.fit(nn.mlp { 200, 1 }, data, with(merge({ steps = 1, rate = 0.1, damping = 1e-3 }, options))).weights
  end
  local ratios = (weights { anchor_batch = 50 } / weights {}):log()
  t.between(ratios:max():item() - ratios:min():item(), 0.1, math.log(10)) -- it is 2,500-fold without shrinking
end)

t.finish()
