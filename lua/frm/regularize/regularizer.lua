-- frm.regularizer: a loss L_r(h, g; x) on unlabelled rows. docs/regularizers.md is the guide.
local check = require "frm.base.check"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local model = require "frm.model"
local random = require "frm.tensor.random"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

---@class frm.regularizing
local M = {}

local regularizer = { public = M, DEFAULT_BATCH = 128 }

---@class Regularizer
---@field loss fun(h: Model, g: any, x: Tensor, rng: Rng): Tensor one number for a batch
---@field g? any a model, or a table of parameters: what is learned beside h
---@field project? fun(params: { h: table, g: table, f?: table }): table traced, and applied after each step
---@field name? string
local Regularizer = { __name = "regularizer" }
Regularizer.__index = Regularizer
regularizer.methods = Regularizer

local MOST_BATCHES = 100

---A loss on unlabelled rows that a good representation h makes small. `g` is learned with it: a model,
---a table of parameters, or nothing. `project` may return changed parameters after each step.
---
---    frm.regularizer {
---      g = frm.nn.dense(2, 5),
---      loss = function(h, g, x, rng) return frm.mse(g(h(x + rng:normal(x:shape(), 0, 0.2))), x) end,
---    }
---@param definition Regularizer
---@return Regularizer
function M.regularizer(definition)
  local self = check.options("frm.regularizer", definition,
    { loss = "function!", g = "table", project = "function", name = "string" })
  if self.g and not tree.is_model(self.g) then
    local leaves, structure = tree.flatten(self.g)
    model.require_tensors("frm.regularizer", structure, "g")
    self.g = tree.build(structure, leaves)
  end
  return setmetatable(self, Regularizer)
end

---@param where string
---@param value any
---@return Regularizer
function regularizer.check(where, value)
  if getmetatable(value) ~= Regularizer then
    check.fail("%s: expected a regularizer from frm.regularizer or frm.regularizers, not %s", where,
      value == nil and "nil" or "a " .. ((getmetatable(value) or {}).__name or type(value)))
  end
  return value
end

---@param where string
---@param given Array|Dataset|Generator|nil of a dataset, only x is read
---@param dtype Dtype
---@param seed? Rng|integer for a generator
---@return Tensor rows
function regularizer.unlabelled(where, given, dtype, seed)
  if given == nil then check.fail("%s: a regularizer needs unlabelled rows, but none were given", where) end
  local labelled = type(given) == "table" and getmetatable(given) ~= nil
  if type(given) == "table" and type(given[1]) == "string" then
    check.fail("%s: the unlabelled rows must be numbers; tokenizer:pack or :encode makes them from texts", where)
  end
  if not labelled then check.value(where, "unlabelled", given, "array") end
  local x = labelled and dataset.check(where, given, seed --[[@as any]]).x or given
  local rows = model.as_rows(x --[[@as Array]], dtype)
  if rows:size() == 0 then check.fail("%s: a regularizer needs unlabelled rows, but there are 0", where) end
  dataset.require_finite(where, "unlabelled", rows)
  return rows
end

---@return string such as "the regularizer's loss (mine.lua:3)"
function Regularizer:describe_loss()
  local source = type(self.loss) == "function" and not self.name and debug.getinfo(self.loss, "S")
  if source then return ("the regularizer's loss (%s:%d)"):format(source.short_src, source.linedefined) end
  return ("the loss of regularizer '%s'"):format(core.printable(self.name or "?"))
end

---@param h Model
---@param g any
---@param x Tensor
---@param rng Rng
---@return Tensor loss of one batch, in the rows' element type
function Regularizer:value(h, g, x, rng)
  local loss = self.loss(h, g, x, random.typed(rng, x:dtype()))
  if not core.is_tensor(loss) then check.fail("%s returned %s, not a tensor", self:describe_loss(), type(loss)) end
  if loss:size() ~= 1 then
    check.fail("%s returned shape %s, not one number; take its :mean()", self:describe_loss(), text.shape(loss:shape()))
  end
  return loss:reshape({}):astype(x:dtype())
end

---The loss of a representation: the mean over the rows, or over 100 batches of them if there are more.
---
---    frm.regularizers.lp():evaluate(frm.nn.dense(2, 3), { { 1, 2 }, { 0, 1 } })
---@param h Model
---@param unlabelled Array|Dataset|Generator
---@param options? { g?: Model|table, batch?: integer, seed?: Rng|integer } by default the regularizer's own g
---@return number
function Regularizer:evaluate(h, unlabelled, options)
  options = check.options("evaluate", options, { g = "table", batch = "count", seed = "any" })
  if options.g and tree.is_model(self.g) then model.check("evaluate: g", options.g) end
  local rng = random.from("evaluate", options.seed):child "evaluate"
  local rows = regularizer.unlabelled("evaluate", unlabelled, model.check("evaluate", h).dtype, rng)
  local batch = math.min(options.batch or regularizer.DEFAULT_BATCH, #rows)
  local order = rng:permutation(#rows)
  local count = math.min(#rows // batch, MOST_BATCHES)
  local value = trace.public.compile(function(traced_h, g, x) return self:value(traced_h, g, x, rng) end)
  local used = count < MOST_BATCHES and #rows or count * batch -- rows that fill no batch are shared among the others
  local total = 0
  for i = 1, count do
    local x = rows:take(order:slice(1, (i - 1) * used // count + 1, i * used // count))
    total = total + value(h, options.g or self.g, x):item() * #x
  end
  return total / used
end

---@return string
function Regularizer:__tostring()
  local size = 0
  for _, leaf in ipairs((tree.flatten(self.g or {}))) do size = size + leaf:size() end
  return ("regularizer%s, with %s in g"):format(self.name and " " .. core.printable(self.name) or "",
    text.count(size, "parameter"))
end

return regularizer
