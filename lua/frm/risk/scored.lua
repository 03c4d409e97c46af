-- The rows that a risk scores. Each method builds only what is asked for, so a risk pays for nothing else.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local weighting = require "frm.risk.weighting"

---@class Scored
---@field classifies boolean
---@field scale? number the option of that name
---@field private problem Problem
---@field private quantity Tensor the output, or for a classifier with spreads its margins
---@field private y Tensor
---@field private weights? Weighting
---@field private steady_log? fun(mean: Tensor): Tensor
local Scored = {}
Scored.__index = Scored

---@param problem Problem
---@param quantity Tensor
---@param y Tensor
---@param weights? Weighting
---@param steady_log? fun(mean: Tensor): Tensor
---@return Scored
function Scored.new(problem, quantity, y, weights, steady_log)
  return setmetatable({
    classifies = problem.classifies, scale = problem.options.scale,
    problem = problem, quantity = quantity, y = y, weights = weights, steady_log = steady_log,
  }, Scored)
end

---@private
---@param available boolean
---@param what string
function Scored:require(available, what)
  if available then return end
  check.fail("%s: the risk '%s' asks for %s", self.problem.where, self.problem.risk.name, what)
end

---@private
---@return Tensor residuals [rows, outputs]
function Scored:all_residuals()
  self:require(not self.classifies, "residuals, but a classifier has margins instead")
  return self.problem:residuals(self.quantity, self.y)
end

---@return Tensor residuals [rows, outputs]; 0 for a row that is left out because it has no spread
function Scored:residuals()
  if not self.weights then return self:all_residuals() end
  return self:all_residuals() * self.weights.kept:unsqueeze(2)
end

---@return Tensor spreads [rows, outputs]; 1 for a row that is left out, and for a risk without spreads
function Scored:spreads()
  if self.weights then return self.weights.variances end
  return create.ones({ #self.quantity, self.quantity:size() // #self.quantity }, self.quantity:dtype())
end

---@return Tensor loss the mean of the option `loss`
function Scored:loss()
  self:require(not (self.classifies and self.weights), "a classifier's loss, which needs spreads = false")
  return self.problem:loss(self.quantity, self.y)
end

---@return Tensor margins [rows, margins]: a classifier's, each in units of its own deviation
function Scored:margins()
  self:require(self.classifies and self.weights ~= nil, "margins, which only a classifier with spreads has")
  return self.quantity * self.weights.whiten:squeeze(3)
end

---@param values Tensor [rows]
---@return Tensor mean over the rows that are not left out
function Scored:mean(values)
  if not self.weights then return values:mean() end
  return (values * self.weights.kept):sum() / self.weights.kept:sum()
end

---@private
---@return Tensor count of the outputs of all rows that are not left out
function Scored:count()
  return self.weights.kept:sum() * (self.quantity:size() // #self.quantity)
end

---@return Tensor distance D: the mean squared residual, in units of each row's spread
function Scored:distance()
  if not self.weights then return self:all_residuals():square():mean() end
  return weighting.apply(self.weights, self:all_residuals():unsqueeze(3)):square():sum() / self:count()
end

---@return Tensor volume V: the mean logarithm of the spreads
function Scored:volume()
  self:require(not self.classifies, "the volume, which a classifier does not have")
  if not self.weights then return create.zeros({}, self.quantity:dtype()) end
  return self.weights.volume:sum() / self:count()
end

---The logarithm of a mean over rows, without the bias that a mini-batch's own logarithm would have.
---@param mean Tensor
---@return Tensor
function Scored:log(mean)
  if self.steady_log then return self.steady_log(mean) end
  return mean:log()
end

return Scored
