-- Everything that `frmlab fit` finds out about a table whose target is a class. docs/classifiers.md has the rules.
local add_cautions = require "frm.analysis.classes.cautions"
local class_folds = require "frm.analysis.classes.folds"
local estimate = require "frm.fit.estimate"
local held_out = require "frm.analysis.classes.held_out"
local methods = require "frm.analysis.classes.methods"
local note_columns = require "frm.analysis.columns"
local Progress = require "frm.base.progress"
local random = require "frm.tensor.random"
local risks = require "frm.risk"
local series = require "frm.analysis.series"
local text = require "frm.base.text"
local uncertainty = require "frm.analysis.classes.uncertainty"
local verdict = require "frm.analysis.classes.verdict"

local MOST_SPELLED_OUT = 200000 -- rows
local MOST_SEPARATED = 0.05 -- of the rows, for a verdict

---@class ClassAnalysis
---@field form Form
---@field data Dataset
---@field sizes number[] the weight of each class
---@field counted boolean the weights are whole numbers, and each is taken for so many equal rows
---@field fit ClassFit
---@field coefficients table<string, ClassCoefficient[]> by risk
---@field validation? ClassValidation
---@field verdict Verdict
---@field notes string[]
---@field relations Tensor[] for each dropped column, weights under which every fitted row sums to 0

---Which columns the others explain does not depend on the target, so least squares can tell.
---@param analysis ClassAnalysis
---@return Tensor[] relations
local function examine_columns(analysis)
  local form, data = analysis.form, analysis.data
  local linear = { x = data.x, y = data.y, intercept = form.intercept, levels = form.levels, target_length = 0 }
  return note_columns(form, data, estimate.under_risks(linear)(risks.public.risk "erm"), analysis.notes)
end

---A row that stands for many is shared out among the folds, as those rows would be.
---@param analysis ClassAnalysis
---@return Dataset
local function rows_to_test(analysis)
  local data = analysis.data
  if not analysis.counted or data.group or data.time then return data end
  if data.weights:sum():item() <= MOST_SPELLED_OUT then return class_folds.spelled_out(data) end
  table.insert(analysis.notes, ("the weights add up to more than %s, so each row is held out whole; if a row sums up "
    .. "all the cases of its kind, the held-out scores are too pessimistic"):format(text.count(MOST_SPELLED_OUT)))
  return data
end

---@param analysis ClassAnalysis
---@param asked Asked
---@param progress Progress
---@return Verdict
local function judge(analysis, asked, progress)
  local fit = analysis.fit
  if asked.folds == 0 then return verdict.untested "cross-validation was skipped" end
  if not (fit.erm.converged and fit.frm.converged) then
    return verdict.untested "the model was not fitted well enough to test"
  end
  local tested = rows_to_test(analysis)
  local plan = class_folds.plan(tested, fit.to_basis:shape()[2], asked)
  if not plan then return verdict.untested "there are too few rows to cross-validate" end
  analysis.validation = held_out.run(analysis.form, tested, plan,
    { near = fit, counted = analysis.counted, rng = random.rng():child "folds", progress = progress })
  local penalty_decides = fit.separated and fit.solutions.runaway.running_away > MOST_SEPARATED
  return penalty_decides and verdict.of_separated() or verdict.of(analysis.validation)
end

---@param form Form a linear one
---@param data Dataset as target.classified gives it
---@param asked Asked
---@return ClassAnalysis
return function(form, data, asked)
  if data.time then series.require_times(data) end
  local progress <close> = Progress.new()
  local function show() progress:show(function() return "fitting all rows" end) end
  local counted = data.weights ~= nil and data.weights:ne(data.weights:floor()):max():item() == 0
  local sizes = methods.weights(data):scatter(data.y:flatten(), 1, #data.classes):totable()
  local analysis = { form = form, data = data, sizes = sizes, counted = counted, coefficients = {}, notes = {} }
  analysis.relations = examine_columns(analysis)
  analysis.fit = methods.fit(form, data, { counted = counted, on_step = show })
  for _, risk in ipairs(methods.RISKS) do
    analysis.coefficients[risk] = uncertainty.coefficients(form, data, analysis.fit, { risk = risk, counted = counted })
  end
  analysis.verdict = judge(analysis, asked, progress)
  add_cautions(analysis, analysis.notes)
  return analysis
end
