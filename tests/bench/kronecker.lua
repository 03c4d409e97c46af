-- The cost of training a classifier by FRM with the Kronecker metric, or by ERM: Adam, f32, all parameters adapted.
-- It prints the processor time of a step, and the peak memory of the process. One renewal of the metric is timed
-- too, and divided among the steps of its period.
--   frmlab run tests/bench/kronecker.lua workload=classes|cnn|resnet18|resnet50 risk=erm|frm --threads 1
local frm = require "frm"

local knobs = frm.knobs {
  { name = "workload", default = "classes", choices = { "classes", "cnn", "resnet18", "resnet50" } },
  { name = "risk", default = "frm", choices = { "erm", "frm" } },
  { name = "steps", default = 128, min = 1, max = 100000 },
  { name = "side", default = 224, min = 32, max = 512 }, -- of a ResNet's images
  { name = "batch", default = 16, min = 1, max = 512 }, -- of a ResNet
  { name = "rows", default = 2048, min = 1, max = 2048 }, -- fewer shorten the run, and its renewal is scaled up
}

local nn, rng = frm.nn, frm.rng(0)
local F32 = { dtype = "f32" }
local STRIDED = { dtype = "f32", stride = 2 }

local function resnet(depth)
  return frm.resnet.new(depth, { classes = 10 }), { knobs.side, knobs.side, 3 }, knobs.batch
end

local WORKLOADS = {
  classes = function() return nn.mlp { 784, 256, 256, 10, activation = "relu", dtype = "f32" }, { 784 }, 128 end,
  cnn = function()
    local layers = {
      nn.conv(3, 32, 3, F32), frm.relu, nn.conv(32, 64, 3, STRIDED), frm.relu, nn.conv(64, 64, 3, STRIDED), frm.relu,
      nn.flatten(), nn.dense(4096, 10, F32),
    }
    return nn.sequential(layers), { 32, 32, 3 }, 64
  end,
  resnet18 = function() return resnet(18) end,
  resnet50 = function() return resnet(50) end,
}

local model, shape, batch = WORKLOADS[knobs.workload]()
local anchors = math.min(math.max(16 * batch, 256), 2048) -- that a renewal takes
local rows = math.min(anchors, knobs.rows)
local x = rng:normal({ rows, table.unpack(shape) }, nil, nil, "f32")
local data = frm.dataset { x = x, y = frm.range(rows) % 10 + 1 }

local training = frm.training(model, data, {
  risk = knobs.risk, metric = "kronecker", loss = "cross_entropy", optimizer = "adam", rate = 1e-4, batch = batch,
  steps = 1000000,
})
local solver, stepper = training.solver, training.solver.stepper

local function seconds_of(work)
  local started = os.clock()
  work()
  return os.clock() - started
end

stepper:advance(1)
local step = seconds_of(function()
  repeat stepper:advance(knobs.steps + 1 - stepper.steps) until stepper.steps > knobs.steps
end) / knobs.steps
local renewal = 0
if solver.renewal then
  solver.steps = solver.renewal.period -- so that it is a full one
  renewal = seconds_of(function() solver:renew_feeds() end) / solver.renewal.period * anchors / rows
end

training:result() -- its passes over the rows count towards the peak
local status <close> = assert(io.open "/proc/self/status")
local peak = tonumber(status:read("a"):match "VmHWM:%s*(%d+)") / 1024
print(("%s %s: %.2f ms a step, of which %.2f for renewals; %.0f MiB"):format(knobs.workload, knobs.risk,
  (step + renewal) * 1e3, renewal * 1e3, peak))
