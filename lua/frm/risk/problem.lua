-- A model as something to optimize: its parameters as a list, its output and its loss.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local create = require "frm.tensor.create"
local inspection = require "frm.model.inspection"
local jacobian = require "frm.risk.jacobian"
local loss = require "frm.risk.loss"
local model = require "frm.model"
local reshaping = require "frm.tensor.reshaping"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

---@class Problem
---@field where string the public function, for errors
---@field model Model
---@field options FitOptions
---@field start Tensor[] the model's parameters
---@field names string[]
---@field structure Structure
---@field size integer of all parameters together
---@field loss_name string
---@field mean_loss fun(prediction: Tensor, target: Tensor): Tensor
---@field classifies boolean
---@field functional boolean the risk is FRM or adaptive FRM
---@field exact boolean training follows the gradient through the spreads
---@field damping number FRM's, once learn/setup.lua has chosen it
---@field solver? string the metric's, once a risk has been traced
---@field row_cost? number roughly the values that one row's spread needs on the way
---@field all integer[] positions in `start`
---@field adapted integer[] those that vary from row to row
---@field adapted_size integer
---@field penalty? Penalty a regularizer that gradient steps add to the risk
---@field private programs table<string, function>
---@field private facts? Facts
---@field private mixing? boolean[] the results of mixes_rows
local Problem = {}
Problem.__index = Problem

local ROWS_AT_ONCE = 4096
local WIDE_ROW, WIDE_ROWS_AT_ONCE = 256, 256 -- images and the like grow many times over inside a model

local ERROR_NAMES = {
  squared = { "mean squared error", "MSE" }, l1 = { "mean absolute error", "MAE" }, custom = { "mean loss", "loss" },
  huber = { "mean Huber loss", "loss" }, cross_entropy = { "error rate", "error rate" },
}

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
  local adapted, adapted_size = choose_adapted(where, names, options.adapt), 0
  for _, i in ipairs(adapted) do adapted_size = adapted_size + leaves[i]:size() end
  local loss_name, mean_loss = loss.resolve(where, options.loss)
  if options.residual and loss_name == "cross_entropy" then
    check.fail("%s: cross-entropy needs logits, so it cannot be the loss of a residual", where)
  end
  return setmetatable({
    loss_name = loss_name, mean_loss = mean_loss, classifies = loss_name == "cross_entropy",
    functional = (options.risk or "erm") ~= "erm", exact = options.risk == "frm" and options.metric_gradient == true,
    where = where, model = subject, options = options, start = leaves, names = names, size = size, programs = {},
    structure = { model = subject, children = { structure } },
    all = tree.map(leaves, function(_, i) return i end), adapted = adapted, adapted_size = adapted_size,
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

---What the parameters move: the prediction, or else minus the user's residual.
---@param subject Model
---@param rows Batch
---@param rng? Rng
---@return Tensor
function Problem:output(subject, rows, rng)
  if not self.options.residual then return subject(rows.x, rng) end
  local residual = self.options.residual(subject, rows.x, rows.y, rng)
  if not core.is_tensor(residual) or residual:shape()[1] ~= #rows.x then
    check.fail("%s: residual must return a tensor with one row for each row of x", self.where)
  end
  return -residual
end

---@param output Tensor
---@param y Tensor
---@return Tensor target what the output should be
function Problem:target(output, y)
  return self.options.residual and create.zeros(output:shape(), output:dtype()) or y
end

---@param output Tensor
---@param y Tensor
---@return Tensor residuals [rows, outputs]
function Problem:residuals(output, y)
  return loss.residual(self.where, output, self:target(output, y)):reshape { #y, -1 }
end

---@param output Tensor
---@param y Tensor
---@return Tensor mean
function Problem:loss(output, y)
  if self.loss_name == "squared" then return self:residuals(output, y):square():mean() end
  return self.mean_loss(output, self:target(output, y))
end

---@param logits Tensor
---@param y Tensor
---@return Tensor share
local function misclassified(logits, y)
  if logits:shape()[logits:rank()] == 1 then return logits:flatten():gt(0):ne(y:flatten():gt(0)):mean() end
  return logits:argmax(-1):flatten():ne((y:size() == logits:size() and y:argmax(-1) or y):flatten()):mean()
end

---@param name string
---@param measure fun(output: Tensor, y: Tensor): Tensor a mean over rows
---@param leaves Tensor[]
---@param data Batch
---@return number
function Problem:average(name, measure, leaves, data)
  local compiled = self:compiled(name, function(x, y, ...)
    local rows = { x = x:astype(self.model.dtype), y = y:astype(self.model.dtype) }
    return measure(self:output(self:model_at { ... }, rows), rows.y)
  end)
  local size = data.x:size() > WIDE_ROW * #data.x and WIDE_ROWS_AT_ONCE or ROWS_AT_ONCE
  local whole = #data.x <= size or select(2, self:mixes_rows(data))
  if whole then return compiled(data.x, data.y, table.unpack(leaves)):item() end
  local total = 0
  for part in chunks.each({ x = data.x, y = data.y }, size) do
    total = total + compiled(part.x, part.y, table.unpack(leaves)):item() * #part.x
  end
  return total / #data.x
end

---@param leaves Tensor[]
---@param data Batch
---@return number loss the mean one
function Problem:mean(leaves, data)
  return self:average("loss", function(output, y) return self:loss(output, y) end, leaves, data)
end

---@param leaves Tensor[]
---@param data Batch
---@return number error the mean loss; for a classifier, the share of rows that it gets wrong
function Problem:error(leaves, data)
  return self.classifies and self:average("mistakes", misclassified, leaves, data) or self:mean(leaves, data)
end

---@param short? boolean for an axis
---@return string
function Problem:error_name(short)
  return ERROR_NAMES[self.loss_name][short and 2 or 1]
end

---@param leaves Tensor[]
---@param rows Batch
---@return Tensor design the output's Jacobian by all parameters, [rows * outputs, parameters]
function Problem:design(leaves, rows)
  return self:compiled("design", function(at, own)
    local _, blocks = jacobian.of(self, { leaves = at, chosen = self.all }, own)
    return jacobian.dense(blocks):reshape { -1, self.size }
  end)(leaves, { x = rows.x, y = rows.y })
end

---@param rows Batch
---@return Facts
function Problem:inspect(rows)
  self.facts = self.facts or inspection.facts(self, rows)
  return self.facts
end

---@param rows Batch
---@return boolean ever
---@return boolean when_predicting that is, without a random stream
function Problem:mixes_rows(rows)
  self.mixing = self.mixing or { inspection.mixes_rows(self, rows) }
  return self.mixing[1], self.mixing[2]
end

---@param rows Batch
function Problem:require_separate_rows(rows)
  self:inspect(rows) -- a model that fails outright says why
  if self:mixes_rows(rows) then
    check.fail("%s: the model mixes rows (one row's output depends on the others, or on their number), so it has "
      .. "no per-row Jacobian. Compute statistics over rows beforehand and use them as constants", self.where)
  end
end

return Problem
