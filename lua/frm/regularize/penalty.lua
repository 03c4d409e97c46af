-- A regularizer's loss inside the steps on a risk: with a fixed weight, or with a Lagrange multiplier.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local model = require "frm.model"
local parts = require "frm.regularize.parts"
local regularizers = require "frm.regularize.regularizer"
local Stepper = require "frm.optimize.stepper"
local tree = require "frm.base.tree"

---@class Penalty
---@field regularizer Regularizer
---@field g? Model|table as it starts
---@field rows Tensor unlabelled
---@field batch? integer
---@field weight? number
---@field tau? number in place of a weight, the most that the loss may be
local Penalty = {}
Penalty.__index = Penalty

local UNLABELLED_GROUP = 3 -- after the labelled rows and the anchors

-- The multiplier's logarithm moves by the relative excess over tau, so it needs no rate in the losses' units.
local TRAVEL, FASTEST, SLOWEST = 100, 0.2, 0.01 -- a steady full excess would move it by TRAVEL over a whole fit
local DAMPING = 4 -- the excess itself also enters; without that, the loss would swing about tau
local SMOOTHING, LOG_LIMIT = 0.1, 10

---@param fields Penalty
---@return Penalty
function Penalty.new(fields)
  return setmetatable(fields, Penalty)
end

---@alias Multiplier { logarithm: Tensor, mean: Tensor, seen: Tensor } with a running mean of the loss

---@param tau number
---@param loss Tensor
---@param mean Tensor
---@return Tensor excess linear in the loss, so that the noise of batches averages out
local function relative_excess(tau, loss, mean)
  return (loss - tau) / (mean:abs() + math.abs(tau) + 1e-30)
end

---@param state Multiplier
---@return Tensor multiplier
function Penalty:multiplier(state)
  return (state.logarithm + relative_excess(self.tau, state.mean, state.mean) * DAMPING):exp()
end

---@param risk Tensor
---@param loss Tensor
---@param state Multiplier
---@param steps integer of the whole fit
---@return Tensor objective
---@return Multiplier next_state
function Penalty:constrain(risk, loss, state, steps)
  local seen = loss:stop_gradient()
  local mean = state.seen:where(state.mean, seen)
  local multiplier = self:multiplier { logarithm = state.logarithm, mean = mean, seen = state.seen }
  local rate = math.max(SLOWEST, math.min(TRAVEL / steps, FASTEST))
  -- Dividing keeps the steps as stable as those on either loss alone, however large the multiplier grows.
  return (risk + multiplier * loss) / multiplier:maximum(1), {
    logarithm = (state.logarithm + relative_excess(self.tau, seen, mean) * rate):clip(-LOG_LIMIT, LOG_LIMIT),
    mean = mean + (seen - mean) * SMOOTHING, seen = state.seen * 0 + 1,
  }
end

---@param leaves Tensor[] of g alone
---@param dtype Dtype
---@return Model|table|nil g
function Penalty:g_at(leaves, dtype)
  return self.g and parts.of(parts.rebuilder(parts.join({ g = self.g }, dtype))(leaves)).g
end

---@param base Objective the risk's, over the parameters of f and h
---@param problem Problem
---@param rng Rng
---@return Objective objective over those, and then g's
function Penalty:added_to(base, problem, rng)
  local count, dtype, regularizer = #base.leaves, problem.model.dtype, self.regularizer
  local batch = Stepper.feed(base.feeds, self.rows, math.min(self.batch or regularizers.DEFAULT_BATCH, #self.rows),
    UNLABELLED_GROUP)
  local function members(leaves)
    return check.merge(parts.of(problem:model_at(leaves)),
      { g = self:g_at(axes.part(leaves, count + 1, #leaves), dtype) })
  end
  local zero = core.tensor(0, dtype)
  return check.merge(base, {
    leaves = axes.join(base.leaves, (tree.flatten(parts.join({ g = self.g }, dtype)))),
    carried = { risk = base.carried, multiplier = self.tau and { logarithm = zero, mean = zero, seen = zero } },
    step = function(leaves, batches, carried)
      local step, own = base.step(axes.part(leaves, 1, count), batches, carried.risk), members(leaves)
      local loss = regularizer:value(own.h, own.g, batch(batches), rng:child "regularizer")
      step.carried = { risk = step.carried or carried.risk }
      if not self.tau then return check.merge(step, { objective = step.value + loss * self.weight }) end
      step.objective, step.carried.multiplier =
        self:constrain(step.value, loss, carried.multiplier, problem.options.steps or Stepper.DEFAULT_STEPS)
      return step
    end,
    project = (base.project or regularizer.project) and function(leaves)
      local joined = model.project(problem.where, parts.join(members(leaves), dtype), regularizer.project)
      local fitted = tree.flatten { f = joined.params.f, h = joined.params.h }
      return axes.join(base.project and base.project(fitted) or fitted, (tree.flatten(joined.params.g or {})))
    end,
  }) --[[@as Objective]]
end

return Penalty
