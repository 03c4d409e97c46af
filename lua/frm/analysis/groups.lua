-- What `frmlab fit --group` adds: the two methods with groups.
local grouped = require "frm.fit.groups"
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

return groups
