-- The comparison over all variations and sizes of code: its sweep, its panes, and the paper's claims.
local frm = require "frm"
local task = require "vae.task"
local vae = require "vae.network"

local claims = frm.experiment.claims
local map = frm.lists.map

local VARIATIONS = { "plain", "colour", "shift", "both" }
local RISKS = { "erm", "frm" }
local LATENTS = { 2, 4, 8 }
local SIZES = {
  small = { seeds = 1, steps = 800, rows = 8000 },
  paper = {
    seeds = 5, steps = 1500, rows = 22000,
    search = { seeds = 1, rates = { 0.001, 0.003, 0.01, 0.03 }, at = { latent = 4 } },
  },
}

-- The paper says only "small" and "large". These are the points of accuracy that a gain must exceed to be so.
local SMALL_GAIN = 0
local LARGE_GAIN = 5

local comparison = { VARIATIONS = VARIATIONS, LATENTS = LATENTS }

---@param run Run
function comparison.setup(run)
  local size = SIZES[run.knobs.size]
  run.source = frm.panes.image_source "mnist"
  run.digits = run:keep("digits", { run.source.name, size.rows }, function()
    return task.digits(run.source, size.rows)
  end)
  run.tuning = frm.experiment.tuning {
    name = "vae", seeds = size.seeds, search = size.search, inputs = run.source.name,
    grid = { variation = VARIATIONS, latent = LATENTS, risk = RISKS },
    stored = function(point) return task.stored_rate(point.variation) end,
    stored_for = { data = "mnist" },
    settings = { data = run.source.name },
    trial = function(point, rng) return task.trial(run.digits, size.steps, point, rng) end,
  }
  run.sweep = run.tuning.sweep
end

---@param run Run
---@param variation string
---@param risk string
---@return Summary[] accuracies along the sizes of the code
local function accuracies(run, variation, risk)
  return map(LATENTS, function(latent)
    return run.sweep:mean("accuracy", { variation = variation, latent = latent, risk = risk })
  end)
end

---@param run Run
---@param variation string
---@param latent integer
---@return Summary points of accuracy that FRM gains
local function gain(run, variation, latent)
  return run.sweep:difference("accuracy", { variation = variation, latent = latent, risk = "frm" }, { risk = "erm" })
end

---@param run Run
---@param variation string
---@return Figure
function comparison.draw_accuracy(run, variation)
  local figure = frm.figure {
    title = "Accuracy", note = ("%s, %s"):format(run.source.title, variation),
    x = { label = "numbers in the code", min = LATENTS[1], max = LATENTS[#LATENTS] },
    y = { label = "% of digits read rightly", min = 0, max = 100 },
  }
  for _, risk in ipairs(RISKS) do
    claims.draw(figure, LATENTS, accuracies(run, variation, risk), { color = risk, label = frm.text.risk(risk) })
  end
  return frm.panes.progress(figure, run.tuning)
end

---Until both of its trials have finished, it shows the live run's copies.
---@param run Run
---@return Figure
function comparison.draw_reconstructions(run)
  local variation, latent = run.knobs.variation, run.knobs.latent
  local made = {}
  for _, risk in ipairs(RISKS) do
    made[risk] = run.sweep:values("pictures", { variation = variation, latent = latent, risk = risk })[1]
  end
  local description = { title = "Reconstructions", rows = { "data", "ERM", "FRM" } }
  local rows
  if made.erm and made.frm then
    description.note = ("%s, code of %d"):format(variation, latent)
    rows = map({ made.erm[1], made.erm[2], made.frm[2] }, function(levels)
      return frm.tensor(levels, "f32") / task.PICTURE_LEVELS
    end)
  else
    description.note = "the live run's"
    local live = run.live
    rows = { live.images:slice(1, 1, task.SHOWN), live:copies("erm", task.SHOWN), live:copies("frm", task.SHOWN) }
  end
  return frm.panes.pictures(description, map(rows, vae.channels_last))
end

---@param run Run
---@return table results accuracies by variation and risk, along the sizes of the code
function comparison.results(run)
  run.source.require_files()
  local found = { data = run.source.name, latents = LATENTS }
  for _, variation in ipairs(VARIATIONS) do
    found[variation] = {}
    for _, risk in ipairs(RISKS) do
      found[variation][risk] = map(accuracies(run, variation, risk), function(accuracy) return accuracy.mean end)
    end
  end
  return found
end

---@param run Run
---@return string
function comparison.report(run)
  local found = comparison.results(run)
  local rows = { { run.source.name, "code", "ERM, %", "FRM, %", "gain", "rates" } }
  for _, variation in ipairs(VARIATIONS) do
    local rates = map(RISKS, function(risk) return run.tuning:describe { variation = variation, risk = risk } end)
    for i, latent in ipairs(LATENTS) do
      table.insert(rows, {
        i == 1 and variation or "",
        tostring(latent),
        ("%.1f"):format(found[variation].erm[i]),
        ("%.1f"):format(found[variation].frm[i]),
        claims.describe(gain(run, variation, latent)),
        i == 1 and table.concat(rates, ", ") or "",
      })
    end
  end
  return frm.text.table(rows, "lrrrll") .. "\n" .. run.tuning:method()
end

---@param run Run
---@return Claim[]
function comparison.claims(run)
  run.source.require_files()
  local found = { claims.above("plain, code of 4: points of accuracy gained", SMALL_GAIN, gain(run, "plain", 4)) }
  for _, variation in ipairs { "colour", "shift", "both" } do
    for _, latent in ipairs { 4, 8 } do
      local name = ("%s, code of %d"):format(variation, latent)
      table.insert(found, claims.above(name, LARGE_GAIN, gain(run, variation, latent)))
    end
  end
  return found
end

return comparison
