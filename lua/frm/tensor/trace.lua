-- Transforms of Lua functions. Each calls the function once on traced tensors, which record a graph.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@class frm.transforms
local M = {}

local trace = { public = M }

-- More shapes than this and a compiled function forgets them all, rather than grow for ever.
local MOST_PROGRAMS = 16

---@param like Tensor
---@return Tensor
function trace.input(like)
  return core.input(like:shape(), like:dtype())
end

---Turning a number into text is slow, so each is turned once.
---@param prefix string
---@return table<integer, string>
local function remembered_texts(prefix)
  return setmetatable({}, {
    __index = function(known, number)
      known[number] = prefix .. number
      return known[number]
    end,
  })
end

local PLACES = remembered_texts "#"
local COUNTS = remembered_texts ""

---Flattening would take a list of numbers for one tensor, and a count for another. So keys and count are text.
---@param ... any
---@return table packed
local function pack(...)
  local count = select("#", ...)
  local packed = { count = COUNTS[count] }
  for i = 1, count do packed[PLACES[i]] = select(i, ...) end
  return packed
end

---@param packed table
---@return any ...
local function unpack(packed)
  local count = math.tointeger(tonumber(packed.count))
  local values = {}
  for i = 1, count do values[i] = packed[PLACES[i]] end
  return table.unpack(values, 1, count)
end

---@param fn function
---@param arguments Structure of its packed arguments
---@param inputs Tensor[] their leaves
---@return Tensor[] outputs the leaves of its packed results
---@return Structure results
local function call_on_leaves(fn, arguments, inputs)
  local packed = tree.build(arguments, inputs)
  local outputs, results = tree.flatten(pack(fn(unpack(packed))))
  return outputs, results
end

---@class CompiledCall a function's program for one kind of arguments
---@field program core.Program
---@field arguments Structure
---@field shapes string the signature of the arguments' leaves
---@field results Structure

---@param fn function
---@param arguments Structure
---@param leaves Tensor[]
---@return CompiledCall
local function compile_call(fn, arguments, leaves)
  return core.trace(function()
    local inputs = tree.map(leaves, trace.input)
    local outputs, results = call_on_leaves(fn, arguments, inputs)
    return {
      program = core.compile(inputs, outputs),
      arguments = arguments,
      shapes = core.signature(leaves),
      results = results,
    }
  end)
end

---@param fn function
---@return fun(arguments: Structure, leaves: Tensor[]): CompiledCall find which compiles each kind of call once
local function call_cache(fn)
  local by_signature = {}
  local count = 0
  return function(arguments, leaves)
    local signature = tree.signature(arguments) .. core.signature(leaves)
    if by_signature[signature] then return by_signature[signature] end
    local call = compile_call(fn, arguments, leaves)
    if count == MOST_PROGRAMS then
      by_signature = {}
      count = 0
    end
    by_signature[signature] = call
    count = count + 1
    return call
  end
end

---A function of tensors that runs in C. It is traced once for each set of shapes, so values that
---it captures are frozen: pass whatever changes, models included, as arguments.
---
---    frm.compile(function(x) return frm.exp(-x * x):sum() end) { 0, 1, 2 }
---@generic F: function
---@param fn F
---@return F
function M.compile(fn)
  check.value("compile", "its argument", fn, "function!")
  local find_call = call_cache(fn)
  local latest ---@type CompiledCall?
  local runs = 0 -- each run draws its own random numbers
  return function(...)
    if core.tracing() then return fn(...) end
    local packed = pack(...)
    local leaves = {}
    local call = latest
    local like_latest = call and tree.match(call.arguments, packed, leaves) and core.signature(leaves) == call.shapes
    if not like_latest then
      local arguments
      leaves, arguments = tree.flatten(packed)
      call = find_call(arguments, leaves)
      latest = call
    end
    ---@cast call CompiledCall
    runs = runs + 1
    local outputs = call.program:run(leaves, runs - 1)
    return unpack(tree.build(call.results, outputs))
  end
end

---Runs a function that needs a trace: in the current one, or in one of its own.
---@generic F: function
---@param fn F
---@return F
function trace.staged(fn)
  return function(first, ...)
    local rest = table.pack(...)
    return M.compile(function(x) return fn(x, table.unpack(rest, 1, rest.n)) end)(first)
  end
end

---@param leaves Tensor[]
---@return Tensor[] variables to differentiate by
function trace.variables(leaves)
  return tree.map(leaves, function(leaf) return core.op.variable(leaf) end)
end

---@param output Tensor
---@param cotangent Array
---@param variables Tensor[]
---@return Tensor[] gradients zero for a variable that the output ignores
function trace.gradients(output, cotangent, variables)
  local seed = core.tensor(cotangent, output:dtype()):reshape(output:shape())
  local gradients = core.gradients(output, seed, variables)
  return tree.map(variables, function(variable, i)
    return gradients[i] or create.zeros(variable:shape(), variable:dtype())
  end)
end

---A gradient is linear in its cotangent, so its derivative by this one is forward mode. The value does not matter,
---but for the slopes at an edge of a domain that cannot be known: a cotangent of 0 would hide those.
---@param shape Shape
---@param dtype Dtype
---@return Tensor probe a cotangent to differentiate by
function trace.probe(shape, dtype)
  return core.op.variable(create.ones(shape, dtype))
