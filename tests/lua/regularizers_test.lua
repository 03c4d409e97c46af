-- Each built-in regularizer learns what theory says it should.
local frm = require "frm"
local t = require "support.test"

local R, nn = frm.regularizers, frm.nn
local function linear(inputs, outputs)
  return nn.dense(inputs, outputs, { bias = false, seed = inputs * 100 + outputs })
end
local function pretrain(h, regularizer, rows, steps, rate)
  return frm.pretrain(h, regularizer, rows, { steps = steps or 1500, rate = rate or 0.02, schedule = "linear" })
end
local function unit(rows) return rows / rows:norm(2, true) end

local rng = frm.rng(11)
local gaussian = rng:normal { 1024, 6 }:matmul(rng:normal { 6, 6 } * frm.tensor { 1, 0.8, 0.15, 0.15, 0.1,
  0.1 }:unsqueeze(2))
local covariance = gaussian:transpose():matmul(gaussian) / #gaussian
local variances, axes = frm.eigh(covariance)
local principal, minor = axes:slice(2, 5, 6), variances:slice(1, 1, 4):sum():item()

t.case("the auto-encoder finds the principal subspace, with orthonormal matrices if asked", function()
  local found = frm.pretrain(linear(6, 2), R.autoencoder(linear(2, 6), { orthonormal = 0.1 }), gaussian,
    { optimizer = "sgd", steps = 10000, rate = 0.01, schedule = "linear" })
  local w, v = found.h.params.weight, found.g.params.weight
  t.close(w:matmul(v), principal:matmul(principal:transpose()), 0.02, 1)
  t.close(frm.stack { w:transpose():matmul(w), v:matmul(v:transpose()) }, frm.stack { frm.eye(2), frm.eye(2) }, 0.01, 1)
  t.close(found.loss, minor, 0.01, 0)
end)

t.case("the denoising auto-encoder finds the Wiener filter", function()
  local found = pretrain(linear(6, 6), R.denoising(linear(6, 6), { noise = 0.5 }), gaussian, 3000)
  t.close(found.h.params.weight:matmul(found.g.params.weight), frm.solve(covariance + frm.eye(6) * 0.25, covariance),
    0.02, 1)
end)

t.case("the masked regularizer finds the regression of the hidden inputs on the others", function()
  local found = pretrain(linear(6, 3), R.masked(linear(3, 1), { columns = { 1 } }), gaussian, 4000)
  local regression = frm.fit(linear(5, 1), frm.dataset { x = gaussian:slice(2, 2), y = gaussian:column(1) })
  t.close(found.loss, regression.error, 0.02, 0)
  t.equal(found.h.params.weight[1][1]:item(), linear(6, 3).params.weight[1][1]:item())
end)

t.case("random masks score only what is hidden, so copying earns nothing", function()
  local copy = linear(6, 6):with { weight = frm.eye(6) }
  t.close(R.masked(copy, { share = 0.5 }):evaluate(copy, frm.ones { 12800, 6 }), 3, 0.02)
  t.close(R.masked(copy:with { weight = frm.zeros { 6, 6 } }):evaluate(copy, frm.ones { 12800, 6 }), 1.5, 0.02)
  local twins = rng:normal { 1024, 1 }:broadcast { 1024, 2 }
  local found = pretrain(linear(2, 2), R.masked(linear(2, 2), { share = 0.5 }), twins)
  t.close(found.g(found.h { { 1, 0 } })[1][2], 1, 0.01)
end)

t.case("a linear variational auto-encoder reaches the likelihood of probabilistic PCA", function()
  local found = pretrain(linear(6, 2), R.variational(linear(2, 6), nn.dense(6, 2, { seed = 1, gain = 0.1 }),
    { deviation = 0.5 }),
    gaussian, 4000)
  local modelled = frm.concat { frm.full({ 4 }, 0.25), variances:slice(1, 5) }
  t.close(found.loss, ((modelled * 2 * math.pi):log() + variances / modelled):sum() / 2, 0.015)
end)

local planted = unit(rng:normal { 12, 16 })
local codes = rng:uniform({ 2048, 2 }, 1, 2):scatter(rng:uniform { 2048, 12 }:argsort(2):slice(2, 1, 2), 2, 12)
local mixtures = codes:matmul(planted)
local function recovery(atoms) return planted:matmul(unit(atoms):transpose()):abs():max(2):min():item() end

