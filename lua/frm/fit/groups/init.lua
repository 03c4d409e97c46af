-- Grouped FRM: each group of rows has a function of its own, drawn around a shared one. This one estimator serves
-- frm.fit and `frmlab fit`. docs/groups.md has the definitions.
local calibration = require "frm.fit.calibration"
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local frame = require "frm.fit.groups.frame"
local groups = require "frm.data.groups"
local jackknife = require "frm.fit.groups.jackknife"
local likelihood = require "frm.fit.groups.likelihood"
local pooling = require "frm.fit.groups.pooling"
local predictions = require "frm.fit.groups.predictions"
local relinearize = require "frm.fit.groups.relinearize"
local search = require "frm.fit.groups.search"
local student = require "frm.tensor.student"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local grouped = { pool = pooling.pool }

grouped.UNSETTLED = "the groups' own parameters did not settle; try other starting values, or a simpler model"

local LEAST_SPARE_ROWS = 2
local FITTED_EXACTLY = 1e-8
local MEASURED_LEVEL = 0.9

---Whatever it has for each group ends with one more entry, for any new group.
---@class GroupEstimate: Calibration
---@field coefficients Tensor the shared ones
---@field own Tensor [groups + 1, coefficients]
---@field offsets Tensor [groups + 1], added to the predictions; 0 where an intercept holds them
---@field rows Tensor [groups + 1], how many each had
---@field whitener Tensor see frame.lua
---@field covariances Tensor [groups + 1, Q, Q] of the errors of each group's function, in units of the noise
---@field deviation number of the noise
---@field new_scale number of the intervals for a new group; 1 for a linear model
---@field between table<string, number> the amount of each part of the groups' covariance, in units of the noise
---@field standard_errors? Tensor of the shared coefficients, if they were asked for
---@field mean_weight? number of the fitted rows, if they had weights
---@field converged? boolean nil for a linear model
---@field note? string

