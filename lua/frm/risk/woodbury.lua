-- Spreads of rows with many outputs and few adapted parameters. By Woodbury's identity, S = floor I + J M^-1 J'
-- needs only a factorization of J'J + floor M, which is P by P.
local check = require "frm.base.check"
local core = require "frm.core"
local lenient = require "frm.tensor.lenient"
local primal = require "frm.risk.metric.primal"
local text = require "frm.base.text"

---@class frm.woodbury
local M = {}

local woodbury = { public = M }

local WHERE = "frm.functional_distance"
local RULES = { damping = "nonnegative", floor = "positive", metric = "function" }

---@param grams Tensor J'J for each row
---@param metric Tensor M
---@param floor number
---@return Tensor lower the Cholesky factor of J'J + floor M
function woodbury.factor(grams, metric, floor)
  return lenient.cholesky(grams + metric * floor)
end

---@param residuals Tensor
---@param slopes Tensor
local function check_shapes(residuals, slopes)
  local given, moved = residuals:shape(), slopes:shape()
  if #given == 3 and #moved == 3 and given[1] == moved[1] and given[3] == moved[3] then return end
  check.fail("%s: the residuals must be [rows, channels, outputs] and the slopes [rows, parameters, outputs], "
    .. "but their shapes are %s and %s", WHERE, text.shape(given), text.shape(moved))
end

---FRM's squared distance r' S^-1 r for each row, to use inside a model or a loss, where the rows of a batch are their
---own anchors. `slopes` holds the derivatives of a row's outputs by the parameters that adapt. Each channel of the
---residuals has a copy of those parameters, as a convolution's channels do. No gradient goes through S. `floor` (1) and
---`damping` (0) are frm.fit's, or `metric` makes M from H.
---
---    frm.functional_distance({ { { 1, 2, 3 } } }, { { { 1, 1, 1 } } }, { floor = 0.1 })
---@param residuals Array [rows, channels, outputs]
---@param slopes Array [rows, parameters, outputs]
---@param options? { damping?: number, floor?: number, metric?: fun(hessian: Tensor): Tensor }
---@return Tensor distances [rows]
function M.functional_distance(residuals, slopes, options)
  options = check.options(WHERE, options, RULES)
  residuals = core.tensor(residuals)
  slopes = core.tensor(slopes)
  check_shapes(residuals, slopes)
  local floor = options.floor or 1
  local grams = slopes:matmul(slopes:transpose())
  local hessian = grams:mean(1)
  local metric = primal.damped(hessian, options.damping or 0)
  if options.metric then metric = options.metric(hessian) end
  if not core.is_tensor(metric) then check.fail("%s: metric must return a tensor, not a %s", WHERE, type(metric)) end

  -- The distance is the least cost of a change of the parameters and of what that change leaves unexplained.
  local lower = woodbury.factor(grams, metric, floor)
  local changes = lower:solve_lower(lower:solve_lower(slopes:matmul(residuals:transpose())), true)
  local unexplained = residuals - changes:transpose():matmul(slopes):stop_gradient()
  local change_costs = (changes * metric:matmul(changes)):sum(3):sum(2):stop_gradient()
  return unexplained:square():sum(3):sum(2) / floor + change_costs
end

return woodbury
