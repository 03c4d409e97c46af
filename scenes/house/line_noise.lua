-- How each method expects a line's offset and slope to vary from row to row.
local frm = require "frm"

local line_noise = {}

local TINY = 1e-300
local JITTER = 1e-12 -- so that a covariance of rank 1 has a Cholesky factor
local ONLY = { offset = { { 1, 0 }, { 0, 0 } }, slope = { { 0, 0 }, { 0, 1 } } }

---@param fit Fit by FRM, of a model with the parameters offset and slope
---@param adapt string "both", "slope" or "offset"
---@return Tensor covariance [2, 2]
function line_noise.of_frm(fit, adapt)
  if adapt == "both" then return fit:covariance() end
  return fit:covariance() * ONLY[adapt]
end

---@param fit Fit by adaptive FRM
---@param frm_fit Fit by FRM, of the same rows
---@param adapt string
---@return Tensor covariance [2, 2]
function line_noise.of_adaptive(fit, frm_fit, adapt)
  local shares = fit.shares --[[@as table]]
  local functional = line_noise.of_frm(frm_fit, adapt) / math.max(frm_fit.noise * frm_fit.rank, TINY)
  local independent = frm.eye(2) * { shares.offset, shares.slope / fit.data.x:square():mean():item() }
  return (independent + functional * shares["function"]) * fit.noise
end

---@param covariance Tensor
---@return Tensor root offset and slope, as sums of two standard normals
function line_noise.root(covariance)
  return (covariance + frm.eye(2) * (covariance:diagonal() * JITTER + TINY)):cholesky()
end

---@param fit Fit
---@param covariance Tensor
---@param x number
---@param y number
---@return { slope: Tensor, offset: Tensor } params of the likeliest line through that point
function line_noise.adaptation(fit, covariance, x, y)
  local pull = covariance:matmul { 1, x }
  local residual = y - fit:predict(x):item()
  local variance = pull:matmul({ 1, x }):item()
  local change = pull * (residual / math.max(variance, TINY))
  return { offset = fit.params.offset + change[1], slope = fit.params.slope + change[2] }
end

return line_noise
