-- Figure 9 of the FRM paper: how well a digit can be read from the code of a variational auto-encoder,
-- when digits also vary in colour and position.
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
local STORED = {
  plain = { erm = 0.01, frm = 0.01 },
  colour = { erm = 0.003, frm = 0.003 },
  shift = { erm = 0.01, frm = 0.01 },
  both = { erm = 0.01, frm = 0.01 },
}

-- The paper says only "small" and "large". These are the points of accuracy that a gain must exceed to be so.
local SMALL_GAIN = 0
local LARGE_GAIN = 5

---@param run Run
local function setup(run)
  local size = SIZES[run.knobs.size]
  run.digits = task.digits(size.rows)
  run.tuning = frm.experiment.tuning {
    name = "vae", seeds = size.seeds, search = size.search, inputs = run.digits.source,
    grid = { variation = VARIATIONS, latent = LATENTS, risk = RISKS },
    stored = function(point) return STORED[point.variation][point.risk] end,
    stored_for = { data = "mnist" },
    settings = { data = run.digits.source },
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

---@param variation string
---@return Pane
local function accuracy_pane(variation)
  local function draw(run)
    local figure = frm.figure {
      title = "Accuracy", note = ("%s, %s"):format(run.digits.source, variation), x = "size of the code",
      y = { label = "% classified rightly", min = 0, max = 100 },
    }
    for _, risk in ipairs(RISKS) do
      claims.draw(figure, LATENTS, accuracies(run, variation, risk), { color = risk, label = frm.text.risk(risk) })
    end
    return figure
  end
  return { name = variation, draw = draw, shown = function(run) return run.knobs.variation == variation end }
end

---@param run Run
---@return Figure
local function draw_reconstructions(run)
  local variation = run.knobs.variation
  local originals = vae.vary(run.digits.test.x:slice(1, 1, task.SHOWN), variation, frm.rng(run.seed))
  local rows = { originals, originals * 0, originals * 0 } -- until the trials have finished
  for i, risk in ipairs(RISKS) do
    local made = run.sweep:values("pictures", { variation = variation, latent = run.knobs.latent, risk = risk })[1]
    if made then
      rows[1] = frm.tensor(made[1], "f32") / task.PICTURE_LEVELS
      rows[i + 1] = frm.tensor(made[2], "f32") / task.PICTURE_LEVELS
    end
  end
  local description = {
    title = "Reconstructions", note = ("%s, code of %d"):format(variation, run.knobs.latent),
    rows = { "data", "ERM", "FRM" },
  }
  return frm.panes.pictures(description, map(rows, function(row) return row:transpose { 1, 3, 4, 2 } end))
end

---@param run Run
---@return table results accuracies by variation and risk, along the sizes of the code
local function results(run)
  local found = { data = run.digits.source, latents = LATENTS }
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
local function report(run)
  local found = results(run)
  local rows = { { run.digits.source, "code", "ERM, %", "FRM, %", "gain", "rates" } }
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
local function measure_claims(run)
  local found = { claims.above("plain, code of 4: points of accuracy gained", SMALL_GAIN, gain(run, "plain", 4)) }
  for _, variation in ipairs { "colour", "shift", "both" } do
    for _, latent in ipairs { 4, 8 } do
      local name = ("%s, code of %d"):format(variation, latent)
      table.insert(found, claims.above(name, LARGE_GAIN, gain(run, variation, latent)))
    end
  end
  return found
end

local PANES = map(VARIATIONS, accuracy_pane)
table.insert(PANES, { name = "reconstructions", draw = draw_reconstructions })

return frm.scene {
  name = "vae",
  title = "codes that ignore colour and position (figure 9)",
  caption = "Under FRM each image may change the last convolution, so its code need not hold its colour.",
  lesson = { [[
    An auto-encoder must squeeze digits of many colours and positions into a few numbers. Under ERM it spends them
    on colour. Under FRM each image may change the last layer, so the code is left free to hold the digit.]] },
  knobs = {
    { name = "variation", default = "both", choices = VARIATIONS, view = true, help = "which set of digits is shown" },
    { name = "latent", default = 4, choices = LATENTS, view = true, help = "the reconstructions' size of code" },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "one seed of 800 steps at a stored rate, or a search and 5 of 1,500" },
  },
  setup = setup,
  work = function(run) return run.tuning:advance() end,
  notes = function(run) return { run.tuning:progress(), run.tuning:method() } end,
  results = results,
  report = report,
  claims = measure_claims,
  panes = PANES,
}
