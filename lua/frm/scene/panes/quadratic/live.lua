-- The live run of a quadratic scene: a small trial of its study, and how near h has come to the true subspace.
local check = require "frm.base.check"
local core = require "frm.core"
local linalg = require "frm.tensor.linalg"
local tree = require "frm.base.tree"

---@class QuadraticLive: Live
---@field trial WatchedTrial
---@field truth Tensor [inputs, r]: orthonormal directions on which y depends
---@field angles number[] in degrees and rising, between the subspace that h keeps and the true one
---@field first_angles number[] the same, before pre-training
---@field found integer how many of those are below 45 degrees
---@field guess_error number of the first input on unseen rows: the squared error, over that input's variance
---@field errors table<string, number> by arm, on unseen rows, once it has begun to train
local Live = { SETTING = { d = 20, r = 5 }, LABELS = { 10, 20, 50, 100, 200 } }
Live.__index = Live

local HALFWAY = 45 -- degrees
local USUAL_RATES = { end_to_end = 0.03, regularized = 0.03 }
local TINY = 1e-12

---The principal angles: each is that of one direction in the first subspace, and these are at right angles.
---@param spanning Tensor [inputs, r]
---@param orthonormal Tensor [inputs, r]
---@return number[] degrees rising
function Live.angles_between(spanning, orthonormal)
  local squares, axes = linalg.eigh(spanning:transpose():matmul(spanning))
  local overlaps = orthonormal:transpose():matmul(spanning:matmul(axes) / squares:maximum(TINY):sqrt())
  local squared_cosines = linalg.eigh(overlaps:transpose():matmul(overlaps))
  local angles = tree.map(squared_cosines:totable(), function(squared)
    return math.deg(math.acos(math.sqrt(math.min(math.max(squared, 0), 1))))
  end)
  table.sort(angles)
  return angles
end

---@private
---@return Tensor weights [inputs, r] of h, as pre-training has left them so far
function Live:weights()
  local weights = tree.flatten(self.trial.pretrained.h)[1]
  local wanted = self.truth:shape()
  local fits = core.is_tensor(weights) and table.concat(weights:shape(), " ") == table.concat(wanted, " ")
  if not fits then
    check.fail("frm.panes.quadratic_scene: h must begin with a dense layer from %d inputs to %d, with no bias",
      table.unpack(wanted))
  end
  return weights:astype "f64"
end

---@param x Tensor rows
---@return Tensor guesses of their first inputs, by the regularizer
function Live:guess(x)
  local parts = self.trial.pretrained
  return parts.g(parts.h(x)):column(1)
end

---@private
function Live:measure()
  local x = self.trial.unseen.x
  self.guess_error = ((self:guess(x) - x:column(1)):square():mean() / x:column(1):var()):item()
  self.angles = Live.angles_between(self:weights(), self.truth)
  self.found = 0
  for _, angle in ipairs(self.angles) do
    if angle < HALFWAY then self.found = self.found + 1 end
  end
  for arm, curve in pairs(self.trial.curves) do self.errors[arm] = curve.errors[#curve.errors] end
end

---@param run Run
---@param task QuadraticTask
---@return QuadraticLive
function Live.new(run, task)
  local labels = run.knobs.labels
  local trial = run.study:watch {
    setting = check.merge(Live.SETTING, { labels = labels }), seed = run.rng:child "live",
    rates = task.live_rates and task.live_rates[labels] or USUAL_RATES,
  }
  local source = trial.source --[[@as Quadratic]]
  local truth = source.basis:slice(1, 1, source.r):transpose():astype "f64"
  local self = setmetatable({ trial = trial, truth = truth, errors = {} }, Live)
  self:measure()
  self.first_angles = self.angles
  return self
end

---@return boolean finished
function Live:step()
  local finished = self.trial:step()
  self:measure()
  return finished
end

return Live
