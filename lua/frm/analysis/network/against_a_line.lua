-- Whether a network was worth it: its held-out error beside that of a straight line on the same folds.
local check = require "frm.base.check"
local text = require "frm.base.text"
local validate = require "frm.analysis.validate"

local WORTH_IT = 0.95 -- of the line's squared error

---@param validation Validation the network's
---@param data Dataset
---@param plan ValidationPlan
---@return string note
return function(validation, data, plan)
  local line = { intercept = true, labels = { "(intercept)", table.unpack(data.x_names) } }
  local of_line = validate.run(line, data, check.merge(plan, { pooled = { "erm" } })).means.erm.squared_error
  local of_network = validation.means.erm.squared_error
  local advice = of_network < WORTH_IT * of_line and "" or ", so a fit without --network would do as well or better"
  return ("by least squares, the network's held-out squared error is %s, and a straight line's is %s%s"):format(
    text.number(of_network), text.number(of_line), advice)
end