t.case("the sparse auto-encoder finds a planted dictionary, and its atoms stay bounded", function()
  local h = nn.sequential { nn.mlp { 16, 64, 24, activation = "relu", seed = 1 }, frm.relu }
  local atoms = pretrain(h, R.sparse(linear(24, 16), { penalty = 0.3 }), mixtures, 2000, 0.01).g.params.weight
  t.between(recovery(atoms), 0.97, 1 + 1e-9)
  t.between(atoms:norm(2):max():item(), 0.99, 1 + 1e-9)
end)

t.case("matching pursuit is exact for orthonormal atoms, and stops where the gain is at most the penalty", function()
  local h = nn.pursuit(4, 4, { most = 3, penalty = 0.25 }):with { atoms = frm.eye(4) }
  t.close(h { { 3, -0.6, 0.4, 0 }, { 1, 2, -3, 4 }, { 0.5, 0, 0, 0 } },
    { { 3, -0.6, 0, 0 }, { 0, 2, -3, 4 }, { 0, 0, 0, 0 } }, 1e-8, 1)
  t.close(R.dictionary(h):evaluate(h, { { 3, -0.6, 0.4, 0 } }), 0.16 + 0.5, 1e-8)
  local slanted = nn.pursuit(2, 2):with { atoms = { { 1, 0 }, { 0.6, 0.8 } } }
  t.close(slanted { { 1.2, 1.6 }, { 2.6, 0.8 } }, { { 0, 2 }, { 2, 1 } }, 1e-8, 1)
end)

t.case("one dictionary, and two, find the planted one", function()
  local h = nn.pursuit(16, 24, { most = 2, penalty = 0.1, seed = 1 })
  local atoms = pretrain(h, R.dictionary(h), mixtures, 600, 0.05).h.params.atoms
  t.between(recovery(atoms), 0.98, 1 + 1e-9)
  t.close(atoms:norm(2), frm.ones { 24 }, 1e-9)
  local both = pretrain(h, R.two_dictionaries(h), mixtures, 1000, 0.05)
  t.between(math.min(recovery(both.h.params.atoms), recovery(both.g.atoms)), 0.98, 1 + 1e-9)
end)

