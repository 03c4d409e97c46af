-- Means over many rows that a risk needs, kept as running means while each step sees only a batch.
local check = require "frm.base.check"
local core = require "frm.core"

local levels = {}

---@class RunningLevels what each step hands to the next; all are 0 before the first
---@field level Tensor of what the risk takes the logarithm of
---@field spread Tensor of a classifier's spreads
---@field made_at Tensor the step at which the metric behind them was made, counted from 1
---@field age Tensor the steps taken under that metric

local ROWS_IN_LEVEL, FASTEST_LEVEL = 2000, 0.1
local ROWS_IN_SPREAD = 64

---@param dtype Dtype
---@return RunningLevels
function levels.start(dtype)
  local zero = core.tensor(0, dtype)
  return { level = zero, spread = zero, made_at = core.tensor(0), age = zero }
end

---Gives a step its `steady_log` and `steady_mean`. Needs a trace.
---@param where string
---@param scoring Scoring
---@param before RunningLevels
---@param batch integer
---@return RunningLevels after filled in as the risk calls those
function levels.follow(where, scoring, before, batch)
  local after = check.merge(before)
  local level = before.level
  local pace = math.min(batch / ROWS_IN_LEVEL, FASTEST_LEVEL) ---@type number|Tensor
  if scoring.metric then -- a new metric has another scale, so the means begin again
    after.made_at = scoring.metric.made_at:reshape {}
    local goes_on = after.made_at:eq(before.made_at):astype(level:dtype())
    after.age = before.age * goes_on + 1
    level = level * goes_on
    pace = (1 / after.age):maximum(pace)
  end

  -- The logarithm of a batch's own mean would give batches with large residuals less weight, and bias the fit. So the
  -- gradient divides by a running mean from earlier batches.
  local has_log = false
  function scoring.steady_log(mean)
    if has_log then check.fail("%s: in mini-batches, a risk can use rows:log only once", where) end
    has_log = true
    mean = mean:astype(level:dtype())
    level = level:gt(0):where(level, mean):stop_gradient()
    after.level = level + (mean - level) * pace
    return mean / level + level:log() - 1
  end

  -- A small batch's own mean spread would be noisy, and that of one row would cancel its spread.
  function scoring.steady_mean(mean)
    local share = (1 / after.age):maximum(math.min(batch / ROWS_IN_SPREAD, 1))
    after.spread = before.spread * (1 - share) + mean * share
    return after.spread
  end
  return after
end

return levels
