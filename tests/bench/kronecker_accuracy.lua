-- How near the Kronecker spreads of a classifier's margins come to the exact ones, on MNIST at 14 by 14 pixels.
-- The network is first trained by ERM. The rows are test images, and the anchors are training images.
--   frmlab run tests/bench/kronecker_accuracy.lua network=dense|cnn
local frm = require "frm"
local spreads = require "frm.risk.spreads"

local knobs = frm.knobs {
  { name = "network", default = "dense", choices = { "dense", "cnn" } },
  { name = "anchors", default = 4000, min = 10, max = 60000 },
  { name = "steps", default = 2000, min = 1, max = 100000 },
  { name = "activation", default = "tanh", choices = { "tanh", "relu" } },
}

local nn, activation = frm.nn, frm[knobs.activation]
local function digits(part, rows)
  local images = frm.data.images("mnist", { part = part, rows = rows })
  return frm.dataset { x = nn.mean_pool(2)(images.x), y = images.y }
end
local train, test = digits("train", knobs.anchors), digits("test", 1000)

local NETWORKS = {
  dense = { nn.flatten(), nn.mlp { 196, 16, 16, 10, activation = knobs.activation } },
  cnn = {
    nn.conv(1, 16, 3, { stride = 2 }), activation, nn.conv(16, 12, 3, { stride = 2 }), activation,
    nn.flatten(), nn.dense(192, 10),
  },
}
local steps = { loss = "cross_entropy", batch = 64, steps = knobs.steps, rate = 0.003, quiet = true }
local trained = frm.fit(nn.sequential(NETWORKS[knobs.network]), train, steps)
print(("%s: test error %.3f"):format(knobs.network, trained:evaluate(test)))

local function spreads_under(options, anchors)
  local chosen = frm.lists.merge(steps, { risk = "frm", damping = 0.1, batch = 8 }, options)
  local training = frm.training(trained.model, test:take(frm.range(16)), chosen)
  local problem, dtype = training.problem, trained.model.dtype
  local rows = { x = test.x:astype(dtype), y = test.y:astype(dtype) }
  local anchor_rows = { x = train.x:slice(1, 1, anchors):astype(dtype) }
  return spreads.against(problem, problem.start, rows, anchor_rows).matrix:flatten():astype "f64"
end

local function standard_ranks(values)
  local ranks = values:argsort():argsort()
  return (ranks - ranks:mean()) / (ranks - ranks:mean()):norm()
end

local exact = spreads_under({ solver = "primal" }, #train)
print "                        rank correlation   deviation of the log ratio   mean ratio"
local function report(name, values)
  local correlation = (standard_ranks(values) * standard_ranks(exact)):sum():item()
  local ratios = values / exact
  print(("%-24s%16.3f%29.2f%13.2f"):format(name, correlation, ratios:log():std():item(), ratios:mean():item()))
end
report("Kronecker", spreads_under({ metric = "kronecker" }, #train))
report("Kronecker, 256 anchors", spreads_under({ metric = "kronecker" }, 256))
report("exact, 128 anchors", spreads_under({ solver = "dual" }, 128))
report("identity", spreads_under({ metric = "identity" }, 8))
