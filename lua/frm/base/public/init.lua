-- The small helpers that scenes and scripts share with the library, which itself calls the unchecked ones.
local check = require "frm.base.check"
local tree = require "frm.base.tree"

---@class frm.helpers
local M = {}

M.lists = require "frm.base.public.lists"
M.text = require "frm.base.public.text"

---Stops with a message, formatted as by string.format, that names your line.
---
---    select(2, pcall(frm.fail, "r is %d, but it must be at most %d", 9, 5))
---@param format string
---@param ... any
function M.fail(format, ...)
  check.value("frm.fail", "the message", format, "string!")
  local fits, message = pcall(string.format, format, ...)
  if not fits then check.fail("frm.fail: the values do not fit the format '%s'", format) end
  check.fail("%s", message)
end

---A table of parameters with the same names, each as `change` makes it. They are visited in the order of their names.
---
---    frm.map_params(frm.linear(2), function(values, name) return values + 1 end)
---@param params Model|table a model, or a table of tensors such as a gradient
---@param change fun(values: Tensor, name: string): any
---@return table params as model:with takes them
function M.map_params(params, change)
  check.value("frm.map_params", "the model or its parameters", params, "table!")
  check.value("frm.map_params", "change", change, "function!")
  local leaves, structure, names = tree.flatten(params)
  local changed = tree.map(leaves, function(values, position) return change(values, names[position]) end)
  return tree.build(tree.without_models(structure), changed)
end

return M
