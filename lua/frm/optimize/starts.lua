-- Other values of theta than the start: where to begin again, and where to see what the model is like in general.
-- They come from a stream of their own, so a fit gives the same result under every seed.
local core = require "frm.core"
local create = require "frm.tensor.create"
local random = require "frm.tensor.random"
local reshaping = require "frm.tensor.reshaping"
local tree = require "frm.base.tree"

local starts = {}

local SHAKEN, SHAKE = 4, 0.3 -- draws near the start, and how far in shares of each parameter
local COMMON_FACTORS = { 0.1, 10, 1e-2, 1e2, 1e-3, 1e3 } -- which keep the parameters in their order
local TURNED = 0.2 -- the share of draws whose sign changes
local SURVEYED, SCREENED = 32, 256
local INDEPENDENT = 1e-13 -- an eigenvalue of the columns' cosines that rounding cannot make
local UNDERFLOW = 1e-150
local SAME_SUM = 1e-9

---A parameter is most often a place among the inputs, a width, a rate, a power, or its start in other units.
---@param squares Squares
---@param count integer
---@return Tensor draws [count, parameters]
local function wide_draws(squares, count)
  local problem, rng = squares.problem, random.rng(0)
  local shape = { count, problem.size }
  local start = problem.flatten(problem.start)
  local inputs = squares.rows.x:reshape { #squares.rows.x, -1 }
  local function some(values) return values:take(rng:integers({ count * problem.size }, 1, #values)):reshape(shape) end
  local function powers_of_ten(low, high) return 10 ^ rng:uniform(shape, low, high) end
  local ranges = inputs:max(1) - inputs:min(1)
  local widths = some(ranges + ranges:eq(0)) * powers_of_ten(-2, 0.3)
  local signs = rng:bernoulli(shape, TURNED):where(-1, 1)
  local kinds = {
    some(inputs:flatten()), widths * signs, signs / widths, powers_of_ten(-0.7, 0.7) * signs,
    (start + start:eq(0)) * powers_of_ten(-3, 3) * signs, start * powers_of_ten(-0.3, 0.3),
  }
  local chosen = rng:integers(shape, 1, #kinds)
  local draws = kinds[1]
  for kind = 2, #kinds do draws = chosen:eq(kind):where(kinds[kind], draws) end
  return draws
end

---@param squares Squares
---@param count integer
---@return Tensor[] candidates within the bounds
local function candidates(squares, count)
  local problem = squares.problem
  local start = problem.flatten(problem.start)
  local draws = reshaping.concat {
    start + (start + start:eq(0)) * random.rng(0):child("near"):uniform({ SHAKEN, problem.size }, -SHAKE, SHAKE),
    start * core.tensor(COMMON_FACTORS):unsqueeze(2),
    wide_draws(squares, count),
  }
  local found = {}
  for i = 1, count do found[i] = squares:move(draws[i], 0) end
  return found
end

---@param design Tensor
---@return integer rank counting only the columns that are independent beyond doubt
function starts.sure_rank(design)
  local peaks = design:abs():max(1)
  local scaled = peaks:gt(UNDERFLOW):where(design / peaks, 0)
  local values = scaled:transpose():matmul(scaled):eigh()
  return values:gt(values:max() * INDEPENDENT):sum():item()
end

---@class Typical a place where as many parameters as anywhere have effects of their own
---@field rank integer that many
---@field theta? Tensor
---@field design? Tensor

---@param squares Squares
---@param held? { theta: Tensor, free: Tensor, tangent?: Tensor } parameters that are not free keep these values
---@return Typical
function starts.typical(squares, held)
  local best = { rank = 0 }
  local most = held and held.free:sum():item() or squares.problem.size
  for _, theta in ipairs(candidates(squares, SURVEYED)) do
    if held then theta = held.free:where(theta, held.theta) end
    local point = squares:point(theta)
    if point then
      local design = held and point.design * held.free or point.design
      if held and held.tangent then design = design:matmul(held.tangent) end
      local rank = starts.sure_rank(design)
      if rank > best.rank then best = { rank = rank, theta = theta, design = design } end
      if rank == most then break end
    end
  end
  return best
end

---A set of parameters enters linearly if their columns stay the same, to the bit, whichever of them changes. This is
---tried rather than read from the graph, since one tensor may hold parameters of both kinds. A mistake costs only
---time: every step is judged by the model's true error.
---@param squares Squares
---@return Tensor linear 1 for each parameter of such a set
function starts.linear_parameters(squares)
  local size = squares.problem.size
  local linear = create.zeros { size }
  local typical = starts.typical(squares)
  if not typical.theta then return linear end
  local effective = typical.design:abs():max(1):gt(0)
  for position = 1, size do
    local own = create.range(size):eq(position)
    local changed = squares:point(own:where(typical.theta * -1.7 - 0.3, typical.theta))
    local differs = changed and changed.design:eq(typical.design):min(1):eq(0)
    if differs and (differs * (linear + own)):max():item() == 0 then linear = linear + own * effective end
  end
  return linear
end

---@param squares Squares
---@param linear Tensor
---@param count integer
---@return Tensor[] best of many candidates, by their error once the linear parameters are solved for
function starts.promising(squares, linear, count)
  local scored = {}
  for order, candidate in ipairs(candidates(squares, SCREENED)) do
    local theta = squares:settle(candidate, linear)
    local sum = squares:sum(theta)
    if sum < math.huge then table.insert(scored, { theta = theta, sum = sum, order = order }) end
  end
  table.sort(scored, function(a, b) return a.sum < b.sum or (a.sum == b.sum and a.order < b.order) end)
  local distinct = {} -- those with one error lie on one plateau
  for i, entry in ipairs(scored) do
    local is_new = i == 1 or entry.sum > scored[i - 1].sum * (1 + SAME_SUM)
    if is_new and #distinct < count then table.insert(distinct, entry) end
  end
  return tree.map(distinct, function(entry) return entry.theta end)
end

return starts
