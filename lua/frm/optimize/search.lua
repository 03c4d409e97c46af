-- The search for a minimum of a sum of squares. Most end with one plain descent. If that is slow, it goes on with
-- care. If it finds no minimum, careful descents follow from the start and from other places, and the lowest wins.
local check = require "frm.base.check"
local Marquardt = require "frm.optimize.marquardt"
local minimum = require "frm.optimize.minimum"
local probes = require "frm.optimize.probes"
local starts = require "frm.optimize.starts"

---@class Landing of one descent
---@field point Point
---@field ending? string why it is no minimum
---@field linear? Tensor if the descent was careful
---@field unfinished? boolean it was cut short
---@field restarted? boolean it began elsewhere than at the start

---@class Search
---@field best? Landing
---@field private squares Squares
---@field private start Tensor
---@field private descent Marquardt
---@field private allowance number steps for this descent
---@field private restarted boolean
---@field private linear? Tensor
---@field private queue? Tensor[] the starts that are left, once the first has failed
---@field private to_beat? number a sum of squares, if the first descent did find a minimum
---@field private confirmations integer descents that ended at the best minimum
---@field private resumed? boolean the best descent has been given the remaining steps
local Search = {}
Search.__index = Search

local PLAIN_STEPS, CAREFUL_STEPS = 100, 60
local RESTARTS, ENOUGH_CONFIRMATIONS = 8, 3
local MOST_NONLINEAR, MOST_PARAMETERS = 12, 32 -- among more, a few hundred draws find nothing
local CLEARLY_NEARER = 0.99
local UNEXPLAINED = 0.9 -- of the targets' variance
local WORTH_LEAVING = 0.8 -- of the squares at the start's own minimum: a search gains less than that from noise alone

---@param squares Squares
---@param start Tensor
---@param is_warm boolean the start comes from a search on much the same rows, so no other is tried
---@return Search
function Search.new(squares, start, is_warm)
  local point = squares:point(start)
  if not point then
    squares:require_finite_slopes(start)
    check.fail("%s: at the starting parameters the model is not finite", squares.problem.where)
  end
  return setmetatable({
    squares = squares, start = start, descent = Marquardt.new(squares, point --[[@as Point]], {}),
    allowance = PLAIN_STEPS, restarted = false, confirmations = 0, queue = is_warm and {} or nil,
  }, Search)
end

---@return Point lowest so far
function Search:point()
  local best, current = self.best, self.descent.point
  return best and current.sum >= math.min(best.point.sum, self.to_beat or math.huge) and best.point or current
end

---@private
---@return boolean small the model has few enough parameters that do not enter linearly
function Search:can_search()
  local size = self.squares.problem.size
  if size > MOST_PARAMETERS then return false end
  self.linear = self.linear or starts.linear_parameters(self.squares:sample())
  return size - self.linear:sum():item() <= MOST_NONLINEAR
end

---@private
---@param theta Tensor
---@param allowance number
---@return boolean begun unless the model is not finite there
function Search:descend_with_care(theta, allowance)
  local squares = self.squares
  local settled = squares:settle(theta, self.linear)
  local point = squares:point(squares:sum(settled) <= squares:sum(theta) and settled or theta)
  if not point then return false end
  self.descent = Marquardt.new(squares, point, { linear = self.linear })
  self.allowance = allowance
  return true
end

---@private
---@param outcome Landing
---@return number
function Search:distance_from_start(outcome)
  local theta = outcome.point.theta
  local sizes = probes.sizes(self.squares.problem, self.start)
  return ((theta - self.start) / sizes):norm():item()
end

---Of two minima that are equally low, as when two terms swap roles, the one nearer to the start is what was meant.
---@private
---@param outcome Landing
function Search:consider(outcome)
  local best = self.best
  if outcome.point.sum > (self.to_beat or math.huge) then return end
  local margin = best and minimum.noise(self.squares, best.point) + minimum.noise(self.squares, outcome.point)
  if not best or outcome.point.sum < best.point.sum - margin then
    self.best = outcome
    self.confirmations = outcome.ending and 0 or 1
  elseif not outcome.ending and outcome.point.sum <= best.point.sum + margin then
    self.confirmations = self.confirmations + 1
    if best.ending or self:distance_from_start(outcome) < self:distance_from_start(best) * CLEARLY_NEARER then
      self.best = outcome
    end
  end
end

---@private
---@return boolean poor the best fit is hardly better than a constant
function Search:explains_little()
  local y = self.squares.rows.y --[[@as Tensor]]
  local problem = self.squares.problem
  if problem.options.residual or problem.options.project or problem.limits then return false end
  local spread = (y - y:mean(1)):square():sum():item()
  return spread > 0 and self.best.point.sum > spread * UNEXPLAINED
end

---@private
---@return boolean begun
function Search:restart()
  if not self.queue then
    local is_good = not self.best.ending and not self:explains_little()
    if is_good or not self:can_search() then return false end
    if not self.best.ending then self.to_beat = self.best.point.sum * WORTH_LEAVING end
    self.queue = starts.promising(self.squares:sample(), self.linear, RESTARTS)
    if self:descend_with_care(self.start, CAREFUL_STEPS) then return true end
  end
  self.restarted = true
  while #self.queue > 0 and self.confirmations < ENOUGH_CONFIRMATIONS do
    if self:descend_with_care(table.remove(self.queue, 1), CAREFUL_STEPS) then return true end
  end
  if not self.best.unfinished or self.resumed then return false end
  local best = self.best --[[@as Landing]]
  self.best = nil
  self.resumed = true
  self.restarted = best.restarted
  return self:descend_with_care(best.point.theta, math.huge)
end

---@private
---@param ending? string
---@param unfinished? boolean
function Search:record(ending, unfinished)
  local descent = self.descent
  self:consider {
    point = descent.point, linear = descent.linear, ending = ending, unfinished = unfinished,
    restarted = self.restarted,
  }
end

---Ends the search where it stands.
function Search:cut_short()
  self:record(minimum.explain_unfinished(self.squares, self.descent.point), true)
end

---@return boolean last nothing else is left to try, and this descent may go on for ever
function Search:is_on_last_descent()
  return self.allowance == math.huge
end

---@return boolean finished and `best` holds the result
function Search:advance()
  local descent = self.descent
  if descent:advance() then
    local ending, lower = minimum.judge(self.squares, descent.point)
    local point = lower and self.squares:point(lower)
    if point then
      self.descent = Marquardt.new(self.squares, point, { linear = descent.linear })
      self.allowance = self.allowance - descent.steps
      return false
    end
    self:record(ending)
  elseif descent.steps < self.allowance then
    return false
  elseif descent.linear then
    self:cut_short()
  else
    self.allowance = math.huge
    if self:can_search() then self:descend_with_care(descent.point.theta, CAREFUL_STEPS) end
    return false
  end
  return not self:restart()
end

return Search
