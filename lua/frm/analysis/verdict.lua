-- Which method to use, in plain words.

local verdict = {}

---@class Verdict
---@field method string the one to use
---@field tested boolean by cross-validation
---@field text string

local NAMES = { frm = "FRM", adaptive = "adaptive FRM" }
local JUDGED = { { "squared_error", "squared error" }, { "interval_score", "interval score" } }
local LEAST_CHANGE = 0.005 -- of ERM's figure: a smaller difference does not matter, however certain
local LARGE_LOSS = 0.05 -- too much to risk, however uncertain

---@param change Difference
---@return boolean
function verdict.is_clear(change)
  return math.abs(change.mean) >= LEAST_CHANGE and (change.high < 0 or change.low > 0)
end

---@param change Difference
---@return boolean
function verdict.is_clear_gain(change)
  return verdict.is_clear(change) and change.mean < 0
end

---@param change Difference
---@return boolean lost it is clearly worse, or may be much worse, or could not be computed
function verdict.is_loss(change)
  return change.mean ~= change.mean or change.mean > LARGE_LOSS or (verdict.is_clear(change) and change.mean > 0)
end

---@param validation Validation
---@param risk string
---@return string[] gains
---@return string[] losses clear ones, and large ones even if they may be chance
---@return string? unchanged a measure with neither
---@return boolean any_clear
local function findings(validation, risk)
  local gains, losses = {}, {}
  local unchanged
  local any_clear = false
  for _, judged in ipairs(JUDGED) do
    local change = validation.changes[risk][judged[1]]
    local clear = verdict.is_clear(change)
    local size = (math.abs(change.mean) < 0.1 and "%.1f%%" or "%.0f%%"):format(100 * math.abs(change.mean))
    local phrase = ("%s is %s %s"):format(judged[2], size, change.mean < 0 and "lower" or "higher")
    if change.mean ~= change.mean then
      table.insert(losses, judged[2] .. " could not be computed")
    elseif clear then
      any_clear = true
      table.insert(change.mean < 0 and gains or losses, phrase)
    elseif change.mean > LARGE_LOSS then
      table.insert(losses, phrase .. " (perhaps by chance)")
    else
      unchanged = judged[2]
    end
  end
  return gains, losses, unchanged, any_clear
end

---@param validation Validation
---@return Verdict
function verdict.of(validation)
  local best, reason
  local remarks = {}
  local clear = false
  for _, risk in ipairs { "adaptive", "frm" } do
    local gains, losses, unchanged, any_clear = findings(validation, risk)
    local score = validation.changes[risk].interval_score.mean
    local beaten = best and validation.changes[best].interval_score.mean <= score
    if #gains > 0 and #losses == 0 and not beaten then
      best = risk
      reason = ("On held-out rows its %s than with least squares%s."):format(table.concat(gains, " and its "),
        unchanged and ", with no clear difference in " .. unchanged or "")
    elseif #losses > 0 then
      clear = clear or any_clear
      remarks[#remarks + 1] = gains[1]
        and ("With %s there is a trade: the %s, but the %s."):format(NAMES[risk], gains[1], losses[1])
        or ("With %s, the %s."):format(NAMES[risk], table.concat(losses, " and the "))
    end
  end
  if best then return { method = best, tested = true, text = ("Use %s. %s"):format(NAMES[best], reason) } end
  if not clear then
    return { method = "erm", tested = true, text = "No clear difference: stay with least squares (ERM)." }
  end
  return {
    method = "erm", tested = true,
    text = "Stay with least squares (ERM): neither method is better all round. " .. table.concat(remarks, " "),
  }
end

---@param why string nothing was cross-validated
---@return Verdict
function verdict.untested(why)
  return { method = "erm", tested = false, text = ("None, as %s. The default stays least squares (ERM)."):format(why) }
end

return verdict
