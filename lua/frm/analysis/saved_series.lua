-- A series in a saved model, and the intervals of the rows that `predict` is asked about.
local check = require "frm.base.check"
local fields = require "frm.analysis.fields"
local horizons = require "frm.analysis.horizons"
local json = require "frm.base.json"

local saved_series = {}

---@param series Series
---@return table object for JSON
function saved_series.describe(series)
  return json.object {
    "column", series.column, "dates", series.dates, "first", series.span.first, "last", series.span.last,
    "widenings", series.widenings,
  }
end

---@param stored any
---@param risk string
---@return Widening
local function read_widening(stored, risk)
  check.value("model", "the widening of " .. risk, stored, "table!")
  check.value("model", "horizons", stored.horizons, "table!")
  if #stored.horizons == 0 then return { horizons = {}, factors = {} } end
  local ahead = fields.list(stored, "horizons", "positive!")
  local factors = fields.list(stored, "factors", "positive!")
  if #factors ~= #ahead then check.fail("there are %d factors for %d horizons", #factors, #ahead) end
  for i = 2, #ahead do
    if ahead[i] <= ahead[i - 1] then check.fail "the horizons do not rise" end
  end
  return { horizons = ahead, factors = factors }
end

---@param stored any the model's field `time`
---@param risks string[] of the model
---@return Series? series nil for a model that was fitted without --time
function saved_series.read(stored, risks)
  if stored == nil then return nil end
  check.value("model", "time", stored, "table!")
  check.options("model", stored,
    { column = "string!", dates = "boolean!", first = "number!", last = "number!", widenings = "table!" })
  if stored.last <= stored.first then check.fail "the last time is not after the first" end
  local widenings = {}
  for _, risk in ipairs(risks) do widenings[risk] = read_widening(stored.widenings[risk], risk) end
  local span = { first = stored.first, last = stored.last }
  return { column = stored.column, dates = stored.dates, span = span, widenings = widenings }
end

---@param series Series
---@param risk string
---@param times Tensor of some rows
---@param low Tensor of their intervals, as for independent rows
---@param high Tensor
---@return Tensor low
---@return Tensor high
---@return Tensor unmeasured 1 for each row that lies further ahead than any forecast that the fit could try
function saved_series.widen(series, risk, times, low, high)
  local widening = series.widenings[risk]
  local ahead = horizons.of(series.span, times)
  low, high = horizons.stretch(low, high, horizons.factors(widening, ahead))
  return low, high, ahead:gt(widening.horizons[#widening.horizons] or 0)
end

return saved_series
