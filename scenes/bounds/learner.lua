-- The live run of the bounds scene. Labels arrive one by one, and the learner may pick any line that gets them all
-- right. Theorem 1 bounds the error of the worst such line, with no unknown constant.
local frm = require "frm"

---@class LineLearner
---@field lines LineClass
---@field points Tensor the numbers of the points that get a label, in their order
---@field counts integer[] of labels, at each step so far
---@field worst table<string, number[]> by arm: the highest error of a line that fits, at each of those counts
---@field needs number[][] for each other draw: the labels that each arm needed
---@field private kept Tensor [arms, lines]
---@field private mistakes Tensor [2, lines], from first_mistakes
---@field private knobs table
---@field private rng Rng
local Learner = { ARMS = { "unpruned", "pruned" }, MOST_LABELS = 2000, DRAWS = 200 }
Learner.__index = Learner

local GROWTH = 1.12 -- of the number of labels, in a step

---@param rng Rng
---@return table world what a new tau or error leaves as it is
local function draw_world(rng)
  local lines = frm.panes.line_class(rng:child "points")
  local points = rng:child("labels"):integers({ Learner.MOST_LABELS }, 1, #lines.x)
  return { lines = lines, points = points, mistakes = lines:first_mistakes(points) }
end

---@param run Run
---@return LineLearner
function Learner.new(run)
  local knobs = run.knobs
  local rng = run.rng:child "live"
  local world = run:keep("world", { run.seed }, function() return draw_world(rng) end)
  local self = setmetatable(frm.lists.merge(world, {
    knobs = knobs, rng = rng, counts = {}, worst = { unpruned = {}, pruned = {} },
    kept = world.lines.losses:le(frm.tensor { { 1 }, { knobs.tau } }):astype "f32",
    needs = run:keep("needs", { run.seed, knobs.tau, knobs.eps1 }, function() return {} end),
  }), Learner)
  self:record(1)
  return self
end

---@private
---@param arm string
---@return Tensor kept [lines]
function Learner:kept_by(arm)
  return self.kept[frm.lists.index_of(Learner.ARMS, arm)]
end

---@param arm string
---@param labels integer
---@return Tensor fits [2, lines]: 1 for each of the arm's hypotheses that gets the first labels right
function Learner:fitting(arm, labels)
  return (self.mistakes:eq(0) + self.mistakes:gt(labels)) * self:kept_by(arm)
end

---@param arm string
---@param labels integer
---@return number error the highest among the hypotheses that fit
---@return integer line that has it
function Learner:worst_after(arm, labels)
  local errors = self:fitting(arm, labels):where(self.lines.errors, -1):max(1)
  return errors:max():item(), math.floor(errors:argmax():item())
end

---@param arm string
---@return number labels that Theorem 1 asks for, not rounded
function Learner:promised(arm)
  local size = math.log(self:kept_by(arm):sum():item())
  local knobs = self.knobs
  return frm.bounds.theorem1({
    f = math.log(2), g = 0, h = size, pruned = size, eps0 = knobs.tau, eps1 = knobs.eps1, delta = knobs.delta,
  }).labelled
end

---@return integer labels so far
function Learner:labels()
  return self.counts[#self.counts]
end

---@param labels integer
function Learner:record(labels)
  table.insert(self.counts, labels)
  for arm, errors in pairs(self.worst) do table.insert(errors, (self:worst_after(arm, labels))) end
end

---@return boolean finished
function Learner:step()
  local labels = math.min(math.ceil(self:labels() * GROWTH), self.knobs.labels)
  if labels > self:labels() then self:record(labels) end
  return labels == self.knobs.labels
end

---Makes one more draw of the labels.
---@return boolean finished
function Learner:work()
  if #self.needs < Learner.DRAWS then
    table.insert(self.needs, self.lines:labels_needed(self.kept, self.knobs.eps1, self.rng:child(#self.needs)))
  end
  return #self.needs == Learner.DRAWS
end

---@param arm string
---@param labels number
---@return integer draws in which a line with too high an error still fitted so many labels
function Learner:failures(arm, labels)
  local column = frm.lists.index_of(Learner.ARMS, arm)
  local count = 0
  for _, needed in ipairs(self.needs) do
    if needed[column] > labels then count = count + 1 end
  end
  return count
end

return Learner
