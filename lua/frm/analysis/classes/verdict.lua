-- Which classifier to use, in plain words.
local rules = require "frm.analysis.verdict"

local verdict = {}

local ERM = "logistic regression (ERM)"

---@param change Difference
---@return string such as "3.1% lower"
local function in_words(change)
  local size = math.abs(change.mean)
  return (size < 0.1 and "%.1f%% %s" or "%.0f%% %s"):format(100 * size, change.mean < 0 and "lower" or "higher")
end

---@param changes table<string, Difference> FRM's
---@return string method
---@return string text
local function choose(changes)
  local log_loss, brier = changes.log_loss, changes.brier
  local has_gain = rules.is_clear_gain(log_loss)
  if has_gain and not rules.is_loss(brier) then
    return "frm", ("Use FRM. On held-out rows its log loss is %s than with %s."):format(in_words(log_loss), ERM)
  elseif has_gain then
    return "erm", ("Stay with %s. FRM's log loss is %s, but its Brier score is %s."):format(ERM, in_words(log_loss),
      in_words(brier))
  elseif rules.is_clear(log_loss) then
    return "erm", ("Stay with %s: FRM's log loss is %s."):format(ERM, in_words(log_loss))
  end
  return "erm", ("No clear difference: stay with %s."):format(ERM)
end

---Only the log loss can recommend FRM, since each further measure would be another chance of a false finding.
---@param validation ClassValidation
---@return Verdict
function verdict.of(validation)
  local method, text = choose(validation.changes.frm)
  local best = math.min(validation.means.erm.log_loss, validation.means.frm.log_loss)
  if validation.means.guess.log_loss <= best then
    text = text .. " But neither method predicts held-out rows better than a guess that ignores the inputs."
  end
  return { method = method, tested = true, text = text }
end

---The held-out scores then show which method the penalty happens to suit.
---@return Verdict
function verdict.of_separated()
  local text = "Stay with %s. The classes are separated, as the notes explain, so the held-out scores depend on a "
    .. "penalty and cannot rank the methods."
  return { method = "erm", tested = false, text = text:format(ERM) }
end

---@param why string nothing was cross-validated
---@return Verdict
function verdict.untested(why)
  return { method = "erm", tested = false, text = ("None, as %s. The default stays %s."):format(why, ERM) }
end

return verdict
