-- The estimates in a saved model, one for each method.
local calibrate = require "frm.analysis.intervals"
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local estimate = require "frm.fit.estimate"
local fields = require "frm.analysis.fields"
local groups = require "frm.analysis.groups"
local json = require "frm.base.json"
local methods = require "frm.analysis.methods"
local reshaping = require "frm.tensor.reshaping"
local saved_frame = require "frm.analysis.saved_frame"
local saved_groups = require "frm.analysis.saved_groups"
local shares = require "frm.risk.shares"
local tree = require "frm.base.tree"

local saved_methods = {}

local numbers, VERSIONS = fields.numbers, saved_frame.VERSIONS

local LARGEST_SQUARE = 101 -- coefficients of a coded fit that is still written in the first version, for older readers
local FIRST_RISKS = { "erm", "frm", "adaptive" } -- which every saved model has
local NO_SIZES = core.tensor {}

---@param root Tensor
---@param own_root? Tensor
---@return Tensor root with both in one square
local function square(root, own_root)
  if not own_root then return root end
  local nonzero_first = own_root:eq(0):argsort():slice(1, 1, #root - root:shape()[2])
  return reshaping.concat({ root, (create.eye(#root) * own_root):take(nonzero_first, 2) }, 2)
end

---@param fitted TableEstimate
---@param is_split boolean
---@return any[] entries names and values in turn
local function roots_of(fitted, is_split)
  if not is_split then
    return {
      "root", square(fitted.root, fitted.own_root),
      "function_root", square(fitted.function_root, fitted.own_function_root),
    }
  end
  return { "root", fitted.root, "own_root", fitted.own_root, "function_scale", fitted.function_scale }
end

---@param found Guard
---@return table
local function describe_guard(found)
  return json.object {
    "plain", found.plain, "step", found.step, "low", found.low, "high", found.high, "scales", found.scales,
    "quantiles", found.quantiles, "rows", math.floor(found.rows),
  }
end

---@param fitted TableEstimate
---@param measured Calibration
---@param is_split boolean
---@return table
local function describe_method(fitted, measured, is_split)
  local entries = {
    "coefficients", fitted.coefficients,
    "noise", fields.labelled(shares.parts_of(fitted.shares), fitted.shares:totable()),
    "deviation", fitted.deviation, "spare_rows", math.floor(measured.spare), "slope_scales", fitted.slope_scales,
    "error_sizes", measured.sizes or NO_SIZES, "unmoved_sizes", measured.unmoved or NO_SIZES,
    table.unpack(roots_of(fitted, is_split)),
  }
  local optional = {
    trust = fitted.trust, mean_weight = fitted.mean_weight, guard = fitted.guard and describe_guard(fitted.guard),
  }
  for _, name in ipairs(check.sorted_keys(optional)) do
    table.insert(entries, name)
    table.insert(entries, optional[name])
  end
  return json.object(entries)
end

---@param analysis Analysis
---@return table described by method
---@return integer version the first that can hold them
function saved_methods.describe(analysis)
  local form, data = analysis.form, analysis.data
  local is_split = form.levels ~= nil and #form.labels > LARGEST_SQUARE
  local calibrations = calibrate(analysis)
  local entries = {}
  for _, risk in ipairs(methods.RISKS) do
    table.insert(entries, risk)
    table.insert(entries, describe_method(analysis.estimates[risk], calibrations[risk], is_split))
  end
  for _, risk in ipairs(data.group and groups.RISKS or {}) do
    table.insert(entries, risk)
    table.insert(entries, saved_groups.describe_method(analysis.estimates[risk] --[[@as GroupEstimate]]))
  end
  if analysis.verdict.method == "guarded" then return json.object(entries), VERSIONS.extended end
  if data.group then return json.object(entries), VERSIONS.with_groups end
  return json.object(entries), is_split and VERSIONS.split_roots or VERSIONS.square_roots
end

---@param stored table
---@param size integer of the coefficients
---@return Guard
local function read_guard(stored, size)
  check.value("model", "guard", stored, "table!")
  check.value("model", "the guard's low", stored.low, "number!")
  check.value("model", "the guard's high", stored.high, "number!")
  check.value("model", "the guard's rows", stored.rows, "count!")
  local scales = numbers(stored, "scales", { 2 })
  if scales:min():item() < 0 then check.fail "the guard's scales must not be negative" end
  return {
    plain = numbers(stored, "plain", { size }), step = numbers(stored, "step", { size }), low = stored.low,
    high = stored.high, scales = scales, rows = stored.rows,
    quantiles = core.tensor(fields.list(stored, "quantiles", "number!")):sort(),
  }
end

---@param stored table
---@param form Form
---@param is_split boolean
---@param is_guarded boolean
---@return TableEstimate
local function read_estimate(stored, form, is_split, is_guarded)
  check.value("model", "mean_weight", stored.mean_weight, "positive")
  check.value("model", "noise", stored.noise, "table!")
  check.value("model", "spare_rows", stored.spare_rows, "nonnegative!")
  check.value("model", "deviation", stored.deviation, stored.spare_rows > 0 and "nonnegative!" or "nonnegative")
  local size = #form.labels
  if is_split and not form.levels then check.fail "version 2 is for linear fits with many categories" end
  local width = is_split and size - (math.max(table.unpack(form.levels)) - 1) or size
  return {
    coefficients = numbers(stored, "coefficients", { size }), deviation = stored.deviation or (0 / 0),
    spare = stored.spare_rows, root = numbers(stored, "root", { size, width }),
    function_root = not is_split and numbers(stored, "function_root", { size, size }) or nil,
    own_root = is_split and numbers(stored, "own_root", { size }) or nil,
    slope_scales = numbers(stored, "slope_scales", { size - (form.intercept and 1 or 0) }),
    sizes = fields.sizes(stored, "error_sizes"), unmoved = fields.sizes(stored, "unmoved_sizes"),
    mean_weight = stored.mean_weight,
    guard = is_guarded and stored.guard ~= nil and read_guard(stored.guard, size) or nil,
    shares = core.tensor(tree.map(is_guarded and shares.GUARDED_PARTS or shares.PARTS, function(part)
      check.value("model", "the noise's " .. part, stored.noise[part], "nonnegative!")
      return stored.noise[part]
    end)),
  }
end

---@param stored table the whole model
---@param form Form
---@param grouping? SavedGroups
---@return table<string, TableEstimate|GroupEstimate> estimates by method
function saved_methods.read(stored, form, grouping)
  check.value("model", "method", stored.method, "string!")
  check.value("model", "method", stored.method, methods.names(grouping ~= nil))
  check.value("model", "methods", stored.methods, "table!")
  check.value("model", "the method erm", stored.methods.erm, "table!")
  local is_split = stored.version == VERSIONS.split_roots
    or stored.version >= VERSIONS.extended and stored.methods.erm.own_root ~= nil
  local estimates = {}
  local is_older = stored.methods.guarded == nil and stored.method ~= "guarded"
  for _, risk in ipairs(is_older and FIRST_RISKS or methods.RISKS) do
    check.value("model", "the method " .. risk, stored.methods[risk], "table!")
    estimates[risk] = read_estimate(stored.methods[risk], form, is_split, risk == "guarded")
    if is_split then
      local scale = stored.methods[risk].function_scale
      check.value("model", "function_scale", scale, "positive!")
      estimates[risk] = check.merge(estimates[risk], estimate.function_roots(estimates.erm, scale))
    end
  end
  for _, risk in ipairs(grouping and groups.RISKS or {}) do
    check.value("model", "the method " .. risk, stored.methods[risk], "table!")
    estimates[risk] = saved_groups.read_method(stored.methods[risk], #form.labels, grouping --[[@as SavedGroups]])
  end
  return estimates
end

return saved_methods
