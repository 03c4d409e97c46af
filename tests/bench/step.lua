-- The time of one Adam step of a dense network in f32, in microseconds. For FRM: the exact gradient,
-- damping 1, and anchors apart from the batch.
--   frmlab run tests/bench/step.lua workload=small|large|classes risk=erm|frm [clock=processor]
local frm = require "frm"

local knobs = frm.knobs {
  { name = "workload", default = "small", choices = { "small", "large", "classes" } },
  { name = "risk", default = "frm", choices = { "erm", "frm" } },
  { name = "solver", default = "auto", choices = { "auto", "primal", "dual", "cg" } },
  { name = "clock", default = "wall", choices = { "wall", "processor" } },
  { name = "seconds", default = 0.5, min = 0.01, max = 100 },
}

local WORKLOADS = {
  small = { 4, 32, 32, 1, rows = 64, activation = "tanh" },
  large = { 784, 256, 256, 1, rows = 128, activation = "tanh" },
  classes = { 784, 256, 256, 10, rows = 128, activation = "relu", loss = "cross_entropy" },
}
local clock = knobs.clock == "wall" and require("frm.core").clock or os.clock

local workload, rng = WORKLOADS[knobs.workload], frm.rng(0)
local model = frm.nn.mlp { dtype = "f32", activation = workload.activation, table.unpack(workload) }
local shape = { workload.rows, workload[1] }
local x = rng:normal(shape)
local y = workload.loss and (10 * rng:uniform { workload.rows }):ceil() or rng:normal { workload.rows, 1 }
local data, anchors = frm.dataset { x = x, y = y }, rng:normal(shape)

-- Tracing and compiling are left out; everything that a user's loop pays for is in.
local function time(steps)
  local training = frm.training(model, data, {
    risk = knobs.risk, solver = knobs.solver, anchors = anchors, damping = 1, metric_gradient = true, cg_steps = 20,
    loss = workload.loss, optimizer = "adam", rate = 1e-4, steps = steps,
  })
  collectgarbage()
  local started = clock()
  repeat until training:advance()
  return (clock() - started) / steps
end

local steps = math.max(1, math.min(2000, math.floor(knobs.seconds / time(5))))
print(("%.1f"):format(math.min(time(steps), time(steps), time(steps)) * 1e6))
