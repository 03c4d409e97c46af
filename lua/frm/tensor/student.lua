-- Student's t distribution, and the intervals of a mean and of a ratio of means.
local core = require "frm.core"
local elementwise = require "frm.tensor.math"

local student = {}

local MOST_TERMS = 300 -- beyond so many degrees of freedom, an expansion about the normal is as exact
local HALVINGS, FARTHEST = 60, 1e300
local CONFIDENCE = 0.95
local STIRLING_FROM = 40
local FRACTION_DEPTH = 100

---@param share_within fun(t: number): number rising from 0 to 1
---@param level number
---@return number t
local function invert(share_within, level)
  local low, high = 0, 1
  while share_within(high) < level and high < FARTHEST do
    low = high
    high = 2 * high
  end
  for _ = 1, HALVINGS do
    local middle = (low + high) / 2
    if share_within(middle) < level then low = middle else high = middle end
  end
  return high
end

---@param t number
---@param freedom integer
---@return number share P(|T| < t), by the finite series in the angle
local function share_within(t, freedom)
  local angle = math.atan(t / math.sqrt(freedom))
  local is_odd = freedom % 2 == 1
  local term = is_odd and math.cos(angle) or 1
  local total = 0
  for power = freedom % 2, freedom - 2, 2 do
    total = total + term
    term = term * math.cos(angle) ^ 2 * (power + 1) / (power + 2)
  end
  if is_odd then return (angle + math.sin(angle) * total) * 2 / math.pi end
  return math.sin(angle) * total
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

---@param a number above 0
---@return number log of the beta function of a and 1/2
local function log_beta_of_half(a)
  if a < STIRLING_FROM then return log_beta_of_half(a + 1) + math.log((a + 0.5) / a) end
  return math.log(math.pi / a) / 2 + 1 / (8 * a) - 1 / (192 * a ^ 3) + 1 / (640 * a ^ 5)
end

---@param x number below (a + 1) / (a + b + 2), where the fraction converges quickly
---@param a number
---@param b number
---@return number fraction the continued one of the incomplete beta function, evaluated from its far end
local function beta_fraction(x, a, b)
  local rest = 1
  for m = FRACTION_DEPTH, 0, -1 do
    local even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
    local odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
    rest = 1 + odd / (1 + even / rest)
  end
  return 1 / rest
end

---@param t number
---@param freedom number
---@return number p P(|T| > |t|), with its digits even where it is tiny; NaN without any freedom
function student.p_value(t, freedom)
  if t ~= t or freedom < 1 then return 0 / 0 end
  local a = freedom / 2
  local near = 1 / (1 + t ^ 2 / freedom)
  local far = 1 / (1 + freedom / t ^ 2)
  local front = math.exp(a * math.log(near) + math.log(far) / 2 - log_beta_of_half(a))
  if near < (a + 1) / (a + 2.5) then return front * beta_fraction(near, a, 0.5) / a end
  return 1 - 2 * front * beta_fraction(far, 0.5, a)
end

---@class Summary
---@field mean number NaN without any trial
---@field low number at 95%; NaN with fewer than two
---@field high number
---@field count integer

---The mean of some values, with its interval. Scores on splits of one table are not independent, as the splits share
---most of their training rows: Nadeau and Bengio's correction for that is `overlap`.
---@param values number[]|Tensor
---@param overlap? number test rows over training rows; 0 by default
---@return Summary
function student.summary(values, overlap)
  local count = #values
  if count == 0 then return { mean = 0 / 0, low = 0 / 0, high = 0 / 0, count = 0 } end
  local all = core.tensor(values)
  local mean = all:mean():item()
  local variance = all:var():item() / (count - 1) * (1 + count * (overlap or 0))
  local margin = student.reach(CONFIDENCE, count - 1) * math.sqrt(variance)
  return { mean = mean, low = mean - margin, high = mean + margin, count = count }
end

---The ratio of the means of paired values, with its interval by the delta method on its logarithm.
---@param above Tensor
---@param below Tensor
---@param overlap? number as for a summary
---@return Summary
function student.ratio(above, below, overlap)
  if #above == 0 then return student.summary {} end
  local ratio = (above:mean() / below:mean()):item()
  local factor = math.exp(student.summary(above / above:mean() - below / below:mean(), overlap).high)
  return { mean = ratio, low = ratio / factor, high = ratio * factor, count = #above }
end

return student
