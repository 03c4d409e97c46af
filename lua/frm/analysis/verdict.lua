-- Which method to use, in plain words.

local verdict = {}

---@class Verdict
---@field method string the one to use
---@field tested boolean by cross-validation
---@field text string

local NAMES = { frm = "FRM", adaptive = "adaptive FRM" }
local JUDGED = { { "squared_error", "squared error" }, { "interval_score", "interval score" } }
local LEAST_CHANGE = 0.005 -- of ERM's figure: a smaller difference does not matter, however certain
local NOTABLE = 0.05 -- a loss that is spelled out even if it is not certain
local CLEAR_DEVIANCE = 6 -- about the 95% point for two more parameters

---@param validation Validation
---@param risk string
---@return string[] gains
---@return string[] losses
---@return string[] unclear
local function findings(validation, risk)
  local gains, losses, unclear = {}, {}, {}
  for _, judged in ipairs(JUDGED) do
    local difference, base = validation.differences[risk][judged[1]], validation.means.erm[judged[1]]
    local change = difference.mean / base
    local clear = math.abs(change) >= LEAST_CHANGE and (difference.high < 0 or difference.low > 0)
    local size = (math.abs(change) < 0.1 and "%.1f%%" or "%.0f%%"):format(100 * math.abs(change))
    local phrase = ("%s is %s %s"):format(judged[2], size, change < 0 and "lower" or "higher")
    if clear then
      table.insert(change < 0 and gains or losses, phrase)
    elseif change > NOTABLE then
      table.insert(unclear, ("its %s, which may be chance"):format(phrase))
    else
      table.insert(unclear, "there is no clear difference in " .. judged[2])
    end
  end
  return gains, losses, unclear
end

---@param validation Validation
---@return Verdict
function verdict.of(validation)
  local best, reason, remarks = nil, nil, {}
  for _, risk in ipairs { "adaptive", "frm" } do
    local gains, losses, unclear = findings(validation, risk)
    local beats_best = not best or validation.means[risk].interval_score < validation.means[best].interval_score
    if #gains > 0 and #losses == 0 and beats_best then
      best = risk
      reason = ("On held-out rows its %s than with least squares%s."):format(table.concat(gains, " and its "),
        unclear[1] and "; " .. unclear[1] or "")
    elseif #losses > 0 then
      remarks[#remarks + 1] = ("With %s, the %s%s."):format(NAMES[risk], table.concat(losses, " and the "),
        gains[1] and ", though the " .. gains[1] or "")
    end
  end
  if best then return { method = best, tested = true, text = ("Use %s. %s"):format(NAMES[best], reason) } end
  local opening = #remarks == 0 and "No clear difference: stay with least squares (ERM)."
    or "Stay with least squares (ERM): neither method is clearly better."
  return { method = "erm", tested = true, text = table.concat({ opening, table.unpack(remarks) }, " ") }
end

---@param estimates table<string, Estimate>
---@param why string nothing was cross-validated
---@return Verdict
function verdict.untested(estimates, why)
  local gain = estimates.erm.regression.deviance - estimates.adaptive.regression.deviance
  local method = not estimates.adaptive.note and gain > CLEAR_DEVIANCE and "adaptive" or "erm"
  return {
    method = method, tested = false,
    text = ("None, as %s. %s"):format(why, method == "erm" and "Stay with least squares (ERM)."
      or "On the fitted rows the noise is clearly unequal, which favours adaptive FRM."),
  }
end

return verdict
