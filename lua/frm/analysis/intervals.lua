-- Gives a table's estimates the measured errors that `predict` needs wherever Student's intervals would not cover.
local calibration = require "frm.fit.calibration"
local chunks = require "frm.tensor.chunks"
local errors = require "frm.base.errors"
local folding = require "frm.analysis.folds"
local forms = require "frm.fit.table.forms"
local methods = require "frm.analysis.methods"
local pooled = require "frm.fit.table.pooled"
local Progress = require "frm.base.progress"
local random = require "frm.tensor.random"

local FOLDS = 10

---@param form Form
---@param train Dataset
---@param test Dataset
---@param options TableFitting
---@return table<string, Misses> misses by risk, each [rows]
local function refit(form, train, test, options)
  local misses = {}
  for risk, fitted in pairs(methods.all(form, train, options)) do
    local predicted = methods.predict(form, fitted, test.x, test.group, test.weights)
    misses[risk] = { errors = test.y:flatten() - predicted.value, scales = predicted.deviation }
  end
  return misses
end

---The report's folds start from the whole fit, which has seen their rows. These start from the model's own parameters.
---@param form Form
---@param data Dataset
---@return table<string, Calibration> by risk; they give no intervals if most refits fail
local function from_refits(form, data)
  local folds = math.min(FOLDS, #data)
  local cut = folding.of_rows(data, folds, random.rng():child "folds")
  local progress <close> = Progress.new()
  local parts = {}
  for fold = 1, folds do
    local train, test = cut(fold)
    local stage = ("measuring the intervals on fold %d of %d"):format(fold, folds)
    local fine, misses = errors.attempt(refit, form, train, test, { progress = progress, stage = stage })
    if fine then table.insert(parts, misses) end
  end
  local all = #parts >= folds / 2 and chunks.join(parts)
  local measured = {}
  for _, risk in ipairs(methods.RISKS) do
    measured[risk] = all and calibration.measure(all[risk].errors, all[risk].scales) or { spare = 0 }
  end
  return measured
end

---@param analysis Analysis
---@return table<string, Calibration> by risk
return function(analysis)
  if analysis.form.network then return analysis.estimates end -- they have measured their own errors
  if pooled.can_fit_the_noise(analysis.form, analysis.data) then return from_refits(analysis.form, analysis.data) end
  local measured = {}
  for _, risk in ipairs(methods.RISKS) do
    measured[risk] = forms.calibrate(analysis.form, analysis.estimates[risk], analysis.data, risk)
  end
  return measured
end
