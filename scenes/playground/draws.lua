-- The same race on many fresh draws, since one proves nothing. Each has new points and a new start.
local data = require "playground.data"
local frm = require "frm"
local Learner = require "playground.learner"

local draws = {}

---@class Tally
---@field count integer draws that have finished
---@field erm number[] test errors, on the draws where neither method diverged
---@field rival number[]
---@field wins { erm: integer, rival: integer } a method that alone diverges loses that draw
---@field diverged { erm: integer, rival: integer }
---@field gain? Summary ERM's error less its rival's, after the last draw. Splits share their rows, so they have none

---@param run Run
---@param rng Rng
---@return table<string, number> errors on the test rows; NaN after divergence
local function trial(run, rng)
  local draw = data.draw(run.source, run.knobs, rng)
  local setting = { knobs = run.knobs, source = run.source, draw = draw, rng = rng }
  local errors = {}
  for side, risk in pairs { erm = "erm", rival = run.knobs.risk } do
    local learner = Learner.new(risk, setting)
    learner:train_until(run.knobs.steps)
    errors[side] = learner:error(assert(draw.test))
  end
  return errors
end

---@param run Run
---@return string? reason why there is nothing to compare
function draws.obstacle(run)
  if run.rival.learner.refusal then return "Only ERM can run, so there is nothing to compare." end
  if run.knobs.draws == 0 then return "One draw proves nothing. Raise the knob draws for more." end
  return data.too_few_to_split(run.source)
end

---@param run Run
---@return Sweep?
function draws.sweep(run)
  if draws.obstacle(run) then return nil end
  local rows = run.source.rows
  return frm.sweep {
    name = "draws", seeds = run.knobs.draws, inputs = rows and { rows.x:totable(), rows.y:totable() },
    trial = function(_, rng) return trial(run, rng) end,
  }
end

---@param run Run
---@return Tally
function draws.tally(run)
  local tally = { count = 0, erm = {}, rival = {}, wins = { erm = 0, rival = 0 }, diverged = { erm = 0, rival = 0 } }
  local results = run.sweep and run.sweep:by_seed {} or {}
  for _, seed in ipairs(frm.lists.keys(results)) do
    local result = results[seed]
    tally.count = tally.count + 1
    for side, other in pairs { erm = "rival", rival = "erm" } do
      if (result[side] or math.huge) < (result[other] or math.huge) then tally.wins[side] = tally.wins[side] + 1 end
      if not result[side] then tally.diverged[side] = tally.diverged[side] + 1 end
    end
    if result.erm and result.rival then
      table.insert(tally.erm, result.erm)
      table.insert(tally.rival, result.rival)
    end
  end
  local is_complete = tally.count == run.knobs.draws -- a verdict that is watched as it forms will often mislead
  if run.source.shape and is_complete and #tally.erm > 1 then
    tally.gain = frm.experiment.summary(frm.tensor(tally.erm) - frm.tensor(tally.rival))
  end
  return tally
end

---The draws that survive are no fair sample, so there is no verdict if any diverged.
---@param tally Tally
---@return "erm"|"rival"|"unclear"|nil winner by the 95% interval of the difference
function draws.verdict(tally)
  if not tally.gain or #tally.erm < tally.count then return nil end
  if tally.gain.low > 0 then return "rival" end
  if tally.gain.high < 0 then return "erm" end
  return "unclear"
end

return draws
