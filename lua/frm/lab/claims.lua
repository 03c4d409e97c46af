-- A paper's figure against a measured one, and measurements drawn with their intervals.
local check = require "frm.check"
local tree = require "frm.tree"

local claims = {}

local NEAR = 0.05 -- figures in papers are rounded, or read off plots

---@param name string
---@param paper number
---@param measured Summary
---@param holds boolean
---@return Claim
local function claim(name, paper, measured, holds)
  return {
    name = name, paper = paper, measured = measured.mean, interval = { measured.low, measured.high }, holds = holds,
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

---Adds a line through the means, over a band of their intervals.
---@param figure Figure
---@param x Array
---@param summaries Summary[]
---@param style { color: string|integer, label?: string }
function claims.draw(figure, x, summaries, style)
  local function all(name) return tree.map(summaries, function(summary) return summary[name] end) end
  figure:add { kind = "band", x = x, low = all "low", high = all "high", color = style.color }
  figure:add(check.merge(style, { kind = "line", x = x, y = all "mean", ghost = true }))
end

return claims
