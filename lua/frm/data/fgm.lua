-- Functional generative models: each row comes from a function of its own.
local check = require "frm.check"
local dataset = require "frm.data.dataset"
local model = require "frm.model"
local Problem = require "frm.learn.problem"
local random = require "frm.random"
local text = require "frm.text"
local trace = require "frm.trace"
local tree = require "frm.tree"

local fgm = {}

---@class Generator
---@field model Model
---@field rows integer
---@field inputs fun(rng: Rng, rows: integer): Array
---@field params fun(rng: Rng, rows: integer): table
---@field mean? table
---@field package apply fun(x: Tensor, params: table): Tensor
local Generator = { __name = "generator" }
Generator.__index = Generator
fgm.methods = Generator

-- Parameter values drawn to estimate a linear model's mean function; draws for any other's.
local MEAN_VALUES, MEAN_DRAWS = 400000, 1000

---A source of datasets in which every row has its own parameters. `params` returns them with
---shape [rows, parameter's shape]; those it leaves out are shared. `mean`, if known, is the
---parameters of the mean function.
---
---    frm.data.fgm({
---      model = frm.linear(1), rows = 5,
---      inputs = function(rng, n) return rng:uniform { n, 1 } end,
---      params = function(rng, n) return { slopes = rng:normal({ n, 1, 1 }, 3, 0.5) } end,
---    }):sample(7).y
---@param definition { model: Model, rows: integer, inputs: function, params: function, mean?: table }
---@return Generator
function fgm.fgm(definition)
  local self = check.options("frm.data.fgm", definition,
    { model = "any!", rows = "count!", inputs = "function!", params = "function!", mean = "table" })
  model.check("frm.data.fgm", self.model)
  self.apply = trace.public.compile(function(x, params) return self.model:per_row(x, params) end)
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

---One dataset. Its field `params` holds each row's parameters.
---@param seed? Rng|integer the same seed or stream always gives the same data
---@param rows? integer
---@return Dataset
function Generator:sample(seed, rows)
  local rng = random.from("sample", seed)
  rows = rows or self.rows
  local x, params = self:draw_inputs(rng:child "inputs", rows), self:draw_params(rng:child "params", rows)
  local data = dataset.new("frm.data.fgm", x, self.apply(x, params))
  data.params = params
  return data
end

---The mean function at x: exact if `mean` was given, and otherwise estimated from many draws.
---@param x Array
---@return Tensor
function Generator:truth(x)
  x = model.as_rows(x, self.model.dtype)
  if self.mean then return self.model:with(self.mean)(x) end
  local rng, problem = random.rng(0):child "truth", Problem.new("truth", self.model, {})
  if problem:is_linear(x) then
    local leaves, structure = tree.flatten(self:draw_params(rng, math.max(MEAN_VALUES // problem.size, MEAN_DRAWS)))
    return self.model:with(tree.build(structure, tree.map(leaves, function(leaf) return leaf:mean(1) end)))(x)
  end
  local total = self.apply(x, self:draw_params(rng, #x))
  for _ = 2, MEAN_DRAWS do total = total + self.apply(x, self:draw_params(rng, #x)) end
  return total / MEAN_DRAWS
end

---@return string
function Generator:__tostring()
  return ("generator of %s; :sample(seed) draws a dataset"):format(text.count(self.rows, "row"))
end

return fgm
