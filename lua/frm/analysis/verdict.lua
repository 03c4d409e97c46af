-- Which method to use, in plain words.

local verdict = {}

---@class Verdict
---@field method string the one to use
---@field tested boolean by cross-validation
---@field text string

verdict.NAMES = {
  erm = "least squares (ERM)", frm = "FRM", adaptive = "adaptive FRM", guarded = "guarded FRM",
  intercepts = "an intercept for each group", grouped = "grouped FRM",
}

local CANDIDATES = { "guarded", "adaptive", "frm" }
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

---@class Findings of one method against ERM
---@field risk string
---@field score number the change in the interval score
---@field gains string[]
---@field losses string[] clear ones, and large ones even if they may be chance
---@field unchanged? string a measure with neither
---@field any_clear boolean

---@param validation Validation
---@param risk string
---@return Findings
local function findings(validation, risk)
  local changes = validation.changes[risk]
  local found = { risk = risk, score = changes.interval_score.mean, gains = {}, losses = {}, any_clear = false }
  for _, judged in ipairs(JUDGED) do
    local change = changes[judged[1]]
    local size = (math.abs(change.mean) < 0.1 and "%.1f%%" or "%.0f%%"):format(100 * math.abs(change.mean))
    local phrase = ("%s is %s %s"):format(judged[2], size, change.mean < 0 and "lower" or "higher")
    if change.mean ~= change.mean then
      table.insert(found.losses, judged[2] .. " could not be computed")
    elseif verdict.is_clear(change) then
      found.any_clear = true
      table.insert(change.mean < 0 and found.gains or found.losses, phrase)
    elseif change.mean > LARGE_LOSS then
      table.insert(found.losses, phrase .. " (perhaps by chance)")
    else
      found.unchanged = judged[2]
    end
  end
  return found
end

---@param best? Findings
---@param other Findings
---@return Findings with the lower interval score
local function better_of(best, other)
  if best and best.score <= other.score then return best end
  return other
end

---@param winner Findings
---@return string
local function recommend(winner)
  local proviso = winner.unchanged and ", with no clear difference in " .. winner.unchanged or ""
  return ("Use %s. On held-out rows its %s than with least squares%s."):format(verdict.NAMES[winner.risk],
    table.concat(winner.gains, " and its "), proviso)
end

---@param trade? Findings the best of the methods that gain in one measure and lose in the other
---@param loser? Findings one that is clearly worse
---@return string
local function advise_staying(trade, loser)
  if trade then
    return ("Stay with least squares (ERM): no method is better all round. With %s there is a trade: the %s, but "
      .. "the %s."):format(verdict.NAMES[trade.risk], trade.gains[1], trade.losses[1])
  end
  if not loser then return "No clear difference: stay with least squares (ERM)." end
  return ("Stay with least squares (ERM): no method is clearly better. With %s, the %s."):format(
    verdict.NAMES[loser.risk], table.concat(loser.losses, " and the "))
end

---@param validation Validation
---@return Verdict
function verdict.of(validation)
  local winner, trade, loser
  for _, risk in ipairs(CANDIDATES) do
    local found = findings(validation, risk)
    if #found.gains > 0 and #found.losses == 0 then
      winner = better_of(winner, found)
    elseif #found.gains > 0 then
      trade = better_of(trade, found)
    elseif found.any_clear then
      loser = found
    end
  end
  if winner then return { method = winner.risk, tested = true, text = recommend(winner) } end
  return { method = "erm", tested = true, text = advise_staying(trade, loser) }
end

---@param why string nothing was cross-validated
---@return Verdict
function verdict.untested(why)
  return { method = "erm", tested = false, text = ("None, as %s. The default stays least squares (ERM)."):format(why) }
end

return verdict
