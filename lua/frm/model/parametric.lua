-- A model as a function of its parameters, which are held as a list of tensors, the leaves, or as one vector, theta.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local inspection = require "frm.model.inspection"
local model = require "frm.model"
local reshaping = require "frm.tensor.reshaping"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

---@class Batch
---@field x Tensor
---@field y? Tensor

---@class Parametric
---@field where string the public function, for errors
---@field model Model
---@field start Tensor[] the model's parameters
---@field names string[]
---@field size integer of all parameters together
---@field all integer[] every position in `start`
---@field private structure Structure
---@field programs table<string, function>
---@field is_large boolean by its size, or by the memory of its training steps; no pass may then keep any
---@field private facts? Facts
---@field private mixing? boolean[] the results of mixes_rows
local Parametric = {}
Parametric.__index = Parametric

local LARGE = 5e6 -- parameters

---@param where string
---@param subject Model
---@return Parametric
function Parametric.new(where, subject)
  local leaves, structure, names = tree.flatten(model.check(where, subject).params)
  if #leaves == 0 then check.fail("%s: the model has no parameters", where) end
  local size, all = 0, {}
  for i, leaf in ipairs(leaves) do
    if core.find_nonfinite(leaf) then check.fail("%s: parameter %s is not finite", where, names[i]) end
    leaves[i] = leaf:astype(subject.dtype)
    size = size + leaf:size()
    all[i] = i
  end
  return setmetatable({
    where = where, model = subject, start = leaves, names = names, size = size, all = all, programs = {},
    structure = { model = subject, children = { structure } }, is_large = size >= LARGE,
  }, Parametric)
end

---@param x Tensor
---@return boolean costly each row takes long, as when a large model reads every place of a text or a picture
function Parametric:is_costly_on(x)
  return self.size >= LARGE and x:rank() > 2
end

---@param leaves Tensor[]
---@return Model
function Parametric:model_at(leaves)
  return tree.build(self.structure, leaves)
end

---@param leaves any[] one for each parameter
---@return table named nested as the parameters are
function Parametric:named(leaves)
  return tree.build(tree.without_models(self.structure), leaves)
end

---@param leaves Tensor[]
---@return Tensor theta in f64
function Parametric.flatten(leaves)
  return reshaping.concat(tree.map(leaves, reshaping.flatten)):astype "f64"
end

---@param theta Tensor [..., size of the chosen parameters]
---@param chosen? integer[] by default all
---@return Tensor[] leaves [..., parameter's shape]
function Parametric:unflatten(theta, chosen)
  local leading = axes.part(theta:shape(), 1, theta:rank() - 1)
  local last = 0
  return tree.map(chosen or self.all, function(position)
    local leaf = self.start[position]
    local first = last + 1
    last = last + leaf:size()
    return theta:slice(-1, first, last):reshape(axes.join(leading, leaf:shape()))
  end)
end

---@param position integer in theta
---@return string such as "slope" or "weight[3]"
function Parametric:label(position)
  return self.model:label(position)
end

---The parameters that an option names. A name also stands for everything below it.
---@param option string for errors
---@param wanted string|string[]
---@return integer[] positions in `start`, rising
function Parametric:choose(option, wanted)
  local prefixes = type(wanted) == "table" and wanted or { wanted }
  local positions, found = {}, {}
  for position, name in ipairs(self.names) do
    for _, prefix in ipairs(prefixes) do
      local below = tostring(prefix) .. "."
      if name == prefix or name:sub(1, #below) == below then
        found[prefix] = true
        if positions[#positions] ~= position then table.insert(positions, position) end
      end
    end
  end
  for key, prefix in pairs(prefixes) do
    if math.type(key) ~= "integer" then check.fail("%s: %s must be a name or a list of names", self.where, option) end
    if not found[prefix] then
      check.fail("%s: %s: %s", self.where, option, check.unknown("parameter", prefix, self.names))
    end
  end
  return positions
end

---A compiled function that is kept here, so that many datasets share it.
---@generic F: function
---@param name string
---@param fn F
---@return F
function Parametric:compiled(name, fn)
  self.programs[name] = self.programs[name] or trace.public.compile(fn)
  return self.programs[name]
end

---What the parameters move.
---@param subject Model
---@param rows Batch
---@param rng? Rng
---@return Tensor
function Parametric.output(_, subject, rows, rng)
  return subject(rows.x, rng)
end

---@param rows Batch
---@return Facts
function Parametric:inspect(rows)
  self.facts = self.facts or inspection.facts(self, rows)
  return self.facts
end

---@param rows Batch
---@return boolean ever
---@return boolean when_predicting that is, without a random stream
function Parametric:mixes_rows(rows)
  self.mixing = self.mixing or { inspection.mixes_rows(self, rows) }
  return self.mixing[1], self.mixing[2]
end

---@param rows Batch
function Parametric:require_separate_rows(rows)
  self:inspect(rows) -- a model that fails outright says why
  if self:mixes_rows(rows) then
    check.fail("%s: the model mixes rows (one row's output depends on the others, or on their number), so it has "
      .. "no per-row Jacobian. Compute statistics over rows beforehand and use them as constants", self.where)
  end
end

return Parametric
