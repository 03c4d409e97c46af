-- One short run of the fashion experiment. It has the sweep's networks and training, but far less pre-training.
local frm = require "frm"
local task = require "fashion.task"

---@class FashionLive
---@field unseen Dataset which no training sees
---@field pretraining Pretraining
---@field curves table<string, { steps: integer[], accuracies: number[] }> by arm
---@field guesses table<string, integer[]> by arm, for the unseen pictures; absent until it has started on the labels
---@field private trainings table<string, Training> by arm, likewise
---@field private begin fun(arm: string, h: Model): Training
---@field private speckle Tensor noise of deviation 1 for the unseen pictures
local Live = { PRETRAINING_STEPS = 160, UNSEEN = 400 }
Live.__index = Live

local PRETRAINING_STRIDE = 4 -- gradient steps in one visible step
local LABELLED_STRIDE = 10

---The pictures are those of the test file, which loads in a quarter of the time. They are split anew, and nothing is
---chosen by this run.
---@param run Run
---@return FashionLive
function Live.new(run)
  local rng = run.rng:child "live"
  local pictures = run.pictures
  local order = rng:child("split"):permutation(#pictures)
  local pool = pictures:take(order:slice(1, Live.UNSEEN + 1))
  local models, decoder = task.networks(run.knobs.width, rng)
  local labels = run.knobs.labels
  local self = setmetatable({
    unseen = pictures:take(order:slice(1, 1, Live.UNSEEN)), trainings = {}, guesses = {},
    curves = { end_to_end = { steps = {}, accuracies = {} }, regularized = { steps = {}, accuracies = {} } },
    pretraining = task.pretraining(models.h, decoder, pool, Live.PRETRAINING_STEPS, rng),
    begin = function(arm, h)
      return task.training({ h = h, f = models.f }, pool, labels, task.RATES[task.fit_name(arm, labels)], rng)
    end,
  }, Live)
  self.speckle = rng:child("speckle"):normal(self.unseen.x:shape(), 0, 1, "f32")
  self:start_arm("end_to_end", models.h)
  return self
end

---@private
---@param arm string
function Live:measure(arm)
  local training = self.trainings[arm]
  local guesses = training:model()(self.unseen.x):argmax(2, true)
  self.guesses[arm] = guesses:flatten():totable()
  table.insert(self.curves[arm].steps, training:steps())
  table.insert(self.curves[arm].accuracies, 100 * guesses:eq(self.unseen.y):mean():item())
end

---@private
---@param arm string
---@param h Model
function Live:start_arm(arm, h)
  self.trainings[arm] = self.begin(arm, h)
  self:measure(arm)
end

---Takes a fixed number of steps, so that a replay passes through the same pictures.
---@param stage Training|Pretraining
---@param stride integer
local function advance(stage, stride)
  local goal = stage:steps() + stride
  while not stage.finished and stage:steps() < goal do stage:advance(goal - stage:steps()) end
end

---The plain arm needs no pre-training, so it learns meanwhile, at half the pace.
---@return boolean finished
function Live:step()
  local plain = self.trainings.end_to_end
  local is_plains_turn = self.pretraining.finished or self.pretraining:steps() % (2 * PRETRAINING_STRIDE) == 0
  if is_plains_turn and not plain.finished then
    advance(plain, LABELLED_STRIDE)
    self:measure "end_to_end"
  end
  local regularized = self.trainings.regularized
  if regularized then
    advance(regularized, LABELLED_STRIDE)
    self:measure "regularized"
    return regularized.finished
  end
  advance(self.pretraining, PRETRAINING_STRIDE)
  if self.pretraining.finished then self:start_arm("regularized", self.pretraining:parts().h --[[@as Model]]) end
  return false
end

---@param arm string
---@return number? percent of the unseen pictures that it names rightly; nil until it has started
function Live:accuracy(arm)
  local accuracies = self.curves[arm].accuracies
  return accuracies[#accuracies]
end

---@param rows Tensor positions among the unseen pictures
---@param noise number its deviation
---@return { clean: Tensor, noisy: Tensor, rebuilt: Tensor } pictures by the auto-encoder as it stands
function Live:denoised(rows, noise)
  local clean = self.unseen.x:take(rows)
  local noisy = clean + self.speckle:take(rows) * noise
  local parts = self.pretraining:parts()
  return { clean = clean, noisy = noisy, rebuilt = parts.g(parts.h(noisy)) }
end

---@param noise number
---@return number noisy the root mean squared distance of a noisy pixel from the clean one
---@return number rebuilt the same for a rebuilt pixel
function Live:pixel_errors(noise)
  local pictures = self:denoised(frm.range(Live.UNSEEN), noise)
  return frm.mse(pictures.noisy, pictures.clean):sqrt():item(), frm.mse(pictures.rebuilt, pictures.clean):sqrt():item()
end

return Live
