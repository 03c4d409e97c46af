-- Figure 9 of the FRM paper: how well a digit can be read from the code of a variational auto-encoder,
-- when digits also vary in colour and position.
local claims = require "frm.experiment.claims"
local frm = require "frm"
local pictures = require "frm.scene.panes.pictures"
local text = require "frm.base.text"
local Tuning = require "frm.experiment.tuning"
local vae = require "vae.network"

local VARIATIONS, RISKS, SHOWN, PROBE_ROWS, TEST_ROWS =
  { "plain", "colour", "shift", "both" }, { "erm", "frm" }, 6, 5000, 2000
local SIZES = {
  small = { seeds = 1, steps = 800, rows = 8000, latents = { 2, 4, 8 } },
  paper = {
    seeds = 5, steps = 1500, rows = 22000, latents = { 2, 4, 8 },
    search = { seeds = 1, rates = { 0.001, 0.003, 0.01, 0.03 }, at = { latent = 4 } },
  },
}
local STORED = {
  plain = { erm = 0.01, frm = 0.01 }, colour = { erm = 0.003, frm = 0.003 }, shift = { erm = 0.01, frm = 0.01 },
  both = { erm = 0.01, frm = 0.01 },
}

---@param rows integer
---@param part "train"|"test"
---@return Dataset
---@return string name
local function digits(rows, part)
  local data, name = frm.data.images("mnist", { part = part, rows = rows, fallback = "fashion" })
  return frm.dataset { x = vae.canvases(data.x), y = data.y }, name
end

---@param data Dataset
---@param first integer
---@param last? integer
---@return Dataset
local function part(data, first, last)
  return frm.dataset { x = data.x:slice(1, first, last), y = data.y:slice(1, first, last) }
end

---@param params table
---@param labelled { x: Tensor, y: Tensor }
---@param unseen { x: Tensor, y: Tensor }
---@return number error of a small classifier on the standardized codes
local function probe(params, labelled, unseen)
  local codes = vae.encode(params, labelled.x)
  local function standard(own) return (own - codes:mean(1)) / (codes:std(1) + 1e-6) end
  return frm.fit(frm.nn.mlp { codes:shape()[2], 64, 64, 10, activation = "relu", dtype = "f32" },
    frm.dataset { x = standard(codes), y = labelled.y },
    { loss = "cross_entropy", batch = 128, steps = 1000, schedule = "linear", quiet = true }
  ):evaluate(frm.dataset { x = standard(vae.encode(params, unseen.x)), y = unseen.y })
end

---@param run Run
---@param point table
---@param rng Rng
---@return table result
local function trial(run, point, rng)
  local function varied(data, name) return { x = vae.vary(data.x, point.variation, rng:child(name)), y = data.y } end
  local rows = #run.train - TEST_ROWS -- the rest are for validation
  local model = vae.model(point.latent, point.variation, point.risk, rng:child "kernel")
  local training = frm.training(model, part(run.train, 1, rows), {
    loss = function(losses) return losses end, rate = point.rate, batch = 32, steps = run.size.steps, warmup = 50,
    schedule = function(step, steps) return math.min(1, 2 * (1 - step / steps)) end, quiet = true,
  })
  repeat until training:advance()
  local params = training:model().params
  local unseen = varied(point.searching and part(run.train, rows + 1) or run.test, "unseen")
  local error = probe(params, varied(part(run.train, 1, PROBE_ROWS), "labelled"), unseen)
  local result = { error = error, accuracy = 100 * (1 - error) }
  if point.seed == 1 and not point.searching then
    local originals = unseen.x:slice(1, 1, SHOWN)
    local copies = vae.decode(params, (vae.encode(params, originals))):reshape(originals:shape())
    result.pictures = (frm.stack({ originals, copies }, 1) * 100):round():totable()
  end
  return result
end

---@param run Run
local function setup(run)
  run.size = SIZES[run.knobs.size]
  run.train, run.source = digits(run.size.rows, "train")
  run.test = digits(TEST_ROWS, "test")
  run.tuning = Tuning.new {
    name = "vae", seeds = run.size.seeds, search = run.size.search, inputs = run.source,
    grid = { variation = VARIATIONS, latent = run.size.latents, risk = RISKS },
    stored = function(point) return STORED[point.variation][point.risk] end,
    trial = function(point, rng) return trial(run, point, rng) end,
  }
  run.sweep = run.tuning.sweep
end

