-- What regularizers, built in or a user's, are written with.
local check = require "frm.base.check"
local core = require "frm.core"
local loss = require "frm.risk.loss"

---@class frm.toolkit
local M = {}

---The squared distance between each row of the prediction and of x, averaged over the rows. frm.mse averages over
---a row's elements too.
---
---    frm.squared_error({ { 1, 2 }, { 0, 0 } }, { { 4, 6 }, { 0, 0 } })
---@param prediction Array
---@param x Array
---@return Tensor
function M.squared_error(prediction, x)
  check.value("frm.squared_error", "x", x, "array!")
  local rows = core.shape(x)[1] or 1
  return loss.public.mse(prediction, x) * (core.size(x) / rows)
end

return M
