-- An analysis as JSON. docs/analysis.md has the keys.
local fields = require "frm.analysis.fields"
local group_report = require "frm.analysis.group_report"
local groups = require "frm.analysis.groups"
local inference = require "frm.analysis.inference"
local json = require "frm.base.json"
local methods = require "frm.analysis.methods"
local shares = require "frm.risk.shares"
local tree = require "frm.base.tree"

---@alias Entries any[] names and values in turn

---@param entries Entries
---@param name string
---@param value any nothing is added for nil
local function add(entries, name, value)
  if value == nil then return end
  table.insert(entries, name)
  table.insert(entries, value)
end

---@param entries Entries
---@param fitted TableEstimate
local function add_noise(entries, fitted)
  add(entries, "noise", fields.labelled(shares.parts_of(fitted.shares), fitted.shares:totable()))
  add(entries, "deviation", fitted.deviation)
  add(entries, "rank", math.floor(fitted.regression.rank))
  add(entries, "damping", 0)
end

---@param analysis Analysis
---@param risk string
---@return table object
local function method_of(analysis, risk)
  local fitted = analysis.estimates[risk]
  local coefficients = inference.coefficients(analysis, risk)
  local function each(pick) return fields.labelled(analysis.form.labels, tree.map(coefficients, pick)) end
  local entries = {}
  add(entries, "coefficients", each(function(one) return one.value end))
  add(entries, "standard_errors", each(function(one) return one.standard_error end))
  if groups.has_own(fitted) then
    local of_groups = fitted --[[@as GroupEstimate]]
    add(entries, "deviation", of_groups.deviation)
    add(entries, "between_groups", of_groups.between)
    add(entries, "groups", group_report.json(analysis, of_groups))
  else
    add_noise(entries, fitted)
  end
  add(entries, "converged", fitted.converged ~= false)
  add(entries, "trust", fitted.trust)
  add(entries, "confidence_intervals", each(function(one) return { one.low, one.high } end))
  add(entries, "p_values", each(function(one) return one.p_value end))
  add(entries, "r_squared", inference.r_squared(analysis, risk))
  return json.object(entries)
end

---@param validation? Validation
---@return table?
local function validation_of(validation)
  return validation and {
    folds = validation.folds, repeats = validation.repeats, rows = validation.rows, means = validation.means,
    changes = validation.changes, over_intercepts = validation.over_intercepts,
  }
end

---@param analysis Analysis
---@return table?
local function time_of(analysis)
  local plan = analysis.serial
  return plan and { column = analysis.data.time_column, correlation = plan.correlation, window = plan.window }
end

---@param analysis Analysis
---@param notes string[]
---@return Entries
return function(analysis, notes)
  local data = analysis.data
  local by_method = {}
  for _, risk in ipairs(methods.names(data.group ~= nil)) do add(by_method, risk, method_of(analysis, risk)) end
  local entries = {
    "rows", #data, "y", data.y_names[1], "methods", json.object(by_method), "verdict", analysis.verdict,
    "source", data.source, "features", data.features, "notes", notes,
  }
  add(entries, "degrees_of_freedom", math.floor(inference.freedom(analysis)))
  add(entries, "terms", analysis.form.terms_text)
  add(entries, "group", data.group_column)
  add(entries, "weights", data.weights_column)
  add(entries, "time", time_of(analysis))
  add(entries, "cross_validation", validation_of(analysis.validation))
  add(entries, "new_groups", validation_of(analysis.new_groups))
  return entries
end
