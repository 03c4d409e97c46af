-- Where a fit with groups starts: least squares on all rows, and each group's sums of products around it.
local calibration = require "frm.fit.calibration"
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local frame = require "frm.fit.groups.frame"
local groups = require "frm.data.groups"
local precision = require "frm.fit.precision"
local reshaping = require "frm.tensor.reshaping"

local pooling = {}

local EXACT_FIT = 1e-13 -- a residual this small, beside the target, is only rounding

---@class Pooled least squares on all rows, as if there were no groups
---@field model GroupModel
---@field data Dataset
---@field coefficients Tensor
---@field whitener Tensor
---@field sizes Tensor the rows of each group
---@field sample Dataset enough of the rows to measure errors on
---@field unit number of the targets in the products, so that no square overflows
---@field level Tensor [P]: the direction of its predictions, in the whitened coordinates
---@field constant? Tensor 1 for the coefficient that is added to every prediction
---@field roots? Tensor of the rows' weights, which have a mean of 1
---@field mean_weight? number that they had
---@field products Tensor as frame.products gives them

---A non-linear model is linearized at each group's own coefficients, as Lindstrom and Bates do.
---@param pooled Pooled
---@param own? Tensor by default the pooled coefficients
---@return Tensor products whose target is what the pooled coefficients leave
function pooling.products_at(pooled, own)
  local data = pooled.data
  local at = own and own:take(data.group) or pooled.coefficients
  local value, design = frame.linearize(pooled.model, at, data.x)
  local targets = data.y:flatten() - value
  if own then targets = targets + (design.columns * (at - pooled.coefficients)):sum(2) end
  local rows = { targets = targets / pooled.unit, groups = data.group, weights = pooled.roots }
  return frame.products(design, pooled.whitener, rows, #data.group_names)
end

---@param design Design
---@return Tensor? constant 1 for the first coefficient that is added to every prediction, if there is one
local function find_constant(design)
  if design.intercept then return create.ones({ 1 }):pad(1, 0, design.columns:shape()[2]) end
  local are_ones = design.columns:eq(1):min(1)
  if are_ones:max():item() == 1 then return create.range(#are_ones):eq(are_ones:argmax()) end
end

---@param model GroupModel
---@param data Dataset with groups
---@param coefficients Tensor of least squares
---@param plain? core.Regression that of least squares on the model's design there, if it is at hand
---@return Pooled
function pooling.pool(model, data, coefficients, plain)
  local value, design = frame.linearize(model, coefficients, data.x)
  local weights, mean_weight = precision.relative(data)
  plain = plain or core.regress(design.columns, data.y:flatten() - value,
    { intercept = design.intercept, spreads = weights and 1 / weights })
  if plain.rank == 0 then check.fail "no parameter of the model moves its predictions, so groups cannot differ" end
  local whitener = frame.whitener(plain.root, plain.kept, #data)
  local unit = math.max(plain.residual_length, data.y:norm():item() * EXACT_FIT)
  unit = unit > 0 and unit or 1
  local weighted = (weights and value * weights or value) / unit
  local along = weighted:matmul(design.columns)
  if design.intercept then along = reshaping.concat { weighted:sum():unsqueeze(1), along } end
  local pooled = {
    model = model, data = data, coefficients = coefficients, whitener = whitener, unit = unit,
    level = along:matmul(whitener), constant = find_constant(design), roots = weights and weights:sqrt(),
    mean_weight = mean_weight, sizes = groups.sizes(data), sample = data:take(calibration.positions(#data)),
  }
  pooled.products = pooling.products_at(pooled)
  return pooled
end

---@class GroupPosition all coefficients, in the whitened coordinates and the unit of the products
---@field shift Tensor [P], of the shared ones from the pooled ones
---@field changes Tensor [groups + 1, Q], of each group's from the shared ones

---@param solved GroupSolution
---@return GroupPosition
function pooling.position_of(solved)
  return { shift = solved.shift, changes = solved.pulls:matmul(solved.covariance) }
end

---@param pooled Pooled
---@param position GroupPosition
---@return Tensor shared
---@return Tensor own [groups + 1, coefficients]
---@return Tensor offsets [groups + 1]
function pooling.coefficients_at(pooled, position)
  local size = #position.shift
  local back = pooled.whitener:transpose() * pooled.unit
  local shared = pooled.coefficients + position.shift:matmul(back)
  local own = shared + position.changes:slice(2, 1, size):matmul(back)
  return shared, own, position.changes:column(size + 1):flatten() * pooled.unit
end

return pooling
