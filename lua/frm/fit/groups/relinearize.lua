-- Groups under a model that is not linear, after Lindstrom and Bates. With the groups' covariance held, Gauss-Newton
-- steps lower the penalized squares. Then the covariance is estimated again, from the model as linearized there.
local frame = require "frm.fit.groups.frame"
local likelihood = require "frm.fit.groups.likelihood"
local pooling = require "frm.fit.groups.pooling"
local search = require "frm.fit.groups.search"
local tree = require "frm.base.tree"

local MOST_ROUNDS, MOST_STEPS, MOST_HALVINGS = 40, 30, 20
local ROUNDS_BEFORE_DAMPING = 5 -- after these, the two halves may be swinging
local SETTLED = 1e-3 -- of the noise's variance, in the penalized squares: a step of 0.03 standard errors
local ENOUGH = 0.01 -- of what a round's first step promised
local TINY = 1e-150

---@param pooled Pooled
---@param position GroupPosition
---@param to_spherical Tensor [Q, rank], which gives the changes a covariance of the noise alone
---@return number squares NaN where the model is not defined
local function penalized_squares(pooled, position, to_spherical)
  local data = pooled.data
  local _, own, offsets = pooling.coefficients_at(pooled, position)
  local value = frame.linearize(pooled.model, own:take(data.group), data.x) + offsets:take(data.group)
  local residuals = (data.y:flatten() - value) / pooled.unit * (pooled.roots or 1)
  return (residuals:square():sum() + position.changes:matmul(to_spherical):square():sum()):item()
end

---@param pooled Pooled
---@param position GroupPosition
---@return Tensor products
local function products_at(pooled, position)
  return pooling.products_at(pooled, (select(2, pooling.coefficients_at(pooled, position))))
end

---@param pooled Pooled
---@param from GroupPosition
---@param to GroupPosition
---@param to_spherical Tensor
---@param ceiling number
---@return GroupPosition? position the farthest tried on the way, with penalized squares below the ceiling
---@return number squares
local function move_towards(pooled, from, to, to_spherical, ceiling)
  for _ = 1, MOST_HALVINGS do
    local squares = penalized_squares(pooled, to, to_spherical)
    if squares < ceiling then return to, squares end
    to = { shift = (from.shift + to.shift) / 2, changes = (from.changes + to.changes) / 2 }
  end
  return nil, ceiling
end

---@param pooled Pooled
---@param position GroupPosition
---@param covariance Tensor
---@return GroupPosition position
---@return number promised by the first step, in units of the noise's variance
local function descend(pooled, position, covariance)
  local factor = likelihood.factor(covariance)
  local to_spherical = factor / factor:square():sum(1):maximum(TINY)
  local allowed = position.changes:matmul(to_spherical):matmul(factor:transpose())
  local pooled_position = { shift = position.shift * 0, changes = allowed * 0 }
  local here, squares =
    move_towards(pooled, pooled_position, { shift = position.shift, changes = allowed }, to_spherical, math.huge)
  if not here then return pooled_position, math.huge end
  local first_promise
  for _ = 1, MOST_STEPS do
    local solved = likelihood.solve(products_at(pooled, here), covariance)
    local promise = (squares / solved.squares - 1) * solved.spare
    first_promise = first_promise or promise
    local lower, lower_squares = move_towards(pooled, here, pooling.position_of(solved), to_spherical, squares)
    if not lower then break end
    here, squares = lower, lower_squares
    if promise < math.max(first_promise * ENOUGH, SETTLED) then break end
  end
  return here, first_promise
end

---@param pooled Pooled
---@param parts Tensor[] of the groups' covariance
---@param found GroupOptimum with the model linearized at the pooled coefficients
---@return GroupPosition
---@return GroupOptimum
---@return boolean converged
return function(pooled, parts, found)
  local position = { shift = found.solved.shift * 0, changes = found.solved.pulls * 0 }
  for round = 1, MOST_ROUNDS do
    local promise
    position, promise = descend(pooled, position, found.solved.covariance)
    local products, held = products_at(pooled, position), found.amounts
    found = search.best(products, parts, held)
    if round > 1 and promise < SETTLED then return position, found, true end
    if round > ROUNDS_BEFORE_DAMPING then
      found = search.at(products, parts, tree.map(held, function(amount, i) return (amount + found.amounts[i]) / 2 end))
    end
  end
  return position, found, false
end