end

---@param output Tensor
---@param variables Tensor[]
---@return Tensor[] jacobians [output's size, variable's shape] for each variable
function trace.jacobians(output, variables)
  if output:size() == 1 then
    return tree.map(trace.gradients(output, 1, variables), function(gradient) return gradient:unsqueeze(1) end)
  end
  local cotangent = core.input({ output:size() }, output:dtype())
  local basis = create.eye(output:size(), output:dtype())
  return core.map_rows(trace.gradients(output, cotangent, variables), { cotangent }, { basis })
end

---In the chain rule 0 cancels an infinity or a NaN, so a value that is not finite could come with derivatives that
---look fine, as 0 * sqrt(-1) does. Their zeros become NaN.
---@param output Tensor
---@param derivatives Tensor[] for each variable, with the output's elements first
---@return Tensor[] derivatives [output's size, variable's size]
local function expose_nonfinite(output, derivatives)
  local count = output:size()
  local matrices = tree.map(derivatives, function(derivative)
    return derivative:reshape { count, derivative:size() // math.max(count, 1) }
  end)
  local hidden = output:reshape({ count, 1 }):isfinite():eq(0)
  for _, matrix in ipairs(matrices) do hidden = hidden * matrix:sum(2, true):isfinite() end
  return tree.map(matrices, function(matrix)
    local in_place_of_zero = hidden:astype(matrix:dtype()):where(0 / 0, 0)
    return matrix - matrix:eq(0):where(in_place_of_zero, 0)
  end)
end

---@param where string
---@param fn function
---@param finish fun(output: Tensor, variables: Tensor[], structure: Structure): ...
---@return function
local function differentiate(where, fn, finish)
  check.value(where, "its argument", fn, "function!")
  return trace.staged(function(at, ...)
    local leaves, structure = tree.flatten(at)
    if #leaves == 0 then check.fail("%s: the first argument holds no tensor to differentiate by", where) end
    local variables = trace.variables(leaves)
    local output = fn(tree.build(structure, variables), ...)
    check.value(where, "the function's result", output, "array!")
    return finish(core.tensor(output), variables, structure)
  end)
end

---A function that gives fn's value, a single number, and its gradient by the first argument.
---
---    frm.value_and_grad(function(p) return p.a * p.b end) { a = 2, b = 5 }
---@param fn function
---@return fun(at: any, ...): Tensor, any
function M.value_and_grad(fn)
  return differentiate("grad", fn, function(output, variables, structure)
    if output:size() ~= 1 then
      check.fail("grad: the function returned shape %s, not a single number; sum it, or use frm.jacobian",
        text.shape(output:shape()))
    end
    local gradients = expose_nonfinite(output, trace.gradients(output, 1, variables))
    for i, variable in ipairs(variables) do gradients[i] = gradients[i]:reshape(variable:shape()) end
    return output, tree.build(structure, gradients)
  end)
end

---The gradient of fn by its first argument, which may be a table of tensors. Nest it for any order.
---
---    frm.grad(frm.grad(frm.sin))(1)
---@param fn function
---@return fun(at: any, ...): any
function M.grad(fn)
  local both = M.value_and_grad(fn)
  return function(...)
    local _, gradient = both(...)
    return gradient
  end
end

---The Jacobian of fn by its first argument, of shape [result's shape, argument's shape].
---
---    frm.jacobian(frm.cumsum) { 1, 2, 3 }
---@param fn function
---@return fun(at: any, ...): any
function M.jacobian(fn)
  return differentiate("jacobian", fn, function(output, variables, structure)
    local jacobians = expose_nonfinite(output, trace.jacobians(output, variables))
    for i, variable in ipairs(variables) do
      jacobians[i] = jacobians[i]:reshape(axes.join(output:shape(), variable:shape()))
    end
    return tree.build(structure, jacobians)
  end)
end

---The second derivatives of fn by its first argument, a tensor.
---
---    frm.hessian(function(v) return (1 - v[1]) ^ 2 + 100 * (v[2] - v[1] ^ 2) ^ 2 end) { 1, 1 }
---@param fn function
---@return fun(at: Array, ...): Tensor
function M.hessian(fn)
  return M.jacobian(M.grad(fn))
end

---Applies fn to each row of its arguments, all at once. What fn captures is shared by the rows.
---
---    frm.per_row(frm.grad(frm.norm)) { { 3, 4 }, { 1, 0 } }
---@generic F: function
---@param fn F
---@return F
function M.per_row(fn)
  check.value("per_row", "its argument", fn, "function!")
  local mapped = trace.staged(function(arguments)
    local leaves, structure = tree.flatten(arguments)
    local placeholders = tree.map(leaves, function(leaf)
      if leaf:rank() == 0 then check.fail "per_row: every argument needs an axis of rows" end
      return core.input(axes.part(leaf:shape(), 2, leaf:rank()), leaf:dtype())
    end)
    local outputs, results = call_on_leaves(fn, structure, placeholders)
    return unpack(tree.build(results, core.map_rows(outputs, placeholders, leaves)))
  end)
  return function(...) return mapped(pack(...)) end
end

return trace
