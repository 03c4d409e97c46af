-- FRM on a network of 1,281 parameters: time against rows, and the test error of the default metric against the
-- exact one and against a sample of 128 anchors.
--
--     build/frmlab run tests/bench/landmarks.lua
local frm = require "frm"

local SEEDS = 6
local TEST_ROWS = 4000
local PEERS = {
  { name = "exact", rows = 2000, options = { solver = "primal" } },
  { name = "128 anchors", rows = 8000, options = { solver = "dual", anchor_batch = 128 } },
}

local network = frm.nn.mlp { 5, 32, 32, 1 }

local function draw(teacher, rows, noise, rng)
  local x = rng:normal { rows, 5 }
  if noise == "offset" then
    local truth = teacher(x)
    return frm.dataset { x = x, y = truth + rng:normal { rows, 1 } * 0.3 * truth:std() }, truth
  end
  x = x * rng:normal({ rows, 1 }, 0, 0.6):exp()
  local own = frm.map_params(teacher, function(v) return v + rng:normal { rows, table.unpack(v:shape()) } * 0.05 end)
  return frm.dataset { x = x, y = teacher:per_row(x, own) }, teacher(x)
end

local function new_teacher(rng)
  return network:with(frm.map_params(network, function(v) return rng:normal(v:shape()) * 0.3 end))
end

local function fit(data, options)
  local started = os.clock()
  local fitted = frm.fit(network, data, frm.lists.merge({ risk = "frm", steps = 100, quiet = true }, options))
  return fitted, os.clock() - started
end

for _, rows in ipairs { 500, 1000, 2000, 4000, 6000, 8000, 16000 } do
  local rng = frm.rng(1)
  local data = draw(new_teacher(rng), rows, "offset", rng)
  local _, seconds = fit(data, {})
  local _, plain = fit(data, { risk = "erm" })
  print(("%5d rows: %.2f s, %.1f times ERM's"):format(rows, seconds, seconds / plain))
end

for _, peer in ipairs(PEERS) do
  for _, noise in ipairs { "offset", "parameters" } do
    local ratios, own_seconds, peer_seconds = {}, 0, 0
    for seed = 1, SEEDS do
      local rng = frm.rng(seed)
      local teacher = new_teacher(rng)
      local data = draw(teacher, peer.rows, noise, rng)
      local test, truth = draw(teacher, TEST_ROWS, noise, rng)
      local own, seconds = fit(data, { seed = seed })
      local other, other_seconds = fit(data, frm.lists.merge(peer.options, { seed = seed }))
      ratios[seed] = (frm.mse(own:predict(test.x), truth) / frm.mse(other:predict(test.x), truth)):item()
      own_seconds = own_seconds + seconds
      peer_seconds = peer_seconds + other_seconds
    end
    ratios = frm.tensor(ratios)
    print(("%d rows, noise in the %s, against %s: error %.2f (%.2f to %.2f), time %.2f"):format(peer.rows, noise,
      peer.name, ratios:log():mean():exp():item(), ratios:min():item(), ratios:max():item(),
      own_seconds / peer_seconds))
    io.stdout:flush()
  end
end
