-- Training on the pictures, as both the sweep's trials and the live run do it.
local frm = require "frm"
local networks = require "regularizers.networks"
local strokes = require "regularizers.strokes"
local suited = require "regularizers.suited"

local task = { STEPS = 200 } -- on the labelled rows

local UNLABELLED = 2000
local TEST_ROWS = 1000
local PRETRAINING = { steps = 800, batch = 64, schedule = "linear", quiet = true }

---@class PictureTask pictures of four classes, and how a regularizer is set for them
---@field assumption? string of the regularizer that these pictures were made to suit
---@field brightness number of a clean picture
---@field units integer in the code
---@field options table for networks.make
---@field pretraining_rate? number
---@field weight number in the joint mode
---@field sample fun(count: integer, rng: Rng): Dataset, Tensor with the same pictures free of noise
---@field alike fun(rows: Tensor, rng: Rng): Tensor for each row of a sample, a picture that is known to be like it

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
---@param name string of a regularizer
---@return PictureTask
function task.pictures(knobs, name)
  if knobs.pictures == "suited" then return suited(name) end
  return strokes.task(strokes.SETTINGS[name], knobs.flips)
end

---@param pictures PictureTask
---@param point StrokesPoint
---@param rng Rng
---@param unlabelled? integer rows
---@return Pair models
---@return FitOptions options the regularizer, its rows and its pre-training
function task.pose(pictures, point, rng, unlabelled)
  local sizes = { pixels = strokes.PIXELS, units = pictures.units }
  local h, regularizer = networks.make(point.regularizer, point.arm, sizes, pictures.options, rng:child "start")
  local draws = rng:child "unlabelled"
  local rows = pictures.sample(unlabelled or UNLABELLED, draws).x
  if point.regularizer == "triplet" then
    local alike = pictures.alike(rows, draws)
    local unlike = rows:take(draws:permutation(#rows))
    rows = frm.stack({ rows, alike, unlike }, 2)
  end
  local f = frm.nn.dense(pictures.units, strokes.CLASSES, { init = "zeros" })
  local pretrain = frm.lists.merge(PRETRAINING, { rate = pictures.pretraining_rate })
  return { h = h, f = f }, { regularizer = regularizer, unlabelled = rows, pretrain = pretrain }
end

---@param knobs table
---@param pictures PictureTask
---@param point StrokesPoint
---@param rng Rng the same stream gives both arms the same rows and the same start
---@return Staged training
---@return Model h as it starts
function task.begin(knobs, pictures, point, rng)
  local models, regularizing = task.pose(pictures, point, rng)
  local labelled = pictures.sample(knobs.labels, rng:child "labelled")
  local options = frm.lists.merge(regularizing, {
    mode = task.mode(knobs, point), weight = pictures.weight, loss = "cross_entropy",
    rate = point.rate, steps = task.STEPS, schedule = "linear", quiet = true,
  })
  return frm.training(models, labelled, options) --[[@as Staged]], models.h
end

---@param pictures PictureTask
---@param rng Rng
---@return Dataset
function task.test_rows(pictures, rng)
  return (pictures.sample(TEST_ROWS, rng:child "unseen"))
end

---@param knobs table
---@param pictures PictureTask
---@param point StrokesPoint
---@param rng Rng
---@return table result
function task.trial(knobs, pictures, point, rng)
  local training = task.begin(knobs, pictures, point, rng)
  repeat until training:advance()
  local wrong = training:result():evaluate(task.test_rows(pictures, rng))
  return { error = wrong, accuracy = 100 * (1 - wrong) }
end

return task
