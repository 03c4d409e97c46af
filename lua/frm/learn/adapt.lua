-- Each row's smallest change to the parameters, in the functional metric, that fits it (Eq. 10).
local create = require "frm.tensor.create"
local jacobian = require "frm.learn.jacobian"
local metric = require "frm.learn.metric"
local risk = require "frm.learn.risk"
local spreads = require "frm.learn.spreads"
local weighting = require "frm.learn.weighting"

local adapt = {}

local MOST_STEPS, LEAST_STRIDE = 200, 1e-6

---@alias Adapting { leaves: Tensor[], metric: Metric }

---The change that is right for the model linearized at `changes`, and what it leaves unexplained.
---@param problem Problem
---@param at Adapting
---@param rows { x: Tensor, y: Tensor, changes?: Tensor }
---@return { changes: Tensor, gap: Tensor } proposal [rows, P], and each row's distance from it
local function propose(problem, at, rows)
  local own = rows.changes and problem:unflatten(rows.changes, problem.adapted)
  local output, blocks = risk.linearize(problem, at.leaves, { x = rows.x, y = rows.y }, nil, own)
  local dense, needed = jacobian.dense(blocks), problem:residuals(output, rows.y):unsqueeze(3)
  if own then needed = needed + dense:matmul(rows.changes:unsqueeze(3)) end
  local pull = weighting.solve(risk.weighting(problem, risk.spread_under(problem, at.metric, blocks)), needed)
  local changes = metric.solver(at.metric).solve(at.metric, problem, (dense * pull):sum(2))
  return { changes = changes, gap = (own and changes - rows.changes or changes):norm(2, true) }
end

---@param problem Problem
---@param at Adapting
---@param rows table
---@return { changes: Tensor, gap: Tensor }
local function propose_all(problem, at, rows)
  return spreads.by_parts(problem, "adapt", at, rows, function(fixed, part) return propose(problem, fixed, part) end,
    problem.adapted_size * problem:inspect(rows).outputs)
end

---@param problem Problem
---@param at Adapting
---@param rows Batch
---@return Tensor changes [rows, P], to first order
function adapt.linearized(problem, at, rows)
  return propose_all(problem, at, rows).changes
end

---Repeats the first-order step from where it leads. A row whose step does not bring it nearer to a
---fixed point takes a shorter one.
---@param problem Problem
---@param at Adapting
---@param rows Batch
---@return Tensor changes [rows, P]
---@return Tensor unsettled 1 for each row that did not converge
function adapt.exact(problem, at, rows)
  local dtype = problem.model.dtype
  local changes, stride = create.zeros({ #rows.x, problem.adapted_size }, dtype), create.ones({ #rows.x, 1 }, dtype)
  local aim = propose_all(problem, at, rows)
  local tolerance = aim.gap * (dtype == "f32" and 1e-4 or 1e-11)
  for _ = 1, MOST_STEPS do
    if (aim.gap:gt(tolerance) * stride:gt(LEAST_STRIDE)):max():item() == 0 then break end
    local tried = changes + (aim.changes - changes) * stride
    local fine, next_aim = pcall(propose_all, problem, at, { x = rows.x, y = rows.y, changes = tried })
    local better = fine and next_aim.gap:lt(aim.gap) * next_aim.changes:norm(2, true):gt(0) or stride * 0
    if fine then
      changes = better:where(tried, changes)
      aim = { changes = better:where(next_aim.changes, aim.changes), gap = better:where(next_aim.gap, aim.gap) }
    end
    stride = better:where((stride * 1.5):minimum(1), stride / 2)
  end
  return changes, aim.gap:gt(tolerance * 100):flatten()
end

return adapt
