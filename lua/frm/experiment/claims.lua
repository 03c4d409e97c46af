-- A paper's figure against a measured one, and measurements drawn with their intervals.
local check = require "frm.base.check"
local core = require "frm.core"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@class frm.experiment.claims
local claims = {}

local NEAR = 0.05 -- figures in papers are rounded, or read off plots
local DIGITS = 3

---@param where string
---@param summary any
local function check_summary(where, summary)
  check.value(where, "the measurement", summary, "table!")
  for _, field in ipairs { "mean", "low", "high", "count" } do
    if type(summary[field]) ~= "number" then
      check.fail("%s: the measurement has no %s; give what sweep:mean or frm.experiment.summary returns", where, field)
    end
  end
  check.value(where, "the measurement's count", summary.count, "integer")
  check.value(where, "the measurement's diverged", summary.diverged, "integer")
end

---@param where string
---@param name any
---@param figure any
---@param measured any
local function check_claim(where, name, figure, measured)
  check.value(where, "the claim's name", name, "string!")
  if type(figure) ~= "number" then check.value(where, "the figure to compare with", figure, "number!") end
  check_summary(where, measured)
end

---@param summary Summary
---@return boolean
local function has_diverged(summary)
  return (summary.diverged or 0) > 0
end

---The trials that survive are no fair sample, whichever side lost the others. So no claim holds on them alone.
---@param name string
---@param paper number|string
---@param measured Summary
---@param is_reached boolean
---@return Claim
local function judge(name, paper, measured, is_reached)
  local claim = { name = name, paper = paper, measured = measured.mean, holds = is_reached }
  if measured.count > 1 then claim.interval = { measured.low, measured.high } end
  if has_diverged(measured) then
    claim.holds = false
    claim.diverged = measured.diverged
    claim.trials = measured.count + measured.diverged
  end
  return claim
end

---A claim that holds if the measured mean reaches the paper's figure, and no trial diverged.
---
---    frm.experiment.claims.at_least("ERM's error over FRM's", 1.4, frm.experiment.summary { 1.5, 1.4, 1.6 })
---@param name string
---@param paper number
---@param measured Summary
---@return Claim
function claims.at_least(name, paper, measured)
  check_claim("claims.at_least", name, paper, measured)
  return judge(name, paper, measured, measured.mean >= paper)
end

---A claim that holds if the measured mean does not exceed the paper's figure, and no trial diverged.
---
---    frm.experiment.claims.at_most("FRM's error over ERM's", 0.8, frm.experiment.summary { 0.7, 0.8, 0.6 })
---@param name string
---@param paper number
---@param measured Summary
---@return Claim
function claims.at_most(name, paper, measured)
  check_claim("claims.at_most", name, paper, measured)
  return judge(name, paper, measured, measured.mean <= paper)
end

---A claim that holds if the measured mean is within 5% of the paper's figure, and no trial diverged.
---
---    frm.experiment.claims.near("the slope", 1, frm.experiment.summary { 0.98, 1.01, 1.03 })
---@param name string
---@param paper number
---@param measured Summary
---@return Claim
function claims.near(name, paper, measured)
  check_claim("claims.near", name, paper, measured)
  return judge(name, paper, measured, math.abs(measured.mean - paper) <= NEAR * math.abs(paper))
end

---For a claim that a paper makes in words. It holds if the whole interval lies above `least`, and no trial diverged.
---A single trial has no interval, and is judged by its value.
---
---    frm.experiment.claims.above("points of accuracy gained", 0, frm.experiment.summary { 2.1, 2.4, 1.9 })
---@param name string
---@param least number
---@param measured Summary
---@return Claim
function claims.above(name, least, measured)
  check_claim("claims.above", name, least, measured)
  local lowest = measured.count > 1 and measured.low or measured.mean
  return judge(name, "no figure; above " .. least, measured, lowest > least)
end

---As claims.above, but the whole interval must lie below `most`.
---
---    frm.experiment.claims.below("the ratio of errors", 1, frm.experiment.summary { 0.5, 0.6, 0.55 })
---@param name string
---@param most number
---@param measured Summary
---@return Claim
function claims.below(name, most, measured)
  check_claim("claims.below", name, most, measured)
  local highest = measured.count > 1 and measured.high or measured.mean
  return judge(name, "no figure; below " .. most, measured, highest < most)
