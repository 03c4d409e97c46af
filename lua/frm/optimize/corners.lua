-- The corners of abs, maximum and minimum in a traced graph, rounded off so that Newton's method can cross them.
local core = require "frm.core"
local tree = require "frm.base.tree"

local corners = {}

local SIGNS = { maximum = 1, minimum = -1 }

---The built-in smooth risks use abs and maximum too, but not so that they have corners.
---@param problem Problem
---@param part "score"|"penalty"
---@return boolean
function corners.may_be_in(problem, part)
  if part == "penalty" or not problem.risk.squares then return true end
  return not problem.functional and (problem.loss_name == "l1" or problem.loss_name == "custom")
end

---@param op string
---@param inputs Tensor[]
---@return Tensor? gap which is 0 at the corner; nil for an operation without one
local function gap_of(op, inputs)
  if op == "abs" then return inputs[1] end
  if SIGNS[op] then return inputs[1] - inputs[2] end
end

---Rebuilds the part of a graph that lies between the sources and the value.
---@param value Tensor
---@param sources Tensor[]
---@param replace fun(op: string, inputs: Tensor[], gap: Tensor): Tensor? is asked at each corner
---@return Tensor
local function rebuild(value, sources, replace)
  local rebuilt = {}
  for _, source in ipairs(sources) do rebuilt[core.producer(source).id] = source end
  local function visit(node)
    local producer = core.producer(node)
    if rebuilt[producer.id] then return rebuilt[producer.id] end
    if core.depends(node, sources) then
      local inputs = tree.map(producer.inputs, visit)
      local gap = gap_of(producer.op, inputs)
      local replaced = gap and replace(producer.op, inputs, gap)
      table.insert(inputs, producer.attributes)
      node = replaced or core.op[producer.op](table.unpack(inputs))
    end
    rebuilt[producer.id] = node
    return node
  end
  return visit(value)
end

---@param value Tensor
---@param sources Tensor[] what it is a function of
---@param width Tensor
---@return Tensor rounded the same, with each corner a hyperbola of that width
function corners.round(value, sources, width)
  return rebuild(value, sources, function(op, inputs, gap)
    local distance = (gap:square() + width:square()):sqrt()
    if op == "abs" then return distance end
    local rounded = (inputs[1] + inputs[2] + distance * SIGNS[op]) / 2
    return gap:isfinite():where(rounded, core.op[op](inputs[1], inputs[2])) -- as in a clip at math.huge
  end)
end

---@param value Tensor
---@param sources Tensor[]
---@return Tensor[] distances for each corner, how far from it its operands are on average
function corners.distances(value, sources)
  local distances = {}
  rebuild(value, sources, function(_, _, gap)
    table.insert(distances, gap:isfinite():where(gap:abs(), 0):mean())
  end)
  return distances
end

return corners
