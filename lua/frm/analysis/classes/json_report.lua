-- A classifier's analysis as JSON. docs/classifiers.md has the keys.
local fields = require "frm.analysis.fields"
local json = require "frm.base.json"
local methods = require "frm.analysis.classes.methods"
local scores = require "frm.analysis.classes.scores"
local tree = require "frm.base.tree"
local uncertainty = require "frm.analysis.classes.uncertainty"

---@param analysis ClassAnalysis
---@param risk string
---@return table object
local function method_of(analysis, risk)
  local labels, classes, all = analysis.form.labels, analysis.data.classes or {}, analysis.coefficients[risk]
  local function each(pick)
    local entries = {}
    for later = 1, #classes - 1 do
      local own = table.move(all, (later - 1) * #labels + 1, later * #labels, 1, {})
      entries[2 * later - 1], entries[2 * later] = classes[later + 1], fields.labelled(labels, tree.map(own, pick))
    end
    return json.object(entries)
  end
  return json.object {
    "coefficients", each(function(one) return one.value end),
    "standard_errors", each(function(one) return one.standard_error end),
    "confidence_intervals", each(function(one) return { one.low, one.high } end),
    "p_values", each(function(one) return one.p_value end),
    "errors", uncertainty.basis(analysis.data, analysis.counted, risk), "converged", analysis.fit[risk].converged,
  }
end

---@param validation ClassValidation
---@return table
local function validation_of(validation)
  local outcomes, confusion = validation.outcomes, {}
  for _, risk in ipairs(methods.RISKS) do
    confusion[risk] = scores.confusion(outcomes[risk], outcomes.y, outcomes.weights)
  end
  return {
    kind = validation.kind, folds = validation.folds, repeats = validation.repeats, means = validation.means,
    changes = validation.changes, confusion = confusion,
  }
end

---@param analysis ClassAnalysis
---@return table object for the key `classifier`
return function(analysis)
  local validation = analysis.validation
  return json.object {
    "classes", analysis.data.classes, "sizes", analysis.sizes, "separated", analysis.fit.separated,
    "methods", json.object { "erm", method_of(analysis, "erm"), "frm", method_of(analysis, "frm") },
    "verdict", analysis.verdict, "notes", analysis.notes,
    table.unpack(validation and { "cross_validation", validation_of(validation) } or {}),
  }
end
