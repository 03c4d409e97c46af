-- What the lesson checks its words against.
local frm = require "frm"
local market = require "house.market"
local methods = require "house.methods"

local evidence = { VILLA = 1 } -- the first house, and so its ID

local FEWEST_DRAWS = 100
local STANDARD_ERRORS = 3.5 -- so many from a threshold, a share will not cross it in the remaining draws

---@param run Run
---@param risk string
---@return number share of the draws so far on which its line was the nearer to the truth
function evidence.wins(run, risk)
  if run.comparison.draws == 0 then return 0 end
  return run.comparison:summarize().wins[risk]
end

---@param run Run
---@param risk string
---@param share number
---@return boolean? wins on at least that share of the draws; nil while it is too early to tell
function evidence.wins_at_least(run, risk, share)
  local comparison = run.comparison
  local is_complete = comparison.tried == comparison.seeds
  if not is_complete and comparison.draws < FEWEST_DRAWS then return nil end
  local lead = evidence.wins(run, risk) - share
  local doubt = STANDARD_ERRORS * math.sqrt(share * (1 - share) / comparison.draws)
  if is_complete or math.abs(lead) > doubt then return lead >= 0 end
end

---@param run Run
---@return integer row of the house with the largest area
function evidence.largest(run)
  return math.floor(run.data.x:flatten():argmax():item())
end

---@param run Run
---@param risk string
---@return number widening of its band at the largest house, over that at the mean area
function evidence.widening(run, risk)
  local deviations = run.fits[risk]:deviation(frm.tensor { { run.data.x:max():item() }, { run.mean_x } })
  return deviations[1]:item() / deviations[2]:item()
end

---@param run Run
---@param risk string
---@return number change of its slope that the edits have caused
function evidence.pull(run, risk)
  local before = frm.fit(market.line, run.original, methods.options(run.knobs, risk))
  return math.abs(run.fits[risk].params.slope:item() - before.params.slope:item())
end

---@param run Run
---@param risk string
---@return number change of its slope by which it adapts to the largest house
function evidence.tilt(run, risk)
  local adapted = methods.adaptation(run, risk, evidence.largest(run))
  return math.abs(adapted.slope:item() - run.fits[risk].params.slope:item())
end

return evidence
