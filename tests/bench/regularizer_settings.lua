-- Which regularizers were set badly for the strokes, and which do not suit them? Each tries its own settings, the rate
-- of its pre-training and the rate on the labels. The draws are this search's own, so the scene's are never seen.
--
--     LUA_PATH='scenes/?.lua' frmlab run tests/bench/regularizer_settings.lua
local frm = require "frm"
local networks = require "regularizers.networks"
local strokes = require "regularizers.strokes"
local task = require "regularizers.task"

local SEEDS = 8
local LABELS = 8
local FLIPS = 0.15
local PRETRAINING_RATES = { 0.001, 0.003, 0.01, 0.03, 0.1, 0.3 }
local WEIGHTS = { 1e-4, 0.001, 0.01, 0.1, 1 }
local RATES = { 1e-5, 1e-4, 1e-3, 1e-2, 1e-1 }
local PURSUITS = { {}, { most = 2, penalty = 0.5 }, { most = 2, penalty = 1.5 }, { most = 1 } }
local OPTIONS = { -- the first of each are its defaults, but that the rbm's exact sum would be slow
  autoencoder = { {} },
  denoising = { {}, { noise = 0.5 }, { noise = 1 } },
  sparse = { {}, { penalty = 0.5 }, { penalty = 1 }, { penalty = 2 } },
  masked = { {}, { share = 0.5 }, { share = 0.75 } },
  variational = { {}, { deviation = 0.4 }, { deviation = 0.3 }, { deviation = 0.15 } },
  triplet = { {}, { margin = 1 }, { margin = 2 } },
  dictionary = PURSUITS,
  two_dictionaries = PURSUITS,
  lp = { {}, { p = 1 } },
  rbm = { { sample = true } },
}

local candidates = {}
for _, name in ipairs(networks.NAMES) do
  for i, options in ipairs(OPTIONS[name]) do
    for _, value in ipairs(name == "lp" and WEIGHTS or PRETRAINING_RATES) do
      local setting = { options = options, [name == "lp" and "weight" or "pretraining_rate"] = value }
      table.insert(candidates, { name = name, setting = setting, has_defaults = i == 1 })
    end
  end
end

local function accuracies(candidate, rng)
  local pictures = strokes.task(candidate.setting, FLIPS)
  local models, regularizing = task.pose(pictures, { regularizer = candidate.name, arm = "regularized" }, rng)
  local options = { loss = "cross_entropy", steps = task.STEPS, schedule = "linear", quiet = true }
  if candidate.name == "lp" then
    options = frm.lists.merge(options, frm.lists.merge(regularizing, { mode = "joint", weight = pictures.weight }))
  else
    models.h = frm.pretrain(models.h, regularizing.regularizer, regularizing.unlabelled, regularizing.pretrain).h
  end
  local labelled = pictures.sample(LABELS, rng:child "labelled")
  local unseen = task.test_rows(pictures, rng)
  local found = {}
  for _, rate in ipairs(RATES) do
    local fit = frm.fit(models, labelled, frm.lists.merge(options, { rate = rate }))
    found[tostring(rate)] = 100 - 100 * fit:evaluate(unseen)
  end
  return found
end

local sweep = frm.sweep({
  name = "regularizer settings", seeds = SEEDS, grid = { candidate = frm.range(#candidates):totable() },
  trial = function(point, rng) return accuracies(candidates[point.candidate], rng) end,
}):run()

local best, best_with_defaults = {}, {}
for i, candidate in ipairs(candidates) do
  for _, rate in ipairs(RATES) do
    local accuracy = sweep:mean(tostring(rate), { candidate = i }).mean
    local name = candidate.name
    if not best[name] or accuracy > best[name].accuracy then
      best[name] = { accuracy = accuracy, setting = candidate.setting }
    end
    if candidate.has_defaults then best_with_defaults[name] = math.max(best_with_defaults[name] or 0, accuracy) end
  end
end

local rows = { { "regularizer", "% right with its defaults", "at best", "with" } }
for _, name in ipairs(networks.NAMES) do
  local setting = frm.json.encode(best[name].setting):gsub("%s+", " ")
  table.insert(rows, { name, ("%.1f"):format(best_with_defaults[name]), ("%.1f"):format(best[name].accuracy), setting })
end
print(frm.text.table(rows, "lrrl"))
