-- Both papers at once: the inputs lie near a subspace, which a regularizer can find, and each row has its own
-- slopes, which FRM allows for.
local check = require "frm.base.check"
local claims = require "frm.experiment.claims"
local frm = require "frm"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local INPUTS, FEATURES, FAINT, UNLABELLED, TEST_ROWS = 20, 3, 0.3, 2000, 2000
local LABELS, SHARES, USUAL_LABELS = { 30, 60, 120, 250, 500 }, { 0, 0.25, 0.5, 0.75, 1 }, 60
local SEEDS = { small = 100, paper = 1000 }
local ARMS = {
  { name = "erm", risk = "erm", label = "ERM" }, { name = "frm", risk = "frm", label = "FRM" },
  { name = "erm_regularized", risk = "erm", label = "ERM + reg.", regularized = true },
  { name = "frm_regularized", risk = "frm", label = "FRM + reg.", regularized = true },
}

---@param outside number the share of the signal's variance that comes from beyond the subspace
---@param rng Rng
---@return fun(rows: integer, share: number, rng: Rng): Dataset, Tensor sample gives rows, and y without noise
local function world(outside, rng)
  local noise = rng:normal { INPUTS, INPUTS }
  local _, basis = frm.eigh(noise + noise:transpose())
  local strong = frm.range(INPUTS):le(FEATURES)
  local deviations, signs = strong:where(1, FAINT), rng:bernoulli({ INPUTS }, 0.5) * 2 - 1
  local slopes = strong:where((1 - outside) / FEATURES, outside / (INPUTS - FEATURES)):sqrt() * signs / deviations
  return function(rows, share, own)
    local lengths = own:normal({ rows, 1 }, -0.64, 0.8):exp() -- very unequal, with mean square 1
    local components = own:normal { rows, INPUTS } * deviations * lengths
    local truth = components:matmul(slopes:unsqueeze(2))
    local varied = (components * strong * own:normal { rows, INPUTS }):sum(2, true) * math.sqrt(share / FEATURES)
    local y = truth + varied + own:normal { rows, 1 } * math.sqrt(1 - share)
    return frm.dataset { x = components:matmul(basis:transpose()), y = y }, truth
  end
end

---Every fit is solved exactly, so there is no rate to tune. A linear f after a free linear h is any line.
---@param k table the knobs
---@param rng Rng
---@return table errors to the true function, under names such as "frm labels 60" and "frm share 0.5"
local function trial(k, rng)
  local sample, result = world(k.outside, rng:child "world"), {}
  local unseen, truth = sample(TEST_ROWS, 0, rng:child "unseen")
  local regularized = {
    regularizer = frm.regularizers.autoencoder(frm.nn.dense(FEATURES, INPUTS, { bias = false })), mode = "frozen",
    unlabelled = sample(UNLABELLED, 0, rng:child "unlabelled"),
    pretrain = { steps = 400, rate = 0.03, schedule = "linear" },
  }
  local pair = { h = frm.nn.dense(INPUTS, FEATURES, { bias = false }), f = frm.linear(FEATURES) }
  for _, arm in ipairs(ARMS) do
    local options = { risk = arm.risk, quiet = true }
    local fit = arm.regularized and frm.fitter(pair, check.merge(options, regularized))
      or frm.fitter(frm.linear(INPUTS), options)
    local function score(labels, share)
      return frm.mse(fit((sample(labels, share, rng:child "labelled"))):predict(unseen.x), truth):item()
    end
    for _, labels in ipairs(LABELS) do result[arm.name .. " labels " .. labels] = score(labels, k.slopes) end
    for _, share in ipairs(SHARES) do result[arm.name .. " share " .. share] = score(USUAL_LABELS, share) end
  end
  return result
end

---@param study "labels"|"share"
---@param values number[]
---@param describe fun(run: Run): Figure
---@return Pane
local function pane(study, values, describe)
  return { name = study, draw = function(run)
    local figure = describe(run)
    for _, arm in ipairs(ARMS) do
      figure:add {
        kind = "line", x = values, color = arm.risk, label = arm.label, dashed = not arm.regularized, ghost = true,
        marker = not arm.regularized and "none" or nil,
        y = tree.map(values,
          function(value) return run.sweep:mean(("%s %s %s"):format(arm.name, study, value)).mean end),
      }
    end
    return figure
  end }
