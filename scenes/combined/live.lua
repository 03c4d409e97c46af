-- One draw of the combined task. As the auto-encoder trains, the regularized methods are fitted again on its code.
local frm = require "frm"
local task = require "combined.task"

local VISIBLE_STEPS = 16

---@class CombinedLive
---@field problem CombinedProblem
---@field data Dataset the labelled rows
---@field noise Tensor what was added to each of their y
---@field fits table<string, Fit> by arm, as they stand
---@field steps integer[] of pre-training, at which the errors were measured
---@field errors table<string, number[]> by arm
---@field private pretraining Pretraining
local Live = {}
Live.__index = Live

---@param run Run
---@return CombinedLive
function Live.new(run)
  local problem = task.pose(run.knobs.outside, run.rng:child "live")
  local data, truth = problem.labelled(run.knobs.labels, run.knobs.slopes)
  local given = problem.regularizing
  local self = setmetatable({
    problem = problem, data = data, noise = data.y - truth, fits = {}, steps = {}, errors = {},
    pretraining = frm.pretraining(problem.pair.h, given.regularizer, given.unlabelled, given.pretrain),
  }, Live)
  for _, arm in ipairs(task.ARMS) do self.errors[arm.name] = {} end
  self:measure()
  return self
end

---@private
function Live:measure()
  local pair = { h = self.pretraining:parts().h, f = self.problem.pair.f }
  table.insert(self.steps, self.pretraining:steps())
  for _, arm in ipairs(task.ARMS) do
    local has_changed = arm.regularized or not self.fits[arm.name]
    if has_changed then self.fits[arm.name] = task.fitter(arm, pair, { mode = "frozen" })(self.data) end
    local measured = has_changed and self.problem.error(self.fits[arm.name]) or self:error(arm.name)
    table.insert(self.errors[arm.name], measured)
  end
end

---The strides grow, since most of the learning is in the first steps.
---@return boolean finished
function Live:step()
  local pretraining = self.pretraining
  local goal = math.ceil(task.PRETRAINING_STEPS * (#self.steps / VISIBLE_STEPS) ^ 2)
  while pretraining:steps() < goal do pretraining:advance(goal - pretraining:steps()) end
  self:measure()
  return pretraining.finished
end

---@param arm string
---@return number error mean squared, as it stands
function Live:error(arm)
  return self.errors[arm][#self.errors[arm]]
end

---@param arm string
---@return Tensor slopes of its fitted function, along each of the world's directions
function Live:slopes(arm)
  local directions = self.problem.world.directions
  local fit = self.fits[arm]
  return (fit:predict(directions) - fit:predict(directions * 0)):flatten()
end

return Live
