-- Figure 4 and appendix B of the FRM paper: four losses are each the negative log-likelihood of a model
-- whose only noise is in its offsets. Outcomes are drawn that way, and counted against exp(-loss).
local frm = require "frm"

local claims = frm.experiment.claims

local noises = { ORDER = { "squared", "l1", "cross-entropy", "error-rate" } }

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
function noises.setup(run)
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
function noises.step(run)
  for _, name in ipairs(noises.ORDER) do
    local counts = count(CASES[name], run.logits, run.rng)
    run.counts[name] = run.counts[name] + counts
    table.insert(run.slopes[name], slope(CASES[name].loss(run.logits), counts))
  end
  return run.step >= BATCHES[run.knobs.size]
end

---@param run Run
---@param name string
---@return Tensor shares of the outcomes so far
function noises.counted(run, name)
  return run.counts[name] / run.counts[name]:sum():maximum(1)
end

---@param run Run
---@param name string
---@return Tensor shares in proportion to exp(-loss)
function noises.expected(run, name)
  return frm.softmax(-CASES[name].loss(run.logits))
end

---@param run Run
---@param name string
---@return Figure
function noises.draw(run, name)
  local case = CASES[name]
  local x = case.classifies and frm.range(CLASSES) or RESIDUALS
  return frm.figure {
    title = case.title,
    x = case.classifies and { label = "class", names = { "1", "2", "3", "4" } } or "y - prediction",
    y = { label = "share", min = 0, within = { 0, 1 } },
    { kind = "bars", x = x, y = noises.counted(run, name), color = 1, label = "noise" },
    { kind = case.classifies and "points" or "line", x = x, y = noises.expected(run, name), color = "erm",
      label = "exp(-loss)" },
  }
end

---@param run Run
---@return string
function noises.progress(run)
  return ("%d thousand draws of each noise"):format(run.step * BATCH // 1000)
end

---@param run Run
---@return Claim[]
function noises.claims(run)
  return frm.lists.map(noises.ORDER, function(name)
    local measured = frm.experiment.summary(run.slopes[name])
    return claims.near(CASES[name].title .. "; slope of -log share on loss", 1, measured)
  end)
end

return noises
