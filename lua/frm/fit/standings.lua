-- What a comparison's draws add up to: errors, wins, ratios and a verdict. A fit that failed counts against its risk.
local check = require "frm.base.check"
local core = require "frm.core"
local measure = require "frm.risk.measure"
local student = require "frm.tensor.student"
local text = require "frm.base.text"

---@class Standings
---@field errors table<string, number> each risk's error, averaged over the draws on which none failed
---@field wins table<string, number> the share of draws on which each beat ERM, and for ERM the first other
---@field ratios table<string, number> ERM's error divided by each other's: above 1, the other is better
---@field intervals table<string, number[]> the ratios', at 95%
---@field differences table<string, number[]> the intervals of ERM's error less each other's
---@field ratio number that of the first other risk, by default FRM
---@field interval? number[]
local standings = {}

local TIE = 1e-9 -- of the two errors' sum

---@param self Comparison
---@param winner string
---@param loser string
---@return number share of all the draws tried on which it had the lower error, or the other alone failed
local function share_of_wins(self, winner, loser)
  local lower, higher = core.tensor(self.each[winner]), core.tensor(self.each[loser])
  local wins = (lower + (lower + higher):abs() * TIE):lt(higher):sum():item()
  for _, failed in ipairs(self.failed_draws) do
    if failed[loser] and not failed[winner] then wins = wins + 1 end
  end
  return wins / self.tried
end

---@param self Comparison
---@param name string
local function summarize_risk(self, name)
  local erm, other = core.tensor(self.each.erm), core.tensor(self.each[name])
  local overlap = self.source.overlap
  self.errors[name] = other:mean():item()
  self.wins[name] = share_of_wins(self, name, "erm")
  self.wins.erm = share_of_wins(self, "erm", name)

  local difference = student.summary(erm - other, overlap)
  self.differences[name] = { difference.low, difference.high }
  local always_tied = self.wins[name] + self.wins.erm == 0
  self.ratios[name] = always_tied and 1 or self.errors.erm / self.errors[name]
  if self.errors.erm < 0 or self.errors[name] < 0 then self.ratios[name] = 0 / 0 end
  if self.draws > 1 and self.errors.erm > 0 and self.errors[name] > 0 then
    local ratio = student.ratio(erm, other, overlap)
    self.intervals[name] = { ratio.low, ratio.high }
  end
end

---Brings the errors, wins, ratios and intervals up to the draws made so far, of which there must be one.
---@param self Comparison
---@return Comparison self
function standings.summarize(self)
  self.errors = { erm = core.tensor(self.each.erm):mean():item() }
  self.wins, self.ratios, self.intervals, self.differences = {}, {}, {}, {}
  for i = #self.risks, 2, -1 do summarize_risk(self, self.risks[i]) end -- so that ERM's wins are against the first
  self.ratio = self.ratios[self.risks[2]]
  self.interval = self.intervals[self.risks[2]]
  return self
end

---@param self Comparison
---@param risk string|Risk|nil
---@return string name
local function rival(self, risk)
  local name = tostring(risk or self.risks[2])
  check.position("risk", table.move(self.risks, 2, #self.risks, 1, {}), name)
  return name
end

---What the interval allows one to say. A risk that failed more often than the other is never called better.
---@param self Comparison
---@param risk? string|Risk by default the first after ERM
---@return string
function standings.verdict(self, risk)
  if type(self) ~= "table" then check.fail "call methods with a colon, as in comparison:verdict()" end
  local name = rival(self, risk)
  if self.ratios[name] == 1 and self.wins[name] == 0 then return "the two are the same" end
  local interval = self.intervals[name] or self.differences[name]
  local even = self.intervals[name] and 1 or 0
  local better, worse
  if interval[1] > even then better, worse = name, "erm" end
  if interval[2] < even then better, worse = "erm", name end
  if not better then return "no clear difference" end
  if self.failures[better] > self.failures[worse] then
    return ("no clear difference, as %s failed more often"):format(text.risk(better))
  end
  return text.risk(better) .. " is better"
end

---@param self Comparison
---@param risk? string|Risk by default the first after ERM
---@return string such as "2.41 (95%: 2.14 to 2.72)"
function standings.ratio_text(self, risk)
  local name = rival(self, risk)
  local ratio, interval = self.ratios[name], self.intervals[name]
  if not interval then return text.number(ratio, 3) end
  if ratio < 0.01 then return ("%.2g (95%%: %.2g to %.2g)"):format(ratio, interval[1], interval[2]) end
  return ("%.2f (95%%: %.2f to %.2f)"):format(ratio, interval[1], interval[2])
end

---@param self Comparison
---@return string? caveat about fits that failed or did not finish
function standings.caveat(self)
  local parts = {}
  if #self.failed_draws > 0 then
    table.insert(parts, ("%s left out for all risks, as a fit failed (%s)"):format(
      text.count(#self.failed_draws, "draw"), self.failure))
  end
  for _, name in ipairs(self.risks) do
    if self.failures[name] > 0 then
      table.insert(parts, ("%s lost %s by failing"):format(text.risk(name), text.count(self.failures[name], "draw")))
    end
  end
  if self.unconverged > 0 then table.insert(parts, text.count(self.unconverged, "fit") .. " had not converged") end
  return parts[1] and table.concat(parts, "; ")
end

---@param self Comparison
---@return string
function standings.__tostring(self)
  if self.draws == 0 then return "comparison, with no draws yet" end
  self:summarize()
  local rows = { { "", "", "error", "beats ERM", "ERM's error / its" }, { "", "ERM", text.number(self.errors.erm) } }
  for i = 2, #self.risks do
    local name = self.risks[i]
    table.insert(rows, {
      "", text.risk(name), text.number(self.errors[name]), ("%.1f%%"):format(100 * self.wins[name]),
      self:ratio_text(name), self:verdict(name),
    })
  end
  local error_name = measure.error_name(self.problems.erm):gsub("^.", string.upper)
  local against = self.held_out and "on held-out rows" or "to the true function"
  local draws = text.count(self.draws, self.source.overlap > 0 and "random split" or "draw")
  local lines = { ("%s %s, over %s"):format(error_name, against, draws), text.table(rows, "llrrll") }
  if self:caveat() then table.insert(lines, "note: " .. self:caveat()) end
  return table.concat(lines, "\n")
end

return standings
