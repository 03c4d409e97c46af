-- The metric of many anchors, approximated after Nystrom: it is exact in the span of a few anchors' Jacobians, and
-- has one eigenvalue for all other directions. Its cost grows with the anchors only as their number.
local create = require "frm.tensor.create"
local jacobian = require "frm.risk.jacobian"
local lenient = require "frm.tensor.lenient"

---@class LandmarkMetric: Metric
---@field blocks Jacobian the landmarks'
---@field basis Tensor the Cholesky factor of their Gram matrix, which makes them orthonormal
---@field lower Tensor that of M in those coordinates
---@field rest Tensor M's eigenvalue outside their span

local landmarks = {}

local DIRECTIONS = 256 -- for one output
local LATEST = 1 / 8 -- of the directions
local JITTER = 1e-3 -- of the ridge
local ROUNDING = { f32 = 1e-6, f64 = 1e-13 } -- of the Gram matrix's trace
local GOLDEN = (math.sqrt(5) - 1) / 2

---@param outputs integer
---@return integer count of the anchors that are landmarks
function landmarks.count(outputs)
  return math.ceil(DIRECTIONS * outputs ^ (1 / 3) / outputs)
end

---@param outputs integer
---@param width integer of the Jacobian
---@return number multiplications for each output of each anchor; a spread takes a little less
function landmarks.cost(outputs, width)
  local directions = landmarks.count(outputs) * outputs
  return directions * (width + 1.5 * directions)
end

---One from each equal stretch of the anchors. Their order and places follow no period that the rows may have.
---@param anchors integer
---@param count integer
---@return integer[] positions
local function spread_out(anchors, count)
  local positions = {}
  local function turn(i) return i * GOLDEN % 1 end
  for i = 1, count do
    local before, last = (i - 1) * anchors // count, i * anchors // count
    positions[i] = before + 1 + math.floor(turn(i) * (last - before))
  end
  table.sort(positions, function(a, b) return turn(a) < turn(b) end)
  return positions
end

---@param self { blocks: Jacobian, basis: Tensor }
---@param blocks Jacobian
---@return Tensor coordinates [directions, rows * outputs]
local function project(self, blocks)
  return self.basis:solve_lower(jacobian.gram(self.blocks, blocks))
end

---What the last landmarks add to the others is like what any further row would add, so their pivots give `rest`.
---@param anchoring Anchoring
---@return LandmarkMetric
function landmarks.new(anchoring)
  local problem, blocks = anchoring.problem, anchoring.blocks
  local anchors, outputs = jacobian.measure(blocks)
  local chosen = jacobian.take(blocks, spread_out(anchors, math.min(anchors, landmarks.count(outputs))))
  local ridge = jacobian.own_grams(blocks):trace():mean() * (problem.damping / problem.adapted_size)
  local gram = jacobian.gram(chosen, chosen)
  local identity = create.eye(#gram, gram:dtype())
  local jitter = ridge * JITTER + gram:trace() * ROUNDING[gram:dtype()]
  local basis = lenient.cholesky(gram + identity * jitter)
  local coordinates = project({ blocks = chosen, basis = basis }, blocks)
  local lower = lenient.cholesky(coordinates:matmul(coordinates:transpose()) / anchors + identity * ridge)
  local by_others = (lower:diagonal():square() - basis:diagonal():square() / anchors):maximum(ridge)
  local rest = 1 / (1 / by_others:slice(1, -math.ceil(#gram * LATEST))):mean()
  return { solver = "landmarks", blocks = chosen, basis = basis, lower = lower, rest = rest }
end

---@param self LandmarkMetric
---@param blocks Jacobian
---@return Tensor inside the part of each row's spread from the landmarks' span
---@return Tensor outside
local function parts_of(self, blocks)
  local _, outputs = jacobian.measure(blocks)
  local coordinates = project(self, blocks)
  local half = self.lower:solve_lower(coordinates)
  local outside = jacobian.own_grams(blocks) - jacobian.diagonal_blocks(coordinates, coordinates, outputs)
  if outputs == 1 then outside = outside:maximum(0) end
  return jacobian.diagonal_blocks(half, half, outputs), outside / self.rest
end

---@param self LandmarkMetric
---@param _ Problem
---@param blocks Jacobian
---@return Tensor
function landmarks.spread(self, _, blocks)
  local inside, outside = parts_of(self, blocks)
  return inside + outside
end

---An anchor is itself a part of H, which `rest` leaves out. Sherman and Morrison's formula puts it in.
---@param self LandmarkMetric
---@param blocks Jacobian all the anchors'
---@return Tensor
function landmarks.own_spread(self, blocks)
  local anchors, outputs = jacobian.measure(blocks)
  local inside, outside = parts_of(self, blocks)
  local left = (1 - inside:trace() / (anchors * outputs)):maximum(0):reshape { -1, 1, 1 }
  local share = outside:trace():reshape { -1, 1, 1 } / (anchors * outputs)
  return inside + outside * left:square() / (1 + left * share)
end

---@param self LandmarkMetric
---@param _ Problem
---@param vectors Tensor
---@return Tensor
function landmarks.solve(self, _, vectors)
  local directions = self.basis:solve_lower(jacobian.stacked(self.blocks))
  local coordinates = directions:matmul(vectors:transpose())
  local solved = self.lower:solve_lower(self.lower:solve_lower(coordinates), true)
  return vectors / self.rest + (solved - coordinates / self.rest):transpose():matmul(directions)
end

return landmarks
