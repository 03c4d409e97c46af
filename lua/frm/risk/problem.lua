-- A model with a loss and a risk: what a fit works on, whatever its data.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local Limits = require "frm.model.limits"
local loss = require "frm.risk.loss"
local Parametric = require "frm.model.parametric"
local risks = require "frm.risk"

---@class Problem: Parametric
---@field options FitOptions
---@field risk Risk
---@field functional boolean the risk has spreads
---@field learns_spreads boolean from the residuals
---@field exact boolean training follows the gradient through the spreads
---@field loss_name string
---@field mean_loss fun(prediction: Tensor, target: Tensor): Tensor
---@field classifies boolean
---@field first_class? integer 0 or 1, once labels have shown it
---@field adapted integer[] the positions in `start` of the parameters that vary from row to row
---@field adapted_size integer
---@field floor number added to each spread
---@field damping number the metric's, once risk/setup.lua has chosen it
---@field solver? string the metric's, once it has been traced
---@field renews_metric? boolean gradient steps need it again and again
---@field jacobian_width? integer the values in the Jacobian of one output of one row, once that is known
---@field row_cost? number roughly the values that one row's spread needs on the way
---@field metric_work? number roughly the multiplications of the latest exact metric and its spreads
---@field layers? LayerPlan[] the adapted parameters as the Kronecker metric sees them, once that is known
---@field draws_keep_layers? boolean they are the same while the model trains
---@field limits? Limits
---@field regularization? Regularization what gradient steps add to the objective, and train beside the model
local Problem = setmetatable({}, { __index = Parametric })
Problem.__index = Problem

---@param self Problem
local function read_adapted(self)
  local adapt = self.options.adapt
  self.adapted = adapt and self:choose("adapt", adapt) or self.all
  if #self.adapted == 0 then check.fail("%s: adapt must name at least one parameter", self.where) end
  self.adapted_size = 0
  for _, position in ipairs(self.adapted) do self.adapted_size = self.adapted_size + self.start[position]:size() end
end

---@param self Problem
local function read_loss(self)
  self.loss_name, self.mean_loss = loss.resolve(self.where, self.options.loss)
  self.classifies = self.loss_name == "cross_entropy"
  if self.classifies and self.options.residual then
    check.fail("%s: cross-entropy needs logits, so it cannot be the loss of a residual", self.where)
  end
end

---@param self Problem
local function read_risk(self)
  self.risk = risks.registry:resolve(self.where, self.options.risk == nil and "erm" or self.options.risk)
  local spreads = self.risk.spreads
  self.functional = spreads ~= false
  self.learns_spreads = spreads and spreads.learns == true
  self.exact = self.functional and not self.learns_spreads and self.options.metric_gradient == true
  self.floor = self.options.floor or 0
  if self.classifies and not self.risk.classes then
    check.fail("%s: the risk '%s' scores residuals, and a classifier has none. For classes, give frm.risk a score of "
      .. "rows:margins(), and classes = true", self.where, self.risk.name)
  end
end

---@param where string
---@param subject Model
---@param options FitOptions
---@return Problem
function Problem.new(where, subject, options)
  local self = setmetatable(Parametric.new(where, subject), Problem) --[[@as Problem]]
  self.options = options
  read_adapted(self)
  read_loss(self)
  read_risk(self)
  self.limits = Limits.of(self, options)
  if self.limits then self.start = self.limits:clip(self.start) end
  return self
end

---What the parameters move: the prediction, or else minus the user's residual.
---@param subject Model
---@param rows Batch
---@param rng? Rng
---@return Tensor
function Problem:output(subject, rows, rng)
  if not self.options.residual then return subject(rows.x, rng) end
  local residual = self.options.residual(subject, rows.x, rows.y, rng)
  if not core.is_tensor(residual) or residual:shape()[1] ~= #rows.x then
    check.fail("%s: residual must return a tensor with one row for each row of x", self.where)
  end
  return -residual
end

---@param self Problem
---@param output Tensor
---@param y Tensor
---@return Tensor target what the output should be
local function target_of(self, output, y)
  if self.options.residual then return create.zeros(output:shape(), output:dtype()) end
  return y
end

---@param output Tensor
---@param y Tensor
---@return Tensor residuals [rows, outputs]
function Problem:residuals(output, y)
  return loss.residual(self.where, output, target_of(self, output, y)):reshape { #y, -1 }
end

---@param output Tensor
---@param y Tensor
---@return Tensor mean
function Problem:loss(output, y)
  if self.loss_name == "squared" then return self:residuals(output, y):square():mean() end
  return self.mean_loss(output, target_of(self, output, y))
end

---Each row's weight, for a risk that has spreads.
---@param leaves Tensor[]
---@param rows Rows
---@param rng? Rng samples anchors; without it, all are used
---@return Weighting
---@return Learned?
function Problem:weigh(leaves, rows, rng)
  local spreads = self.risk.spreads --[[@as Spreads]]
  return spreads.weigh(self, leaves, rows, rng)
end

return Problem