---@param variation string
---@return Pane
local function accuracies(variation)
  return {
    name = variation, shown = function(run) return run.knobs.variation == variation end,
    draw = function(run)
      local figure = frm.figure {
        title = "Accuracy", note = ("%s, %s"):format(run.source, variation), x = "size of the code",
        y = { label = "% classified rightly", min = 0, max = 100 },
      }
      for _, risk in ipairs(RISKS) do
        local means = {}
        for i, latent in ipairs(run.size.latents) do
          means[i] = run.sweep:mean("accuracy", { variation = variation, latent = latent, risk = risk })
        end
        claims.draw(figure, run.size.latents, means, { color = risk, label = text.risk(risk) })
      end
      return figure
    end,
  }
end

---@param run Run
---@return Figure
local function reconstructions(run)
  local rows = { vae.vary(run.test.x:slice(1, 1, SHOWN), run.knobs.variation, frm.rng(run.seed)) }
  for i, risk in ipairs(RISKS) do
    local made =
      run.sweep:values("pictures", { variation = run.knobs.variation, latent = run.knobs.latent, risk = risk })[1]
    rows[1] = made and frm.tensor(made[1], "f32") / 100 or rows[1]
    rows[i + 1] = made and frm.tensor(made[2], "f32") / 100 or rows[1] * 0
  end
  for i, row in ipairs(rows) do rows[i] = row:transpose { 1, 3, 4, 2 } end
  return pictures.figure({
    title = "Reconstructions", note = ("%s, code of %d"):format(run.knobs.variation, run.knobs.latent),
    rows = { "data", "ERM", "FRM" },
  }, rows)
end

---@param run Run
---@param variation string
---@param latent integer
---@return Summary points of accuracy that FRM gains
local function gain(run, variation, latent)
  return run.sweep:difference("accuracy", { variation = variation, latent = latent, risk = "frm" }, { risk = "erm" })
end

---@param run Run
---@return table results accuracies by variation and risk, along the sizes of the code
local function results(run)
  local found = { data = run.source, latents = run.size.latents }
  for _, variation in ipairs(VARIATIONS) do
    found[variation] = { erm = {}, frm = {} }
    for risk, means in pairs(found[variation]) do
      for i, latent in ipairs(run.size.latents) do
        means[i] = run.sweep:mean("accuracy", { variation = variation, latent = latent, risk = risk }).mean
      end
    end
  end
  return found
end

---@param run Run
---@return string
local function report(run)
  local found, rows = results(run), { { run.source, "code", "ERM, %", "FRM, %", "gain", "rates" } }
  for _, variation in ipairs(VARIATIONS) do
    local function rate(risk) return run.tuning:describe { variation = variation, risk = risk } end
    for i, latent in ipairs(found.latents) do
      rows[#rows + 1] = {
        i == 1 and variation or "", tostring(latent), ("%.1f"):format(found[variation].erm[i]),
        ("%.1f"):format(found[variation].frm[i]), claims.describe(gain(run, variation, latent)),
        i == 1 and rate "erm" .. ", " .. rate "frm" or "",
      }
    end
  end
  return text.table(rows, "lrrrll") .. "\n" .. run.tuning:method()
end

---The paper says "small" and "large" gains, which are taken here as above 0 and above 5 points.
---@param run Run
---@return Claim[]
local function measure_claims(run)
  local found = { claims.above("plain, code of 4: points of accuracy gained", 0, gain(run, "plain", 4)) }
  for i = 2, #VARIATIONS do
    for _, latent in ipairs { 4, 8 } do
      found[#found + 1] =
        claims.above(("%s, code of %d"):format(VARIATIONS[i], latent), 5, gain(run, VARIATIONS[i], latent))
    end
  end
  return found
end

return frm.scene {
  name = "vae", title = "codes that ignore colour and position (figure 9)",
  lesson = { [[
    An auto-encoder must squeeze digits of many colours and positions into a few numbers. Under ERM it spends them
    on colour. Under FRM each image may change the last layer, so the code is left free to hold the digit.]] },
  knobs = {
    { name = "variation", default = "both", choices = VARIATIONS, view = true, help = "which set of digits is shown" },
    { name = "latent", default = 4, choices = { 2, 4, 8 }, view = true, help = "the reconstructions' size of code" },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "one seed of 800 steps at a stored rate, or a search and 5 of 1,500" },
  },
  setup = setup, results = results, report = report, claims = measure_claims,
  work = function(run) return run.tuning:advance() end,
  notes = function(run) return { run.tuning:progress(), run.tuning:method() } end,
  caption = "Under FRM each image may change the last convolution, so its code need not hold its colour.",
  panes = {
    accuracies "plain", accuracies "colour", accuracies "shift", accuracies "both",
    { name = "reconstructions", draw = reconstructions },
  },
}
