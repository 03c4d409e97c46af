-- A scripted model as data: the operations that it applies to one row. Replaying them needs no script,
-- and can only compute.
local check = require "frm.base.check"
local core = require "frm.core"
local model = require "frm.model"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

local graph = {}

---@class GraphNode numbered from 3: 1 is the row, [1, inputs], and 2 all parameters in a vector
---@field op string
---@field inputs? integer[]
---@field attributes? table
---@field values? (number|string)[] a constant's; JSON has no infinities, so those are words
---@field shape? Shape
---@field dtype? Dtype

local WORDS = { inf = math.huge, ["-inf"] = -math.huge, nan = 0 / 0 }
local DEFAULTS = { axis = 1, start = 1, dtype = "f64", first = false, second = false }
local CONSTANT = { op = "string!", values = "table!", shape = "table!", dtype = { "f64", "f32" } }
local OPERATION = { op = "string!", inputs = "table!", attributes = "table!" }

---@param producer core.Producer
---@param inputs integer[]
---@return GraphNode
local function describe(producer, inputs)
  if producer.value then
    local values = tree.map(producer.value:flatten():totable(), function(value)
      return value ~= value and "nan" or math.abs(value) == math.huge and (value > 0 and "inf" or "-inf") or value
    end)
    local dtype = producer.value:dtype()
    return { op = "constant", values = values, shape = producer.value:shape(), dtype = dtype ~= "f64" and dtype or nil }
  end
  if not core.op[producer.op] then check.fail "a model that draws random numbers cannot be saved" end
  for name, default in pairs(DEFAULTS) do
    if producer.attributes[name] == default then producer.attributes[name] = nil end
  end
  return { op = producer.op, inputs = inputs, attributes = producer.attributes }
end

---@param problem Parametric
---@param columns integer
---@return GraphNode[] nodes of which the last is the output
function graph.record(problem, columns)
  return core.trace(function()
    local row, theta = core.input({ 1, columns }, "f64"), core.input({ problem.size }, "f64")
    local nodes, numbers = {}, { [core.producer(row).id] = 1, [core.producer(theta).id] = 2 }
    local function visit(value)
      local producer = core.producer(value)
      if not numbers[producer.id] then
        local inputs = tree.map(producer.inputs, visit)
        nodes[#nodes + 1] = describe(producer, inputs)
        numbers[producer.id] = #nodes + 2
      end
      return numbers[producer.id]
    end
    visit(core.op.variable(problem:model_at(problem:unflatten(theta))(row)))
    return nodes
  end)
end

---@param node GraphNode
---@param values Tensor[] of the nodes before it
---@return Tensor
local function replay(node, values)
  local constant = node.op == "constant"
  check.options(("node %d"):format(#values + 1), node, constant and CONSTANT or OPERATION)
  if constant then
    local numbers = tree.map(node.values, function(value) return WORDS[value] or value end)
    return core.tensor(numbers, node.dtype):reshape(node.shape)
  end
  if not core.op[node.op] then check.fail("%s", check.unknown("operation", node.op, check.sorted_keys(core.op))) end
  local arguments = tree.map(node.inputs, function(number)
    return values[number] or check.fail("node %d uses one that does not come before it", #values + 1)
  end)
  arguments[#arguments + 1] = node.attributes
  return core.op[node.op](table.unpack(arguments))
end

---@param nodes GraphNode[]
---@param theta Tensor
---@return Model
function graph.model(nodes, theta)
  return model.public.model {
    params = { theta = theta },
    forward = function(p, x)
      return trace.public.per_row(function(row)
        local values = { row:unsqueeze(1), p.theta }
        for i, node in ipairs(nodes) do values[i + 2] = replay(node, values) end
        return values[#values]:reshape { 1 }
      end)(x)
    end,
  }
end

return graph
