-- Everything that `frmlab fit` finds out about a table.
local against_a_line = require "frm.analysis.network.against_a_line"
local cautions = require "frm.analysis.cautions"
local check = require "frm.base.check"
local folding = require "frm.analysis.folds"
local group_verdict = require "frm.analysis.group_verdict"
local groups = require "frm.data.groups"
local horizons = require "frm.analysis.horizons"
local methods = require "frm.analysis.methods"
local Progress = require "frm.base.progress"
local random = require "frm.tensor.random"
local series = require "frm.analysis.series"
local text = require "frm.base.text"
local validate = require "frm.analysis.validate"
local verdict = require "frm.analysis.verdict"

local MOST_TESTED_ROWS, SAMPLED_ROWS = 100000, 50000
local SAMPLE_FOLDS = 5
local SAMPLED_PER_COEFFICIENT = 100
local LEAST_SAMPLED_GROUPS = 100

---@class Analysis
---@field form Form
---@field data Dataset
---@field estimates table<string, TableEstimate> by risk
---@field validation? Validation on random rows, or later ones of a series; with groups, on new rows of known groups
---@field new_groups? Validation on groups that were held out whole
---@field tested? { data: Dataset, plan: ValidationPlan } what the first of these ran on
---@field serial? SerialPlan of the standard errors of a series
---@field series? Series
---@field verdict Verdict
---@field notes string[]
---@field relations Tensor[] for each dropped column, weights under which every fitted row sums to 0

---@param estimates table<string, TableEstimate>
---@param asked Asked
---@param folds? integer
---@return string? reason that there is no cross-validation
local function why_untested(estimates, asked, folds)
  if estimates.adaptive.obstacle == "exact" then return "the fit is exact" end
  if not methods.are_sound(estimates) then return "the model was not fitted well enough to test" end
  if asked.folds == 0 then return "cross-validation was skipped" end
  if not folds then return "there are too few rows to cross-validate" end
end

---@param analysis Analysis
---@param asked Asked folds that the user has chosen get all the rows
---@return Dataset rows to cross-validate on, few enough to be quick; groups stay whole
local function rows_to_test(analysis, asked)
  local data = analysis.data
  local wanted = math.max(SAMPLED_ROWS, SAMPLED_PER_COEFFICIENT * #analysis.form.labels)
  if asked.folds or #data <= math.max(MOST_TESTED_ROWS, 2 * wanted) then return data end
  if not data.group then
    table.insert(analysis.notes, ("the held-out tests use %s, chosen at random; with --cv they use all"):format(
      text.count(wanted, "row")))
    return folding.some_rows(data, wanted, random.rng():child "rows")
  end
  local count = math.max(#data.group_names * wanted // #data, LEAST_SAMPLED_GROUPS)
  if count >= #data.group_names then return data end
  local sample = folding.some_groups(data, count, random.rng():child "groups")
  table.insert(analysis.notes, ("the held-out tests use %s of the groups, chosen at random, with %s"):format(
    text.count(count), text.count(#sample, "row")))
  return sample
end

---@param analysis Analysis
---@param data Dataset
---@param plan ValidationPlan
---@return Validation? validation nil if a fold would leave too few groups or rows to fit
local function test_new_groups(analysis, data, plan)
  local folds = math.min(plan.folds, #data.group_names)
  local held_at_once = math.ceil(#data.group_names / folds)
  local sizes_left = groups.sizes(data):sort():slice(1, 1, #data.group_names - held_at_once)
  if #sizes_left < 2 or sizes_left:sum():item() < #analysis.form.labels + validate.LEAST_SPARE_ROWS then return nil end
  local of_groups = check.merge(plan, {
    folds = folds, repeats = held_at_once == 1 and 1 or plan.repeats, folding = folding.of_groups, uneven = true,
    pooled = { "erm" },
  })
  of_groups.forecasts = nil -- the new groups' rows are no later than the others
  return validate.run(analysis.form, data, of_groups)
end

---@param analysis Analysis gets standard errors and notes that allow for the order of its rows
local function allow_for_order(analysis)
  local form, data, estimates = analysis.form, analysis.data, analysis.estimates
  if data.group or estimates.adaptive.obstacle == "exact" then return end -- a group's rows may be in any order
  if not data.time then
    analysis.notes[#analysis.notes + 1] = series.suspicion(form, data, estimates.erm)
    return
  end
  analysis.serial = series.widen_errors(form, data, estimates)
  analysis.notes[#analysis.notes + 1] = series.caution(analysis.serial)
end

---@param analysis Analysis gets its validations and its verdict
---@param data Dataset
---@param plan ValidationPlan
local function test_methods(analysis, data, plan)
  analysis.tested = { data = data, plan = plan }
  analysis.validation = validate.run(analysis.form, data, plan)
  if data.group then
    analysis.new_groups = test_new_groups(analysis, data, plan)
    analysis.verdict = group_verdict.of(analysis.validation, analysis.new_groups)
  else
    analysis.verdict = verdict.of(analysis.validation)
  end
  if analysis.form.network then table.insert(analysis.notes, 1, against_a_line(analysis.validation, data, plan)) end
  local unconverged = analysis.validation.unconverged + (analysis.new_groups and analysis.new_groups.unconverged or 0)
  if unconverged > 0 then
    table.insert(analysis.notes, text.count(unconverged, "fit") .. " in the folds did not converge")
  end
end

---@param form Form
---@param data Dataset
---@param asked Asked
---@return Analysis
return function(form, data, asked)
  if data.time then series.require_times(data) end
  local progress <close> = Progress.new()
  local estimates = methods.all(form, data, { standard_errors = true, progress = progress, stage = "fitting all rows" })
  local erm = estimates.erm.regression --[[@as core.Regression]]
  local analysis = { form = form, data = data, estimates = estimates }
  analysis.notes, analysis.relations = cautions(form, data, estimates)
  allow_for_order(analysis)

  local plan = {
    progress = progress, rng = random.rng():child "folds", start = estimates.erm.coefficients, near = estimates,
  }
  local tested = (asked.folds ~= 0 or data.time) and rows_to_test(analysis, asked) or data
  if data.time then
    plan.forecasts = methods.are_sound(estimates) and horizons.measure(form, tested, plan) or nil
    plan.folding = folding.forward
    analysis.series = horizons.series(data, plan.forecasts, methods.names(data.group ~= nil))
  end
  plan.uneven = data.weights ~= nil and not data.time
  if tested ~= data then asked = { folds = asked.folds or SAMPLE_FOLDS, repeats = asked.repeats or 1 } end
  if asked.folds ~= 0 then plan.folds, plan.repeats = validate.plan(form, tested, erm.rank, asked) end
  local untested = why_untested(estimates, asked, plan.folds)
  if untested then
    analysis.verdict = verdict.untested(untested)
  else
    test_methods(analysis, tested, plan)
  end
  return analysis
end
