-- The JSON file of `frmlab fit --save`. docs/analysis.md has the format.
local calibrate = require "frm.analysis.intervals"
local check = require "frm.base.check"
local coded = require "frm.data.coded"
local core = require "frm.core"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local estimate = require "frm.fit.estimate"
local fields = require "frm.analysis.fields"
local files = require "frm.base.files"
local formula = require "frm.model.formula"
local graph = require "frm.analysis.graph"
local groups = require "frm.analysis.groups"
local json = require "frm.base.json"
local methods = require "frm.analysis.methods"
local Parametric = require "frm.model.parametric"
local reshaping = require "frm.tensor.reshaping"
local saved_groups = require "frm.analysis.saved_groups"
local shares = require "frm.risk.shares"
local tree = require "frm.base.tree"

local saved = {}

local list, numbers = fields.list, fields.numbers

local FORMAT = "frmlab model"
local SQUARE_ROOTS, SPLIT_ROOTS, WITH_GROUPS = 1, 2, 3 -- the versions
local LARGEST_SQUARE = 101 -- coefficients of a coded fit that is still written in the first, for older readers
local NO_SIZES = core.tensor {}

---@class Saved
---@field form Form
---@field features table[] as frm.data.csv gives them
---@field y string
---@field decimal? string the fitted file's mark
---@field method string the recommended one
---@field low Tensor the least of each encoded column in the fitted rows
---@field high Tensor
---@field relations Tensor[] as in an Analysis
---@field groups? SavedGroups
---@field estimates table<string, TableEstimate|GroupEstimate> by risk

---@param form Form
---@param columns integer
---@return table
local function describe(form, columns)
  if form.formula then return json.object { "kind", "formula", "formula", form.formula, "inputs", form.inputs } end
  if form.model then
    return json.object { "kind", "graph", "nodes", graph.record(methods.parametric(form), columns) }
  end
  return json.object { "kind", "linear", "intercept", form.intercept }
end

