-- Rows with weights. A row's noise has the variance of its spread over its weight, so only their ratios matter.
local precision = {}

---@param data { weights?: Tensor }
---@return Tensor? weights with a mean of 1; nil if the rows have none
---@return number? mean that they had
function precision.relative(data)
  local weights = data.weights
  if not weights then return nil end
  local largest = weights:max():item() -- so that their sum cannot overflow
  local mean = (weights / largest):mean():item() * largest
  return weights / mean, mean
end

---@param fitted { mean_weight?: number }
---@param weights Tensor of any rows, in the units of the fitted ones
---@return Tensor spreads by which those weights multiply the variance of the noise
function precision.spreads(fitted, weights)
  return (fitted.mean_weight or 1) / weights
end

return precision
