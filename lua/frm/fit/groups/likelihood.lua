-- The restricted likelihood of rows in groups, from each group's sums of products. docs/groups.md has the model.
--
-- A row has the columns z (P of them, in which the metric is the identity), a 1 for its group's offset, and its target.
-- The first P are shared. The first Q = P + 1 vary between groups, with covariance C times the noise.
local core = require "frm.core"
local create = require "frm.tensor.create"
local lenient = require "frm.tensor.lenient"
local reshaping = require "frm.tensor.reshaping"
local tree = require "frm.base.tree"

local likelihood = {}

local NO_VARIANCE = 1e-14 -- of the largest in C
local ROUNDING = 1e-15 -- of the target's sum of squares
local MOST_NARROW = 24 -- columns of the products that the engine takes for many groups at once
local TINY = 1e-200

---@class GroupSolution under one covariance. V is that of a group's rows, in units of the noise.
---@field covariance Tensor C, [Q, Q]
---@field deviance number up to a constant
---@field squares number of the residuals, weighted by the inverse of V
---@field spare number rows less P
---@field shift Tensor [P], the shared coefficients
---@field root Tensor [P, P], of their covariance in units of the noise
---@field weighted Tensor [groups, Q, Q]: each group's products, weighted by the inverse of V
---@field total Tensor their sum
---@field pulls Tensor [groups, Q]: the same between its columns and its residuals

---@param stack Tensor [groups, rows, inner]
---@param matrix Tensor [inner, columns]
---@return Tensor products [groups, rows, columns], by one large product in place of many small ones
function likelihood.times(stack, matrix)
  local groups, rows, inner = table.unpack(stack:shape())
  return stack:reshape({ groups * rows, inner }):matmul(matrix):reshape { groups, rows, -1 }
end

---@param stack Tensor [groups, rows, inner]
---@param vectors Tensor [groups, inner]
---@return Tensor products [groups, rows]
function likelihood.apply(stack, vectors)
  return stack:matmul(vectors:unsqueeze(3)):squeeze(3)
end

---@param stack Tensor [..., rows, columns]
---@param size integer
---@return Tensor corner the leading rows and columns
function likelihood.corner(stack, size)
  return stack:slice(-1, 1, size):slice(-2, 1, size)
end

local times = likelihood.times

---@param covariance Tensor
---@return Tensor factor [Q, rank] with orthogonal columns, whose product with its transpose is the covariance
function likelihood.factor(covariance)
  local variances, directions = covariance:eigh()
  local rank = math.max(math.floor(variances:gt(variances:max() * NO_VARIANCE):sum():item()), 1)
  return (directions * variances:maximum(0):sqrt()):slice(2, #variances - rank + 1)
end

---Woodbury's identity, so that the cost does not depend on a group's rows.
---@param products Tensor [groups, Q + 1, Q + 1]
---@param covariance Tensor
---@return { corners: Tensor, edges: Tensor, log_determinants: Tensor } weighed the products under the inverse of V,
---[groups, Q, Q] and their last rows; and that of each V
local function weigh(products, covariance)
  local factor = likelihood.factor(covariance):pad(1, 0, 1)
  if #factor <= MOST_NARROW then return core.group_weigh(products, factor) end
  local across = times(products, factor):transpose()
  local lower = lenient.cholesky(times(across, factor) + create.eye(factor:shape()[2]))
  local explained = lower:solve_lower(across)
  local weighted = products - explained:transpose():matmul(explained)
  return {
    corners = likelihood.corner(weighted, #covariance), edges = weighted:slice(2, #factor):squeeze(2),
    log_determinants = 2 * lower:diagonal():log():sum(2),
  }
end

---@param weighted Tensor [groups, Q, Q]
---@param root Tensor [Q, P]
---@return Tensor absorbed [Q, Q]: the part of their sum that the shared coefficients take up
local function absorbed_by(weighted, root)
  if #root <= MOST_NARROW then return core.group_squares(weighted, root) end
  local absorbed = times(weighted, root):transpose():reshape { -1, #root }
  return absorbed:transpose():matmul(absorbed)
end

---@param products Tensor [groups, Q + 1, Q + 1]
---@param covariance Tensor [Q, Q]
---@return GroupSolution
function likelihood.solve(products, covariance)
  local varying = #covariance
  local shared = varying - 1
  local weighed = weigh(products, covariance)
  local weighted, total, edge = weighed.corners, weighed.corners:sum(1), weighed.edges:sum(1)
  local lower = lenient.cholesky(likelihood.corner(total, shared))
  local root = lower:solve_lower(create.eye(shared)):transpose()
  local shift = root:matmul(root:transpose():matmul(edge:slice(1, 1, shared)))
  local pulls = weighed.edges:slice(2, 1, varying) - times(weighted, shift:pad(1, 0, 1):unsqueeze(2)):squeeze(3)

  local rows, target_squares = table.unpack(products:diagonal():sum(1):slice(1, varying):totable())
  local spare = rows - shared
  local explained = shift:matmul(edge:slice(1, 1, shared) + pulls:sum(1):slice(1, 1, shared))
  local squares = math.max((edge[varying + 1] - explained):item(), target_squares * ROUNDING + TINY)
  local log_determinant = weighed.log_determinants:sum():item()
  return {
    covariance = covariance, squares = squares, spare = spare, shift = shift, root = root,
    deviance = spare * math.log(squares) + log_determinant + 2 * lower:diagonal():log():sum():item(),
    weighted = weighted, total = total, pulls = pulls,
  }
end

---The deviance's derivatives by the amounts of the parts of C. The curvature is Gilmour, Thompson and Cullis's
---average information, which is cheap and never negative.
---@param solved GroupSolution
---@param parts Tensor[] each [Q, Q]
---@return number[] gradient
---@return number[][] curvature
function likelihood.derivatives(solved, parts)
  local pulls, weighted = solved.pulls, solved.weighted
  local root = solved.root:pad(1, 0, 1)
  local expected = solved.total - absorbed_by(weighted, root)
  local observed = pulls:transpose():matmul(pulls) / solved.squares
  local gradient = tree.map(parts, function(part) return ((expected - observed * solved.spare) * part):sum():item() end)

  local moves = reshaping.stack(tree.map(parts, function(part) return pulls:matmul(part) end), 3)
  local answers = weighted:matmul(moves)
  local of_shared = root:transpose():matmul(answers:sum(1))
  local within = moves:reshape({ -1, #parts }):transpose():matmul(answers:reshape { -1, #parts })
  local of_noise = reshaping.stack(tree.map(parts, function(part) return (observed * part):sum() end))
  local information = (within - of_shared:transpose():matmul(of_shared)) / solved.squares
  return gradient, ((information - of_noise * of_noise:unsqueeze(2)) * solved.spare):totable()
end

return likelihood
