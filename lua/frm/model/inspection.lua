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
    return core.producer(producer.inputs[1]).op ~= "max" and core.depends(node, leaves) -- softmax's shift is harmless
  end)
end

---@param value Tensor
---@return boolean
local function holds_draw(value)
  return any_node(value, function(_, producer) return producer.op == "uniform" or producer.op == "normal" end)
end

---@param problem Problem
---@param rows Batch
---@return Facts
function inspection.facts(problem, rows)
  return core.trace(function()
    local leaves = tree.map(problem.start, trace.input)
    local subject = problem:model_at(leaves)
    local traced = { x = trace.input(rows.x), y = rows.y and trace.input(rows.y) }
    local output = problem:output(subject, traced)
    local facts = {
      linear = true, unused = {}, outputs = output:size() // #rows.x,
      shape = axes.part(output:shape(), 2, output:rank()), semi_gradient = hides_dependence(output, leaves),
    }
    -- Equal nodes merge, unless the model makes a new constant at each call: then only a draw tells.
    local trained = problem:output(subject, traced, random.rng(0))
    facts.random = holds_draw(trained)
      or core.depends(output, { problem:output(subject, traced) }) and not core.depends(output, { trained })
    for i, gradient in ipairs(core.gradients(output, trace.input(output), leaves)) do
      facts.linear = facts.linear and not (gradient and core.depends(gradient, leaves))
      if not gradient then table.insert(facts.unused, problem.names[i]) end
    end
    return facts
  end)
end

---A model has per-row Jacobians only if it treats rows separately. That is tried on a few rows,
---with the parameters shaken so that zeros hide nothing.
---@param problem Problem
---@param rows Batch
---@return boolean ever
---@return boolean when_predicting that is, without a random stream
function inspection.mixes_rows(problem, rows)
  local rng, positions = random.rng(0), create.linspace(1, #rows.x, math.min(#rows.x, ROWS_TO_PROBE)):floor()
  local shaken = problem:model_at(tree.map(problem.start, function(leaf)
    return leaf + rng:normal(leaf:shape(), 0, 1e-3, leaf:dtype()) * (leaf:abs() + leaf:eq(0))
  end))
  local some = { x = rows.x:take(positions), y = rows.y:take(positions) }
  local fits, together, apart = errors.attempt(function()
    return problem:output(shaken, some), trace.public.per_row(function(x, y)
      return model.only_row(problem:output(shaken, { x = x:unsqueeze(1), y = y:unsqueeze(1) }))
    end)(some.x, some.y)
  end)
  fits = fits and text.shape(together:shape()) == text.shape(apart:shape())
  if fits then
    local gap = (together - apart):abs()
    local scale = together:isfinite():where(together:abs(), 0):max()
    fits = gap:gt(scale * (problem.model.dtype == "f32" and 1e-4 or 1e-9)):sum():item() == 0
  end
  local when_predicting = not fits
  if fits and #some.x > 1 and problem:inspect(rows).random then
    -- Under the same draws, change all rows but the first.
    local first = problem:output(shaken, some, random.rng(0))[1]
    local among_copies = problem:output(shaken, chunks.take(some, create.ones { #some.x }), random.rng(0))[1]
    fits = (first - among_copies):abs():gt(first:abs():max() * 1e-4):sum():item() == 0
  end
  return not fits, when_predicting
end

return inspection
