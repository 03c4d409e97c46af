-- Standard errors for rows whose errors follow each other in time: Newey and West's, with a long window.
local reshaping = require "frm.tensor.reshaping"

local serial = {}

local MOST_CORRELATION = 0.99

---@class SerialPlan
---@field moments Tensor each row's place among the distinct times
---@field count integer of those
---@field correlation number of each moment's error with the next
---@field window integer moments that are this far apart count as independent
---@field freedom integer the degrees of it that the standard errors have

---@param values Tensor [rows], with a mean near 0
---@return number correlation of each with the next; 0 if there is none to speak of
function serial.correlation(values)
  local largest = values:abs():max():item()
  if #values < 3 or largest == 0 then return 0 end
  local scaled = values / largest
  local products = scaled:slice(1, 2) * scaled:slice(1, 1, #scaled - 1)
  return (products:sum() / scaled:square():sum()):item()
end

---@param times Tensor
---@return Tensor moments
local function number_moments(times)
  local order = times:argsort()
  local sorted = times:take(order)
  local is_new = reshaping.concat { { 1 }, sorted:slice(1, 2):gt(sorted:slice(1, 1, #sorted - 1)) }
  return is_new:cumsum():scatter(order, 1, #times)
end

---The usual windows are too short for an interval to cover. This one is the longer of twice Andrews's (1991), and the
---one of Lazarus, Lewis, Stock and Watson (2018).
---@param count integer
---@param correlation number
---@return integer
local function choose_window(count, correlation)
  local rho = math.max(0, math.min(correlation, MOST_CORRELATION))
  local memory = 2 * rho / (1 - rho ^ 2)
  local by_andrews = 1.1447 * (memory ^ 2 * count) ^ (1 / 3)
  local wanted = math.max(2 * by_andrews, 1.3 * math.sqrt(count))
  return math.max(1, math.floor(math.min(wanted, count / 2)))
end

---@param times Tensor [rows], in any order; rows of one time may be correlated in any way
---@param residuals Tensor [rows]
---@return SerialPlan
function serial.plan(times, residuals)
  local moments = number_moments(times)
  local count = math.floor(moments:max():item())
  local correlation = serial.correlation(residuals:scatter(moments, 1, count))
  local window = choose_window(count, correlation)
  return {
    moments = moments, count = count, correlation = correlation, window = window,
    freedom = math.floor(1.5 * count / window),
  }
end

---Newey and West's sum is that of the squared totals in a moving window. Residuals total less than the true errors do,
---the more so the longer the window, and the last factor makes up for it.
---@param plan SerialPlan
---@param influences Tensor [rows, coefficients]: what each row adds to each coefficient's error
---@return Tensor totals T, [windows, coefficients], with T'T the coefficients' covariance
function serial.totals(plan, influences)
  local window = plan.window
  local by_moment = influences:scatter(plan.moments:unsqueeze(2), 1, plan.count)
  local running = by_moment:pad(1, window, window - 1):cumsum(1)
  local totals = running:slice(1, window + 1) - running:slice(1, 1, #running - window)
  return totals / (math.sqrt(window) * (1 - window / plan.count))
end

---@param plan SerialPlan
---@param influences Tensor as for serial.totals
---@return Tensor standard_errors
function serial.errors(plan, influences)
  local unit = influences:abs():max(1):maximum(1e-300) -- so that no square overflows
  return serial.totals(plan, influences / unit):norm(1) * unit
end

return serial
