-- What every saved model holds, whatever its methods: the columns, their ranges and the form of the model.
local check = require "frm.base.check"
local coded = require "frm.data.coded"
local core = require "frm.core"
local fields = require "frm.analysis.fields"
local formula = require "frm.model.formula"
local graph = require "frm.analysis.graph"
local json = require "frm.base.json"
local methods = require "frm.analysis.methods"
local Parametric = require "frm.model.parametric"
local saved_terms = require "frm.analysis.saved_terms"

local saved_frame = {}

local list, numbers = fields.list, fields.numbers

saved_frame.FORMAT = "frmlab model"

---A file has the first version that can hold it, so that older readers take all that they can get right.
saved_frame.VERSIONS = { square_roots = 1, split_roots = 2, with_groups = 3, extended = 4 }

---@class SavedFrame
---@field form Form
---@field features Feature[] the table's columns that it reads
---@field y string
---@field decimal? string the fitted file's mark
---@field low Tensor the least of each encoded column in the fitted rows
---@field high Tensor
---@field terms? Terms which make the encoded columns from the features
---@field classifier? SavedClassifier

---@param form Form
---@param columns integer
---@return table
local function describe(form, columns)
  if form.formula then return json.object { "kind", "formula", "formula", form.formula, "inputs", form.inputs } end
  if form.model then
    local nodes = graph.record(methods.parametric(form), columns)
    if form.network then return json.object { "kind", "graph", "widths", form.network, "nodes", nodes } end
    return json.object { "kind", "graph", "nodes", nodes }
  end
  return json.object { "kind", "linear", "intercept", form.intercept }
end

---@param features Feature[]
---@return boolean
local function has_dates(features)
  for _, feature in ipairs(features) do
    if feature.dates then return true end
  end
  return false
end

---@param path string
---@param form Form
---@param data Dataset
---@param entries any[] the rest of the file, as names and values in turn
---@param version integer the first that can hold those entries
function saved_frame.write(path, form, data, entries, version)
  local low, high = coded.range(data.x, form.levels)
  local terms = saved_terms.describe(data.terms)
  if terms then entries = { "terms", terms, table.unpack(entries) } end
  if terms or form.network or has_dates(data.features) then version = saved_frame.VERSIONS.extended end
  core.write_file(path, json.encode(json.object {
    "format", saved_frame.FORMAT, "version", version, "y", data.y_names[1], "rows", #data, "features", data.features,
    "decimal", data.source.decimal_known and data.source.decimal or "", "low", low, "high", high,
    "model", describe(form, #data.x_names), "labels", form.labels, table.unpack(entries),
  }) .. "\n")
end

---@param stored table
---@return integer columns once encoded
local function check_features(stored)
  local columns = 0
  for _, feature in ipairs(list(stored, "features", "table!")) do
    check.options("model", feature, { name = "string!", levels = "table", dates = "boolean" })
    columns = columns + (feature.levels == nil and 1 or #list(feature, "levels", "string!") - 1)
  end
  return columns
end

---@param stored table
---@param columns integer
---@param terms? Terms
---@return Form
local function read_form(stored, columns, terms)
  check.value("model", "model", stored.model, "table!")
  local described, labels = stored.model, list(stored, "labels", "string!")
  check.value("model", "kind", described.kind, "string!")
  check.value("model", "kind", described.kind, { "linear", "formula", "graph" })
  local form, size = { labels = labels }, #labels
  if described.kind == "linear" then
    check.value("model", "intercept", described.intercept, "boolean!")
    form.intercept, size = described.intercept == true, columns + (described.intercept == true and 1 or 0)
    local may_code = form.intercept and not stored.groups
    form.levels = may_code and coded.levels(terms and terms.encoded or stored.features) or nil
  elseif described.kind == "formula" then
    check.value("model", "formula", described.formula, "string!")
    local start = {} -- the labels say whether e is a parameter
    for _, label in ipairs(labels) do start[label] = 1 end
    form.model = formula.formula(described.formula, { inputs = list(described, "inputs", "string!"), start = start })
    size = Parametric.new("model", form.model).size
  else
    form.model = graph.model(list(described, "nodes", "table!"), core.tensor(0):broadcast { size })
  end
  if size ~= #labels then check.fail("there are %d labels for %d coefficients", #labels, size) end
  return form
end

---@param stored table
---@return SavedFrame
function saved_frame.read(stored)
  local columns = check_features(stored)
  local terms = saved_terms.read(stored)
  if terms then columns = #terms.labels end
  local form = read_form(stored, columns, terms)
  check.value("model", "y", stored.y, "string!")
  check.value("model", "decimal", stored.decimal, { ".", ",", "" })
  return {
    form = form, features = stored.features, y = stored.y, decimal = stored.decimal ~= "" and stored.decimal or nil,
    low = numbers(stored, "low", { columns }), high = numbers(stored, "high", { columns }), terms = terms,
  }
end

return saved_frame
