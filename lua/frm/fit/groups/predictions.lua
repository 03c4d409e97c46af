-- What a grouped fit says about new rows, of known groups and of new ones.
local calibration = require "frm.fit.calibration"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local create = require "frm.tensor.create"
local frame = require "frm.fit.groups.frame"
local precision = require "frm.fit.precision"
local reshaping = require "frm.tensor.reshaping"
local student = require "frm.tensor.student"

local predictions = {}

local VALUES_AT_ONCE = 5e4 -- in the coefficients of some rows, which then stay in the cache

---@class GroupPrediction: Prediction
---@field reach Tensor the variance of the function's error, in units of the noise
---@field is_new Tensor 1 for a row whose group the fit has not seen

---@param model GroupModel
---@param fitted GroupEstimate
---@param rows { x: Tensor, group: Tensor, weights?: Tensor } a new group's place is one past the fitted ones
---@return GroupPrediction
function predictions.of(model, fitted, rows)
  local at_once = math.ceil(VALUES_AT_ONCE / #fitted.coefficients)
  local spreads = rows.weights and precision.spreads(fitted, rows.weights) or create.ones { #rows.x }
  return chunks.map({ x = rows.x, group = rows.group, spreads = spreads }, at_once, function(part)
    local value, design = frame.linearize(model, fitted.own:take(part.group), part.x)
    local columns = frame.columns(design, fitted.whitener)
    local reach = core.group_apply(columns, part.group, fitted.covariances):maximum(0)
    value = value + fitted.offsets:take(part.group)
    return {
      value = value, centre = value, deviation = (reach + part.spreads):sqrt() * fitted.deviation,
      spreads = part.spreads, reach = reach, is_new = fitted.rows:take(part.group):eq(0),
    }
  end)
end

---@param model GroupModel
---@param fitted GroupEstimate
---@param rows { x: Tensor, group: Tensor }
---@return Tensor values the predictions alone
function predictions.values(model, fitted, rows)
  if not model.subject then
    local slopes = fitted.own:slice(2, model.intercept and 2 or 1)
    local constants = model.intercept and fitted.own:column(1):flatten() + fitted.offsets or fitted.offsets
    return core.group_apply(rows.x, rows.group, slopes) + constants:take(rows.group)
  end
  return chunks.map({ x = rows.x, group = rows.group }, math.ceil(VALUES_AT_ONCE / #fitted.coefficients), function(part)
    return frame.linearize(model, fitted.own:take(part.group), part.x) + fitted.offsets:take(part.group)
  end)
end

---How much a new group can differ is learned from the groups, not from the rows, so few groups widen its interval.
---@param fitted GroupEstimate
---@param predicted GroupPrediction
---@param level number
---@return Tensor half_widths of the intervals that hold a new row's y with that probability
function predictions.half_widths(fitted, predicted, level)
  local known = calibration.half_widths(fitted, predicted.deviation, level)
  local of_noise = known / (predicted.reach / predicted.spreads + 1):sqrt()
  local spare_groups = fitted.rows:gt(0):sum():item() - 1
  local of_group = predicted.reach:sqrt() * (fitted.deviation * student.reach(level, spare_groups))
  return predicted.is_new:where(reshaping.stack({ of_noise, of_group }):norm(1) * fitted.new_scale, known)
end

return predictions