---@param root Tensor
---@param own_root? Tensor
---@return Tensor root with both in one square
local function square(root, own_root)
  if not own_root then return root end
  local nonzero_first = own_root:eq(0):argsort():slice(1, 1, #root - root:shape()[2])
  return reshaping.concat({ root, (create.eye(#root) * own_root):take(nonzero_first, 2) }, 2)
end

---@param fitted TableEstimate
---@param version integer
---@return any[] entries names and values in turn
local function roots_of(fitted, version)
  if version ~= SPLIT_ROOTS then
    return {
      "root", square(fitted.root, fitted.own_root),
      "function_root", square(fitted.function_root, fitted.own_function_root),
    }
  end
  return { "root", fitted.root, "own_root", fitted.own_root, "function_scale", fitted.function_scale }
end

---@param path string
---@param analysis Analysis
function saved.write(path, analysis)
  local form, data = analysis.form, analysis.data
  local version = form.levels and #form.labels > LARGEST_SQUARE and SPLIT_ROOTS or SQUARE_ROOTS
  if data.group then version = WITH_GROUPS end
  local low, high = coded.range(data.x, form.levels)
  local calibrations = calibrate(analysis)
  local entries = {}
  for i, risk in ipairs(methods.RISKS) do
    local fitted, measured = analysis.estimates[risk], calibrations[risk]
    entries[2 * i - 1], entries[2 * i] = risk, json.object {
      "coefficients", fitted.coefficients, "noise", fields.labelled(shares.PARTS, fitted.shares:totable()),
      "deviation", fitted.deviation, "spare_rows", math.floor(measured.spare), "slope_scales", fitted.slope_scales,
      "error_sizes", measured.sizes or NO_SIZES, "unmoved_sizes", measured.unmoved or NO_SIZES,
      table.unpack(roots_of(fitted, version)),
    }
  end
  for _, risk in ipairs(data.group and groups.RISKS or {}) do
    table.insert(entries, risk)
    table.insert(entries, saved_groups.describe_method(analysis.estimates[risk] --[[@as GroupEstimate]]))
  end
  core.write_file(path, json.encode(json.object {
    "format", FORMAT, "version", version, "y", data.y_names[1], "rows", #data, "features", data.features,
    "decimal", data.source.decimal_known and data.source.decimal or "", "low", low, "high", high,
    "model", describe(form, #data.x_names), "labels", form.labels, "method", analysis.verdict.method,
    "relations", analysis.relations, "methods", json.object(entries),
    table.unpack(data.group and { "groups", saved_groups.describe(data) } or {}),
  }) .. "\n")
end

---@param stored table
---@return integer columns once encoded
local function check_features(stored)
  local columns = 0
  for _, feature in ipairs(list(stored, "features", "table!")) do
    check.options("model", feature, { name = "string!", levels = "table" })
    columns = columns + (feature.levels == nil and 1 or #list(feature, "levels", "string!") - 1)
  end
  return columns
end

---@param stored table
---@param columns integer
---@return Form
local function read_form(stored, columns)
  check.value("model", "model", stored.model, "table!")
  local described, labels = stored.model, list(stored, "labels", "string!")
  check.value("model", "kind", described.kind, "string!")
  check.value("model", "kind", described.kind, { "linear", "formula", "graph" })
  local form, size = { labels = labels }, #labels
  if described.kind == "linear" then
    check.value("model", "intercept", described.intercept, "boolean!")
    form.intercept, size = described.intercept == true, columns + (described.intercept == true and 1 or 0)
    form.levels = not stored.groups and coded.levels(stored.features) or nil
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
---@param form Form
---@param version integer
---@return TableEstimate
local function read_estimate(stored, form, version)
  check.value("model", "noise", stored.noise, "table!")
  check.value("model", "spare_rows", stored.spare_rows, "nonnegative!")
  check.value("model", "deviation", stored.deviation, stored.spare_rows > 0 and "nonnegative!" or "nonnegative")
  local size = #form.labels
  local is_split = version == SPLIT_ROOTS
  if is_split and not form.levels then check.fail("version %d is for linear fits with many categories", version) end
  local width = is_split and size - (math.max(table.unpack(form.levels)) - 1) or size
  return {
    coefficients = numbers(stored, "coefficients", { size }), deviation = stored.deviation or (0 / 0),
    spare = stored.spare_rows, root = numbers(stored, "root", { size, width }),
    function_root = not is_split and numbers(stored, "function_root", { size, size }) or nil,
    own_root = is_split and numbers(stored, "own_root", { size }) or nil,
    slope_scales = numbers(stored, "slope_scales", { size - (form.intercept and 1 or 0) }),
    sizes = fields.sizes(stored, "error_sizes"), unmoved = fields.sizes(stored, "unmoved_sizes"),
    shares = core.tensor(tree.map(shares.PARTS, function(part)
      check.value("model", "the noise's " .. part, stored.noise[part], "nonnegative!")
      return stored.noise[part]
    end)),
  }
end

---@param stored table
---@return Saved
local function read_fields(stored)
  local columns = check_features(stored)
  local form, estimates = read_form(stored, columns), {}
  check.value("model", "y", stored.y, "string!")
  check.value("model", "decimal", stored.decimal, { ".", ",", "" })
  check.value("model", "method", stored.method, "string!")
  local grouping = saved_groups.read(stored)
  check.value("model", "method", stored.method, methods.names(grouping ~= nil))
  check.value("model", "methods", stored.methods, "table!")
  for _, risk in ipairs(methods.RISKS) do
    check.value("model", "the method " .. risk, stored.methods[risk], "table!")
    estimates[risk] = read_estimate(stored.methods[risk], form, stored.version)
    if stored.version == SPLIT_ROOTS then
      local scale = stored.methods[risk].function_scale
      check.value("model", "function_scale", scale, "positive!")
      estimates[risk] = check.merge(estimates[risk], estimate.function_roots(estimates.erm, scale))
    end
  end
  for _, risk in ipairs(grouping and groups.RISKS or {}) do
    check.value("model", "the method " .. risk, stored.methods[risk], "table!")
    estimates[risk] = saved_groups.read_method(stored.methods[risk], #form.labels, grouping --[[@as SavedGroups]])
  end
  local low, relations = numbers(stored, "low", { columns }), {}
  check.value("model", "relations", stored.relations, "table")
  for i in ipairs(stored.relations or {}) do relations[i] = numbers(stored.relations, i, { #form.labels }) end
  local row = coded.lowest_row(form.levels, low)
  methods.predict(form, estimates.erm, row:unsqueeze(1)) -- so that a faulty graph fails here
  return {
    form = form, features = stored.features, y = stored.y, method = stored.method, estimates = estimates, low = low,
    high = numbers(stored, "high", { columns }), decimal = stored.decimal ~= "" and stored.decimal or nil,
    relations = relations, groups = grouping,
  }
end

---@param path string
---@return Saved
function saved.read(path)
  local bytes, problem = files.bytes(path)
  if not bytes then check.fail("cannot open %s", problem) end
  local fine, stored = errors.attempt(json.decode, bytes)
  if not fine or type(stored) ~= "table" or stored.format ~= FORMAT then
    check.fail("%s is not a model from frmlab fit --save%s", path, fine and "" or ": " .. stored)
  end
  check.value(path, "version", stored.version, "count!")
  if stored.version > WITH_GROUPS then
    check.fail("%s is in format version %d, and this frmlab reads up to version %d", path, stored.version,
      WITH_GROUPS)
  end
  local whole, result = errors.attempt(read_fields, stored)
  if not whole then check.fail("%s is damaged: %s", path, (tostring(result):gsub("^.-model: ", ""))) end
  return result
end

return saved
