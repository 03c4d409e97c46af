-- The key `classifier` of a saved model. docs/classifiers.md has the format.
local check = require "frm.base.check"
local fields = require "frm.analysis.fields"
local json = require "frm.base.json"
local methods = require "frm.analysis.classes.methods"

local saved = {}

---@class SavedClassifier
---@field classes string[]
---@field method string the recommended one
---@field separated boolean
---@field relations Tensor[]
---@field methods table<string, Classifier> by risk

---@param analysis ClassAnalysis
---@return table
function saved.describe(analysis)
  local classes, described = analysis.data.classes --[[@as string[] ]], {}
  for _, risk in ipairs(methods.RISKS) do
    local fitted = analysis.fit[risk]
    local has_intervals = #classes == 2 and fitted.root ~= nil
    described[risk] = {
      coefficients = fitted.coefficients, spread_root = fitted.spread_root,
      root = has_intervals and fitted.root or nil, freedom = has_intervals and fitted.freedom or nil,
    }
  end
  return json.object {
    "classes", classes, "method", analysis.verdict.method, "separated", analysis.fit.separated,
    "rank", analysis.fit.to_basis:shape()[2], "relations", analysis.relations, "methods", described,
  }
end

---@param stored table
---@param risk string
---@param form Form
---@return Classifier
local function read_method(stored, risk, form)
  local own, columns = stored.methods[risk], #form.labels
  check.value("model", "the classifier's method " .. risk, own, "table!")
  local classifier = { risk = risk }
  classifier.coefficients = fields.numbers(own, "coefficients", { columns, #stored.classes - 1 })
  if risk == "frm" then classifier.spread_root = fields.numbers(own, "spread_root", { columns, stored.rank }) end
  if #stored.classes == 2 and not stored.separated then
    check.value("model", "freedom", own.freedom, "nonnegative!")
    classifier.root, classifier.freedom = fields.numbers(own, "root", { columns, stored.rank }), own.freedom
  end
  return classifier
end

---@param stored any
---@param form Form
---@return SavedClassifier
function saved.read(stored, form)
  check.value("model", "classifier", stored, "table!")
  if form.model then check.fail "a classifier's model must be linear" end
  if #fields.list(stored, "classes", "string!") < 2 then check.fail "a classifier needs two classes or more" end
  check.value("model", "the classifier's method", stored.method, "string!")
  check.value("model", "the classifier's method", stored.method, methods.RISKS)
  check.value("model", "separated", stored.separated, "boolean!")
  check.value("model", "rank", stored.rank, "count!")
  check.value("model", "the classifier's methods", stored.methods, "table!")
  check.value("model", "relations", stored.relations, "table")
  local read = { classes = stored.classes, method = stored.method, separated = stored.separated }
  read.relations, read.methods = {}, {}
  for i in ipairs(stored.relations or {}) do
    read.relations[i] = fields.numbers(stored.relations, i, { #form.labels })
  end
  for _, risk in ipairs(methods.RISKS) do read.methods[risk] = read_method(stored, risk, form) end
  return read
end

return saved
