-- The time of one Adam step of a tanh network in f32, in microseconds. For FRM: the exact gradient,
-- damping 1, and anchors apart from the batch.
--   frmlab run tests/bench/step.lua workload=small|large risk=erm|frm
local frm = require "frm"

local knobs = frm.knobs {
  { name = "workload", default = "small", choices = { "small", "large" } },
  { name = "risk", default = "frm", choices = { "erm", "frm" } },
  { name = "solver", default = "auto", choices = { "auto", "primal", "dual", "cg" } },
  { name = "seconds", default = 0.5, min = 0.01, max = 100 },
}

local WORKLOADS = { small = { 4, 32, 32, 1, rows = 64 }, large = { 784, 256, 256, 1, rows = 128 } }
local clock = require("frm.core").clock

local workload, rng = WORKLOADS[knobs.workload], frm.rng(0)
local model = frm.nn.mlp { dtype = "f32", table.unpack(workload) }
local shape = { workload.rows, workload[1] }
local data = frm.dataset { x = rng:normal(shape), y = rng:normal { workload.rows, 1 } }
local anchors = rng:normal(shape)

-- Tracing and compiling are left out; everything that a user's loop pays for is in.
local function time(steps)
  local training = frm.training(model, data, {
    risk = knobs.risk, solver = knobs.solver, anchors = anchors, damping = 1, metric_gradient = true, cg_steps = 20,
    optimizer = "adam", rate = 1e-4, steps = steps,
  })
  collectgarbage()
  local started = clock()
  repeat until training:advance()
  return (clock() - started) / steps
end

local steps = math.max(1, math.min(2000, math.floor(knobs.seconds / time(5))))
print(("%.0f"):format(math.min(time(steps), time(steps), time(steps)) * 1e6))
