-- Gives tensors their methods and operators, and returns all the functions on them.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local operators = require "frm.tensor.operators"

local METHOD_MODULES = { "inspect", "math", "reshaping", "reduce", "order", "linalg" }

for _, module in ipairs(METHOD_MODULES) do
  for name, method in pairs(require("frm.tensor." .. module)) do core.tensor_methods[name] = core.entry(method) end
end

for name, operator in pairs(operators) do core.tensor_metatable[name] = operator end

return check.merge(core.tensor_methods, create)
