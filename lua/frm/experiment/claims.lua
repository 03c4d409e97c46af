-- A paper's figure against a measured one, and measurements drawn with their intervals.
local check = require "frm.base.check"
local core = require "frm.core"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local claims = {}

local NEAR = 0.05 -- figures in papers are rounded, or read off plots

---@param name string
---@param paper number|string
---@param measured Summary
---@param holds boolean
---@return Claim
local function claim(name, paper, measured, holds)
  return {
    name = name, paper = paper, measured = measured.mean, holds = holds,
    interval = measured.count > 1 and { measured.low, measured.high } or nil,
  }
end

---Holds if the measured mean reaches the paper's figure.
---@param name string
---@param paper number
---@param measured Summary
---@return Claim
function claims.at_least(name, paper, measured)
  return claim(name, paper, measured, measured.mean >= paper)
end

---@param name string
---@param paper number
---@param measured Summary
---@return Claim
function claims.at_most(name, paper, measured)
  return claim(name, paper, measured, measured.mean <= paper)
end

---Holds if the measured mean is within 5% of the paper's figure.
---@param name string
---@param paper number
---@param measured Summary
---@return Claim
function claims.near(name, paper, measured)
  return claim(name, paper, measured, math.abs(measured.mean - paper) <= NEAR * math.abs(paper))
end

---@param summary Summary
---@return string such as "1.49 (1.46 to 1.53)"
function claims.describe(summary)
  if summary.count < 2 then return summary.count == 0 and "none" or text.number(summary.mean, 3) end
  return text.with_interval(text.number(summary.mean, 3), summary.low, summary.high)
end

---For a claim that the paper makes in words. It holds if the whole interval, where there is one, lies above.
---@param name string
---@param least number
---@param measured Summary
---@return Claim
function claims.above(name, least, measured)
  return claim(name, "no figure; above " .. least, measured, measured[measured.count > 1 and "low" or "mean"] > least)
end

---@param name string
---@param most number
---@param measured Summary
---@return Claim
function claims.below(name, most, measured)
  return claim(name, "no figure; below " .. most, measured, measured[measured.count > 1 and "high" or "mean"] < most)
end

---Adds a line through the means, over a band of their intervals. Points without a trial yet are skipped.
---@param figure Figure
---@param x Array
---@param summaries Summary[]
---@param style { color: string|integer, label?: string }
function claims.draw(figure, x, summaries, style)
  local function all(name) return tree.map(summaries, function(summary) return summary[name] end) end
  local places, line = core.tensor(x):totable(), { kind = "line", x = {}, y = {}, ghost = true }
  for i, summary in ipairs(summaries) do
    if summary.count > 0 then line.x[#line.x + 1], line.y[#line.y + 1] = places[i], summary.mean end
  end
  figure:add { kind = "band", x = x, low = all "low", high = all "high", color = style.color }
  figure:add(check.merge(style, line))
end

---Adds a marker at each mean, on a stroke that spans its interval.
---@param figure Figure
---@param x Tensor
---@param summaries Summary[]
---@param style { color: string|integer, label?: string }
function claims.mark(figure, x, summaries, style)
  for i, summary in ipairs(summaries) do
    figure:add {
      kind = "line", x = x[i]:broadcast { 2 }, y = { summary.low, summary.high }, color = style.color, marker = "none",
    }
  end
  figure:add(check.merge(style, { kind = "points", x = x, y = tree.map(summaries, function(own) return own.mean end) }))
end

return claims
