-- Fine-tuning a network that was trained on ImageNet, on a few hundred of CIFAR-10's pictures.
local frm = require "frm"

local task = { RISKS = { "erm", "frm" }, NETWORK = "timm/resnet18.a1_in1k", CLASSES = 10 }

task.RATES = { erm = 2e-4, frm = 2e-4 } -- as size=paper found them

local LABELS, TESTED, STEPS, BATCH = 320, 1000, 60, 16
local SIDE = 96 -- to which the pictures are enlarged
local POOL, HELD = 3000, 1000 -- of the first training batch: to train on, and to choose the rates
local HEAD_PACE = 10
local ROWS_AT_ONCE = 50

---Adam moves every weight about as fast, and the new layer has much further to go. Enlarging its inputs has the
---effect of giving it a higher rate.
---@param name string
---@param side integer
---@param rng Rng
---@return Model network with a new last layer
function task.network(name, side, rng)
  local body = frm.resnet.load(name, { head = false, size = side })
  local features = body(frm.zeros { 1, 1, 1, 3 }):size()
  local head = frm.nn.dense(features, task.CLASSES, { gain = 0.1 / HEAD_PACE, seed = rng:child "head" })
  return frm.nn.sequential { body, function(x) return x * HEAD_PACE end, head }
end

---@param network Model
---@param labelled Dataset
---@param options { risk: string, rate: number, steps: integer, rng: Rng }
---@return Training
function task.training(network, labelled, options)
  return frm.training(network, labelled, {
    risk = options.risk, metric = "kronecker", loss = "cross_entropy", optimizer = "adam", rate = options.rate,
    batch = BATCH, steps = options.steps, schedule = "cosine", warmup = options.steps // 10,
    seed = options.rng:child("batches"):integers({ 1 }, 1, 1 << 30):item(),
  })
end

---@param network Model
---@param data Dataset
---@return Tensor right 1 for each picture that it names rightly
function task.marks(network, data)
  local guess = frm.compile(function(model, x) return model(x):argmax(2, true) end)
  local guesses = frm.in_parts(data.x, ROWS_AT_ONCE, function(part) return guess(network, part) end)
  return guesses:eq(data.y):flatten()
end

---Both methods get the same pictures, the same new head and the same batches.
---@param name string of the network
---@param point { risk: string, rate: number, searching?: boolean }
---@param rng Rng
---@return { error: number } percent
function task.trial(name, point, rng)
  local known = frm.data.images("cifar10", { rows = POOL + HELD })
  local unseen = point.searching and known:take(frm.range(POOL + 1, POOL + HELD))
    or frm.data.images("cifar10", { part = "test", rows = TESTED })
  local labelled = known:take(rng:child("labelled"):permutation(POOL):slice(1, 1, LABELS))
  local training = task.training(task.network(name, SIDE, rng), labelled,
    { risk = point.risk, rate = point.rate, steps = STEPS, rng = rng })
  repeat until training:advance()
  return { error = 100 - 100 * task.marks(training:model(), unseen):mean():item() }
end

return task
