-- Everything that `frmlab fit` finds out about a table.
local cautions = require "frm.analysis.cautions"
local check = require "frm.base.check"
local folding = require "frm.analysis.folds"
local group_verdict = require "frm.analysis.group_verdict"
local groups = require "frm.data.groups"
local methods = require "frm.analysis.methods"
local Progress = require "frm.base.progress"
local random = require "frm.tensor.random"
local text = require "frm.base.text"
local validate = require "frm.analysis.validate"
local verdict = require "frm.analysis.verdict"

local MOST_GROUPED_ROWS = 100000
local LEAST_SAMPLED_GROUPS = 100

---@class Analysis
---@field form Form
---@field data Dataset
---@field estimates table<string, TableEstimate> by risk
---@field validation? Validation on random rows; with groups, those are new rows of known groups
---@field new_groups? Validation on groups that were held out whole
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
---@return Dataset rows to cross-validate on: whole groups, few enough to be quick
local function rows_to_test(analysis)
  local data = analysis.data
  if not data.group or #data <= MOST_GROUPED_ROWS then return data end
  local count = math.max(#data.group_names * MOST_GROUPED_ROWS // #data, LEAST_SAMPLED_GROUPS)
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
  return validate.run(analysis.form, data, check.merge(plan, {
    folds = folds, repeats = held_at_once == 1 and 1 or plan.repeats, folding = folding.of_groups, uneven = true,
    pooled = { "erm" },
  }))
end

---@param form Form
---@param data Dataset
---@param asked Asked
---@return Analysis
return function(form, data, asked)
  local progress <close> = Progress.new()
  local estimates = methods.all(form, data, { standard_errors = true, progress = progress, stage = "fitting all rows" })
  local erm = estimates.erm.regression --[[@as core.Regression]]
  local analysis = { form = form, data = data, estimates = estimates }
  analysis.notes, analysis.relations = cautions(form, data, estimates)
  local tested, folds, repeats
  if asked.folds ~= 0 then
    tested = rows_to_test(analysis)
    folds, repeats = validate.plan(form, #tested, erm.rank, asked)
  end
  local untested = why_untested(estimates, asked, folds)
  if untested then
    analysis.verdict = verdict.untested(untested)
    return analysis
  end
  local plan = {
    folds = folds --[[@as integer]], repeats = repeats, progress = progress, rng = random.rng():child "folds",
    start = estimates.erm.coefficients, near = estimates,
  }
  analysis.validation = validate.run(form, tested, plan)
  if data.group then
    analysis.new_groups = test_new_groups(analysis, tested, plan)
    analysis.verdict = group_verdict.of(analysis.validation, analysis.new_groups)
  else
    analysis.verdict = verdict.of(analysis.validation)
  end
  local unconverged = analysis.validation.unconverged + (analysis.new_groups and analysis.new_groups.unconverged or 0)
  if unconverged > 0 then
    table.insert(analysis.notes, text.count(unconverged, "fit") .. " in the folds did not converge")
  end
  return analysis
end
