-- frm.lists: the few operations on plain tables that Lua lacks, with their arguments checked.
local check = require "frm.base.check"
local tree = require "frm.base.tree"

local M = {}

---A new list, of what `transform` makes of each item and its position.
---
---    frm.lists.map({ "erm", "frm" }, frm.text.risk)
---@generic T, U
---@param list T[]
---@param transform fun(item: T, position: integer): U
---@return U[]
function M.map(list, transform)
  check.value("frm.lists.map", "the list", list, "table!")
  check.value("frm.lists.map", "transform", transform, "function!")
  return tree.map(list, transform)
end

---A new table with the entries of all the given ones. Later entries win.
---
---    frm.lists.merge({ rate = 0.1, steps = 50 }, { steps = 200 })
---@param ... table
---@return table
function M.merge(...)
  local parts = table.pack(...)
  while parts.n > 0 and parts[parts.n] == nil do parts.n = parts.n - 1 end
  for position = 1, parts.n do check.value("frm.lists.merge", "argument " .. position, parts[position], "table!") end
  return check.merge(...)
end

---Where a value first stands in a list, or nil if it is not there.
---
---    frm.lists.index_of({ "erm", "frm" }, "frm")
---@param list any[]
---@param value any
---@return integer?
function M.index_of(list, value)
  check.value("frm.lists.index_of", "the list", list, "table!")
  return check.index_of(list, value)
end

---A table's keys in order, numbers before names. The order of `pairs` changes from run to run.
---
---    frm.lists.keys { slope = 3, offset = 50 }
---@param map table
---@return any[]
function M.keys(map)
  check.value("frm.lists.keys", "the table", map, "table!")
  for key in pairs(map) do
    local has_order = type(key) == "number" or type(key) == "string"
    if not has_order then check.fail("frm.lists.keys: keys must be numbers or strings, not a %s", type(key)) end
  end
  return check.sorted_keys(map)
end

return M
