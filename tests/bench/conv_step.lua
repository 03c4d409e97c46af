-- The processor time of one Adam step of ERM on a convolutional network in f32, in microseconds.
-- conv_peers.py has the same networks, and tests/bench/ratios compares them.
--   frmlab run tests/bench/conv_step.lua workload=cnn|resnet18|resnet18-32 [clock=wall]
local core = require "frm.core"
local frm = require "frm"

local nn = frm.nn
local knobs = frm.knobs {
  { name = "workload", default = "cnn", choices = { "cnn", "resnet18", "resnet18-32" } },
  { name = "clock", default = "processor", choices = { "processor", "wall" } },
  { name = "seconds", default = 0.5, min = 0.01, max = 100 },
}

local function cnn()
  return nn.sequential {
    nn.conv(3, 32, 3), frm.relu, nn.conv(32, 64, 3, { stride = 2 }), frm.relu, nn.conv(64, 64, 3, { stride = 2 }),
    frm.relu, nn.flatten(), nn.dense(4096, 10), dtype = "f32",
  }
end

local function resnet18()
  return frm.resnet.new(18, { classes = 10 })
end

local WORKLOADS = {
  cnn = { build = cnn, rows = 64, side = 32 },
  resnet18 = { build = resnet18, rows = 16, side = 224 },
  ["resnet18-32"] = { build = resnet18, rows = 16, side = 32 },
}

local workload, rng = WORKLOADS[knobs.workload], frm.rng(0)
local clock = knobs.clock == "wall" and core.clock or os.clock
local data = frm.dataset {
  x = rng:normal({ workload.rows, workload.side, workload.side, 3 }, 0, 1, "f32"),
  y = (rng:uniform { workload.rows } * 10):ceil(),
}
local training = frm.training(workload.build(), data, {
  risk = "erm", loss = "cross_entropy", optimizer = "adam", rate = 1e-4, steps = 1000000,
})

-- Tracing and compiling are left out; everything that a user's loop pays for is in.
local function time(steps)
  local started = clock()
  for _ = 1, steps do training:advance(1) end
  return (clock() - started) / steps
end

time(1)
local steps = math.max(1, math.floor(knobs.seconds / time(1)))
print(("%.0f"):format(math.min(time(steps), time(steps), time(steps)) * 1e6))
