-- The pieces of the standard panes, with their arguments checked, for scenes that train in their own way.
local check = require "frm.base.check"
local core = require "frm.core"
local Curves = require "frm.scene.panes.curves"
local dataset = require "frm.data.dataset"
local fits = require "frm.scene.panes.fits"
local margins = require "frm.scene.panes.margins"
local model = require "frm.model"

---@class frm.panes.parts
local M = {}

---@class TrainingCurves
---@field package curves Curves
local TrainingCurves = { __name = "curves" }
TrainingCurves.__index = TrainingCurves

---@param where string
---@param by_risk any
local function check_by_risk(where, by_risk)
  check.value(where, "the table by risk", by_risk, "table!")
  if next(by_risk) == nil then check.fail("%s: the table by risk is empty", where) end
  for risk in pairs(by_risk) do check.value(where, "each risk's name", risk, "string!") end
end

---The two ends of an axis that shows all the values with a margin. It goes below zero only if they do.
---
---    frm.panes.range({ 10, 30 }, 0.1)
---@param values Array
---@param margin number a share of the range
---@return number low
---@return number high
function M.range(values, margin)
  check.value("frm.panes.range", "the values", values, "array!")
  check.value("frm.panes.range", "the margin", margin, "nonnegative!")
  return fits.range(core.tensor(values), margin)
end

---Evenly spread rows of a dataset, few enough to draw at every step. A small one is returned whole.
---
---    #frm.panes.thinned(frm.dataset { x = frm.range(6000), y = frm.range(6000) })
---@param data Dataset
---@return Dataset
function M.thinned(data)
  return fits.thinned(dataset.check("frm.panes.thinned", data))
end

---Fitted models over their data: as curves if there is one input, and otherwise as predictions against targets.
---
---    frm.panes.fits(frm.dataset { x = { 1, 2, 3 }, y = { 2, 4, 5 } }, { erm = frm.linear(1) })
---@param data Dataset
---@param models table<string, Model> by risk; erm is required
---@return Figure
function M.fits(data, models)
  check_by_risk("frm.panes.fits", models)
  for risk, fitted in pairs(models) do model.check("frm.panes.fits: " .. risk, fitted) end
  return fits.figure(dataset.check("frm.panes.fits", data), models)
end

---Classifiers in training, by their decision boundaries if there are two inputs, and otherwise by their sorted
---margins. Other models are shown by their sorted residuals.
---
---    local data = frm.dataset { x = { { 0, 1 }, { 1, 0 }, { 1, 1 } }, y = { 1, 2, 2 } }
---    return frm.panes.margins { frm = frm.training(frm.nn.dense(2, 2), data, { loss = "cross_entropy" }) }
---@param trainings table<string, Training> by risk; frm is required
---@return Figure
function M.margins(trainings)
  check_by_risk("frm.panes.margins", trainings)
  for risk, training in pairs(trainings) do
    local is_training = type(training) == "table" and training.problem and type(training.model) == "function"
    if not is_training then check.fail("frm.panes.margins: %s must come from frm.training", risk) end
  end
  return margins.figure(trainings)
end

---Training curves that start empty. Call :record at each step, and :figure to draw them.
---
---    frm.panes.curves():record("erm", 0, 9.5):record("erm", 1, 4.2):figure()
---@return TrainingCurves
function M.curves()
  return setmetatable({ curves = Curves.new() }, TrainingCurves)
end

---@param name string
---@param value any NaN and infinity are allowed, as training may diverge
---@param rule Rule
local function check_error(name, value, rule)
  if type(value) ~= "number" then check.value("record", name, value, rule) end
end

---Adds a risk's errors at one step. A long run is thinned, so that it costs no more to draw than a short one.
---@param risk "erm"|"frm"|"adaptive"
---@param step integer
---@param train number
---@param test? number
---@return TrainingCurves self
function TrainingCurves:record(risk, step, train, test)
  check.value("record", "the risk", risk, "string!")
  check.value("record", "the step", step, "nonnegative!")
  check_error("the training error", train, "number!")
  check_error("the test error", test, "number")
  self.curves:record(risk, step, train, test)
  return self
end

---The curves so far. Where there are test errors, those are solid and the training errors are dashed.
---@param note? string
---@param measure? string the name of the error; "MSE" by default
---@return Figure
function TrainingCurves:figure(note, measure)
  check.value("figure", "the note", note, "string")
  check.value("figure", "the measure", measure, "string")
  return self.curves:figure(note, measure)
end

return { public = M, methods = TrainingCurves }
