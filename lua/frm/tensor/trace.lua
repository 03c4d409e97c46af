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

-- Remembered, because turning a number into text is slow.
local PLACES = setmetatable({}, { __index = function(known, i) return rawset(known, i, "#" .. i)[i] end })
local COUNTS = setmetatable({}, { __index = function(known, i) return rawset(known, i, tostring(i))[i] end })

---@param ... any
---@return table packed with its length as text, which flattening leaves alone
local function pack(...)
  local packed = { count = COUNTS[select("#", ...)] }
  for i = 1, select("#", ...) do packed[PLACES[i]] = select(i, ...) end
  return packed
end

---@param packed table
---@return any ...
local function unpack(packed)
  local values, count = {}, math.tointeger(tonumber(packed.count))
  for i = 1, count do values[i] = packed[PLACES[i]] end
  return table.unpack(values, 1, count)
end

---@param fn function
---@param arguments Structure
---@param leaves Tensor[]
---@return { program: core.Program, arguments: Structure, shapes: string, results: Structure }
local function traced(fn, arguments, leaves)
  return core.trace(function()
    local inputs = tree.map(leaves, trace.input)
    local outputs, results = tree.flatten(pack(fn(unpack(tree.build(arguments, inputs)))))
    return {
      program = core.compile(inputs, outputs), arguments = arguments, shapes = core.signature(leaves),
      results = results,
    }
  end)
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
  local cache, cached, calls, latest = {}, 0, 0, nil
  return function(...)
    if core.tracing() then return fn(...) end
    local packed, leaves, entry = pack(...), {}, latest
    if not (entry and tree.match(entry.arguments, packed, leaves) and core.signature(leaves) == entry.shapes) then
      local structure
      leaves, structure = tree.flatten(packed)
      local key = tree.signature(structure) .. core.signature(leaves)
      entry = cache[key]
      if not entry then
        entry = traced(fn, structure, leaves)
        if cached == MOST_PROGRAMS then cache, cached = {}, 0 end
        cache[key], cached = entry, cached + 1
      end
    end
    calls, latest = calls + 1, entry
    return unpack(tree.build(entry.results, entry.program:run(leaves, calls - 1)))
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
  local gradients = core.gradients(output, core.tensor(cotangent, output:dtype()):reshape(output:shape()), variables)
  return tree.map(variables, function(variable, i)
    return gradients[i] or create.zeros(variable:shape(), variable:dtype())
  end)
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
    return output, tree.build(structure, trace.gradients(output, 1, variables))
  end)
end

---The gradient of fn by its first argument, which may be a table of tensors. Nest it for any order.
---
---    frm.grad(frm.grad(frm.sin))(1)
---@param fn function
---@return fun(at: any, ...): any
function M.grad(fn)
  local both = M.value_and_grad(fn)
  return function(...) return (select(2, both(...))) end
end

---The Jacobian of fn by its first argument, of shape [result's shape, argument's shape].
---
---    frm.jacobian(frm.cumsum) { 1, 2, 3 }
---@param fn function
---@return fun(at: any, ...): any
function M.jacobian(fn)
  return differentiate("jacobian", fn, function(output, variables, structure)
    return tree.build(structure, tree.map(trace.jacobians(output, variables), function(jacobian, i)
      return jacobian:reshape(axes.join(output:shape(), variables[i]:shape()))
    end))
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
    local outputs, results = tree.flatten(pack(fn(unpack(tree.build(structure, placeholders)))))
    return unpack(tree.build(results, core.map_rows(outputs, placeholders, leaves)))
  end)
  return function(...) return mapped(pack(...)) end
end

return trace
