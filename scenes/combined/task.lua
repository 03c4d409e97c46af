-- The task of the combined scene: the inputs lie near a subspace, which a regularizer can find, and each row has
-- its own slopes, which FRM allows for.
local frm = require "frm"

local task = {}

task.LABELS = { 30, 60, 120, 250, 500 }
task.USUAL_LABELS = 60
task.SHARES = { 0, 0.25, 0.5, 0.75, 1 } -- of the noise that is in the slopes
task.PRETRAINING_STEPS = 400
task.FEATURES = 3 -- the directions along which the inputs vary most
task.ARMS = {
  { name = "erm", risk = "erm", label = "ERM" },
  { name = "frm", risk = "frm", label = "FRM" },
  { name = "erm_regularized", risk = "erm", label = "ERM + reg.", regularized = true },
  { name = "frm_regularized", risk = "frm", label = "FRM + reg.", regularized = true },
}

local INPUTS = 20
local FEATURES = task.FEATURES
local FAINT = 0.3 -- the deviation of the other directions
local UNLABELLED = 2000
local TEST_ROWS = 2000
local LOG_LENGTH = { mean = -0.64, deviation = 0.8 } -- rows are very unequal, with mean square 1

---@param arm string
---@param varied "labels"|"share"
---@param value number
---@return string field of a trial's result, such as "frm labels 60"
function task.field(arm, varied, value)
  return ("%s %s %s"):format(arm, varied, value)
end

---@class CombinedWorld
---@field directions Tensor [inputs, inputs], one in each row; the inputs vary most along the first few
---@field slopes Tensor the true function's, along each direction
---@field sample fun(rows: integer, share: number, rng: Rng): Dataset, Tensor gives rows, and y without noise

---@param outside number the share of the signal's variance that comes from beyond the subspace
---@param rng Rng
---@return CombinedWorld
local function new_world(outside, rng)
  local noise = rng:normal { INPUTS, INPUTS }
  local _, basis = frm.eigh(noise + noise:transpose())
  local strong = frm.range(INPUTS):le(FEATURES)
  local deviations = strong:where(1, FAINT)
  local signs = rng:bernoulli({ INPUTS }, 0.5) * 2 - 1
  local signal_shares = strong:where((1 - outside) / FEATURES, outside / (INPUTS - FEATURES))
  local slopes = signal_shares:sqrt() * signs / deviations
  local function sample(rows, share, draws)
    local lengths = draws:normal({ rows, 1 }, LOG_LENGTH.mean, LOG_LENGTH.deviation):exp()
    local components = draws:normal { rows, INPUTS } * deviations * lengths
    local truth = components:matmul(slopes:unsqueeze(2))
    local in_slopes = (components * strong * draws:normal { rows, INPUTS }):sum(2, true) * math.sqrt(share / FEATURES)
    local in_offset = draws:normal { rows, 1 } * math.sqrt(1 - share)
    return frm.dataset { x = components:matmul(basis:transpose()), y = truth + in_slopes + in_offset }, truth
  end
  return { directions = basis:transpose(), slopes = slopes, sample = sample }
end

---@class CombinedProblem one draw of the task
---@field world CombinedWorld
---@field pair Pair as it starts
---@field regularizing FitOptions that pre-train its h and then freeze it
---@field labelled fun(labels: integer, share: number): Dataset, Tensor rows, and their y without noise
---@field error fun(fit: Fit): number mean squared, to the true function on new rows

---@param outside number
---@param rng Rng
---@return CombinedProblem
function task.pose(outside, rng)
  local world = new_world(outside, rng:child "world")
  local unseen, truth = world.sample(TEST_ROWS, 0, rng:child "unseen")
  local regularizing = {
    regularizer = frm.regularizers.autoencoder(frm.nn.dense(FEATURES, INPUTS, { bias = false })),
    mode = "frozen",
    unlabelled = world.sample(UNLABELLED, 0, rng:child "unlabelled"),
    pretrain = { steps = task.PRETRAINING_STEPS, rate = 0.03, schedule = "linear" },
  }
  return {
    world = world,
    regularizing = regularizing,
    pair = { h = frm.nn.dense(INPUTS, FEATURES, { bias = false }), f = frm.linear(FEATURES) },
    labelled = function(labels, share) return world.sample(labels, share, rng:child "labelled") end,
    error = function(fit) return frm.mse(fit:predict(unseen.x), truth):item() end,
  }
end

---Every fit is solved exactly, so there is no rate to tune. A linear f after a free linear h is any line.
---@param arm table one of ARMS
---@param pair Pair for a regularized arm
---@param regularizing FitOptions likewise
---@return fun(data: Dataset): Fit
function task.fitter(arm, pair, regularizing)
  local options = { risk = arm.risk, quiet = true }
  if arm.regularized then return frm.fitter(pair, frm.lists.merge(options, regularizing)) end
  return frm.fitter(frm.linear(INPUTS), options)
end

---@param knobs { slopes: number, outside: number }
---@param rng Rng
---@return table<string, number> errors to the true function
function task.trial(knobs, rng)
  local problem = task.pose(knobs.outside, rng)
  local errors = {}
  for _, arm in ipairs(task.ARMS) do
    local fit = task.fitter(arm, problem.pair, problem.regularizing)
    local function error_with(labels, share) return problem.error(fit((problem.labelled(labels, share)))) end
    for _, labels in ipairs(task.LABELS) do
      errors[task.field(arm.name, "labels", labels)] = error_with(labels, knobs.slopes)
    end
    for _, share in ipairs(task.SHARES) do
      errors[task.field(arm.name, "share", share)] = error_with(task.USUAL_LABELS, share)
    end
  end
  return errors
end

return task
