-- Running one trial: its random stream, its errors, and what becomes of its result.
local check = require "frm.base.check"
local core = require "frm.core"
local errors = require "frm.base.errors"
local json = require "frm.base.json"
local random = require "frm.tensor.random"

local trial = {}

local SEED_RANGE = 2 ^ 53 -- every whole number below it is a double

---The result goes through JSON wherever the trial ran, so that it is the same for any number of jobs.
---JSON drops a number that is not finite, which must not pass unnoticed.
---@param result table
---@return table plain
local function as_plain_data(result)
  local plain = json.decode(json.encode(result))
  for field in pairs(result) do
    local was_dropped = type(field) == "string" and plain[field] == nil
    if was_dropped and plain.diverged == nil then plain.diverged = true end
  end
  return plain
end

---@param sweep Sweep
---@param point table with its `seed`
---@param key string
---@return table result
function trial.run(sweep, point, key)
  local stream = random.rng(sweep.seed):child(sweep.name):child(point.seed)
  local restore = random.within(math.floor(stream:child("default"):uniform():item() * SEED_RANGE))
  local fine, outcome = errors.try(sweep.trial, check.merge(point), stream)
  restore()
  core.heed_interrupt()
  if fine then
    check.value("frm.sweep", "what a trial returns", outcome, "table!")
    return as_plain_data(outcome)
  end
  local is_counted = outcome.kind == "diverged" and sweep.may_diverge
  if not is_counted then errors.rethrow(outcome, ("%s (in the trial %s)"):format(outcome.message, key)) end
  return { diverged = true }
end

return trial
