-- Training on the strokes: a trial that is measured, and a run that is watched.
local frm = require "frm"
local strokes = require "regularizers.strokes"

local task = {}

local UNLABELLED = 2000
local TEST_ROWS = 1000
local STEPS = 200
local JOINT_WEIGHT = 0.03

---@alias StrokesPoint { regularizer: string, arm: string, rate: number }

---@param knobs table
---@param point StrokesPoint
---@return string
local function mode_of(knobs, point)
  if point.arm == "end_to_end" then return "end_to_end" end
  if point.regularizer == "lp" then return "joint" end -- alone, it would shrink h to nothing
  return knobs.mode
end

---@param knobs table
---@param point StrokesPoint
---@param rng Rng
---@return Staged training
---@return Model h as it starts
local function begin(knobs, point, rng)
  local models, regularizing = strokes.pose(point.regularizer, UNLABELLED, knobs.flips, rng)
  local labelled = strokes.sample(knobs.labels, knobs.flips, rng:child "labelled")
  local options = frm.lists.merge(regularizing, {
    mode = mode_of(knobs, point), weight = JOINT_WEIGHT, loss = "cross_entropy",
    rate = point.rate, steps = STEPS, schedule = "linear", quiet = true,
  })
  return frm.training(models, labelled, options) --[[@as Staged]], models.h
end

---@param knobs table
---@param point StrokesPoint
---@param rng Rng
---@return table result
function task.trial(knobs, point, rng)
  local training = begin(knobs, point, rng)
  repeat until training:advance()
  local wrong = training:result():evaluate(strokes.sample(TEST_ROWS, knobs.flips, rng:child "unseen"))
  return { error = wrong, accuracy = 100 * (1 - wrong) }
end

---@class WatchedRun
---@field h Model as the unlabelled rows leave it, or as it ends where there is no pre-training
---@field advance fun(): boolean

---@param knobs table
---@param point StrokesPoint
---@param rng Rng
---@return WatchedRun
function task.watch(knobs, point, rng)
  local training, h = begin(knobs, point, rng)
  local is_joint = mode_of(knobs, point) == "joint"
  local watched = { h = h }
  function watched.advance()
    local finished = training:advance()
    local has_seen_labels = training:steps() > 0
    if is_joint or not has_seen_labels then watched.h = h:with(training:model().params.h) end
    return finished
  end
  return watched
end

return task
