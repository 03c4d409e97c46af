-- Intervals from measured errors, for when the noise cannot be taken to be normal or a fit's residuals understate it.
local create = require "frm.tensor.create"
local random = require "frm.tensor.random"
local student = require "frm.tensor.student"

local calibration = {}

---@class Calibration of one output
---@field spare number the degrees of freedom of Student's interval, which holds where there are no `sizes`
---@field sizes? Tensor of errors on new rows, in deviations, rising
---@field unmoved? Tensor the same in the units of y, for rows whose deviation is 0 because FRM gives them no spread

local MOST_ROWS = 5000 -- which measure a coverage to half a point
local MANY_ROWS = 20 * MOST_ROWS -- among which a row is seldom drawn twice
local MOST_SIZES = 999
local TESTED_LEVEL, TOLERANCE = 0.9, 0.03
local CHANCE = 3 * 0.18 -- over the root of the rows: three standard errors of that coverage, with the noise fitted
local CHANCE_AT_HALF = 3 * 0.4 -- the same for the 50% interval

---Fewer rows than this say nothing against normal noise.
calibration.ROWS_TO_SHOW_TAILS = 20

---@param count integer
---@return Tensor positions of enough rows to measure errors on, always the same ones
function calibration.positions(count)
  if count <= MOST_ROWS then return create.range(count) end
  if count > MANY_ROWS then return random.rng(1):integers({ MOST_ROWS }, 1, count) end
  return random.rng(1):permutation(count):slice(1, 1, MOST_ROWS)
end

---@param errors Tensor [rows]
---@param chosen Tensor 1 for each row that counts
---@return Tensor? sizes rising, and thinned evenly if they are many; nil without any
local function sizes_of(errors, chosen)
  chosen = chosen * errors:isfinite()
  local count = math.floor(chosen:sum():item())
  if count == 0 then return nil end
  local sizes = chosen:where(errors:abs(), math.huge):sort():slice(1, 1, count)
  if count <= MOST_SIZES then return sizes end
  return sizes:take((create.range(MOST_SIZES) * ((count + 1) / (MOST_SIZES + 1)) + 0.5):floor())
end

---@param errors Tensor [rows], of rows that the fit had not seen
---@param deviations Tensor [rows], that it expected of them, up to a factor
---@return Calibration
function calibration.measure(errors, deviations)
  return {
    spare = 0, sizes = sizes_of(errors / deviations, deviations:gt(0)), unmoved = sizes_of(errors, deviations:eq(0)),
  }
end

---@param sizes Tensor
---@param spare number
---@return boolean contradicted Student's 90% interval misses 87 to 93% of them, by more than chance would
function calibration.contradicts_student(sizes, spare)
  if spare < calibration.ROWS_TO_SHOW_TAILS then return false end
  local covered = sizes:le(student.reach(TESTED_LEVEL, spare)):mean():item()
  return math.abs(covered - TESTED_LEVEL) > math.max(TOLERANCE, CHANCE / math.sqrt(spare))
end

---A few rows with far too small a spread make the interval too wide. Its coverage cannot pass 100% to show that, but
---that of the 50% interval has room.
---@param sizes Tensor
---@param spare number
---@return boolean
function calibration.is_inflated(sizes, spare)
  if spare < calibration.ROWS_TO_SHOW_TAILS then return false end
  local function excess_at(level) return sizes:le(student.reach(level, spare)):mean():item() - level end
  return excess_at(TESTED_LEVEL) > TOLERANCE and excess_at(0.5) > CHANCE_AT_HALF / math.sqrt(spare)
end

---A new error is as likely to fall in any of the n + 1 gaps between n others. Beyond the last, the tail is Student's.
---@param sizes Tensor
---@param level number
---@return number reach that a new error stays within, with that probability
local function reach_of(sizes, level)
  local place = level * (#sizes + 1)
  if place > #sizes then
    return math.max(sizes:square():mean():sqrt():item() * student.reach(level, #sizes), sizes[#sizes]:item())
  end
  local above = math.ceil(place)
  local lower = above > 1 and sizes[above - 1]:item() or 0
  local upper = sizes[above]:item()
  return upper - (upper - lower) * (above - place)
end

---@param measured Calibration
---@param deviations Tensor
---@param level number
---@return Tensor half_widths of the intervals that hold a new row's y with that probability
function calibration.half_widths(measured, deviations, level)
  local reach = measured.sizes and reach_of(measured.sizes, level) or student.reach(level, measured.spare)
  if not measured.unmoved then return deviations * reach end
  return deviations:eq(0):where(reach_of(measured.unmoved, level), deviations * reach)
end

return calibration
