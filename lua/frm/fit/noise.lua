-- How large a fit's errors on new rows are: from its own residuals where those can tell, and else from held-out rows.
local calibration = require "frm.fit.calibration"
local core = require "frm.core"
local create = require "frm.tensor.create"
local explain = require "frm.risk.explain"
local held_out = require "frm.fit.held_out"
local linearized = require "frm.fit.linearized"
local notice = require "frm.base.notice"
local reshaping = require "frm.tensor.reshaping"
local tree = require "frm.base.tree"
local weighting = require "frm.risk.weighting"

local noise = {}

---@param fit Fit
---@return integer
local function count_outputs(fit)
  return fit.rows.y:size() // #fit.rows.y
end

---@param fit Fit
---@param x Tensor
---@return Spread? spread nil for a risk without spreads
function noise.spread(fit, x)
  local problem = fit.problem
  local spreads = problem.risk.spreads
  if not spreads then return nil end
  return explain(problem, spreads.at, problem, fit.leaves, { x = x }, fit.anchors, fit.learned)
end

---@param fit Fit
---@param x Tensor
---@return Tensor variances [rows, outputs], in units of each output's noise level, in f64
function noise.variances(fit, x)
  local spread = noise.spread(fit, x)
  if not spread then return create.ones { #x, count_outputs(fit) } end
  return weighting.variances(spread, fit.problem.floor):astype "f64"
end

---@type Scale
local function noise_alone(fit, x)
  return noise.variances(fit, x):sqrt()
end

---@type Scale
local function noise_and_parameters(fit, x)
  return (noise.variances(fit, x) + linearized.leverages(fit, x)):sqrt()
end

---@param fit Fit
---@return Tensor levels [outputs]
local function levels_in_training(fit)
  if count_outputs(fit) == 1 then return core.tensor { fit.noise } end
  local squares = fit.problem:residuals(fit.model(fit.rows.x), fit.rows.y):astype("f64"):square()
  local weights = fit.weighting
  if not weights then return squares:mean(1) end
  return (squares / weights.variances * weights.kept:unsqueeze(2)):sum(1) / weights.kept:sum()
end

---@param fit Fit
---@param where string
local function caution(fit, where)
  if fit.is_cautioned then return end
  fit.is_cautioned = true
  local note = ("%s: a model this flexible fits some of the noise, so new rows will stray farther than its own did. %s")
    :format(where, held_out.ADVICE)
  table.insert(fit.notes, note)
  if not fit.problem.options.quiet then notice.each { note } end
end

---@param fit Fit
---@param where string
---@param given? Dataset to calibrate on
---@return Tensor levels [outputs]: the variance of each output in a row whose spread is 1
function noise.levels(fit, where, given)
  local is_measured = linearized.is_simple(fit) or fit.rows.held ~= nil -- adaptive FRM learns it from held-out rows
  if is_measured and not given then return levels_in_training(fit) end
  local misses = given and held_out.given(fit, where, given, noise_alone) or held_out.at_hand(fit, noise_alone)
  if not misses then
    caution(fit, where)
    return levels_in_training(fit)
  end
  local has_spread = misses.scales:gt(0)
  return has_spread:where(misses.errors / misses.scales, 0):square():sum(1) / has_spread:sum(1):maximum(1)
end

---@param misses Misses
---@return Calibration[] for each output
local function calibrate(misses)
  local errors, scales = misses.errors:transpose(), misses.scales:transpose()
  local measured = {}
  for output = 1, #errors do measured[output] = calibration.measure(errors[output], scales[output]) end
  return measured
end

---@param fit Fit
---@param x Tensor
---@param level number
---@param given? Dataset to calibrate on
---@return Tensor half_widths [rows, outputs], of the intervals that hold a new row's y with that probability
function noise.half_widths(fit, x, level, given)
  local is_simple = linearized.is_simple(fit)
  if is_simple and not given and linearized.suits_student(fit) then
    return linearized.half_widths(fit, x, noise.variances(fit, x), level)
  end
  local scale = (is_simple or linearized.is_solved(fit)) and noise_and_parameters or noise_alone
  if not given then fit.calibrations = fit.calibrations or calibrate(held_out.found(fit, "interval", scale)) end
  local calibrations = given and calibrate(held_out.given(fit, "interval", given, scale)) or fit.calibrations
  local scales = scale(fit, x)
  return reshaping.concat(tree.map(calibrations --[[@as Calibration[] ]], function(measured, output)
    return calibration.half_widths(measured, scales:column(output), level)
  end), 2)
end

return noise
