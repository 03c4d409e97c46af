-- Everything that `frmlab fit` finds out about a table.
local cautions = require "frm.analysis.cautions"
local methods = require "frm.analysis.methods"
local Progress = require "frm.base.progress"
local random = require "frm.tensor.random"
local text = require "frm.base.text"
local validate = require "frm.analysis.validate"
local verdict = require "frm.analysis.verdict"

---@class Analysis
---@field form Form
---@field data Dataset
---@field estimates table<string, TableEstimate> by risk
---@field validation? Validation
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
  local folds, repeats
  if asked.folds ~= 0 then folds, repeats = validate.plan(form, #data, erm.rank, asked) end
  local untested = why_untested(estimates, asked, folds)
  if untested then
    analysis.verdict = verdict.untested(untested)
    return analysis
  end
  analysis.validation = validate.run(form, data, {
    folds = folds --[[@as integer]], repeats = repeats, progress = progress,
    rng = random.rng():child "folds", start = estimates.erm.coefficients,
  })
  analysis.verdict = verdict.of(analysis.validation)
  if analysis.validation.unconverged > 0 then
    table.insert(analysis.notes, text.count(analysis.validation.unconverged, "fit") .. " in the folds did not converge")
  end
  return analysis
end
