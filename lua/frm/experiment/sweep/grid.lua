-- The points of a sweep's grid, and the keys that name their trials.
local check = require "frm.base.check"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local grid = {}

---@alias Grid table<string, KnobValue[]>

local MOST_TRIALS = 1e6
local CANNOT_BE_A_KEY = { table = true, ["function"] = true, userdata = true }

---@param value any
---@return string text as it would be typed after KNOB=
function grid.format(value)
  if type(value) == "boolean" then return value and "on" or "off" end
  return type(value) == "number" and text.exact(value) or tostring(value)
end

---@param values table
---@param names string[]
---@return string[] words such as "rate=0.1"
function grid.words(values, names)
  return tree.map(names, function(name) return name .. "=" .. grid.format(values[name]) end)
end

---@param axes Grid
---@param point table
---@param seed integer
---@return string key such as "rate=0.1 seed=3"
function grid.key(axes, point, seed)
  local words = grid.words(point, check.sorted_keys(axes))
  table.insert(words, "seed=" .. seed)
  return table.concat(words, " ")
end

---@param name any
---@param values any
local function check_axis(name, values)
  if type(name) ~= "string" or name == "seed" or type(values) ~= "table" or #values == 0 then
    check.fail("frm.sweep: grid.%s must be a list of values, under a name other than seed", name)
  end
  for _, value in ipairs(values) do
    local has_a_name = type(value) == "table" and (value.__name == "risk" or value.__name == "optimizer")
    if CANNOT_BE_A_KEY[type(value)] and not has_a_name then
      check.fail("frm.sweep: grid.%s holds a %s; use names, and look them up in the trial", name, type(value))
    end
  end
end

---@param axes Grid
---@param seeds integer
---@return table[] points every combination of values; the last name varies fastest
function grid.points(axes, seeds)
  local function require_few(count)
    if count > MOST_TRIALS / seeds then check.fail "frm.sweep: there are over a million trials" end
  end
  local points = { {} }
  require_few(#points)
  for _, name in ipairs(check.sorted_keys(axes)) do
    check_axis(name, axes[name])
    require_few(#points * #axes[name])
    local wider = {}
    for _, point in ipairs(points) do
      for _, value in ipairs(axes[name]) do table.insert(wider, check.merge(point, { [name] = value })) end
    end
    points = wider
  end
  return points
end

---@param values KnobValue[]
---@param word any
---@return boolean named it is the name of a risk or an optimizer among them
local function names_a_value(values, word)
  for _, value in ipairs(values) do
    if type(value) == "table" and grid.format(value) == word then return true end
  end
  return false
end

---@param axes Grid
---@param point any must have one of the grid's values for each of its names
function grid.check_point(axes, point)
  check.value("sweep", "the point of the grid", point, "table!")
  local names = check.sorted_keys(axes)
  for name in pairs(point) do check.position("name", names, name) end
  for _, name in ipairs(names) do
    if not check.index_of(axes[name], point[name]) and not names_a_value(axes[name], point[name]) then
      check.fail("%s must be one of %s, not %s", name, text.list(tree.map(axes[name], grid.format)), point[name])
    end
  end
end

return grid
