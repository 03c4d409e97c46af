-- The small helpers that scenes and scripts share with the library, which itself calls the unchecked ones.
local check = require "frm.base.check"
local core = require "frm.core"
local notice = require "frm.base.notice"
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

---Tells the user something that is no result: on standard error, or on the explorer's screen. It returns the message.
---
---    frm.notice "The corpus is missing, so the training sentences stand in."
---@param message string
---@return string message
function M.notice(message)
  check.value("frm.notice", "the message", message, "string!")
  notice.say(message)
  return message
end

local MOST_THREADS = 256

---The number of threads that share long computations. Given a count, it first sets that number, as `--threads` does.
---No result depends on it.
---
---    frm.threads(frm.threads()) >= 1
---@param count? integer from 1 to 256
---@return integer count
function M.threads(count)
  check.value("frm.threads", "the count", count, "count")
  if count and (count < 1 or count > MOST_THREADS) then
    check.fail("frm.threads: the count must be from 1 to %d, not %s", MOST_THREADS, count)
  end
  return core.threads(count)
end

---@param where string
---@param rule any
local function require_rule(where, rule)
  if type(rule) ~= "table" then return check.value(where, "rule", rule or "", check.RULE_NAMES) end
  for _, word in pairs(rule) do check.value(where, "each allowed word", word, "string!") end
end

---Checks an argument of your own function, and stops with a message like the library's if it is wrong.
---A rule is a list of the allowed words, or one of "any", "array", "boolean", "count", "fraction", "function",
---"integer", "nonnegative", "number", "positive", "string" and "table". With "!" after it, the value may not be nil.
---
---    select(2, pcall(frm.check_value, "shrink", "the rate", -1, "positive!"))
---@param where string the name of your function
---@param name string
---@param value any
---@param rule Rule
function M.check_value(where, name, value, rule)
  check.value("frm.check_value", "the function's name", where, "string!")
  check.value("frm.check_value", "the argument's name", name, "string!")
  require_rule("frm.check_value", rule)
  check.value(where, name, value, rule)
end

---A copy of a table of options, once each has met its rule, as in frm.check_value. An option that has no rule is an
---error, which suggests the nearest name. nil counts as an empty table.
---
---    frm.check_options("shrink", { rate = 0.1 }, { rate = "positive", norm = { "l1", "l2" } }).rate
---@param where string the name of your function
---@param options? table
---@param rules table<string, Rule>
---@return table options
function M.check_options(where, options, rules)
  check.value("frm.check_options", "the function's name", where, "string!")
  check.value("frm.check_options", "the rules", rules, "table!")
  for name, rule in pairs(rules) do
    check.value("frm.check_options", "each option's name", name, "string!")
    require_rule("frm.check_options", rule)
  end
  return check.options(where, options, rules)
end

---A table of parameters with the same names, each as `change` makes it. They are visited in the order of their names.
---
---    frm.map_params(frm.linear(2), function(values, name) return values + 1 end)
---@param params table a model, or a table of tensors such as a gradient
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