t.case("triplets separate classes that the inputs' own distances hide, and the margin stops at its bound", function()
  local function draw(classes)
    return frm.concat({ frm.eye(3):take(classes) + rng:normal({ #classes, 3 }, 0, 0.1),
      rng:normal({ #classes, 5 }, 0, 2) }, 2)
  end
  local classes = rng:integers({ 600 }, 1, 3)
  local others = classes + rng:integers({ 600 }, 1, 2)
  local found = pretrain(nn.dense(8, 2, { seed = 1 }), R.triplet { margin = 1.5, least = 1 },
    frm.stack({ draw(classes), draw(classes), draw(others:gt(3):where(others - 3, others)) }, 2))
  local function agreement(points)
    return classes:take((frm.space.distances(points) + frm.eye(600) * 1e9):argmin(2)):eq(classes):mean():item()
  end
  local fresh = draw(classes)
  t.between(agreement(fresh), 0, 0.8)
  t.between(agreement(found.h(fresh)), 0.99, 1)
  t.equal(found.g.margin:item(), 1)
end)

t.case("with f at its bound, the L_2 and L_1 penalties shrink as ridge and the lasso do", function()
  local data = frm.dataset { x = { 1, -1 }, y = { 3, -3 } }
  for p, code in pairs { (6 * 2 - 1) / 8, 3 * 2 / (4 + 1) } do -- least of (2 code - 3)^2 + |code|^p
    local fit = frm.fit({ h = linear(1, 1):with { weight = { 1 } }, f = linear(1, 1):with { weight = { 1 } } }, data,
      { regularizer = R.lp { p = p, bound = 2 }, unlabelled = data, mode = "joint", rate = 0.03, schedule = "linear" })
    t.close({ fit.params.h.weight:item(), fit.params.f.weight:item() }, { code, 2 }, 1e-3)
  end
end)

local BITS = { { 1, 0, 1 }, { 0, 0, 1 }, { 1, 1, 0 } }
local STATES = { { 0, 0 }, { 1, 0 }, { 0, 1 }, { 1, 1 } }

local function chance(bits, logits)
  local on = logits:sigmoid()
  return frm.tensor(bits):where(on, 1 - on):log():sum():exp()
end
local function encodes(p, row, z) return chance(z, frm.matmul({ BITS[row] }, p.weight):flatten() + p.bias) end
local function decodes(weight, bias, row, z) return chance(BITS[row], (weight * z):sum(2) + bias) end

t.case("the RBM's loss matches enumeration, with one matrix or two", function()
  local h = nn.rbm(3, 2, { seed = 5, gain = 2 }):with { bias = { 0.3, -0.5 } }
  local bias, other = frm.tensor { 0.2, -0.1, 0.4 }, rng:normal { 3, 2 }
  for eta, weight in pairs { [0] = h.params.weight, [0.5] = other } do
    local expected = (weight - h.params.weight):square():sum() * eta
    for i = 1, 3 do
      local total = 0
      for _, z in ipairs(STATES) do
        total = total + (encodes(h.params, i % 3 + 1, z) + encodes(h.params, (i + 1) % 3 + 1, z)) / 2 * decodes(weight,
          bias, i, z)
      end
      expected = expected - total:log() / 3
    end
    t.close(R.rbm(h, { eta = eta > 0 and eta or nil }):evaluate(h, BITS,
      { g = { bias = bias, weight = eta > 0 and other or nil } }),
      expected, 1e-10)
  end
end)

t.case("the RBM's sampled gradient is that of the sampled loss's expectation", function()
  local h = nn.rbm(3, 2, { seed = 5, gain = 2 })
  local regularizer = R.rbm(h, { sample = true })
  local exact = frm.grad(function(p)
    local total = 0
    for pick = 0, 63 do
      local z, probability, loss = { STATES[pick % 4 + 1], STATES[pick // 4 % 4 + 1], STATES[pick // 16 + 1] }, 1, 0
      for i = 1, 3 do
        probability = probability * encodes(p, i, z[i])
        loss = loss - ((decodes(p.weight, 0, i, z[i % 3 + 1]) + decodes(p.weight, 0, i,
          z[(i + 1) % 3 + 1])) / 2):log() / 3
      end
      total = total + probability * loss
    end
    return total
  end)(h.params)
  local steps, rate = 40000, 1e-9 -- so slow that the distance travelled is the sum of the gradients
  local moved = frm.pretrain(h, regularizer, BITS,
    { optimizer = "sgd", momentum = 0, rate = rate, steps = steps }).h.params
  t.between(exact.bias:abs():max():item(), 0.03, 1) -- only the score reaches the bias
  for _, name in ipairs { "weight", "bias" } do
    t.close((h.params[name] - moved[name]) / (steps * rate), exact[name], 0.004, 1)
  end
end)

t.case("the RBM nears the entropy of two noisy patterns, by enumeration and by draws", function()
  local patterns = frm.tensor { { 1, 1, 1, 1, 0, 0, 0, 0 }, { 0, 0, 0, 0, 1, 1, 1, 1 } }:take(rng:integers({ 1024 }, 1,
    2))
  local rows = (patterns - rng:bernoulli({ 1024, 8 }, 0.05)):abs()
  local entropy = math.log(2) - 8 * (0.05 * math.log(0.05) + 0.95 * math.log(0.95))
  for _, units in ipairs { 2, 13 } do
    local h = nn.rbm(8, units, { seed = 1 })
    t.close(pretrain(h, R.rbm(h), rows, 500, 0.1).loss, entropy, 0.08)
  end
end)

t.case("misuse is explained", function()
  t.fails(function() R.lp { p = 0.5 } end, "regularizers_test.lua:", "p must be at least 1")
  t.fails(function() R.triplet { margin = 0 } end, "above 0")
  t.fails(function() R.dictionary(linear(2, 2)) end, "frm.nn.pursuit")
  t.fails(function() R.rbm(linear(2, 2)) end, "frm.nn.rbm")
  t.fails(function() R.autoencoder() end, "the decoder is missing")
  t.fails(function() pretrain(linear(6, 2), R.triplet(), gaussian) end, "regularizers_test.lua:", "must be triples")
  t.fails(function() pretrain(linear(6, 2), R.autoencoder(linear(2, 5)), gaussian) end, "regularizers_test.lua:",
    "[128, 5]")
  t.fails(function() pretrain(linear(6, 2), R.masked(linear(2, 1)), gaussian) end, "[128, 1]", "[128, 6]")
  t.fails(function() pretrain(linear(6, 2), R.masked(linear(2, 1), { columns = { 7 } }), gaussian) end, "7")
end)

t.finish()
