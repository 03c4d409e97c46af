-- The run to watch: one auto-encoder for each risk, from the same weights and on the same batches.
local codes = require "vae.codes"
local task = require "vae.task"
local vae = require "vae.network"

local WATCHED_ROWS = 400
local BATCH = 32 -- images whose patches define the metric, as in training
local STEPS_IN_A_FRAME = 5
local STEPS_BETWEEN_SCORES = 20

---@class VaeLearner
---@field training Training
---@field params? table
---@field codes? Tensor [rows, latent] of the watched images
---@field axes? Tensor [latent, 2]: the plane in which the codes are drawn
---@field scores { digit: number[], colour: number[] } per cent, at each of the live run's `scored_steps`

---@class VaeLive: Live
---@field images Tensor [rows, 3, 16, 16]: test images, which neither network trains on
---@field groups { digit: Tensor, colour?: Tensor } each image's, from 1. Grey images have no colour.
---@field learners table<string, VaeLearner> by risk
---@field steps integer taken so far
---@field last_step integer
---@field scored_steps integer[]
local Live = { RISKS = { "erm", "frm" } }
Live.__index = Live

---@param run Run
---@return VaeLive
function Live.new(run)
  local rng = run.rng:child "live"
  local variation = run.knobs.variation
  local test = run.digits.test
  local images = vae.vary(test.x:slice(1, 1, WATCHED_ROWS), variation, rng:child "watched")
  local groups = { digit = test.y:slice(1, 1, WATCHED_ROWS):flatten() }
  if variation == "colour" or variation == "both" then groups.colour = codes.colours(images) end

  local self = setmetatable({ images = images, groups = groups, learners = {}, scored_steps = {} }, Live)
  self.last_step = run.knobs.steps
  local start
  for _, risk in ipairs(Live.RISKS) do
    local model = vae.model(run.knobs.latent, variation, risk, rng:child "kernel")
    start = start or model.params
    local training = task.training(model:with(start), run.digits, self.last_step, task.stored_rate(variation))
    self.learners[risk] = { training = training, scores = { digit = {}, colour = {} } }
  end
  self:advance_to(0)
  return self
end

---@param steps integer
function Live:advance_to(steps)
  local is_scored = steps % STEPS_BETWEEN_SCORES == 0
  self.steps = steps
  if is_scored then table.insert(self.scored_steps, steps) end
  for _, learner in pairs(self.learners) do
    local training = learner.training
    while training:steps() < steps do training:advance(steps - training:steps()) end
    learner.params = training:model().params
    learner.codes = vae.encode(learner.params, self.images)
    learner.axes = codes.main_axes(learner.codes, learner.axes)
    if is_scored then
      local neighbours = codes.neighbours(learner.codes)
      for name, groups in pairs(self.groups) do
        table.insert(learner.scores[name], 100 * groups:take(neighbours):eq(groups):mean():item())
      end
    end
  end
end

---@return boolean finished
function Live:step()
  self:advance_to(self.steps + STEPS_IN_A_FRAME)
  return self.steps >= self.last_step
end

---@param risk string
---@param count integer at most BATCH
---@param is_adapted? boolean the last convolution first adapts to each image
---@return Tensor copies of the first images
function Live:copies(risk, count, is_adapted)
  local params = self.learners[risk].params
  if not is_adapted then return vae.copies(params, self.images:slice(1, 1, count)) end
  return vae.adapted_copies(params, self.images:slice(1, 1, BATCH)):slice(1, 1, count)
end

---@param risk string
---@param name "digit"|"colour"
---@return number percent of the images whose nearest code is that of an image of the same digit, or colour
function Live:score(risk, name)
  return self.learners[risk].scores[name][#self.scored_steps] or (0 / 0)
end

return Live
