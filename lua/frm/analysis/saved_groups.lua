-- The groups in a saved model: their names, and the two methods that give each its own function.
local check = require "frm.base.check"
local core = require "frm.core"
local fields = require "frm.analysis.fields"
local json = require "frm.base.json"

local saved_groups = {}

---@class SavedGroups
---@field column string
---@field names string[]

---@param data Dataset
---@return table
function saved_groups.describe(data)
  return json.object { "column", data.group_column, "names", data.group_names }
end

---@param fitted GroupEstimate
---@return table
function saved_groups.describe_method(fitted)
  return json.object {
    "coefficients", fitted.coefficients, "deviation", fitted.deviation, "spare_rows", math.floor(fitted.spare),
    "error_sizes", fitted.sizes or core.tensor {}, "whitener", fitted.whitener, "rows", fitted.rows,
    "own", fitted.own, "offsets", fitted.offsets, "covariances", fitted.covariances, "new_scale", fitted.new_scale,
    table.unpack(fitted.mean_weight and { "mean_weight", fitted.mean_weight } or {}),
  }
end

---@param stored table the whole model
---@return SavedGroups? groups nil if it has none
function saved_groups.read(stored)
  if stored.groups == nil then return nil end
  check.value("model", "groups", stored.groups, "table!")
  check.value("model", "the groups' column", stored.groups.column, "string!")
  return { column = stored.groups.column, names = fields.list(stored.groups, "names", "string!") }
end

---@param stored table one method
---@param size integer of the coefficients
---@param groups SavedGroups
---@return GroupEstimate
function saved_groups.read_method(stored, size, groups)
  check.value("model", "deviation", stored.deviation, "nonnegative!")
  check.value("model", "spare_rows", stored.spare_rows, "nonnegative!")
  check.value("model", "new_scale", stored.new_scale, "nonnegative!")
  check.value("model", "mean_weight", stored.mean_weight, "positive")
  local count = #groups.names + 1
  local rank = #fields.list(stored, "whitener", "table!")[1]
  return {
    coefficients = fields.numbers(stored, "coefficients", { size }), deviation = stored.deviation,
    spare = stored.spare_rows, sizes = fields.sizes(stored, "error_sizes"), between = {}, new_scale = stored.new_scale,
    whitener = fields.numbers(stored, "whitener", { size, rank }), rows = fields.numbers(stored, "rows", { count }),
    own = fields.numbers(stored, "own", { count, size }), offsets = fields.numbers(stored, "offsets", { count }),
    covariances = fields.numbers(stored, "covariances", { count, rank + 1, rank + 1 }),
    mean_weight = stored.mean_weight,
  }
end

return saved_groups
