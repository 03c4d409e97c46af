-- Rows of one group share their errors, so standard errors that assume separate rows would be too small.
local check = require "frm.base.check"
local forms = require "frm.fit.table.forms"
local groups = require "frm.data.groups"
local guard = require "frm.fit.guard"
local jackknife = require "frm.fit.groups.jackknife"

---@param form Form
---@param estimates table<string, TableEstimate> of methods that ignore the groups; they get new standard errors
---@param data Dataset
return function(form, estimates, data)
  local count = groups.count(data)
  local errors = {}
  for name, fitted in pairs(estimates) do
    errors[name] = jackknife.of_rows(fitted, forms.own_rows(form, fitted, data), data, count)
  end
  for name, fitted in pairs(estimates) do
    local own = fitted.guard and guard.blend_errors(fitted, errors.erm, errors[name]) or errors[name]
    fitted.regression = check.merge(fitted.regression, { standard_errors = own })
  end
end
