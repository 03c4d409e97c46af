-- Exact FRM with its defaults, with Jacobians that stay sums over positions, or that are formed for every row.
-- It prints the processor time of a short fit, the peak memory, and the risk, which the two must share.
--   frmlab run tests/bench/positions.lua workload=embedding|convolution formed=true|false --threads 1
local frm = require "frm"

local knobs = frm.knobs {
  { name = "workload", default = "embedding", choices = { "embedding", "convolution" } },
  { name = "formed", default = false },
}
if knobs.formed then require("frm.risk.positions").factor = function() return nil end end

local nn, rng, rows = frm.nn, frm.rng(0), 256
local F32 = { dtype = "f32" }
local layers, x
if knobs.workload == "embedding" then -- 16 words of 5,000
  layers = { nn.embedding(5000, 32, F32), frm.tanh, nn.flatten(), nn.dense(512, 4, F32) }
  x = rng:integers({ rows, 16 }, 1, 5000)
else -- as late in a network: many channels at few places
  layers = { nn.conv(128, 128, 3, F32), frm.relu, nn.flatten(), nn.dense(2048, 4, F32) }
  x = rng:normal { rows, 4, 4, 128 }
end

local started = os.clock()
local fit = frm.fit(nn.sequential(layers), frm.dataset { x = x, y = frm.range(rows) % 4 + 1 },
  { risk = "frm", loss = "cross_entropy", batch = 32, steps = 10, rate = 1e-4, quiet = true })
local status <close> = assert(io.open "/proc/self/status")
local peak = tonumber(status:read("a"):match "VmHWM:%s*(%d+)") / 1024
print(("%s: %.2f s, %.0f MiB, %s solver, risk %.5f"):format(knobs.workload, os.clock() - started, peak, fit.solver,
  fit.value))
