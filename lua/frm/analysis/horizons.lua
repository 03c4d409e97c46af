-- How much wider a series' intervals must be for later rows, measured by predicting from earlier points in it.
-- A row's horizon is its distance past the last fitted time, as a share of the time that the fitted rows span.
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local folding = require "frm.analysis.folds"
local methods = require "frm.analysis.methods"

local horizons = {}

local LEVEL = 0.9
local ORIGINS = 15 -- from a quarter of the rows on
local LEAST_SPARE_ROWS = 5
local MOST_PREDICTED = 2000 -- rows from each origin
local BAND_ENDS = { 0.05, 0.1, 0.2, 0.4, 0.8, 1.6, math.huge }
local LEAST_IN_BAND = 20

---@class Span the times of the fitted rows
---@field first number
---@field last number

---@class Forecasts each [rows], of later rows from all origins
---@field times Tensor
---@field horizons Tensor
---@field needed table<string, Tensor> by risk: the factor by which the interval would just have held the row

---@class Widening a broken line through these points
---@field horizons number[] rising
---@field factors number[] of the intervals' widths

---@param data Dataset with a time
---@return Span
function horizons.span(data)
  return { first = data.time:min():item(), last = data.time:max():item() }
end

---@param span Span
---@param times Tensor
---@return Tensor horizons 0 for a time within the span
function horizons.of(span, times)
  return (times - span.last):maximum(0) / (span.last - span.first)
end

---@param form Form
---@param train Dataset
---@param later Dataset
---@param options TableFitting
---@return Forecasts
local function forecast(form, train, later, options)
  local needed = {}
  for risk, fitted in pairs(methods.all(form, train, options)) do
    local predicted = methods.predict(form, fitted, later.x, later.group, later.weights)
    local low, high = methods.interval(fitted, predicted, LEVEL)
    needed[risk] = (2 * later.y:flatten() - low - high):abs() / (high - low)
  end
  return { times = later.time, horizons = horizons.of(horizons.span(train), later.time), needed = needed }
end

---@param form Form
---@param data Dataset with a time
---@param options TableFitting
---@return Forecasts? forecasts nil if the series is too short
function horizons.measure(form, data, options)
  local order = data.time:argsort()
  local first = math.max(#data // 4, #form.labels + LEAST_SPARE_ROWS)
  if first >= #data then return nil end
  local ends = folding.stretches(data.time:take(order), ORIGINS, first)
  local parts = {}
  for origin = 1, #ends - 1 do
    local train = data:take(order:slice(1, 1, ends[origin]))
    local count = math.min(#data - #train, MOST_PREDICTED)
    local later = data:take(order:take((create.linspace(#train + 1, #data, count) + 0.5):floor()))
    local stage = ("predicting later rows from point %d of %d"):format(origin, #ends - 1)
    local fine, part = errors.attempt(forecast, form, train, later, check.merge(options, { stage = stage }))
    if fine then table.insert(parts, part) end
  end
  return parts[1] and chunks.join(parts) or nil
end

---@param values Tensor
---@param chosen Tensor 1 for each that counts
---@param count integer of those
---@return number reach that a new value stays within, with the probability LEVEL
local function high_quantile(values, chosen, count)
  local place = math.min(math.ceil(LEVEL * (count + 1)), count)
  return chosen:where(values, math.huge):sort()[place]:item()
end

---The factors never fall, as the far bands rest on few stretches of the series and can be small by luck.
---@param forecasts? Forecasts
---@param risk string
---@param known_until number a time: the rows after it have not been seen yet
---@return Widening
function horizons.widening(forecasts, risk, known_until)
  local widening = { horizons = {}, factors = {} }
  if not forecasts then return widening end
  local needed = forecasts.needed[risk]
  local waiting = forecasts.times:le(known_until) * needed:isfinite() * forecasts.horizons:isfinite()
  local factor = 1
  for _, band_end in ipairs(BAND_ENDS) do
    local in_band = waiting * forecasts.horizons:le(band_end)
    local count = math.floor(in_band:sum():item())
    if count >= LEAST_IN_BAND then
      factor = math.max(factor, high_quantile(needed, in_band, count))
      table.insert(widening.horizons, in_band:where(forecasts.horizons, 0):sum():item() / count)
      table.insert(widening.factors, factor)
      waiting = waiting - in_band
    end
  end
  return widening
end

---@param widening Widening
---@param ahead Tensor the horizons of some rows
---@return Tensor factors beyond the last horizon, they go on rising as they did before it
function horizons.factors(widening, ahead)
  local factors = core.tensor(1):broadcast(ahead:shape())
  local count = #widening.factors
  if count == 0 then return factors end
  factors = ahead:gt(0):where(widening.factors[1], factors)
  for i = 2, count do
    local length = widening.horizons[i] - widening.horizons[i - 1]
    local share = ((ahead - widening.horizons[i - 1]) / length):maximum(0)
    if i < count then share = share:minimum(1) end
    factors = factors + share * (widening.factors[i] - widening.factors[i - 1])
  end
  return factors
end

---@param low Tensor
---@param high Tensor
---@param factors Tensor
---@return Tensor low of the intervals, stretched about their middles
---@return Tensor high
function horizons.stretch(low, high, factors)
  local added = (high - low) / 2 * (factors - 1)
  return low - added, high + added
end

---@class Series what `predict` needs to know of one
---@field column string
---@field dates boolean the times are dates, counted in days
---@field span Span
---@field widenings table<string, Widening> by risk

---@param data Dataset with a time
---@param forecasts? Forecasts
---@param risks string[]
---@return Series
function horizons.series(data, forecasts, risks)
  local series = {
    column = data.time_column, dates = data.time_dates == true, span = horizons.span(data), widenings = {},
  }
  for _, risk in ipairs(risks) do series.widenings[risk] = horizons.widening(forecasts, risk, series.span.last) end
  return series
end

return horizons
