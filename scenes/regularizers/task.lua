-- Training on the strokes, as both the sweep's trials and the live run do it.
local frm = require "frm"
local strokes = require "regularizers.strokes"

local task = { STEPS = 200 } -- on the labelled rows

---@type table<string, table<string, number>> learning rates by regularizer and arm, as size=paper found them
task.RATES = {
  autoencoder = { end_to_end = 0.01, regularized = 0.01 },
  denoising = { end_to_end = 0.01, regularized = 0.001 },
  sparse = { end_to_end = 0.01, regularized = 0.0003 },
  masked = { end_to_end = 0.01, regularized = 0.001 },
  variational = { end_to_end = 0.01, regularized = 0.01 },
  triplet = { end_to_end = 0.01, regularized = 0.1 },
  dictionary = { end_to_end = 0.3, regularized = 0.3 },
  two_dictionaries = { end_to_end = 0.3, regularized = 0.3 },
  lp = { end_to_end = 0.01, regularized = 0.001 },
  rbm = { end_to_end = 0.01, regularized = 0.0003 },
}

local UNLABELLED = 2000
local TEST_ROWS = 1000
local JOINT_WEIGHT = 0.03

---@alias StrokesPoint { regularizer: string, arm: string, rate?: number }

---@param knobs table
---@param point StrokesPoint
---@return string
function task.mode(knobs, point)
  if point.arm == "end_to_end" then return "end_to_end" end
  if point.regularizer == "lp" then return "joint" end -- alone, it would shrink h to nothing
  return knobs.mode
end

---@param knobs table
---@param point StrokesPoint
---@param rng Rng the same stream gives both arms the same rows and the same start
---@return Staged training
---@return Model h as it starts
function task.begin(knobs, point, rng)
  local models, regularizing = strokes.pose(point.regularizer, UNLABELLED, knobs.flips, rng)
  local labelled = strokes.sample(knobs.labels, knobs.flips, rng:child "labelled")
  local options = frm.lists.merge(regularizing, {
    mode = task.mode(knobs, point), weight = JOINT_WEIGHT, loss = "cross_entropy",
    rate = point.rate, steps = task.STEPS, schedule = "linear", quiet = true,
  })
  return frm.training(models, labelled, options) --[[@as Staged]], models.h
end

---@param knobs table
---@param rng Rng
---@return Dataset
function task.test_rows(knobs, rng)
  return strokes.sample(TEST_ROWS, knobs.flips, rng:child "unseen")
end

---@param knobs table
---@param point StrokesPoint
---@param rng Rng
---@return table result
function task.trial(knobs, point, rng)
  local training = task.begin(knobs, point, rng)
  repeat until training:advance()
  local wrong = training:result():evaluate(task.test_rows(knobs, rng))
  return { error = wrong, accuracy = 100 * (1 - wrong) }
end

return task
