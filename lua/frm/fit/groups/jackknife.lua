-- Standard errors for rows in groups, from how far the coefficients move when each group is left out.
local create = require "frm.tensor.create"
local frame = require "frm.fit.groups.frame"
local groups = require "frm.data.groups"
local lenient = require "frm.tensor.lenient"
local likelihood = require "frm.fit.groups.likelihood"
local trace = require "frm.tensor.trace"

local jackknife = {}

local RIDGE = 1e-9 -- for a direction that one group alone determines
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

---For a fit that took no notice of the groups.
---@param fitted Estimate with its regression
---@param own OwnRows all that it was fitted to, without coded categories
---@param data Dataset with their groups
---@param count? integer of the groups that have rows, if that is known
---@return Tensor standard_errors
function jackknife.of_rows(fitted, own, data, count)
  local whitener = frame.whitener(fitted.root, fitted.regression.kept, 1)
  local size = whitener:shape()[2]
  local unit = fitted.deviation > 0 and fitted.deviation or 1
  frame.require_room("standard errors", #data.group_names, size)
  local weights = roots_of_weights(own.spreads)
  local rows = { targets = own.residuals / unit, weights = weights, groups = data.group }
  local products = frame.products(own.design, whitener, rows, #data.group_names)
  return unit * jackknife.of_sums {
    weighted = likelihood.corner(products, size), pulls = products:slice(2, size + 2):squeeze(2):slice(2, 1, size),
    back = whitener, deviation = fitted.deviation / unit, groups = count or groups.count(data),
  }
end

return jackknife
