-- The column that says how much each row counts. The reader passes over rows of weight 0.
local check = require "frm.base.check"
local names = require "frm.data.table.names"
local text = require "frm.base.text"

local weighting = {}

---@param selection Selection with its targets
---@param position integer
function weighting.add(selection, position)
  local _, name = selection:column(position)
  local plan = selection.plans[position]
  if plan.use then
    local part = plan.grouping and "names the groups" or "is the target"
    check.fail("%s: column %s %s, so it cannot hold the weights", selection.layout.path, names.quote(name), part)
  end
  plan.is_needed = true
  plan.only_if_asked = true
  selection:require_numbers(position)
  local negative = selection.survey.negative_weights
  if negative.count > 0 then
    selection:object("%s is negative, but a weight must be 0 or more", names.locate(negative, name))
  end
  local weightless = selection.survey.weightless
  if weightless.count > 0 then
    selection:note("%s of weight 0 left out, %s line %d", text.count(weightless.count, "row"),
      weightless.count == 1 and "at" or "the first at", weightless.line)
  end
end

return weighting
