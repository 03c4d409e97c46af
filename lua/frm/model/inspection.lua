-- What a model is like, read from its graph or found by trying it on a few rows.
local axes = require "frm.tensor.axes"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local model = require "frm.model"
local random = require "frm.tensor.random"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

local inspection = {}

local ROWS_TO_PROBE = 7
local SHAKE = 1e-3 -- of each parameter's size
local ROUNDING = { f32 = 1e-4, f64 = 1e-9 } -- of the largest output

---@class Facts what the model's graph shows
---@field linear boolean its Jacobian does not depend on its parameters
---@field random boolean it acts differently while training
---@field semi_gradient boolean stop_gradient hides part of its dependence on the parameters
---@field shape Shape of one row's output
---@field unused string[] parameters that the output ignores
---@field outputs integer for each row

---@param value Tensor
---@param test fun(node: Tensor, producer: table): boolean
---@param seen? table<integer, boolean>
---@return boolean found in the graph that makes the value
local function any_node(value, test, seen)
  local producer = core.producer(value)
  seen = seen or {}
  if seen[producer.id] then return false end
  seen[producer.id] = true
  if test(value, producer) then return true end
  for _, input in ipairs(producer.inputs) do
    if any_node(input, test, seen) then return true end
  end
  return false
end

---@param value Tensor
---@param leaves Tensor[]
---@return boolean
local function hides_dependence(value, leaves)
  return any_node(value, function(node, producer)
    if producer.op ~= "stop_gradient" then return false end
    local is_softmax_shift = core.producer(producer.inputs[1]).op == "max"
    return not is_softmax_shift and core.depends(node, leaves)
  end)
end

---Equal nodes merge, unless the model makes a new constant at each call: then only a draw tells.
---@param subject Parametric
---@param traced Model
---@param rows Batch
---@param output Tensor without a random stream
---@return boolean
local function trains_differently(subject, traced, rows, output)
  local trained = subject:output(traced, rows, random.rng(0))
  local draws = any_node(trained, function(_, producer) return producer.op == "uniform" or producer.op == "normal" end)
  if draws then return true end
  local calls_merge = core.depends(output, { subject:output(traced, rows) })
  return calls_merge and not core.depends(output, { trained })
end

---@param subject Parametric
---@param rows Batch
---@return Facts
function inspection.facts(subject, rows)
  return core.trace(function()
    local leaves = tree.map(subject.start, trace.input)
    local traced = subject:model_at(leaves)
    local inputs = { x = trace.input(rows.x), y = rows.y and trace.input(rows.y) }
    local output = subject:output(traced, inputs)
    local facts = {
      linear = true,
      unused = {},
      outputs = output:size() // #rows.x,
      shape = axes.part(output:shape(), 2, output:rank()),
      semi_gradient = hides_dependence(output, leaves),
      random = trains_differently(subject, traced, inputs, output),
    }
    for i, gradient in ipairs(core.gradients(output, trace.input(output), leaves)) do
      if not gradient then
        table.insert(facts.unused, subject.names[i])
      elseif core.depends(gradient, leaves) then
        facts.linear = false
      end
    end
    return facts
  end)
end

---@param subject Parametric
---@param shaken Model
---@param some Batch
---@return boolean same the outputs are the same whether the rows are given together or one by one
local function same_apart(subject, shaken, some)
  local function one_by_one(x, y)
    return model.only_row(subject:output(shaken, { x = x:unsqueeze(1), y = y:unsqueeze(1) }))
  end
  local fine, together, apart = errors.attempt(function()
    return subject:output(shaken, some), trace.public.per_row(one_by_one)(some.x, some.y)
  end)
  if not fine or text.shape(together:shape()) ~= text.shape(apart:shape()) then return false end
  local largest = together:isfinite():where(together:abs(), 0):max()
  return (together - apart):abs():gt(largest * ROUNDING[subject.model.dtype]):sum():item() == 0
end

---@param subject Parametric
---@param shaken Model
---@param some Batch
---@return boolean same under the same draws, the first row's output stays when all other rows change
local function same_among_copies(subject, shaken, some)
  local copies = chunks.take(some, create.ones { #some.x })
  local first = subject:output(shaken, some, random.rng(0))[1]
  local among_copies = subject:output(shaken, copies, random.rng(0))[1]
  return (first - among_copies):abs():gt(first:abs():max() * ROUNDING.f32):sum():item() == 0
end

---A model has per-row Jacobians only if it treats rows separately. That is tried on a few rows,
---with the parameters shaken so that zeros hide nothing.
---@param subject Parametric
---@param rows Batch
---@return boolean ever
---@return boolean when_predicting that is, without a random stream
function inspection.mixes_rows(subject, rows)
  local rng = random.rng(0)
  local shaken = subject:model_at(tree.map(subject.start, function(leaf)
    return leaf + rng:normal(leaf:shape(), 0, SHAKE, leaf:dtype()) * (leaf:abs() + leaf:eq(0))
  end))
  local positions = create.linspace(1, #rows.x, math.min(#rows.x, ROWS_TO_PROBE)):floor()
  local some = { x = rows.x:take(positions), y = rows.y:take(positions) }
  if not same_apart(subject, shaken, some) then return true, true end
  local may_mix_in_training = #some.x > 1 and subject:inspect(rows).random
  return may_mix_in_training and not same_among_copies(subject, shaken, some), false
end

return inspection
