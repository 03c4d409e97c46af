-- Whether a table's target is a class, and what stands in the way of a classifier for it.
local check = require "frm.base.check"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local methods = require "frm.analysis.classes.methods"
local text = require "frm.base.text"

local target = {}

local MOST_CLASSES, MOST_COEFFICIENTS = 20, 500
local MOST_VALUES = 2e8 -- rows times columns, once categories are indicators

---@param data Dataset
---@return boolean yes_or_no its target is numbers, all of them 0 or 1
function target.is_zero_or_one(data)
  return not data.classes and (data.y:ne(0) * data.y:ne(1)):max():item() == 0
end

---@param data Dataset with classes, or a target of 0 and 1
---@return Dataset classified whose classes all have a row
function target.classified(data)
  local names = data.classes or { "0", "1" }
  local y = data.classes and data.y or data.y + 1
  local is_present = methods.weights(data):scatter(y:flatten(), 1, #names):gt(0)
  local classes = {}
  for class, present in ipairs(is_present:totable()) do
    if present == 1 then table.insert(classes, names[class]) end
  end
  local places = is_present:cumsum():take(y:flatten()):unsqueeze(2)
  return setmetatable(check.merge(data, { y = places, classes = classes }), dataset.methods)
end

---@param form Form
---@param data Dataset as target.classified gives it
---@return string? obstacle
function target.obstacle(form, data)
  local name, classes = core.printable(data.y_names[1]), #data.classes
  local coefficients = #form.labels * (classes - 1)
  if classes == 1 then
    return ("the target '%s' is %s in every usable row, and a classifier needs two classes"):format(name,
      core.printable(data.classes[1]))
  elseif classes > MOST_CLASSES then
    return ("the target '%s' has %s classes, and a classifier takes up to %d; merge the rare ones, or choose another "
      .. "column"):format(name, text.count(classes), MOST_CLASSES)
  elseif coefficients > MOST_COEFFICIENTS then
    return ("a classifier for '%s' would have %s, and the limit is %d; choose fewer columns with --x"):format(name,
      text.count(coefficients, "coefficient"), MOST_COEFFICIENTS)
  elseif #data * #form.labels > MOST_VALUES then
    return ("a classifier takes up to %s values, and %s of %s are more; choose fewer columns with --x"):format(
      text.count(math.floor(MOST_VALUES)), text.count(#data, "row"), text.count(#form.labels, "column"))
  end
end

return target
