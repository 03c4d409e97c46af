-- How each method expects a line's offset and slope to vary from row to row.
local create = require "frm.tensor.create"

local line_noise = {}

---@param fit Fit by FRM, of a model with the parameters offset and slope
---@param adapt string "both", "slope" or "offset"
---@return Tensor covariance [2, 2]
function line_noise.of_frm(fit, adapt)
  if adapt == "both" then return fit:covariance() end
  return fit:covariance() * { { adapt == "offset" and 1 or 0, 0 }, { 0, adapt == "slope" and 1 or 0 } }
end

---@param fit Fit by adaptive FRM
---@param frm Fit by FRM, of the same rows
---@param adapt string
---@return Tensor covariance [2, 2]
function line_noise.of_adaptive(fit, frm, adapt)
  local shares = fit.shares --[[@as table]]
  local functional = line_noise.of_frm(frm, adapt) / math.max(frm.noise * frm.rank, 1e-300)
  local own = create.eye(2) * { shares.offset, shares.slope / fit.data.x:square():mean():item() }
  return (own + functional * shares["function"]) * fit.noise
end

---@param covariance Tensor
---@return Tensor root offset and slope, as sums of two standard normals
function line_noise.root(covariance)
  return (covariance + create.eye(2) * (covariance:diagonal() * 1e-12 + 1e-300)):cholesky()
end

---@param fit Fit
---@param covariance Tensor
---@param x number
---@param y number
---@return { slope: Tensor, offset: Tensor } params of the likeliest line through that point
function line_noise.adaptation(fit, covariance, x, y)
  local pull = covariance:matmul { 1, x }
  local change = pull * ((y - fit:predict(x):item()) / math.max(pull:matmul({ 1, x }):item(), 1e-300))
  return { offset = fit.params.offset + change[1], slope = fit.params.slope + change[2] }
end

return line_noise
