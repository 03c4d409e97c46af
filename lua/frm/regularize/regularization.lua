-- A regularizer's loss inside the steps on a risk: with a fixed weight, or with a Lagrange multiplier.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local model = require "frm.model"
local parts = require "frm.regularize.parts"
local regularizers = require "frm.regularize.regularizer"
local Stepper = require "frm.optimize.stepper"
local tree = require "frm.base.tree"

---@class Regularization
---@field regularizer Regularizer
---@field g? Model|table as it starts
---@field rows Tensor unlabelled
---@field batch? integer
---@field weight? number
---@field tau? number in place of a weight, the most that the loss may be
local Regularization = {}
Regularization.__index = Regularization

local UNLABELLED_GROUP = 3 -- after the labelled rows and the anchors

-- The multiplier's logarithm moves by the relative excess over tau, so it needs no rate in the losses' units.
local TRAVEL, FASTEST, SLOWEST = 100, 0.2, 0.01 -- a steady full excess would move it by TRAVEL over a whole fit
local DAMPING = 4 -- the excess itself also enters; without that, the loss would swing about tau
local SMOOTHING, LOG_LIMIT = 0.1, 10

---@param fields Regularization
---@return Regularization
function Regularization.new(fields)
  return setmetatable(fields, Regularization)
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
function Regularization:multiplier(state)
  return (state.logarithm + relative_excess(self.tau, state.mean, state.mean) * DAMPING):exp()
end

---@param risk Tensor
---@param loss Tensor
---@param state Multiplier
---@param steps integer of the whole fit
---@return Tensor objective
---@return Multiplier next_state
function Regularization:constrain(risk, loss, state, steps)
  local seen = loss:stop_gradient()
  local mean = state.seen:where(state.mean, seen)
  local multiplier = self:multiplier { logarithm = state.logarithm, mean = mean, seen = state.seen }
  local rate = math.max(SLOWEST, math.min(TRAVEL / steps, FASTEST))
  -- Dividing keeps the steps as stable as those on either loss alone, however large the multiplier grows.
  local objective = (risk + multiplier * loss) / multiplier:maximum(1)
  return objective, {
    logarithm = (state.logarithm + relative_excess(self.tau, seen, mean) * rate):clip(-LOG_LIMIT, LOG_LIMIT),
    mean = mean + (seen - mean) * SMOOTHING, seen = state.seen * 0 + 1,
  }
end

---@param leaves Tensor[] of g alone
---@param dtype Dtype
---@return Model|table|nil g
function Regularization:g_at(leaves, dtype)
  return self.g and parts.of(parts.rebuilder(parts.join({ g = self.g }, dtype))(leaves)).g
end

---@param base Objective the risk's, over the parameters of f and h
---@param problem Problem
---@param rng Rng
---@return Objective objective over those, and then g's
function Regularization:added_to(base, problem, rng)
  local count = #base.leaves
  local dtype = problem.model.dtype
  local regularizer = self.regularizer
  local batch = math.min(self.batch or regularizers.DEFAULT_BATCH, #self.rows)
  local unlabelled_of = Stepper.feed(base.feeds, self.rows, batch, UNLABELLED_GROUP)

  local function members(leaves)
    local g = self:g_at(axes.part(leaves, count + 1, #leaves), dtype)
    return check.merge(parts.of(problem:model_at(leaves)), { g = g })
  end
  local function step(leaves, batches, carried)
    local labelled = base.step(axes.part(leaves, 1, count), batches, carried.risk)
    local current = members(leaves)
    local loss = regularizer:value(current.h, current.g, unlabelled_of(batches), rng:child "regularizer")
    local joint = { value = labelled.value, carried = { risk = labelled.carried or carried.risk } }
    if self.tau then
      local steps = problem.options.steps or Stepper.DEFAULT_STEPS
      joint.objective, joint.carried.multiplier = self:constrain(labelled.value, loss, carried.multiplier, steps)
    else
      joint.objective = labelled.value + loss * self.weight
    end
    return joint
  end
  local function project(leaves)
    local joined = model.project(problem.where, parts.join(members(leaves), dtype), regularizer.project)
    local fitted = tree.flatten { f = joined.params.f, h = joined.params.h }
    if base.project then fitted = base.project(fitted) end
    return axes.join(fitted, (tree.flatten(joined.params.g or {})))
  end

  local zero = core.tensor(0, dtype)
  return check.merge(base, {
    leaves = axes.join(base.leaves, (tree.flatten(parts.join({ g = self.g }, dtype)))),
    carried = { risk = base.carried, multiplier = self.tau and { logarithm = zero, mean = zero, seen = zero } },
    step = step,
    project = (base.project or regularizer.project) and project,
  }) --[[@as Objective]]
end

return Regularization
