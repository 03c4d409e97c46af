-- Everything that `frmlab fit` finds out about a table.
local cautions = require "frm.analysis.cautions"
local estimate = require "frm.analysis.estimate"
local random = require "frm.tensor.random"
local text = require "frm.base.text"
local validate = require "frm.analysis.validate"
local verdict = require "frm.analysis.verdict"

---@class Analysis
---@field form Form
---@field data Dataset
---@field estimates table<string, Estimate> by risk
---@field validation? Validation
---@field verdict Verdict
---@field notes string[]
---@field relations Tensor[] for each dropped column, weights under which every fitted row sums to 0

---@param form Form
---@param data Dataset
---@param asked Asked
---@return Analysis
return function(form, data, asked)
  local estimates = estimate.all(form, data, { standard_errors = true })
  local erm = estimates.erm.regression --[[@as core.Regression]]
  local analysis = { form = form, data = data, estimates = estimates }
  analysis.notes, analysis.relations = cautions(form, data, estimates)
  local folds, repeats
  if asked.folds ~= 0 then folds, repeats = validate.plan(form, #data, erm.rank, asked) end
  local untested = (estimates.adaptive.note or ""):match "^the fit is exact"
    or not estimate.is_sound(estimates) and "the model was not fitted well enough to test"
    or asked.folds == 0 and "cross-validation was skipped"
    or not folds and "there are too few rows to cross-validate"
  if untested then
    analysis.verdict = verdict.untested(untested)
    return analysis
  end
  analysis.validation = validate.run(form, data, {
    folds = folds --[[@as integer]], repeats = repeats,
    rng = random.rng():child "folds", start = estimates.erm.coefficients,
  })
  analysis.verdict = verdict.of(analysis.validation)
  if analysis.validation.unconverged > 0 then
    table.insert(analysis.notes, text.count(analysis.validation.unconverged, "fit") .. " in the folds did not converge")
  end
  return analysis
end
