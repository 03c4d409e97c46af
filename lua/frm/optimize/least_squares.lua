-- Least squares without a learning rate: one QR solve for a linear model, a search by Levenberg-Marquardt for a small
-- one. Under a risk with spreads, descents on the weighted rows follow until the weights settle.
local anchors = require "frm.risk.anchors"
local box = require "frm.optimize.box"
local check = require "frm.base.check"
local core = require "frm.core"
local endings = require "frm.optimize.endings"
local errors = require "frm.base.errors"
local Marquardt = require "frm.optimize.marquardt"
local minimum = require "frm.optimize.minimum"
local recentring = require "frm.optimize.recentring"
local Search = require "frm.optimize.search"
local Squares = require "frm.optimize.squares"

local least_squares = {}

local DEFAULT_STEPS, MOST_REWEIGHTINGS = 2000, 200
local STEPS_PER_WEIGHING = 100 -- or a fit that never settles would never meet its weights
local RESTRAINT_AFTER_WEIGHING = 1e-9
local SETTLED = 1e-10 -- of the parameters' length, each in the scale of its column
local SAME_WEIGHTS = 1e-11 -- in their logarithms
local LEAST_SHARE, OVERSHOT = 0.02, 0.8 -- of the change between weighings that is kept
local PATIENCE = 30 -- weighings in which the change must halve

local RESTARTED = "the start led to no good minimum, so the fit began again from other values; this is the lowest "
  .. "minimum that it found"
local RECENTRED = "an input lies so far from 0, for its range, that rounding blurs its powers. The coefficients were "
  .. "found around its mean, but standard errors, intervals and FRM's weights cannot be trusted, and predictions lose "
  .. "digits. Subtract a round number near its values from that input"

---@class LeastSquares: Solver
---@field problem Problem
---@field rows Rows
---@field theta Tensor
---@field squares Squares without weights
---@field private once boolean one solve is exact
---@field private is_warm boolean it starts from an earlier fit
---@field private search? Search
---@field private descent? Marquardt on the weighted rows, once the search is over
---@field private linear? Tensor if the search needed careful descents
---@field private weighed_at? Tensor the parameters that the weights come from
---@field private reweightings integer
---@field private last_change? Tensor that the previous weights made
---@field private share number of each change that is kept
---@field private least_change number the length of the change when it last halved
---@field private halved_at integer
local LeastSquares = {}
LeastSquares.__index = LeastSquares

---@param problem Problem
---@param rows Rows
---@param start? Tensor[] by default the model's own parameters
---@return LeastSquares
function least_squares.new(problem, rows, start)
  rows = check.merge(rows, { x = rows.x:astype "f64" })
  local squares = Squares.new(problem, rows)
  local theta = problem.flatten(start or problem.start)
  local weights_are_fixed = not problem.functional or anchors.give_constant_spreads(problem, rows)
  local once = problem:inspect(rows).linear and weights_are_fixed and not problem.options.project
  return setmetatable({
    name = once and "QR" or "Levenberg-Marquardt", once = once, problem = problem, rows = rows, squares = squares,
    theta = problem.options.project and squares:move(theta, 0) or theta, steps = 0, converged = false, reweightings = 0,
    is_warm = start ~= nil, share = 1, least_change = math.huge, halved_at = 0,
  }, LeastSquares)
end

---@return Tensor[]
function LeastSquares:parameters()
  local problem = self.problem
  local function unflatten(theta) return problem:unflatten(theta:astype(problem.model.dtype)) end
  return problem:compiled("unflatten", unflatten)(self.theta)
end

---@return Weighting
---@return Learned?
function LeastSquares:weigh()
  return self.problem:weigh(self.problem:unflatten(self.theta), self.rows)
end

---@private
---@param ending? string why it is no minimum
---@return boolean finished always
function LeastSquares:finish(ending)
  self.ending = ending
  self.converged = not ending
  if ending then self.note = nil end
  return true
end

---@private
---@return boolean finished
function LeastSquares:solve_linear()
  local squares, limits = self.squares, self.problem.limits
  if self.problem.functional then
    local weights, learned = self:weigh()
    squares = Squares.new(self.problem, self.rows, weights)
    self.final_weights = { weights = weights, learned = learned }
  end
  -- Subtracting a start's predictions costs digits, which a second pass wins back.
  local passes = self.theta:abs():max():item() == 0 and 1 or 2
  local step, dropped
  for _ = 1, passes do
    local design, residuals = squares:system(self.theta)
    step, dropped = box.least_squares(design, residuals, self.theta, limits)
    self.theta = box.move(self.theta, step, limits)
  end
  if dropped and #dropped == 0 then return self:finish() end
  local recentred, is_usable = recentring.solve(squares)
  if not recentred then return self:finish() end
  if box.move(recentred, core.tensor(0), limits) ~= recentred then return self:finish(endings.BLURRED) end
  self.theta = recentred
  self.blurred = true
  self.note = RECENTRED
  return self:finish(not is_usable and endings.BLURRED or nil)
