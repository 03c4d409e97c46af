-- The noise of a row as a mix of parts, and learning their shares from a regression's residuals.
-- docs/mathematics.md has the definitions.
local check = require "frm.base.check"
local core = require "frm.core"

local shares = {}

shares.PARTS = { "offset", "function", "slope" }
shares.GUARDED_PARTS = { "offset", "function", "slope", "rising", "falling" }

local LEAST_SPARE_ROWS = 3
local EXACT_FIT = 1e-13 -- a residual this small, beside the target, is only rounding

local OBSTACLES = {
  few_rows = "fewer than 3 rows are spare",
  exact = "the fit is exact",
  constant = "no input varies",
}

---@class Regressing a linear problem, or a linearized one
---@field x Tensor
---@field y Tensor
---@field intercept? boolean
---@field levels? Levels by which x is coded
---@field standard_errors? boolean
---@field weights? Tensor with mean 1, by which the rows' spreads are divided
---@field level? Tensor the predictions, where y holds only residuals
---@field plain core.Regression with the same spread in every row
---@field function_part Tensor [rows], with mean 1
---@field slope_part Tensor
---@field target_length number of the original target, where y holds only residuals

---@class Weighed
---@field regression core.Regression
---@field shares Tensor in the order of GUARDED_PARTS, of which other risks have the first three
---@field obstacle? "few_rows"|"exact"|"constant" why no shares could be learned
---@field note? string the same in words
---@field coefficients? Tensor under guarded FRM, in place of the regression's
---@field trust? number likewise
---@field guard? Guard

---@param linear Regressing
---@return string? obstacle
local function name_obstacle(linear)
  local plain = linear.plain
  if plain.rows - plain.rank < LEAST_SPARE_ROWS then return "few_rows" end
  if plain.residual_length <= EXACT_FIT * math.max(linear.target_length, plain.target_length) then return "exact" end
  if linear.slope_part:sum():item() == 0 then return "constant" end
end

---@param linear Regressing
---@return string? obstacle to learning any shares
---@return string reason the same in words
function shares.find_obstacle(linear)
  local obstacle = name_obstacle(linear)
  return obstacle, OBSTACLES[obstacle]
end

---@param linear Regressing
---@param more? table further parts and results, as core.regress takes them
---@return core.Regression regression under the shares that maximize the restricted likelihood
function shares.regress(linear, more)
  return core.regress(linear.x, linear.y, check.merge({
    intercept = linear.intercept, levels = linear.levels, standard_errors = linear.standard_errors,
    spreads = linear.weights and 1 / linear.weights, function_part = linear.function_part,
    slope_part = linear.slope_part,
  }, more or {}))
end

---@param linear Regressing
---@return Weighed weighed with the same noise in every row
function shares.equal(linear)
  return { regression = linear.plain, shares = core.tensor { 1, 0, 0 } }
end

---@param linear Regressing
---@return Weighed weighed by the shares that maximize the restricted likelihood
function shares.learn(linear)
  local obstacle, reason = shares.find_obstacle(linear)
  if obstacle then
    local weighed = shares.equal(linear)
    weighed.obstacle = obstacle
    weighed.note = reason .. ", so adaptive FRM puts all the noise in the offset, as ERM does"
    return weighed
  end
  local regression = shares.regress(linear)
  return { regression = regression, shares = regression.shares }
end

---@param values Tensor the three shares
---@param function_part Tensor|number
---@param slope_part Tensor|number
---@return Tensor spreads
function shares.mix(values, function_part, slope_part)
  return values[1] + values[2] * function_part + values[3] * slope_part
end

---@param values Tensor
---@return string[] names of the parts that they are the shares of
function shares.parts_of(values)
  return #values == #shares.PARTS and shares.PARTS or shares.GUARDED_PARTS
end

---@param values Tensor
---@return table<string, number>
function shares.named(values)
  local named = {}
  for i, share in ipairs(values:totable()) do named[shares.GUARDED_PARTS[i]] = share end
  return named
end

return shares