end

---@param run Run
---@param name string
---@param other string
---@return Summary ratio of their errors, at the usual number of labels
local function ratio(run, name, other)
  return run.sweep:ratio { name .. " labels " .. USUAL_LABELS, other .. " labels " .. USUAL_LABELS }
end

---@param run Run
---@return Figure
local function draw_ratios(run)
  local figure = frm.figure {
    title = "Error over ERM's", note = USUAL_LABELS .. " labels", y = { label = "ratio", log = true },
    x = { names = { "FRM", "reg.", "both" }, min = 0.5, max = 3.5 },
    { kind = "line", x = { 0.5, 3.5 }, y = { 1, 1 }, color = "dim", dashed = true, marker = "none" },
  }
  for i = 2, #ARMS do
    claims.mark(figure, frm.tensor { i - 1 }, { ratio(run, ARMS[i].name, "erm") }, { color = ARMS[i].risk })
  end
  return figure
end

---@param run Run
---@return table errors by arm, along the labels
local function results(run)
  local found = { labels = LABELS }
  for _, arm in ipairs(ARMS) do
    found[arm.name] = tree.map(LABELS,
      function(labels) return run.sweep:mean(arm.name .. " labels " .. labels).mean end)
  end
  return found
end

---@param run Run
---@return string
local function report(run)
  local found, rows = results(run), { { "labels", table.unpack(tree.map(ARMS, function(arm) return arm.label end)) } }
  for i, labels in ipairs(LABELS) do
    rows[i + 1] = { tostring(labels),
      table.unpack(tree.map(ARMS, function(arm) return text.number(found[arm.name][i], 3) end)) }
  end
  return text.table(rows, "rrrrr") .. "\nMean squared errors to the true function."
end

return frm.scene {
  name = "combined", title = "FRM and a regularizer together (in neither paper)",
  lesson = { [[
    These inputs vary mostly in 3 of 20 directions, and each row has its own slopes. A regularizer uses the first
    fact and FRM the second, so their gains add up. Turn outside, and the regularizer becomes the wrong assumption.]] },
  knobs = {
    { name = "slopes", default = 1, min = 0, max = 1, step = 0.25, help = "share of the noise that is in the slopes" },
    { name = "outside", default = 0, min = 0, max = 0.5, step = 0.05,
      help = "share of the signal that lies outside the subspace" },
    { name = "size", default = "small", choices = { "small", "paper" }, help = "100 seeds, or 1,000" },
  },
  setup = function(run)
    run.sweep = frm.sweep { name = "combined", seeds = SEEDS[run.knobs.size],
      trial = function(_, rng) return trial(run.knobs, rng) end }
  end,
  work = function(run) return run.sweep:advance() end,
  notes = function(run) return { run.sweep:progress(), "The regularizer is an auto-encoder, and h is frozen." } end,
  results = results, report = report,
  claims = function(run)
    return {
      claims.below("with the regularizer, FRM still helps: its error over ERM's", 1,
        ratio(run, "frm_regularized", "erm_regularized")),
      claims.below("under FRM, the regularizer still helps: its error over that with none", 1,
        ratio(run, "frm_regularized", "frm")),
    }
  end,
  caption = "The regularizer says which directions matter; FRM says which rows to trust.",
  panes = {
    pane("labels", LABELS, function(run)
      return frm.figure {
        title = "Test error", note = ("slope noise %g"):format(run.knobs.slopes), x = { label = "labels", log = true },
        y = { label = "MSE", log = true },
      }
    end),
    pane("share", SHARES, function()
      return frm.figure {
        title = "By kind of noise", note = USUAL_LABELS .. " labels", x = "share in the slopes",
        y = { label = "MSE", log = true },
      }
    end),
    { name = "ratios", draw = draw_ratios },
  },
}
