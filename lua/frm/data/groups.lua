-- Which rows belong together. A group has a name, and a row holds the place of that name in a list.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local groups = {}

---@alias Labels (string|number)[]|Tensor|string|number one for each row, or one for all

---@param where string
---@param label any
---@param row integer
---@return string name the same for 2, 2.0 and "2"
local function name_of(where, label, row)
  if type(label) == "string" then return label end
  if type(label) ~= "number" or label ~= label then
    check.fail("%s: the group of row %d must be a name or a number", where, row)
  end
  return tostring(math.tointeger(label) or label)
end

---@param where string
---@param labels Labels
---@param rows integer
---@return string[] names one for each row
local function names_of_rows(where, labels, rows)
  local list = labels ---@type any
  if core.is_tensor(list) then list = list:flatten():totable() end
  local is_one_for_all = type(list) ~= "table"
  if not is_one_for_all and #list ~= rows then
    check.fail("%s: the groups name %s, but there are %s", where, text.count(#list, "row"), text.count(rows))
  end
  local names = {}
  for row = 1, rows do names[row] = name_of(where, is_one_for_all and list or list[row], row) end
  return names
end

---@param labels string[]
---@param names string[]
---@return Tensor places of the labels among the names; one past the last for any other
function groups.places(labels, names)
  local place_of = {}
  for place, name in ipairs(names) do place_of[name] = place end
  return core.tensor(tree.map(labels, function(label) return place_of[label] or #names + 1 end))
end

---@param where string
---@param labels Labels
---@param rows integer
---@return Tensor places
---@return string[] names in the order in which they are met
function groups.number(where, labels, rows)
  local of_rows = names_of_rows(where, labels, rows)
  local names, met = {}, {}
  for _, name in ipairs(of_rows) do
    if not met[name] then table.insert(names, name) end
    met[name] = true
  end
  return groups.places(of_rows, names), names
end

---@param where string
---@param labels Labels
---@param rows integer
---@param names string[] of the groups that are known
---@return Tensor places as for groups.places
function groups.find(where, labels, rows, names)
  return groups.places(names_of_rows(where, labels, rows), names)
end

---@param rows integer
---@param names string[] of the groups that are known
---@return Tensor places for rows that are in none of them
function groups.none(rows, names)
  return create.ones { rows } + #names
end

---@param data Dataset with groups
---@return Tensor sizes the rows of each name; a part of a dataset keeps all the names
function groups.sizes(data)
  return create.ones({ #data.x }):scatter(data.group, 1, #data.group_names)
end

---@param data Dataset with groups
---@return integer count of those that have a row
function groups.count(data)
  return math.floor(groups.sizes(data):gt(0):sum():item())
end

return groups
