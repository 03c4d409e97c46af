-- Models: functions with named parameters. They never change; each method gives a new one.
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
---@field load fun(self: Model, path: string, options?: table): Model from model/storage.lua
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
  if not structure.children then return end
  for i, child in ipairs(structure.children) do
    local child_name = structure.keys and tostring(structure.keys[i]) or name
    model.require_tensors(where, child, child_name)
  end
end

---@param structure Structure
---@param dtype Dtype for each model within
local function retype(structure, dtype)
  if structure.model then
    structure.model = setmetatable(check.merge(structure.model, { dtype = dtype }), getmetatable(structure.model))
  end
  if not structure.children then return end
  for _, child in ipairs(structure.children) do retype(child, dtype) end
end

---@param leaves Tensor[]
---@return Dtype
local function narrowest_dtype(leaves)
  for _, leaf in ipairs(leaves) do
    if leaf:dtype() == "f32" then return "f32" end
  end
  return "f64"
end

local DEFINITION = { params = "table!", forward = "function!", dtype = { "f64", "f32" }, labels = "table" }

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
  local self = check.options("frm.model", definition, DEFINITION)
  local leaves, structure = tree.flatten(self.params)
  model.require_tensors("frm.model", structure)
  self.dtype = self.dtype or narrowest_dtype(leaves)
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
  outputs = outputs or 1
  return M.model {
    params = { intercept = create.zeros { outputs }, slopes = create.zeros { inputs, outputs } },
    forward = function(p, x) return x:matmul(p.slopes) + p.intercept end,
  }
end

---@param value table which was given in place of a model
---@return string advice if it holds one
local function where_the_model_is(value)
  if value.encoder then return "; give its .encoder" end
  if value.model then return "; give its .model" end
  if value.h and value.f then
    return "; only frm.fit, frm.fitter and frm.training take { h, f }, so chain them with frm.nn.sequential"
  end
  if value.h then return "; give its .h" end
  return ""
end

---@param where string
---@param value any
---@return Model
function model.check(where, value)
  if tree.is_model(value) then return value end
  local fields = type(value) == "table" and value or {}
  check.fail("%s: expected a model from frm.model, not a %s%s", where, fields.__name or type(value),
    where_the_model_is(fields))
  return value
end

---@param forward any
---@return string place such as " (line.lua:3)", if it is known
local function place_of(forward)
  if type(forward) ~= "function" then return "" end
  local source = debug.getinfo(forward, "S")
  return (" (%s:%d)"):format(source.short_src, source.linedefined)
end

Model.__call = core.entry(function(self, x, rng)
  -- Traced inputs keep their type: least squares runs even f32 models in f64.
  local keeps_type = core.is_traced(x) or next(self.params) == nil
  local rows = keeps_type and model.as_rows(x) or model.as_rows(x, self.dtype)
  local output = self.forward(self.params, rows, rng)
  if not core.is_tensor(output) then
    check.fail("the model's forward%s returned %s, not a tensor", place_of(self.forward), type(output))
  end
  return output
end)

---@param subject Model
---@param values table
---@param replace fun(leaf: Tensor, value: Tensor, name: string): Tensor
---@return Tensor[] leaves the model's, with those that `values` names replaced
---@return Structure structure that builds a model from them
---@return integer[] positions of the replaced ones
local function override(subject, values, replace)
  local leaves, structure, names = tree.flatten(subject)
  local given, _, given_names = tree.flatten(values)
  local positions = {}
  for i, name in ipairs(given_names) do
    local position = check.position("parameter", names, name)
    leaves[position] = replace(leaves[position], given[i]:astype(subject.dtype), name)
    positions[i] = position
  end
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
  return tree.build(structure, leaves)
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
    local has_one_for_each_row = value:rank() > 0 and #value == #x and value:size() == #x * leaf:size()
    if not has_one_for_each_row then
      check.fail("per-row parameter %s has shape %s, not %s", name, text.shape(value:shape()), text.shape(expected))
    end
    return value:reshape(expected)
  end)
  local function output_of_row(row, row_values)
    local row_leaves = axes.join(leaves)
    for i, position in ipairs(positions) do row_leaves[position] = row_values[i] end
    local row_model = tree.build(structure, row_leaves)
    return model.only_row(row_model(row:unsqueeze(1)))
  end
  local varying = tree.map(positions, function(position) return leaves[position] end)
  return trace.public.per_row(output_of_row)(x, varying)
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
  if position > self:size() then
    check.fail("label: the model has %s, so there is none at position %d", text.count(self:size(), "parameter value"),
      position)
  end
  if self.labels then return core.printable(tostring(self.labels[position])) end
  local leaves, _, names = tree.flatten(self.params)
  local leaf = 1
  while position > leaves[leaf]:size() do
    position = position - leaves[leaf]:size()
    leaf = leaf + 1
  end
  if leaves[leaf]:size() == 1 then return names[leaf] end
  return ("%s[%d]"):format(names[leaf], position)
end

local MOST_SHOWN_VALUES = 6
local SHOWN_DIGITS = 9

---@param leaf Tensor
---@return string values if they are few and known, and else the shape
local function describe_leaf(leaf)
  if leaf:size() > MOST_SHOWN_VALUES or core.is_traced(leaf) then return text.shape(leaf:shape()) end
  local values = tree.map(leaf:flatten():totable(), function(value) return text.number(value, SHOWN_DIGITS) end)
  return table.concat(values, "  ")
end

---@return string table one line for each parameter
function Model:describe_parameters()
  local leaves, _, names = tree.flatten(self.params)
  local rows = tree.map(leaves, function(leaf, i) return { "", names[i], describe_leaf(leaf) } end)
  return text.table(rows, "lll")
end

---@return string
function Model:__tostring()
  return ("model, %s\n%s"):format(self.dtype, self:describe_parameters())
end

return model
