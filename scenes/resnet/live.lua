-- One short run to watch, on fewer and smaller pictures than the comparison has.
local frm = require "frm"
local task = require "resnet.task"

---@class ResnetLive: Live
---@field labelled Dataset
---@field unseen Dataset
---@field steps integer[] at which the accuracies were measured
---@field accuracies table<string, number[]> by risk, in percent of the unseen pictures
---@field weights? Tensor FRM's, of the labelled pictures, once training has ended
---@field order? Tensor their positions, from the least weight to the greatest
---@field private run Run
---@field private trainings table<string, Training> by risk
local Live = { LABELS = 160, UNSEEN = 100, STEPS = 40 }
Live.__index = Live

local SIDE = 64
local STEPS_BETWEEN_CHECKS = 5
local STAND_IN_BOOST = 30 -- a network from random weights needs a higher rate

---@param shape Shape of the pictures
---@param rng Rng
---@return Model
local function stand_in(shape, rng)
  local nn = frm.nn
  local features = 8 * math.ceil(shape[2] / 4) * math.ceil(shape[3] / 4)
  return nn.sequential {
    function(x) return x - 0.5 end, nn.conv(shape[4], 8, 3, { stride = 2, seed = rng }), frm.relu,
    nn.mean_pool(2, 2, "same"), nn.flatten(), nn.dense(features, task.CLASSES, { seed = rng }), dtype = "f32",
  }
end

---@param run Run
---@return ResnetLive
function Live.new(run)
  local order = run.rng:child("split"):permutation(#run.pictures)
  return setmetatable({
    labelled = run.pictures:take(order:slice(1, 1, Live.LABELS)),
    unseen = run.pictures:take(order:slice(1, Live.LABELS + 1, Live.LABELS + Live.UNSEEN)),
    steps = {}, accuracies = { erm = {}, frm = {} }, trainings = {}, run = run,
  }, Live)
end

---This takes seconds, so it waits until the pictures are on screen.
---@private
function Live:begin()
  local run = self.run
  local rng = run.rng:child "network"
  local network = run.has_network and task.network(run.knobs.network, SIDE, rng)
    or stand_in(run.pictures.x:shape(), rng)
  local rate = run.knobs.rate * (run.has_network and 1 or STAND_IN_BOOST)
  for _, risk in ipairs(task.RISKS) do
    local options = { risk = risk, rate = rate, steps = Live.STEPS, rng = rng }
    self.trainings[risk] = task.training(network, self.labelled, options)
  end
  self:check()
end

---@private
function Live:check()
  table.insert(self.steps, self.trainings.erm:steps())
  for risk, training in pairs(self.trainings) do
    table.insert(self.accuracies[risk], 100 * task.marks(training:model(), self.unseen):mean():item())
  end
end

---@return boolean finished
function Live:step()
  if not self.trainings.erm then self:begin() end
  for _, risk in ipairs(task.RISKS) do self.trainings[risk]:advance(1) end
  local steps = self.trainings.erm:steps()
  if steps % STEPS_BETWEEN_CHECKS == 0 then self:check() end
  if steps < Live.STEPS then return false end
  self.weights = self.trainings.frm:result().weights:flatten()
  self.order = self.weights:argsort()
  return true
end

---@param risk string
---@return number percent at the latest check; 0 before the first
function Live:accuracy(risk)
  return self.accuracies[risk][#self.steps] or 0
end

return Live
