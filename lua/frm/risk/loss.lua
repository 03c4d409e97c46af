-- Losses, and their curvature.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local lenient = require "frm.tensor.lenient"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"

---@class frm.losses
local M = {}

local loss = { public = M }

local RIDGE = { f32 = 1e-6, f64 = 1e-12 } -- of a curvature's trace, as Cholesky needs a definite matrix

---Broadcasting would compare every row with every other, so a loss refuses it.
---@param where string
---@param prediction Array
---@param target Array
---@return Tensor residual target - prediction
function loss.residual(where, prediction, target)
  local predicted, wanted = text.shape(core.shape(prediction)), text.shape(core.shape(target))
  if predicted ~= wanted then
    check.fail("%s: the prediction has shape %s, but the target has shape %s", where, predicted, wanted)
  end
  return core.op.sub(target, prediction)
end

---The mean squared error. The two shapes must be equal.
---
---    frm.mse({ 1, 2 }, { 1, 4 })
---@param prediction Array
---@param target Array
---@return Tensor
function M.mse(prediction, target)
  return loss.residual("mse", prediction, target):square():mean()
end

---The mean absolute error.
---
---    frm.l1({ 1, 2 }, { 1, 4 })
---@param prediction Array
---@param target Array
---@return Tensor
function M.l1(prediction, target)
  return loss.residual("l1", prediction, target):abs():mean()
end

---The mean of r^2 / 2 for residuals up to `width`, continued by straight lines beyond.
---
---    frm.huber({ 1, 2 }, { 1.5, 10 })
---@param prediction Array
---@param target Array
---@param width? number 1 by default
---@return Tensor
function M.huber(prediction, target, width)
  check.value("huber", "the width", width, "positive")
  width = width or 1
  local residual = loss.residual("huber", prediction, target)
  return residual:abs():le(width):where(residual:square() / 2, (residual:abs() - width / 2) * width):mean()
end

---The mean negative log-likelihood of classes, from logits along the last axis. Targets are classes
---counted from 1, or probabilities shaped as the logits. For a single logit: 1, and 0 or -1.
---
---    frm.cross_entropy({ { 2, 0, 0 }, { 0, 1, 0 } }, { 1, 3 })
---@param logits Array
---@param target Array
---@return Tensor
function M.cross_entropy(logits, target)
  logits = core.tensor(logits)
  target = core.tensor(target, logits:dtype())
  local shape = logits:shape()
  local classes = shape[#shape] or 1
  if classes == 0 then check.fail "cross_entropy: the logits have no classes" end
  if target:size() == logits:size() // classes then
    shape[math.max(#shape, 1)] = 1
    target = target:reshape(shape)
    if classes == 1 then return (logits:softplus() - logits * target:maximum(0)):mean() end
    return (logits:logsumexp(-1, true) - logits:gather(target, -1)):mean()
  end
  loss.residual("cross_entropy", logits, target)
  return -(logits:log_softmax() * target):sum(-1):mean()
end

local NAMED = { squared = M.mse, l1 = M.l1, huber = M.huber, cross_entropy = M.cross_entropy }

---@param where string
---@param given string|function|nil
---@return string name "custom" for a function of the user's own
---@return fun(prediction: Tensor, target: Tensor): Tensor mean
function loss.resolve(where, given)
  given = given or "squared"
  local is_guarded = type(given) == "function" and debug.getinfo(given, "S").what == "C" -- by core.entry
  local guarded = is_guarded and select(2, debug.getupvalue(given --[[@as function]], 1))
  for name, known in pairs(NAMED) do
    if given == name or guarded == known then return name, known end
  end
  if type(given) == "string" then check.value(where, "loss", given, check.sorted_keys(NAMED)) end
  check.value(where, "loss", given, "function")
  return "custom", function(prediction, target)
    local value = given(prediction, target)
    if not core.is_tensor(value) then check.fail("%s: the loss returned a %s, not a tensor", where, type(value)) end
    return value:mean()
  end
end

---Half the second derivative of each row's loss, summed over outputs, where the target is the
---prediction itself: the identity for the squared error. Needs a trace.
---@param mean fun(prediction: Tensor, target: Tensor): Tensor
---@param prediction Tensor
---@return Tensor curvature [rows, outputs, outputs]
function loss.curvature(mean, prediction)
  return trace.public.per_row(function(row)
    local target = row:unsqueeze(1)
    local function loss_at(flat) return mean(flat:reshape(target:shape()), target) end
    return trace.public.hessian(loss_at)(row:flatten()) * (row:size() / 2)
  end)(prediction)
end

---@param curvature Tensor [rows, outputs, outputs], positive semi-definite
---@return Tensor root R with R R' = curvature
function loss.root(curvature)
  local outputs = curvature:shape()[2]
  local size = curvature:trace():reshape { #curvature, 1, 1 }
  local flat = size:eq(0)
  if outputs == 1 then return (curvature + flat):sqrt() * (-flat + 1) end
  local ridge = size * RIDGE[curvature:dtype()] + flat
  return lenient.cholesky(curvature + create.eye(outputs, curvature:dtype()) * ridge) * (-flat + 1)
end

---The same root for cross-entropy, whose target is the predicted distribution, in closed form.
---@param logits Tensor [rows, classes]
---@return Tensor root
function loss.cross_entropy_root(logits)
  local classes = logits:shape()[2]
  if classes == 1 then return (((logits:softplus() + (-logits):softplus()) / -2):exp() * 0.5 ^ 0.5):unsqueeze(3) end
  local roots = (logits:log_softmax() / 2):exp()
  return (create.eye(classes, logits:dtype()) - roots:square():unsqueeze(3)) * roots:unsqueeze(2) * 0.5 ^ 0.5
end

---@param problem Problem
---@return boolean curved L in H is not the identity
function loss.is_curved(problem)
  if problem.classifies then return problem.options.curvature == "loss" end
  return problem.loss_name ~= "squared" and problem.options.curvature ~= "identity"
end

---Needs a trace.
---@param problem Problem
---@param output Tensor
---@return Tensor? root of L for each row, where that is not the identity
function loss.root_at(problem, output)
  if not loss.is_curved(problem) then return nil end
  if problem.classifies then return loss.cross_entropy_root(output) end
  return loss.root(loss.curvature(problem.mean_loss, output))
end

return loss
