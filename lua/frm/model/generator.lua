-- Functional generative models: each row comes from a function of its own.
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local create = require "frm.tensor.create"
local dataset = require "frm.data.dataset"
local model = require "frm.model"
local Parametric = require "frm.model.parametric"
local random = require "frm.tensor.random"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

local fgm = {}

---@class Generator
---@field model Model
---@field rows integer
---@field inputs fun(rng: Rng, rows: integer): Array
---@field params fun(rng: Rng, rows: integer): table
---@field noise? number|table
---@field output_noise? number
---@field linearized? boolean
---@field observe? fun(outputs: Tensor, rng: Rng): Tensor
---@field package rows_at_once integer
---@field mean? table
---@field package average fun(x: Tensor, params: table): Tensor over draws, of the output at every row
---@field package apply fun(x: Tensor, params: table): Tensor
local Generator = { __name = "generator" }
Generator.__index = Generator
fgm.methods = Generator

-- Parameter values drawn to estimate a linear model's mean function; draws for any other's.
local MEAN_VALUES, MEAN_DRAWS, DRAWS_AT_ONCE = 400000, 4000, 50
local VALUES_AT_ONCE = 4000000 -- of per-row parameters

---@param subject Model
---@param noise number|table standard deviations: one for all parameters, or by name
---@return fun(rng: Rng, rows: integer): table params
local function gaussian(subject, noise)
  local leaves, _, names = tree.flatten(subject)
  local given, _, given_names = tree.flatten(noise)
  if type(noise) == "number" then
    given_names = names
    given = tree.map(names, function() return core.tensor(noise) end)
  end
  local deviations = {}
  for i, name in ipairs(given_names) do
    local position = check.position("parameter", names, name)
    deviations[position] = given[i]:astype(subject.dtype)
    check.value("frm.data.fgm", "noise", deviations[position]:min():item(), "nonnegative")
  end
  return function(rng, rows)
    local params = {}
    for i, leaf in ipairs(leaves) do
      if deviations[i] then
        params[names[i]] = rng:normal({ rows, table.unpack(leaf:shape()) }, leaf, deviations[i], subject.dtype)
      end
    end
    return params
  end
end

