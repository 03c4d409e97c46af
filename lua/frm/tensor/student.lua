-- Student's t distribution.
local core = require "frm.core"
local elementwise = require "frm.tensor.math"

local student = {}

local MOST_TERMS = 300 -- beyond so many degrees of freedom, an expansion about the normal is as exact

---@param share_within fun(t: number): number rising from 0 to 1
---@param level number
---@return number t
local function invert(share_within, level)
  local low, high = 0, 1
  while share_within(high) < level and high < 1e300 do low, high = high, 2 * high end
  for _ = 1, 60 do
    local middle = (low + high) / 2
    if share_within(middle) < level then low = middle else high = middle end
  end
  return high
end

---@param t number
---@param freedom integer
---@return number share P(|T| < t), by the finite series in the angle
local function share_within(t, freedom)
  local angle, odd = math.atan(t / math.sqrt(freedom)), freedom % 2
  local term, total = odd == 1 and math.cos(angle) or 1, 0
  for power = odd, freedom - 2, 2 do
    total, term = total + term, term * math.cos(angle) ^ 2 * (power + 1) / (power + 2)
  end
  return odd == 1 and (angle + math.sin(angle) * total) * 2 / math.pi or math.sin(angle) * total
end

---@param level number
---@param freedom number
---@return number
local function reach(level, freedom)
  if freedom <= MOST_TERMS then return invert(function(t) return share_within(t, math.floor(freedom)) end, level) end
  local z = invert(function(t) return elementwise.erf(t / math.sqrt(2)):item() end, level)
  return z + (z ^ 3 + z) / (4 * freedom) + (5 * z ^ 5 + 16 * z ^ 3 + 3 * z) / (96 * freedom ^ 2)
    + (3 * z ^ 7 + 19 * z ^ 5 + 17 * z ^ 3 - 15 * z) / (384 * freedom ^ 3)
end

local known = {} ---@type table<string, number>

---@param level number such as 0.9
---@param freedom number degrees of it; a whole number
---@return number t for which P(|T| < t) = level; NaN without any freedom
function student.reach(level, freedom)
  if freedom < 1 then return 0 / 0 end
  local key = ("%a %.0f"):format(level, freedom)
  known[key] = known[key] or reach(level, freedom)
  return known[key]
end

---@class Summary
---@field mean number NaN without any trial
---@field low number at 95%; NaN with fewer than two
---@field high number
---@field count integer

---The mean of independent values, with its interval.
---@param values number[]|Tensor
---@return Summary
function student.summary(values)
  local count = #values
  if count == 0 then return { mean = 0 / 0, low = 0 / 0, high = 0 / 0, count = 0 } end
  local mean = core.tensor(values):mean():item()
  local margin = student.reach(0.95, count - 1) * math.sqrt(core.tensor(values):var():item() / (count - 1))
  return { mean = mean, low = mean - margin, high = mean + margin, count = count }
end

return student
