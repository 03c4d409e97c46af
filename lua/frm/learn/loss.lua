local check = require "frm.check"
local core = require "frm.core"
local text = require "frm.text"

---@class frm.losses
local M = {}

local loss = { public = M }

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

return loss