---The first-order effect of each row's parameters, as the derivative along the way to them.
---@param subject Model
---@param x Tensor
---@param params table
---@return Tensor
local function through_linearization(subject, x, params)
  local leaves, _, names = tree.flatten(subject)
  local drawn, structure, drawn_names = tree.flatten(params)
  subject:per_row(x, params) -- refuses wrong names and shapes
  local share = trace.variables { create.zeros({}, subject.dtype) }[1]
  local part_way = tree.map(drawn, function(values, i)
    local centre = leaves[check.index_of(names, drawn_names[i])]
    local each_row = values:astype(subject.dtype):reshape { #x, table.unpack(centre:shape()) }
    return (each_row - centre) * share + centre
  end)
  local output = subject:per_row(x, tree.build(structure, part_way))
  local probe = trace.variables { create.zeros(output:shape(), subject.dtype) }
  local along_probe = trace.gradients(output, probe[1], { share })[1]
  return output + trace.gradients(along_probe, 1, probe)[1]
end

---A source of datasets in which every row has its own parameters. `params` returns them with
---shape [rows, parameter's shape]; those it leaves out are shared. Or `noise` gives the standard
---deviations of Gaussian noise around the model's own. `linearized` makes them act to first order,
---`output_noise` adds to the outputs, `observe` turns them into targets, and `mean`, if known, is
---the parameters of the mean function.
---
---    frm.data.fgm({
---      model = frm.linear(1), rows = 5,
---      inputs = function(rng, n) return rng:uniform { n, 1 } end,
---      params = function(rng, n) return { slopes = rng:normal({ n, 1, 1 }, 3, 0.5) } end,
---    }):sample(7).y
---@param definition table model, rows, inputs, and params or noise
---@return Generator
function fgm.fgm(definition)
  local self = check.options("frm.data.fgm", definition, {
    model = "any!", rows = "count!", inputs = "function!", params = "function", noise = "array",
    linearized = "boolean", output_noise = "nonnegative", observe = "function", mean = "table",
  })
  if (self.params == nil) == (self.noise == nil) then check.fail "frm.data.fgm: give either params or noise" end
  self.rows_at_once = math.max(1, VALUES_AT_ONCE // Parametric.new("frm.data.fgm", self.model).size)
  self.params = self.params or gaussian(self.model, self.noise)
  self.apply = trace.public.compile(function(x, params)
    if self.linearized then return through_linearization(self.model, x, params) end
    return self.model:per_row(x, params)
  end)
  self.average = trace.public.compile(function(x, params)
    return trace.public.per_row(function(draw) return self.model:with(draw)(x) end)(params):mean(1)
  end)
  return setmetatable(self, Generator)
end

---@param rng Rng
---@param rows integer
---@return Tensor x
function Generator:draw_inputs(rng, rows)
  local x = self.inputs(rng, rows)
  check.value("frm.data.fgm", "what inputs returns", x, "array!")
  x = model.as_rows(x, self.model.dtype)
  if #x ~= rows then check.fail("frm.data.fgm: inputs gave shape %s for %d rows", text.shape(x:shape()), rows) end
  return x
end

---@param rng Rng
---@param rows integer
---@return table params
function Generator:draw_params(rng, rows)
  local params = self.params(rng, rows)
  check.value("frm.data.fgm", "what params returns", params, "table!")
  return params
end

---@param rng Rng
---@param x Tensor
---@return Tensor outputs
---@return table? params each row's, if they are few enough to be drawn at once
function Generator:draw_outputs(rng, x)
  local params
  local outputs = chunks.map(x, self.rows_at_once, function(part)
    params = self:draw_params(rng, #part)
    return self.apply(part, params)
  end)
  return outputs, #x <= self.rows_at_once and params or nil
end

---One dataset. Its field `params` holds each row's parameters, unless they are over 4 million values.
---@param seed? Rng|integer the same seed or stream always gives the same data
---@param rows? integer
---@return Dataset
function Generator:sample(seed, rows)
  check.value("sample", "the number of rows", rows, "count")
  local rng = random.from("sample", seed)
  rows = rows or self.rows
  local x = self:draw_inputs(rng:child "inputs", rows)
  local outputs, params = self:draw_outputs(rng:child "params", x)
  if self.output_noise then
    outputs = rng:child("outputs"):normal(outputs:shape(), outputs, self.output_noise, outputs:dtype())
  end
  if self.observe then
    outputs = self.observe(outputs, rng:child "observe")
    check.value("frm.data.fgm", "what observe returns", outputs, "array!")
  end
  local data = dataset.new("frm.data.fgm", x, outputs)
  data.params = params
  return data
end

---The mean output at x: exact if `mean` was given or the noise acts linearly, else from many draws.
---@param x Array
---@return Tensor
function Generator:truth(x)
  x = model.as_rows(x, self.model.dtype)
  if self.mean then return self.model:with(self.mean)(x) end
  local rng = random.rng(0):child "truth"
  local subject = Parametric.new("truth", self.model)
  local linear = self.linearized or subject:inspect({ x = x }).linear
  if linear and self.noise then return self.model(x) end
  if linear then
    local draws = math.max(MEAN_VALUES // subject.size, MEAN_DRAWS)
    local leaves, structure = tree.flatten(self:draw_params(rng, draws))
    local means = tree.map(leaves, function(leaf)
      return leaf:mean(1):broadcast { #x, table.unpack(leaf:shape(), 2) }
    end)
    return self.apply(x, tree.build(structure, means))
  end
  local total = core.tensor(0, self.model.dtype)
  for draw = 1, MEAN_DRAWS, DRAWS_AT_ONCE do -- all rows share each draw, so the estimate is a smooth function
    total = total + self.average(x, self:draw_params(rng:child(draw), DRAWS_AT_ONCE))
  end
  return total * (DRAWS_AT_ONCE / MEAN_DRAWS)
end

---@return string
function Generator:__tostring()
  return ("generator of %s; :sample(seed) draws a dataset"):format(text.count(self.rows, "row"))
end

return fgm
