-- A model as something to optimize: its parameters as a list, its residuals and per-row Jacobians.
local axes = require "frm.tensor.axes"
local check = require "frm.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local loss = require "frm.learn.loss"
local model = require "frm.model"
local random = require "frm.random"
local reshaping = require "frm.tensor.reshaping"
local text = require "frm.text"
local trace = require "frm.trace"
local tree = require "frm.tree"

---@class Problem
---@field where string the public function, for errors
---@field model Model
---@field options FitOptions
---@field start Tensor[] the model's parameters
---@field names string[]
---@field flat_start? Tensor
---@field structure Structure
---@field size integer of all parameters together
---@field damping number FRM's, once learn/setup.lua has chosen it
---@field all integer[] positions in `start`
---@field adapted integer[] those that vary from row to row
---@field private programs table<string, function>
---@field private linear? boolean
---@field private unused? string[]
---@field private rows_checked? boolean
local Problem = {}
Problem.__index = Problem

local ROWS_TO_PROBE = 7

---@param where string
---@param names string[]
---@param adapt string|string[]|nil a name also stands for everything below it
---@return integer[]
local function choose_adapted(where, names, adapt)
  local wanted, chosen, used = type(adapt) == "table" and adapt or { adapt }, {}, {}
  for i, name in ipairs(names) do
    for _, prefix in ipairs(adapt and wanted or { name }) do
      if name == prefix or name:sub(1, #tostring(prefix) + 1) == tostring(prefix) .. "." then
        used[prefix] = true
        if chosen[#chosen] ~= i then chosen[#chosen + 1] = i end
      end
    end
  end
  for _, prefix in ipairs(wanted) do
    if not used[prefix] then check.fail("%s: adapt: %s", where, check.unknown("parameter", prefix, names)) end
  end
  if #chosen == 0 then check.fail("%s: adapt must name at least one parameter", where) end
  return chosen
end

---@param where string
---@param subject Model
---@param options FitOptions
---@return Problem
function Problem.new(where, subject, options)
  local leaves, structure, names = tree.flatten(model.check(where, subject).params)
  if #leaves == 0 then check.fail("%s: the model has no parameters", where) end
  local size = 0
  for i, leaf in ipairs(leaves) do
    if core.find_nonfinite(leaf) then check.fail("%s: parameter %s is not finite", where, names[i]) end
    leaves[i], size = leaf:astype(subject.dtype), size + leaf:size()
  end
  return setmetatable({
    where = where, model = subject, options = options, start = leaves, names = names, size = size, programs = {},
    structure = { model = subject, children = { structure } },
    all = tree.map(leaves, function(_, i) return i end), adapted = choose_adapted(where, names, options.adapt),
  }, Problem)
end

---@param leaves Tensor[]
---@return Model
function Problem:model_at(leaves)
  return tree.build(self.structure, leaves)
end

---@param leaves Tensor[]
---@return Tensor theta all parameters in one f64 vector
function Problem.flatten(leaves)
  return reshaping.concat(tree.map(leaves, reshaping.flatten)):astype "f64"
end

---@param theta Tensor [..., size of the chosen parameters]
---@param chosen? integer[] by default all
---@return Tensor[] leaves [..., parameter's shape]
function Problem:unflatten(theta, chosen)
  local used, leading = 0, axes.part(theta:shape(), 1, theta:rank() - 1)
  return tree.map(chosen or self.all, function(i)
    used = used + self.start[i]:size()
    return theta:slice(-1, used - self.start[i]:size() + 1, used):reshape(axes.join(leading, self.start[i]:shape()))
  end)
end

---@param position integer in the flat vector
---@return string such as "slope" or "weight[3]"
function Problem:label(position)
  if self.model.labels then return core.printable(tostring(self.model.labels[position])) end
  for i, leaf in ipairs(self.start) do
    if position <= leaf:size() then return self.names[i] .. (leaf:size() > 1 and ("[%d]"):format(position) or "") end
    position = position - leaf:size()
  end
  return "?"
end

---A compiled function that is kept with the problem, so that many datasets share it.
---@generic F: function
---@param name string
---@param fn F
---@return F
function Problem:compiled(name, fn)
  self.programs[name] = self.programs[name] or trace.public.compile(fn)
  return self.programs[name]
end

---@param prediction Tensor
---@param y Tensor
---@return Tensor residuals [rows, outputs]
function Problem:residuals(prediction, y)
  return loss.residual(self.where, prediction, y):reshape { #y, -1 }
end

---@param leaves Tensor[]
---@param data { x: Tensor, y: Tensor }
---@return number error the mean squared one
function Problem:error(leaves, data)
  return self:compiled("error", function(x, y, ...)
    return self:residuals(self:model_at { ... }(x), y):square():mean()
  end)(data.x, data.y, table.unpack(leaves)):item()
end

---Needs a trace.
---@param leaves Tensor[]
---@param x Tensor
---@param chosen integer[]
---@param rng? Rng
---@return Tensor prediction
---@return Tensor[] blocks the Jacobian by each chosen parameter, [rows, outputs, parameter's shape]
function Problem:linearize(leaves, x, chosen, rng)
  local row = core.input(axes.part(x:shape(), 2, x:rank()), x:dtype())
  local bound = axes.join(leaves)
  local variables = tree.map(chosen, function(i)
    bound[i] = core.op.variable(leaves[i])
    return bound[i]
  end)
  local output = model.only_row(self:model_at(bound)(row:unsqueeze(1), rng))
  local mapped = core.map_rows({ output, table.unpack(trace.jacobians(output, variables)) }, { row }, { x })
  return table.remove(mapped, 1), mapped
end

---@param blocks Tensor[]
---@return Tensor jacobian [rows, outputs, parameters]
function Problem.join(blocks)
  return reshaping.concat(tree.map(blocks, function(block) return block:reshape { #block, block:shape()[2], -1 } end), 3)
end

---Reads two facts off the graph: whether the Jacobian depends on the parameters, and which of
---them the output ignores.
---@param x Tensor
function Problem:inspect(x)
  if self.unused then return end
  core.trace(function()
    local leaves = tree.map(self.start, trace.input)
    local output = self:model_at(leaves)(trace.input(x))
    local linear, unused = true, {}
    for i, gradient in ipairs(core.gradients(output, trace.input(output), leaves)) do
      if gradient then linear = linear and not core.depends(gradient, leaves) else unused[#unused + 1] = self.names[i] end
    end
    self.linear, self.unused = linear, unused
  end)
end

---@param x Tensor
---@return boolean
function Problem:is_linear(x)
  self:inspect(x)
  return self.linear == true
end

---@param x Tensor
---@return string[] names
function Problem:unused_parameters(x)
  self:inspect(x)
  return self.unused or {}
end

---A model has per-row Jacobians only if it treats rows separately. That is tried on a few rows,
---with the parameters shaken so that zeros hide nothing.
---@param x Tensor
---@return boolean
function Problem:mixes_rows(x)
  if self.rows_checked ~= nil then return not self.rows_checked end
  local rng, rows = random.rng(0), x:take(create.linspace(1, #x, math.min(#x, ROWS_TO_PROBE)):floor())
  local shaken = self:model_at(tree.map(self.start, function(leaf)
    return leaf + rng:normal(leaf:shape(), 0, 1e-3, leaf:dtype()) * (leaf:abs() + leaf:eq(0))
  end))
  local fits, together, apart = pcall(function() return shaken(rows), shaken:per_row(rows, {}) end)
  fits = fits and text.shape(together:shape()) == text.shape(apart:shape())
  if fits then
    local gap = (together - apart):abs()
    local scale = together:isfinite():where(together:abs(), 0):max()
    fits = gap:gt(scale * (self.model.dtype == "f32" and 1e-4 or 1e-9)):sum():item() == 0
  end
  self.rows_checked = fits
  return not fits
end

---@param x Tensor
function Problem:require_separate_rows(x)
  self:inspect(x) -- a model that fails outright says why
  if self:mixes_rows(x) then
    check.fail("%s: the model mixes rows (one row's output depends on the others, or on their number), so it has "
      .. "no per-row Jacobian. Compute statistics over rows beforehand and use them as constants", self.where)
  end
end

return Problem
