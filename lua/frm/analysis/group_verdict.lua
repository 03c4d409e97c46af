-- Whether to give each group its own function, or only its own intercept, in plain words.
local verdict = require "frm.analysis.verdict"

local group_verdict = {}

---@param change Difference
---@return string
local function as_percent(change)
  return ("%.0f%%"):format(100 * math.abs(change.mean))
end

---@param changes table<string, Difference> by measure
---@return boolean
local function lowers_the_error(changes)
  return verdict.is_clear_gain(changes.squared_error) and not verdict.is_loss(changes.interval_score)
end

---@param new_groups? Validation
---@param risk string
---@return string remark
local function on_new_groups(new_groups, risk)
  if not new_groups then return "There are too few groups to test how it does on a new one." end
  local change = new_groups.changes[risk].squared_error
  if verdict.is_clear_gain(change) then return ("On a new group it is %s lower."):format(as_percent(change)) end
  if verdict.is_clear(change) then return ("On a new group it is %s higher."):format(as_percent(change)) end
  return "On a new group there is no clear difference from least squares."
end

---Grouped FRM is credited only with what group intercepts do not give.
---@param known Validation on new rows of known groups
---@param new_groups? Validation
---@return Verdict
function group_verdict.of(known, new_groups)
  local beats_intercepts = lowers_the_error(known.over_intercepts)
  local grouped, intercepts = known.changes.grouped, known.changes.intercepts
  if lowers_the_error(grouped) and (beats_intercepts or not lowers_the_error(intercepts)) then
    local margin = beats_intercepts and ("and %s lower than"):format(as_percent(known.over_intercepts.squared_error))
      or "but not clearly lower than"
    local advice = ("Use grouped FRM. On new rows of known groups its squared error is %s lower than with least "
      .. "squares, %s with an intercept for each group."):format(as_percent(grouped.squared_error), margin)
    return { method = "grouped", tested = true, text = advice .. " " .. on_new_groups(new_groups, "grouped") }
  end
  if lowers_the_error(intercepts) then
    local advice = ("Use an intercept for each group; grouped FRM adds nothing clear to that. On new rows of known "
      .. "groups the squared error is %s lower than with least squares."):format(as_percent(intercepts.squared_error))
    return { method = "intercepts", tested = true, text = advice .. " " .. on_new_groups(new_groups, "intercepts") }
  end
  local pooled = verdict.of(known)
  pooled.text = pooled.text .. " Knowing a row's group does not clearly help."
  return pooled
end

return group_verdict
