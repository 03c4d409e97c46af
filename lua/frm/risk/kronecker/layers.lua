-- A model's adapted parameters as layers, with what one backward pass shows of each for every row.
-- These functions need a trace.
local axes = require "frm.tensor.axes"
local core = require "frm.core"
local model = require "frm.model"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"
local uses = require "frm.risk.uses"

local layers = {}

---@class LayerPlan what holds for any rows
---@field kind "product"|"lookup"|"window"|"own" the last for a parameter that is none of the others
---@field weight integer its position among the leaves
---@field bias? integer
---@field height integer a: the weight is a matrix [a, b]; 1 for the kind "own"
---@field width integer b
---@field turned? boolean it is laid out as [b, a]
---@field positions integer
---@field channels integer the length of the inputs that are whitened together: a, or a part of it for a window

---@class TracedLayer: LayerPlan for some rows, each with some directions among its outputs
---@field gradients Tensor the weight's, [rows, directions, a * b]. Unless something reads them, they are never formed
---@field offsets? Tensor the bias's gradients, [rows, directions, b]
---@field uses Use[] with the rows first, and in `slopes` then the directions

local LONGEST_PATCH = 128 -- a longer one is whitened over its channels only

---@param found Uses
---@return integer
local function channels_of(found)
  if found.kind ~= "window" or found.height <= LONGEST_PATCH then return found.height end
  local channels = found[1].inputs:shape()[2]
  for _, use in ipairs(found) do
    if use.inputs:shape()[2] ~= channels then return found.height end
  end
  return channels
end

---A bias before a product has a product for its gradient too, but it is no weight: its "inputs" are those of no row.
---@param gradients Tensor[]
---@param cotangent Tensor
---@param row Tensor[] placeholders
---@return (Uses|false)[]
local function find_weights(gradients, cotangent, row)
  local is_slopes = {}
  local all = tree.map(gradients, function(gradient)
    local found = uses.find(gradient, cotangent)
    if not found or (found.width == 1 and not core.depends(found[1].inputs, row)) then return false end
    is_slopes[uses.slopes_key(found)] = true
    return found
  end)
  return tree.map(all, function(found, i) return not is_slopes[uses.offset_key(gradients[i])] and found end)
end

---@param problem Problem
---@param gradients Tensor[] one row's, by each adapted parameter
---@param cotangent Tensor
---@param row Tensor[] placeholders
---@return TracedLayer[] layers without the axes of rows and directions
local function arrange(problem, gradients, cotangent, row)
  local arranged, others, by_slopes = {}, {}, {}
  for i, found in ipairs(find_weights(gradients, cotangent, row)) do
    local gradient = gradients[i]
    local layer = { weight = problem.adapted[i], gradients = gradient:flatten() }
    if found then
      for _, name in ipairs { "kind", "height", "width", "turned", "positions" } do layer[name] = found[name] end
      layer.channels = channels_of(found)
      layer.uses = axes.join(found)
      if found.kind ~= "lookup" then by_slopes[uses.slopes_key(found)] = layer end
    end
    table.insert(found and arranged or others, layer)
  end
  for _, other in ipairs(others) do
    local owner = by_slopes[uses.offset_key(other.gradients)]
    if owner and not owner.bias then
      owner.bias = other.weight
      owner.offsets = other.gradients
    else
      table.insert(arranged, {
        kind = "own", weight = other.weight, gradients = other.gradients, uses = {},
        height = 1, width = other.gradients:size(), positions = 1, channels = 1,
      })
    end
  end
  return arranged
end

---@alias TensorSlot { holder: table, name: string } where a tensor is kept

---@param arranged TracedLayer[]
---@return TensorSlot[] directed those that depend on the direction
---@return TensorSlot[] undirected
local function slots_of(arranged)
  local directed, undirected = {}, {}
  for _, layer in ipairs(arranged) do
    table.insert(directed, { holder = layer, name = "gradients" })
    if layer.offsets then table.insert(directed, { holder = layer, name = "offsets" }) end
    for _, use in ipairs(layer.uses) do
      table.insert(directed, { holder = use, name = "slopes" })
      table.insert(undirected, { holder = use, name = "inputs" })
    end
  end
  return directed, undirected
end

---@param slots TensorSlot[]
---@param transform fun(values: Tensor[]): Tensor[]
local function replace(slots, transform)
  local values = transform(tree.map(slots, function(slot) return slot.holder[slot.name] end))
  for i, slot in ipairs(slots) do slot.holder[slot.name] = values[i] end
end

---@param rows Tensor
---@return Tensor placeholder for one of them
local function one_of(rows)
  return core.input(axes.part(rows:shape(), 2, rows:rank()), rows:dtype())
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param directions_of fun(output: Tensor): Tensor [rows, directions, outputs]: the sums of outputs to differentiate
---@param rng? Rng for the model
---@return TracedLayer[]
---@return Tensor output
function layers.of(problem, leaves, rows, directions_of, rng)
  local values = { rows.x, rows.y }
  local placeholders = tree.map(values, one_of)
  local bound = axes.join(leaves)
  local variables = tree.map(problem.adapted, function(position)
    bound[position] = core.op.variable(bound[position])
    return bound[position]
  end)
  local single = { x = placeholders[1]:unsqueeze(1), y = rows.y and placeholders[2]:unsqueeze(1) }
  local row_output = model.only_row(problem:output(problem:model_at(bound), single, rng))
  local output = core.map_rows({ row_output }, placeholders, values)[1]
  local cotangent = core.input({ row_output:size() }, row_output:dtype())
  local arranged = arrange(problem, trace.gradients(row_output, cotangent, variables), cotangent, placeholders)

  local directed, undirected = slots_of(arranged)
  local directions = directions_of(output)
  local placeholder = cotangent
  if directions:shape()[2] == 1 then
    directions = directions:squeeze(2)
    replace(directed, function(parts) return tree.map(parts, function(part) return part:unsqueeze(1) end) end)
  else
    placeholder = one_of(directions)
    replace(directed, function(parts) return core.map_rows(parts, { cotangent }, { placeholder }) end)
  end
  replace(axes.join(directed, undirected), function(parts)
    return core.map_rows(parts, axes.join(placeholders, { placeholder }), axes.join(values, { directions }))
  end)
  return arranged, output
end

---@param layer TracedLayer
---@return LayerPlan plan which outlives the trace
function layers.plan(layer)
  return {
    kind = layer.kind, weight = layer.weight, bias = layer.bias, height = layer.height, width = layer.width,
    turned = layer.turned, positions = layer.positions, channels = layer.channels,
  }
end

return layers
