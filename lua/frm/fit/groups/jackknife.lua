-- Standard errors for rows in groups, from how far the coefficients move when each group is left out.
local core = require "frm.core"
local create = require "frm.tensor.create"
local estimate = require "frm.fit.estimate"
local frame = require "frm.fit.groups.frame"
local groups = require "frm.data.groups"
local lenient = require "frm.tensor.lenient"
local likelihood = require "frm.fit.groups.likelihood"
local trace = require "frm.tensor.trace"

local jackknife = {}

local RIDGE = 1e-9 -- for a direction that one group alone determines
local MANY_GROUPS, SMALL_SHARE = 2000, 0.01
local FAR_FROM_ALONE = 0.5 -- a group's shares in all directions together

---@class GroupInfluence
---@field weighted Tensor [groups, P, P]: each group's part of the normal equations
---@field pulls Tensor [groups, P]: its part of the gradient
---@field root? Tensor [P, P], of the inverse of those equations; the identity by default
---@field back Tensor [coefficients, P], from these coordinates to the coefficients
---@field deviation number of the noise
---@field groups integer those that have rows

---Leaving out the only group that shows a direction says nothing about it, so that counts with its modelled noise.
---@param seen GroupInfluence
---@return Tensor standard_errors NaN for a coefficient that was dropped
function jackknife.of_sums(seen)
  local times = likelihood.times
  local root, size = seen.root, seen.pulls:shape()[2]
  local identity = create.eye(size)
  local shares = root and times(times(seen.weighted, root):transpose(), root) or seen.weighted
  local pulls = root and seen.pulls:matmul(root) or seen.pulls
  local back = (root and seen.back:matmul(root) or seen.back):transpose()
  local others = identity * (1 + RIDGE) - shares
  local moves = lenient.solve(others, pulls:unsqueeze(3)):squeeze(3):matmul(back)
  local variances = moves:square():sum(1) * ((seen.groups - 1) / seen.groups)
  if shares:reshape({ #shares, -1 }):matmul(identity:flatten()):max():item() > FAR_FROM_ALONE then
    local without = lenient.solve(others, identity:broadcast(others:shape()))
    variances = variances + (without:reshape({ -1, size }):matmul(back) * (RIDGE * seen.deviation)):square():sum(1)
  end
  local errors = variances:sqrt()
  return back:abs():sum(1):gt(0):where(errors, 0 / 0)
end

local roots_of_weights = trace.public.compile(function(spreads) return spreads:gt(0):where(1 / spreads:sqrt(), 0) end)

---Leaving out a group whose leverages sum to little moves the fit as leaving out each of its rows does, to within that
---sum. That needs no products of the columns.
---@param fitted Estimate
---@param own OwnRows
---@param data Dataset
---@param count integer of the groups that have rows
---@return Tensor? standard_errors nil unless every group is so small
local function of_small_groups(fitted, own, data, count)
  if count < MANY_GROUPS or own.spreads:min():item() <= 0 then return nil end
  local leverages = estimate.leverages(fitted, own)
  if leverages:scatter(data.group, 1, #data.group_names):max():item() > SMALL_SHARE then return nil end
  local pulls = own.residuals / (own.spreads * (1 - leverages))
  local sums = core.group_sums(own.design.columns, data.group, pulls, #data.group_names)
  local moves = sums:slice(2, own.design.intercept and 1 or 2):matmul(fitted.root):matmul(fitted.root:transpose())
  return fitted.regression.kept:where(moves:norm(1) * math.sqrt((count - 1) / count), 0 / 0)
end

---For a fit that took no notice of the groups.
---@param fitted Estimate with its regression
---@param own OwnRows all that it was fitted to, without coded categories
---@param data Dataset with their groups
---@param count? integer of the groups that have rows, if that is known
---@return Tensor standard_errors
function jackknife.of_rows(fitted, own, data, count)
  count = count or groups.count(data)
  local errors = of_small_groups(fitted, own, data, count)
  if errors then return errors end
  local whitener = frame.whitener(fitted.root, fitted.regression.kept, 1)
  local size = whitener:shape()[2]
  local unit = fitted.deviation > 0 and fitted.deviation or 1
  frame.require_room("standard errors", #data.group_names, size)
  local weights = roots_of_weights(own.spreads)
  local rows = { targets = own.residuals / unit, weights = weights, groups = data.group }
  local products = frame.products(own.design, whitener, rows, #data.group_names)
  return unit * jackknife.of_sums {
    weighted = likelihood.corner(products, size), pulls = products:slice(2, size + 2):squeeze(2):slice(2, 1, size),
    back = whitener, deviation = fitted.deviation / unit, groups = count,
  }
end

return jackknife
