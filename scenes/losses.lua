-- Figure 4 and appendix B of the FRM paper: four losses are each the negative log-likelihood of a model
-- whose only noise is in its offsets. Outcomes are drawn that way, and counted against exp(-loss).
local frm = require "frm"

local claims = frm.experiment.claims

local BATCH = 20000 -- draws in a step
local CLASSES = 4
local BINS = 41 -- of the residuals
local REACH = 2 -- the largest residual that is counted
local BATCHES = { small = 25, paper = 500 }
local RESIDUALS = frm.linspace(-REACH, REACH, BINS)

---@param rng Rng
---@param shape Shape
---@return Tensor
local function exponential(rng, shape)
  return -(-rng:uniform(shape)):log1p()
end

-- `loss` is that of each residual, or of each class, given the logits.
local ORDER = { "squared", "l1", "cross-entropy", "error-rate" }
---@type table<string, { title: string, classifies?: boolean, loss: (fun(logits: Tensor): Tensor), noise: function }>
local CASES = {
  squared = {
    title = "Squared error: Gaussian", loss = function() return RESIDUALS:square() end,
    noise = function(rng, shape) return rng:normal(shape, 0, math.sqrt(0.5)) end,
  },
  l1 = {
    title = "Absolute error: Laplace", loss = function() return RESIDUALS:abs() end,
    noise = function(rng, shape) return exponential(rng, shape) - exponential(rng, shape) end,
  },
  ["cross-entropy"] = {
    title = "Cross-entropy: Gumbel", classifies = true, loss = function(logits) return -logits:log_softmax() end,
    noise = function(rng, shape) return -exponential(rng, shape):log() end,
  },
  ["error-rate"] = {
    title = "Error rate: spike and flat", classifies = true, loss = function(logits) return logits:lt(logits:max()) end,
    noise = function(rng, shape)
      local spike = (math.exp(1) - 1) / (CLASSES + math.exp(1) - 1)
      return rng:normal(shape, 0, 1e9) * rng:uniform({ shape[1], 1 }):ge(spike)
    end,
  },
}

local function add(p, x) return x + p.offset end
local offset = frm.model { params = { offset = 0 }, forward = add }
local offsets = frm.model { params = { offset = frm.zeros { CLASSES } }, forward = add }

---@param case table
---@param logits Tensor
---@param rng Rng
---@return Tensor counts of each residual's bin, or of each class
local function count(case, logits, rng)
  if case.classifies then
    local outputs =
      offsets:per_row(logits:broadcast { BATCH, CLASSES }, { offset = case.noise(rng, { BATCH, CLASSES }) })
    return frm.ones({ BATCH }):scatter(outputs:argmax(2), 1, CLASSES)
  end
  local outputs = offset:per_row(frm.zeros { BATCH, 1 }, { offset = case.noise(rng, { BATCH }) }):flatten()
  local bins = ((outputs + REACH) * ((BINS - 1) / (2 * REACH))):round() + 1
  return (bins:ge(1) * bins:le(BINS)):scatter(bins:clip(1, BINS), 1, BINS)
end

---@param losses Tensor
---@param counts Tensor
---@return number slope of -log(count) on the loss; half a count keeps the logarithm unbiased
local function slope(losses, counts)
  local centred = losses - losses:mean()
  return (-(centred * (counts + 0.5):log()):sum() / centred:square():sum()):item()
end

---@param run Run
local function setup(run)
  run.logits = frm.tensor { 0, 1, 0.5, -0.5 } * run.knobs.confidence
  run.counts = {}
  run.slopes = {}
  for name, case in pairs(CASES) do
    run.counts[name] = case.loss(run.logits) * 0
    run.slopes[name] = {}
  end
end

---@param run Run
---@return boolean finished
local function step(run)
  for _, name in ipairs(ORDER) do
    local counts = count(CASES[name], run.logits, run.rng)
    run.counts[name] = run.counts[name] + counts
    table.insert(run.slopes[name], slope(CASES[name].loss(run.logits), counts))
  end
  return run.step >= BATCHES[run.knobs.size]
end

---@param name string
---@return Pane
local function pane(name)
  local case = CASES[name]
  return { name = name, draw = function(run)
    local x = case.classifies and frm.range(CLASSES) or RESIDUALS
    local counts = run.counts[name]
    return frm.figure {
      title = case.title,
      x = case.classifies and { label = "class", names = { "1", "2", "3", "4" } } or "y - prediction",
      y = { label = "share", min = 0 },
      { kind = "bars", x = x, y = counts / counts:sum():maximum(1), color = "frm", label = "drawn" },
      { kind = case.classifies and "points" or "line", x = x, y = frm.softmax(-case.loss(run.logits)), color = "erm",
        label = "exp(-loss)" },
    }
  end }
end

return frm.scene {
  name = "losses",
  title = "four losses as noise in the offset (figure 4)",
  pace = 10,
  lesson = require "losses.lesson",
  knobs = {
    { name = "confidence", default = 1.0, min = 0.25, max = 3, step = 0.25,
      help = "multiplies the four classes' logits" },
    { name = "size", default = "small", choices = { "small", "paper" }, help = "half a million draws, or ten million" },
  },
  setup = setup,
  step = step,
  notes = function(run) return { ("%d thousand draws of each"):format(run.step * BATCH // 1000) } end,
  claims = function(run)
    local found = {}
    for i, name in ipairs(ORDER) do
      local measured = frm.experiment.summary(run.slopes[name])
      found[i] = claims.near(CASES[name].title .. "; slope of -log share on loss", 1, measured)
    end
    return found
  end,
  caption = "Choosing a loss is choosing a noise. Each of these four puts all of it in the output's offset.",
  panes = frm.lists.map(ORDER, pane),
}