end

---A measurement as text, such as "1.49 (1.46 to 1.53)". It says how many trials diverged, if any did.
---
---    frm.experiment.claims.describe(frm.experiment.summary { 1.5, 1.4, 1.6 })
---@param summary Summary
---@return string
function claims.describe(summary)
  check_summary("claims.describe", summary)
  local shown = summary.count == 0 and "none" or text.number(summary.mean, DIGITS)
  if summary.count > 1 then shown = text.with_interval(shown, summary.low, summary.high) end
  if not has_diverged(summary) then return shown end
  return ("%s; %d of %d diverged"):format(shown, summary.diverged, summary.count + summary.diverged)
end

---@param where string
---@param figure any
---@param x any
---@param summaries any
---@param style any
---@return number[] places
local function check_drawing(where, figure, x, summaries, style)
  local is_figure = type(figure) == "table" and type(figure.add) == "function"
  if not is_figure then check.fail("%s: the first argument must be a figure", where) end
  check.value(where, "x", x, "array!")
  check.value(where, "the list of measurements", summaries, "table!")
  check.value(where, "the style", style, "table!")
  local places = core.tensor(x)
  if places:rank() ~= 1 or #places ~= #summaries then
    check.fail("%s: x must be a list with one number for each of the %d measurements", where, #summaries)
  end
  for _, summary in ipairs(summaries) do check_summary(where, summary) end
  return places:totable()
end

---@param summaries Summary[]
---@param field string
---@return number[]
local function column(summaries, field)
  return tree.map(summaries, function(summary) return summary[field] end)
end

---@param places number[]
---@param summaries Summary[]
---@param is_wanted fun(summary: Summary): boolean
---@return { x: number[], y: number[] } means those that there are, of the wanted summaries
local function means_where(places, summaries, is_wanted)
  local means = { x = {}, y = {} }
  for i, summary in ipairs(summaries) do
    if summary.count > 0 and is_wanted(summary) then
      table.insert(means.x, places[i])
      table.insert(means.y, summary.mean)
    end
  end
  return means
end

---@param figure Figure
---@param places number[]
---@param summaries Summary[]
---@param color string|integer
local function cross_out_diverged(figure, places, summaries, color)
  local means = means_where(places, summaries, has_diverged)
  if #means.x == 0 then return end
  figure:add(check.merge(means, { kind = "points", marker = "cross", color = color, label = "some diverged" }))
end

---Adds a line through the means, over a band of their intervals. Points without a trial yet are skipped, and those
---where a trial diverged get a cross.
---
---    local summary = frm.experiment.summary
---    return frm.experiment.claims.draw(frm.figure {}, { 1, 2 }, { summary { 3, 4 }, summary { 1, 2 } }, {})
---@param figure Figure
---@param x Array
---@param summaries Summary[]
---@param style { color: string|integer, label?: string }
---@return Figure figure
function claims.draw(figure, x, summaries, style)
  local places = check_drawing("claims.draw", figure, x, summaries, style)
  local means = means_where(places, summaries, function() return true end)
  figure:add {
    kind = "band", x = x, low = column(summaries, "low"), high = column(summaries, "high"), color = style.color,
  }
  figure:add(check.merge(style, means, { kind = "line", ghost = true }))
  cross_out_diverged(figure, places, summaries, style.color)
  return figure
end

---Adds a marker at each mean, on a stroke that spans its interval. Those where a trial diverged get a cross.
---
---    frm.experiment.claims.mark(frm.figure {}, { 1 }, { frm.experiment.summary { 3, 4, 6 } }, { color = "frm" })
---@param figure Figure
---@param x Array
---@param summaries Summary[]
---@param style { color: string|integer, label?: string }
---@return Figure figure
function claims.mark(figure, x, summaries, style)
  local places = check_drawing("claims.mark", figure, x, summaries, style)
  for i, summary in ipairs(summaries) do
    local ends = { summary.low, summary.high }
    figure:add { kind = "line", x = { places[i], places[i] }, y = ends, color = style.color, marker = "none" }
  end
  figure:add(check.merge(style, { kind = "points", x = x, y = column(summaries, "mean") }))
  cross_out_diverged(figure, places, summaries, style.color)
  return figure
end

return claims
