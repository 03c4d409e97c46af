local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local dataset = require "frm.data.dataset"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

---@class frm.models
local M = {}

local model = { public = M }

---@class Model
---@field params table tensors, in nested tables; another model may stand for its own
---@field forward fun(params: any, x: Tensor, rng?: Rng): Tensor
---@field dtype Dtype
---@field labels? string[]
---@field load fun(self: Model, path: string): Model from frm/storage.lua
---@overload fun(x: Array, rng?: Rng): Tensor
local Model = { __name = "model" }
Model.__index = Model
model.methods = Model

model.as_rows = dataset.as_rows

---@param where string
---@param structure Structure
---@param name? string
function model.require_tensors(where, structure, name)
  if structure.constant ~= nil then
    check.fail("%s: parameter %s is a %s; it must be a number, a list or a tensor", where, name,
      type(structure.constant))
  end
  for i, child in ipairs(structure.children or {}) do
    model.require_tensors(where, child, structure.keys and tostring(structure.keys[i]) or name)
  end
end

---@param structure Structure
---@param dtype Dtype for each model within
local function retype(structure, dtype)
  if structure.model then
    structure.model = setmetatable(check.merge(structure.model, { dtype = dtype }), getmetatable(structure.model))
  end
  for _, child in ipairs(structure.children or {}) do retype(child, dtype) end
end

---A function with parameters. `forward` maps x [rows, inputs] to [rows, outputs], and must treat
---each row on its own. It gets a random stream while it is being trained, and nil otherwise.
---
---    frm.model {
---      params = { slope = 2, offset = 1 },
---      forward = function(p, x) return p.slope * x + p.offset end,
---    } { { 10 }, { 20 } }
---@param definition { params: table, forward: function, dtype?: Dtype, labels?: string[] }
---@return Model
function M.model(definition)
  local self = check.options("frm.model", definition,
    { params = "table!", forward = "function!", dtype = { "f64", "f32" }, labels = "table" })
  local leaves, structure = tree.flatten(self.params)
  model.require_tensors("frm.model", structure)
  for _, leaf in ipairs(leaves) do self.dtype = self.dtype or (leaf:dtype() == "f32" and "f32" or nil) end
  self.dtype = self.dtype or "f64"
  retype(structure, self.dtype)
  self.params = tree.build(structure, tree.map(leaves, function(leaf) return leaf:astype(self.dtype) end))
  return setmetatable(self, Model --[[@as table]])
end

---@param transform fun(x: Tensor, rng?: Rng): Tensor
---@return Model layer without parameters
function model.fixed(transform)
  return M.model { params = {}, forward = function(_, x, rng) return transform(x, rng) end }
end

---The model `intercept + x slopes`, starting from zero.
---
---    frm.fit(frm.linear(2), frm.dataset { x = { { 1, 0 }, { 0, 1 }, { 1, 1 } }, y = { 1, 2, 4 } })
---@param inputs integer
---@param outputs? integer
---@return Model
function M.linear(inputs, outputs)
  check.value("frm.linear", "the number of inputs", inputs, "count!")
  return M.model {
    params = { intercept = create.zeros { outputs or 1 }, slopes = create.zeros { inputs, outputs or 1 } },
    forward = function(p, x) return x:matmul(p.slopes) + p.intercept end,
  }
end

---@param where string
---@param value any
---@return Model
function model.check(where, value)
  if tree.is_model(value) then return value end
  local own = type(value) == "table" and value or {}
  check.fail("%s: expected a model from frm.model, not a %s%s", where, own.__name or type(value),
    own.encoder and "; give its .encoder" or own.model and "; give its .model" or own.h and not own.f
      and "; give its .h"
    or own.h and "; only frm.fit, frm.fitter and frm.training take { h, f }, so chain them with frm.nn.sequential"
      or "")
  return value
end

Model.__call = core.entry(function(self, x, rng)
  -- Traced inputs keep their type: least squares runs even f32 models in f64.
  local own_type = not core.is_traced(x) and next(self.params) ~= nil and self.dtype or nil
  local output = self.forward(self.params, model.as_rows(x, own_type), rng)
  if not core.is_tensor(output) then
    local source = type(self.forward) == "function" and debug.getinfo(self.forward, "S")
    check.fail("the model's forward%s returned %s, not a tensor",
      source and (" (%s:%d)"):format(source.short_src, source.linedefined) or "", type(output))
  end
  return output
end)