---@param where string
---@param data Dataset
---@param coefficients integer
function grouped.require_groups(where, data, coefficients)
  local count = groups.count(data)
  local source = data.group_column and ("column '%s'"):format(core.printable(data.group_column)) or "the dataset"
  if count == 1 then
    check.fail("%s: %s puts every row in one group, so there are no groups to compare", where, source)
  end
  if count == #data then
    check.fail("%s: %s gives every row a group of its own, so a group's function cannot be told from the noise. "
      .. "Plain FRM is the method for that case", where, source)
  end
  if #data < coefficients + LEAST_SPARE_ROWS then
    check.fail("%s: %s are too few for %s and groups", where, text.count(#data, "row"),
      text.count(coefficients, "coefficient"))
  end
  frame.require_room(where, #data.group_names, coefficients)
end

---Each part gives a typical row's prediction a variance of 1.
---@param pooled Pooled
---@return table<string, Tensor> parts of the groups' covariance, each [Q, Q]
local function parts_of(pooled)
  local size = #pooled.level
  local length = pooled.level:norm():item()
  local level = (pooled.level / (length > 0 and length or 1)):pad(1, 0, 1)
  local offset = create.ones({ 1 }):pad(1, size, 0)
  return {
    offset = offset * offset:unsqueeze(2),
    ["function"] = create.eye(size + 1) * (1 - offset) / size,
    level = level * level:unsqueeze(2),
  }
end

---The errors of the shared coefficients and of a group's own change largely cancel, so they are taken together.
---@param solved GroupSolution
---@return Tensor covariances [groups, Q, Q]
local function covariances_of(solved)
  local covariance = solved.covariance
  local learned = likelihood.times(solved.weighted, covariance):transpose()
  local of_shared = likelihood.times(create.eye(#covariance) - learned, solved.root:pad(1, 0, 1))
  return covariance - likelihood.times(learned, covariance) + of_shared:matmul(of_shared:transpose())
end

---@param pooled Pooled
---@param solved GroupSolution
---@return Tensor standard_errors
local function standard_errors_of(pooled, solved)
  local size = #solved.shift
  return jackknife.of_sums {
    weighted = likelihood.corner(solved.weighted, size), pulls = solved.pulls:slice(2, 1, size), root = solved.root,
    back = pooled.whitener, deviation = math.sqrt(solved.squares / solved.spare),
    groups = pooled.sizes:gt(0):sum():item(),
  } * pooled.unit
end

---Student's interval, unless the rows, each left out in turn, contradict it.
---@param fitted GroupEstimate
---@param pooled Pooled
---@return Tensor? sizes
local function measured_sizes(fitted, pooled)
  local rows = pooled.sample
  local predicted = predictions.of(pooled.model, fitted, rows)
  local left = predicted.spreads - predicted.reach
  local deviations = left:gt(predicted.spreads * FITTED_EXACTLY):where(left:sqrt(), 0 / 0) * fitted.deviation
  local errors = rows.y:flatten() - predicted.value
  local unsorted = (errors / deviations):abs()
  if not (core.find_nonfinite(unsorted) or calibration.contradicts_student(unsorted, fitted.spare)) then return nil end
  local sizes = calibration.measure(errors, deviations).sizes
  if sizes and calibration.contradicts_student(sizes, fitted.spare) then return sizes end
end

---A new group is not near the shared parameters, so a curved model's linearization there can misjudge how far it lies.
---The fitted groups show by how much.
---@param fitted GroupEstimate
---@param pooled Pooled
---@return number scale
local function measured_new_scale(fitted, pooled)
  local rows = check.merge(pooled.sample, { group = groups.none(#pooled.sample, pooled.data.group_names) })
  local predicted = predictions.of(pooled.model, fitted, rows)
  local measured = calibration.measure(rows.y:flatten() - predicted.value, predicted.deviation)
  if not measured.sizes then return 1 end
  local count = groups.count(pooled.data)
  local from_inside = math.sqrt((count + 1) / (count - 1)) -- these groups helped to place the shared function
  local reach = calibration.half_widths(measured, core.tensor(1), MEASURED_LEVEL):item()
  return reach * from_inside / student.reach(MEASURED_LEVEL, fitted.spare)
end

---@class GroupFitting
---@field parts string[] of the groups' covariance: "offset", "function" and "level", or some of them
---@field standard_errors? boolean
---@field start? table<string, number> amounts that are near the best

---@param pooled Pooled
---@param options GroupFitting
---@return GroupEstimate
function grouped.estimate(pooled, options)
  local all_parts = parts_of(pooled)
  local parts = tree.map(options.parts, function(name) return all_parts[name] end)
  local start = options.start and tree.map(options.parts, function(name) return options.start[name] end)
  local found = search.best(pooled.products, parts, start)
  local fitted = { between = {}, whitener = pooled.whitener, rows = pooled.sizes:pad(1, 0, 1) }
  local is_curved = pooled.model.subject and not pooled.model.is_linear
  local position = pooling.position_of(found.solved)
  if is_curved then position, found, fitted.converged = relinearize(pooled, parts, found) end
  local solved = found.solved
  for i, name in ipairs(options.parts) do fitted.between[name] = found.amounts[i] end
  fitted.coefficients, fitted.own, fitted.offsets = pooling.coefficients_at(pooled, position)
  if pooled.constant then
    fitted.own = fitted.own + fitted.offsets:unsqueeze(2) * pooled.constant
    fitted.offsets = fitted.offsets * 0
  end
  fitted.mean_weight = pooled.mean_weight
  fitted.spare = math.floor(solved.spare + 0.5) -- weights sum to the number of rows, but for rounding
  fitted.deviation = math.sqrt(solved.squares / solved.spare) * pooled.unit
  fitted.covariances = covariances_of(solved)
  fitted.standard_errors = options.standard_errors and standard_errors_of(pooled, solved) or nil
  fitted.sizes = measured_sizes(fitted, pooled)
  fitted.new_scale = is_curved and measured_new_scale(fitted, pooled) or 1
  if math.max(table.unpack(found.amounts)) >= search.MOST_AMOUNT then
    fitted.note = "each group's rows are fitted almost exactly, so the noise is only an upper limit"
  end
  return fitted
end

return grouped
