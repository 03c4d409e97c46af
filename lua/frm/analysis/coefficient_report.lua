-- The tables of coefficients in a report.
local groups = require "frm.analysis.groups"
local inference = require "frm.analysis.inference"
local layout = require "frm.analysis.layout"
local text = require "frm.base.text"
local verdict = require "frm.analysis.verdict"

local coefficient_report = {}

---@param value number
---@param digits integer
---@return string empty if it is not known
local function known(value, digits)
  return value == value and text.number(value, digits) or ""
end

---@param coefficient Coefficient
---@return string
local function estimate_of(coefficient)
  return coefficient.dropped and "dropped" or text.number(coefficient.value, 6)
end

---@param coefficient Coefficient
---@return string interval with enough digits to tell its ends apart
local function interval_of(coefficient)
  if coefficient.low ~= coefficient.low then return "" end
  local size = math.max(math.abs(coefficient.low), math.abs(coefficient.high))
  local shared_digits = math.log(size / (coefficient.high - coefficient.low), 10)
  local digits = shared_digits < 6 and math.max(3, math.ceil(shared_digits) + 2) or 8
  return ("%s to %s"):format(text.number(coefficient.low, digits), text.number(coefficient.high, digits))
end

---@param analysis Analysis
---@return string
local function validity(analysis)
  if analysis.data.group then return "which allow for the groups" end
  return analysis.serial and "which allow for the order in time" or "valid under unequal noise"
end

---@param analysis Analysis
---@param risk string
---@return string sentence empty for a constant target
local function explained(analysis, risk)
  local r_squared = inference.r_squared(analysis, risk)
  if r_squared ~= r_squared then return "" end
  local is_nearly_exact = r_squared > 0.999
  return (is_nearly_exact and " R squared is %.6f." or " R squared is %.3f."):format(r_squared)
end

---@param analysis Analysis
---@param risk string
---@return fun(listed: integer): string section that lists so many of the method's coefficients
function coefficient_report.of_method(analysis, risk)
  local name = verdict.NAMES[risk]
  if analysis.form.network then
    local sentence = "The network, fitted by %s, has %s, which --json lists.%s"
    local section = sentence:format(name, text.count(#analysis.form.labels, "weight"), explained(analysis, risk))
    return function() return layout.wrapped(section, "") end
  end
  local kind = groups.has_own(analysis.estimates[risk]) and "Shared coefficients" or "Coefficients"
  local heading = layout.wrapped(("%s by %s.%s"):format(kind, name, explained(analysis, risk)), "")
  local rows = { { "", "", "estimate", "std. error", "95% interval", "p-value" } }
  for j, coefficient in ipairs(inference.coefficients(analysis, risk)) do
    rows[j + 1] = {
      "", coefficient.label, estimate_of(coefficient), known(coefficient.standard_error, 3), interval_of(coefficient),
      layout.p_value(coefficient.p_value),
    }
  end
  return function(listed)
    local section = heading .. "\n" .. text.table(table.move(rows, 1, listed + 1, 1, {}), "ll")
    local left_out = #rows - 1 - listed
    if left_out == 0 then return section end
    return ("%s\n  and %s more, which --full lists"):format(section, text.count(left_out))
  end
end

---@param analysis Analysis
---@param risks string[] three at most, which fit side by side
---@return string section
function coefficient_report.side_by_side(analysis, risks)
  local rows = { { "", "" } }
  for i, risk in ipairs(risks) do
    rows[1][2 * i + 1] = text.risk(risk)
    rows[1][2 * i + 2] = ""
    for j, coefficient in ipairs(inference.coefficients(analysis, risk)) do
      local standard_error = known(coefficient.standard_error, 3)
      rows[j + 1] = rows[j + 1] or { "", coefficient.label }
      rows[j + 1][2 * i + 1] = estimate_of(coefficient)
      rows[j + 1][2 * i + 2] = standard_error ~= "" and "(" .. standard_error .. ")" or ""
    end
  end
  local heading = ("Coefficients (standard errors, %s); ERM is least squares\n"):format(validity(analysis))
  return heading .. text.table(rows, "llrlrlrl")
end

return coefficient_report