---@param own Model
---@param values table
---@param replace fun(leaf: Tensor, value: Tensor, name: string): Tensor
---@return Tensor[] leaves the model's, with those that `values` names replaced
---@return Structure
---@return integer[] positions of the replaced ones
local function override(own, values, replace)
  local leaves, structure, names = tree.flatten(own.params)
  local given, _, given_names = tree.flatten(values)
  local positions = tree.map(given_names, function(name, i)
    local position = check.position("parameter", names, name)
    leaves[position] = replace(leaves[position], given[i]:astype(own.dtype), name)
    return position
  end)
  return leaves, structure, positions
end

---A copy of the model with some parameters changed.
---
---    frm.linear(1):with { intercept = { 5 } } { { 0 } }
---@param values table
---@return Model
function Model:with(values)
  local leaves, structure = override(model.check("with", self), values, function(leaf, value, name)
    if value:size() ~= leaf:size() then
      check.fail("parameter %s has shape %s, not %s", name, text.shape(leaf:shape()), text.shape(value:shape()))
    end
    return value:reshape(leaf:shape())
  end)
  return tree.build({ model = self, children = { structure } }, leaves)
end

---@param output Tensor what a model gave for a single row
---@return Tensor row without its axis of rows
function model.only_row(output)
  if output:shape()[1] ~= 1 then
    check.fail("the model must return one row for each row of x, but gave shape %s for a single row",
      text.shape(output:shape()))
  end
  return output:squeeze(1)
end

---The model's output when each row has its own parameters, of shape [rows, parameter's shape].
---Parameters left out are shared.
---
---    frm.linear(1):per_row({ { 1 }, { 1 } }, { intercept = { { 10 }, { 20 } } })
---@param x Array
---@param values table
---@return Tensor
function Model:per_row(x, values)
  x = model.as_rows(x, model.check("per_row", self).dtype)
  local leaves, structure, positions = override(self, values, function(leaf, value, name)
    local expected = axes.join({ #x }, leaf:shape())
    if value:rank() == 0 or #value ~= #x or value:size() ~= #x * leaf:size() then
      check.fail("per-row parameter %s has shape %s, not %s", name, text.shape(value:shape()), text.shape(expected))
    end
    return value:reshape(expected)
  end)
  return trace.public.per_row(function(row, own)
    local bound = axes.join(leaves)
    for i, position in ipairs(positions) do bound[position] = own[i] end
    return model.only_row(tree.build({ model = self, children = { structure } }, bound)(row:unsqueeze(1)))
  end)(x, tree.map(positions, function(position) return leaves[position] end))
end

---@param where string
---@param subject Model
---@param ... function|false each gets the parameters, and returns those that it changes
---@return Model
function model.project(where, subject, ...)
  for _, project in ipairs { ... } do
    if project then
      local projected = project(subject.params)
      check.value(where, "what project returns", projected, "table!")
      subject = subject:with(projected)
    end
  end
  return subject
end

---The number of values in all of the model's parameters together.
---
---    frm.linear(3):size()
---@return integer
function Model:size()
  local size = 0
  for _, leaf in ipairs((tree.flatten(self.params))) do size = size + leaf:size() end
  return size
end

---The name of one value among all of the model's parameters, which are counted in the order of their names.
---A model's `labels`, if it has them, are the names.
---
---    frm.linear(3):label(2)
---@param position integer from 1 to model:size()
---@return string label such as "slope" or "weight[3]"
function Model:label(position)
  check.value("label", "the position", position, "count!")
  local leaves, _, names = tree.flatten(self.params)
  local within = position
  for i, leaf in ipairs(leaves) do
    if within <= leaf:size() then
      if self.labels then return core.printable(tostring(self.labels[position])) end
      return leaf:size() > 1 and ("%s[%d]"):format(names[i], within) or names[i]
    end
    within = within - leaf:size()
  end
  return check.fail("label: the model has %s, so there is none at position %d",
    text.count(self:size(), "parameter value"), position)
end

---@return string table one line for each parameter
function Model:describe_parameters()
  local leaves, _, names = tree.flatten(self.params)
  return text.table(tree.map(leaves, function(leaf, i)
    local values = leaf:size() <= 6 and not core.is_traced(leaf)
      and tree.map(leaf:flatten():totable(), function(value) return text.number(value, 9) end)
    return { "", names[i], values and table.concat(values, "  ") or text.shape(leaf:shape()) }
  end), "lll")
end

---@return string
function Model:__tostring()
  return ("model, %s\n%s"):format(self.dtype, self:describe_parameters())
end

return model
