-- Standard errors for rows in groups, from how far the coefficients move when each group is left out.
local create = require "frm.tensor.create"
local frame = require "frm.fit.groups.frame"
local groups = require "frm.data.groups"
local lenient = require "frm.tensor.lenient"
local likelihood = require "frm.fit.groups.likelihood"

local jackknife = {}

local RIDGE = 1e-9 -- for a direction that one group alone determines

---@class GroupInfluence
---@field weighted Tensor [groups, P, P]: each group's part of the normal equations
---@field pulls Tensor [groups, P]: its part of the gradient
---@field root Tensor [P, P], of the inverse of those equations
---@field back Tensor [coefficients, P], from these coordinates to the coefficients
---@field deviation number of the noise
---@field groups integer those that have rows

---Leaving out the only group that shows a direction says nothing about it, so that counts with its modelled noise.
---@param seen GroupInfluence
---@return Tensor standard_errors NaN for a coefficient that was dropped
function jackknife.of_sums(seen)
  local times = likelihood.times
  local size = #seen.root
  local identity = create.eye(size)
  local shares = times(times(seen.weighted, seen.root):transpose(), seen.root)
  local without = lenient.solve(identity * (1 + RIDGE) - shares, identity:broadcast(shares:shape()))
  local back = seen.back:matmul(seen.root):transpose()
  local moves = likelihood.apply(without, seen.pulls:matmul(seen.root)):matmul(back)
  local alone = without:reshape({ -1, size }):matmul(back) * (RIDGE * seen.deviation)
  local errors = (moves:square():sum(1) * ((seen.groups - 1) / seen.groups) + alone:square():sum(1)):sqrt()
  return back:abs():sum(1):gt(0):where(errors, 0 / 0)
end

---For a fit that took no notice of the groups.
---@param fitted Estimate with its regression
---@param own OwnRows all that it was fitted to, without coded categories
---@param data Dataset with their groups
---@return Tensor standard_errors
function jackknife.of_rows(fitted, own, data)
  local whitener = frame.whitener(fitted.root, fitted.regression.kept, 1)
  local size = whitener:shape()[2]
  local unit = fitted.deviation > 0 and fitted.deviation or 1
  frame.require_room("standard errors", #data.group_names, size)
  local weights = own.spreads:gt(0):where(1 / own.spreads:sqrt(), 0)
  local rows = { targets = own.residuals / unit, weights = weights, groups = data.group }
  local products = frame.products(own.design, whitener, rows, #data.group_names)
  return unit * jackknife.of_sums {
    weighted = likelihood.corner(products, size), pulls = products:slice(2, size + 2):squeeze(2):slice(2, 1, size),
    root = create.eye(size), back = whitener, deviation = fitted.deviation / unit, groups = groups.count(data),
  }
end

return jackknife
