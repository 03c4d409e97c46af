-- Why does the auto-encoder save more with 200 inputs than with 100? Nearly all of the saving is the end-to-end
-- network's error, so that is measured here, in pairs: both sizes get the same rows, less the faint inputs past 100.
--
--     frmlab run tests/bench/saving_with_d.lua
local frm = require "frm"

local R = 30
local CASES = {
  base = { d = 100, gain = 1 },
  ["200 inputs"] = { d = 200, gain = 1 },
  ["200 inputs, with the faint ones at 0"] = { d = 200, gain = 1, is_silent = true },
  ["200 inputs, and starting weights as large as with 100"] = { d = 200, gain = math.sqrt(2) },
}

local function trial(point, rng)
  local case = CASES[point.case]
  local world = frm.data.quadratic { d = 200, r = R, seed = rng }
  local function sample(rows, name)
    local data = world:sample(rows, rng:child(name))
    local components = data.x:matmul(world.basis:transpose()):slice(2, 1, case.d)
    if case.is_silent then components = components:slice(2, 1, R):pad(2, 0, case.d - R) end
    return frm.dataset { x = components, y = data.y }
  end
  local function dense(name, inputs, outputs, gain)
    local options = { bias = false, init = "uniform", gain = gain, dtype = "f32", seed = rng:child(name) }
    return frm.nn.dense(inputs, outputs, options)
  end
  local network = frm.nn.sequential { dense("w", case.d, R, case.gain), frm.square, dense("a", R, 1) }
  local fit = frm.fit(network, sample(300, "labelled"),
    { optimizer = "sgd", steps = 10000, batch = 100, clip = 1, schedule = "linear", rate = 0.03, quiet = true })
  return { error = math.log(fit:evaluate(sample(1000, "unseen"))) }
end

local names = frm.lists.keys(CASES)
local sweep = frm.sweep({ name = "saving with d", seeds = 14, grid = { case = names }, trial = trial }):run()
for _, name in ipairs(names) do
  if name ~= "base" then
    local ratio = frm.experiment.arms.exponential(sweep:difference("error", { case = name }, { case = "base" }))
    print(("%s: %s times the error with 100"):format(name, frm.experiment.claims.describe(ratio)))
  end
end
