-- M = I: distance between parameters, not between functions.
local jacobian = require "frm.risk.jacobian"

local identity = {}

---@return Metric
function identity.new()
  return { solver = "identity" }
end

---@param blocks Jacobian
---@return Tensor
function identity.spread(_, _, blocks)
  return jacobian.own_grams(blocks)
end

---@param blocks Jacobian
---@return Tensor
function identity.half(_, _, blocks)
  return jacobian.dense(blocks)
end

---@param vectors Tensor
---@return Tensor
function identity.solve(_, _, vectors)
  return vectors
end

return identity
