-- What `frmlab fit --group` adds: the two methods with groups, and standard errors for the others that allow for them.
local check = require "frm.base.check"
local estimate = require "frm.fit.estimate"
local grouped = require "frm.fit.groups"
local jackknife = require "frm.fit.groups.jackknife"
local risks = require "frm.risk"

local groups = {}

groups.RISKS = { "intercepts", "grouped" }

---@param fitted TableEstimate|GroupEstimate
---@return boolean
function groups.has_own(fitted)
  return fitted.own ~= nil
end

---@param model GroupModel
---@param data Dataset
---@param erm TableEstimate
---@param options TableFitting
---@return table<string, GroupEstimate> estimates by risk
function groups.estimates(model, data, erm, options)
  local pooled = grouped.pool(model, data, erm.coefficients, erm.plain)
  local estimates = {}
  for _, name in ipairs(groups.RISKS) do
    estimates[name] = grouped.estimate(pooled, {
      parts = risks.public.risk(name).between, standard_errors = options.standard_errors,
      start = options.near and options.near[name].between,
    })
  end
  return estimates
end

---Rows of one group share their errors, so those that assume separate rows would be too small.
---@param fitted TableEstimate of a method that ignores the groups
---@param design Design of the fitted rows
---@param value Tensor their predictions
---@param data Dataset
function groups.widen_errors(fitted, design, value, data)
  local own = { design = design, residuals = data.y:flatten() - value, spreads = estimate.spreads(fitted, design) }
  local errors = jackknife.of_rows(fitted, own, data)
  fitted.regression = check.merge(fitted.regression, { standard_errors = errors })
end

return groups
