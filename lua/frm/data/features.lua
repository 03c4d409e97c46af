-- The columns of a table that a dataset's x encodes.
local check = require "frm.base.check"
local names = require "frm.data.table.names"
local notice = require "frm.base.notice"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local features = {}

---@class Feature
---@field name string
---@field levels? string[] the first is the baseline, and each other has an indicator
---@field dates? boolean the column holds dates, which count in days from the start of 1970

---Features may come from a saved model, so nothing about them is taken on trust.
---@param where string
---@param list any
function features.check(where, list)
  check.value(where, "the list of features", list, "table!")
  if #list == 0 then check.fail("%s: there are no features", where) end
  for _, feature in ipairs(list) do
    check.options(where, feature, { name = "string!", levels = "table", dates = "boolean" })
    if feature.levels then
      if #feature.levels == 0 then check.fail("%s: %s has no levels", where, names.quote(feature.name)) end
      for _, level in ipairs(feature.levels) do check.value(where, "a level", level, "string!") end
    end
  end
end

---@param list Feature[]
---@return string[]
function features.names(list)
  return tree.map(list, function(feature) return feature.name end)
end

---@param positions integer[] of the features' columns in a table
---@param list Feature[]
---@return table<integer, boolean> dated those of them that hold dates
function features.dated(positions, list)
  local dated = {}
  for i, feature in ipairs(list) do dated[positions[i]] = feature.dates end
  return dated
end

---@param feature Feature
---@return string
local function describe_values(feature)
  if not feature.levels then return feature.dates and "dates" or "numbers" end
  return "the categories " .. names.list(feature.levels)
end

---@param a Feature
---@param b Feature
---@return boolean
local function same_encoding(a, b)
  return names.same_lists(a.levels or {}, b.levels or {}) and not a.dates == not b.dates
end

---Two columns may be one under two names, unless either name stands elsewhere in the other list.
---@param fitted Feature[]
---@param other Feature[]
---@return boolean
local function are_aligned(fitted, other)
  if #fitted ~= #other then return false end
  local positions = {}
  for i, feature in ipairs(fitted) do positions[names.loosely(feature.name)] = i end
  for i, feature in ipairs(other) do
    local fitted_position = positions[names.loosely(feature.name)]
    local has_moved = fitted_position and fitted_position ~= i and feature.name ~= fitted[i].name
    if has_moved then return false end
  end
  return true
end

---@param where string
---@param fitted Feature[]
---@param other Feature[]
function features.require_same(where, fitted, other)
  if fitted == other then return end
  local advice = "read the second table like the first, with frm.data.csv(path, { like = train })"
  if not are_aligned(fitted, other) then
    check.fail("%s: the inputs are %s here, but %s in the fitted rows; %s", where, names.list(features.names(other)),
      names.list(features.names(fitted)), advice)
  end
  local renamed = {}
  for i, feature in ipairs(other) do
    local name = names.quote(feature.name)
    if not same_encoding(feature, fitted[i]) then
      check.fail("%s: column %s holds %s here, but %s in the fitted rows; %s", where, name, describe_values(feature),
        describe_values(fitted[i]), advice)
    end
    if names.loosely(feature.name) ~= names.loosely(fitted[i].name) then
      table.insert(renamed, ("column %s for %s"):format(name, names.quote(fitted[i].name)))
    end
  end
  if #renamed > 0 then notice.each { ("%s took %s"):format(where, text.list(renamed)) } end
end

return features
