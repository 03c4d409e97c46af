-- The fields of reports and saved models. A file may have been edited or damaged, so each is checked as it is read.
local check = require "frm.base.check"
local core = require "frm.core"
local errors = require "frm.base.errors"
local json = require "frm.base.json"
local text = require "frm.base.text"

local fields = {}

---@param labels string[]
---@param values number[]
---@return table object for JSON, with the labels as its keys
function fields.labelled(labels, values)
  local entries = {}
  for j, value in ipairs(values) do entries[2 * j - 1], entries[2 * j] = labels[j], value end
  return json.object(entries)
end

---@param holder table
---@param name string|integer
---@param shape Shape
---@return Tensor
function fields.numbers(holder, name, shape)
  local fine, values = errors.attempt(core.tensor, holder[name])
  if not fine or text.shape(values:shape()) ~= text.shape(shape) then
    check.fail("%s must be numbers of shape %s", name, text.shape(shape))
  end
  return values
end

---@param holder table
---@param name string
---@param rule string of each entry
---@return any[]
function fields.list(holder, name, rule)
  check.value("model", name, holder[name], "table!")
  for i = 1, math.max(#holder[name], 1) do check.value("model", ("%s[%d]"):format(name, i), holder[name][i], rule) end
  return holder[name]
end

---@param stored table
---@param name string
---@return Tensor? sizes nil if there are none, as in the files of 0.1.0
function fields.sizes(stored, name)
  check.value("model", name, stored[name], "table")
  if not stored[name] or #stored[name] == 0 then return nil end
  return core.tensor(fields.list(stored, name, "nonnegative!")):sort()
end

return fields