end

---@private
---@param weights Weighting
function LeastSquares:descend_under(weights)
  local squares = Squares.new(self.problem, self.rows, weights)
  local point = squares:point(self.theta)
  if not point then
    self.theta = self.weighed_at or self.theta
    self.ending = endings.WILD_WEIGHTS
    return
  end
  self.descent = Marquardt.new(squares, point, { linear = self.linear, restraint = RESTRAINT_AFTER_WEIGHING })
  self.weighed_at = self.theta
end

---@private
---@return boolean finished
function LeastSquares:search_on()
  self.search = self.search or Search.new(self.squares, self.theta, self.is_warm)
  local search, functional = self.search --[[@as Search]], self.problem.functional
  local ended = search:advance()
  self.theta = (ended and search.best.point or search:point()).theta
  if ended then
    self.linear = search.best.linear
    self.note = search.best.restarted and RESTARTED or nil
    if not functional then return self:finish(search.best.ending) end
  end
  if ended or (functional and search:is_on_last_descent()) then self:descend_under((self:weigh())) end
  return false
end

---New weights can overshoot, and then the fit swings to and fro. Aitken's rule finds how much of a change to keep.
---@private
---@param change Tensor
---@param scale Tensor
function LeastSquares:choose_share(change, scale)
  local last = self.last_change
  self.last_change = change
  if not last then return end
  local turn = (change - last) * scale
  local share = -self.share * (last * scale):matmul(turn):item() / turn:square():sum():item()
  self.share = share > 0 and math.min(math.max(share, LEAST_SHARE), 1) or 1
end

---The weights are renewed until the parameters stop moving.
---@private
---@return boolean settled
function LeastSquares:reweight()
  local descent = self.descent --[[@as Marquardt]]
  local scale = descent.point.design:norm(1)
  local change = self.theta - self.weighed_at
  local length = (change * scale):norm():item()
  if length <= SETTLED * (self.theta * scale):norm():item() then return true end
  local weights = self:weigh()
  local weights_are_the_same = (weights.volume - descent.squares.weights.volume):abs():max():item() <= SAME_WEIGHTS
  if weights_are_the_same then return true end -- parameters without effect may drift
  self:choose_share(change, scale)
  if self.share < OVERSHOT then
    self.theta = self.squares:move(self.weighed_at, change * self.share)
    weights = self:weigh()
  else
    self.share = 1
  end
  self.reweightings = self.reweightings + 1
  if length < self.least_change / 2 then
    self.least_change = length
    self.halved_at = self.reweightings
  end
  self:descend_under(weights)
  return false
end

---@private
---@return boolean finished
function LeastSquares:descend_weighted()
  local descent = self.descent --[[@as Marquardt]]
  local ended = descent:advance()
  self.theta = descent.point.theta
  if not ended then
    if descent.steps >= STEPS_PER_WEIGHING then self:descend_under((self:weigh())) end
    return false
  end
  if self:reweight() then return self:finish((minimum.judge(descent.squares, descent.point))) end
  local is_going_round = self.reweightings > math.min(self.halved_at + PATIENCE, MOST_REWEIGHTINGS)
  return is_going_round and self:finish(self:explain_unfinished())
end

---@private
---@return string ending
function LeastSquares:explain_unfinished()
  local search = self.search --[[@as Search]]
  if not self.descent then
    search:cut_short()
    self.theta = search.best.point.theta
    return search.best.ending or endings.OUT_OF_STEPS
  end
  local unweighted = search.best and search.best.ending
  return unweighted or (self.reweightings > 1 and endings.UNSETTLED or endings.OUT_OF_STEPS)
end

---@return boolean finished
function LeastSquares:advance()
  self.steps = self.steps + 1
  local work = self.once and self.solve_linear or self.descent and self.descend_weighted or self.search_on
  local finished = work(self) or (self.ending and self:finish(self.ending))
  if core.find_nonfinite(self.theta) then
    errors.raise("diverged", "%s: training diverged at step %d", self.problem.where, self.steps)
  end
  if finished or self.steps < (self.problem.options.steps or DEFAULT_STEPS) then return finished or false end
  local ending = self:explain_unfinished()
  local has_minimum = not self.problem.functional and not self.search.best.ending
  return self:finish(not has_minimum and ending or nil)
end

return least_squares
