-- An optimizer's `start` and `step` over all parameters, as part of a traced training step. The engine's fused
-- optimizers do the same in C, clipping and weight decay included.
local check = require "frm.base.check"
local core = require "frm.core"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@class Update
---@field states table[] one for each parameter, as they start
---@field private where string
---@field private optimizer Optimizer
---@field private options FitOptions
local Update = {}
Update.__index = Update

---@param state any
---@param dtype Dtype
---@return table state with tensors of that type for its numbers
local function as_tensors(state, dtype)
  local leaves, structure = tree.flatten { state = state }
  return tree.build(structure, tree.map(leaves, function(leaf) return leaf:astype(dtype) end))
end

---@param where string
---@param optimizer Optimizer
---@param leaves Tensor[] those that are trained
---@param options FitOptions
---@return Update
function Update.new(where, optimizer, leaves, options)
  local states = tree.map(leaves, function(leaf)
    return as_tensors(optimizer.start and optimizer.start(leaf) or {}, leaf:dtype())
  end)
  return setmetatable({ where = where, optimizer = optimizer, options = options, states = states }, Update)
end

---@param state table
---@return string such as "state.mean [3]"
local function describe(state)
  local leaves, _, names = tree.flatten(state)
  if #leaves == 0 then return "no state" end
  return table.concat(tree.map(names, function(name, i) return name .. " " .. text.shape(leaves[i]:shape()) end), ", ")
end

---@private
---@param value Tensor
---@param gradient Tensor
---@param held table the optimizer's state, under "state"
---@param rate Tensor
---@return Tensor next_value
---@return table next_held
function Update:step_one(value, gradient, held, rate)
  local where, options = self.where, self.options
  if options.weight_decay then value = value * (1 - rate * options.weight_decay) end
  local next_value, next_state = self.optimizer.step(value, gradient, held.state, rate, options)
  if not core.is_tensor(next_value) then
    check.fail("%s: the optimizer's step must return the next value, a tensor, but it returned a %s", where,
      type(next_value))
  end
  if text.shape(next_value:shape()) ~= text.shape(value:shape()) then
    check.fail("%s: the optimizer's step was given a value of shape %s, but it returned shape %s", where,
      text.shape(value:shape()), text.shape(next_value:shape()))
  end
  local next_held = as_tensors(next_state or {}, value:dtype())
  if describe(next_held) ~= describe(held) then
    check.fail("%s: the optimizer starts with %s, but its step returns %s. The two must match; 0 * value gives zeros "
      .. "of a parameter's shape", where, describe(held), describe(next_held))
  end
  return next_value:astype(value:dtype()), next_held
end

---@param gradients Tensor[]
---@return Tensor length of all together
local function length_of(gradients)
  local total = core.tensor(0)
  for _, gradient in ipairs(gradients) do total = total + gradient:square():sum():astype "f64" end
  return total:sqrt()
end

---Needs a trace. A gradient that is not finite makes the values so too, since an optimizer might hide it.
---@param leaves Tensor[]
---@param gradients Tensor[]
---@param states table[]
---@param rate Tensor
---@return Tensor[] next_leaves
---@return table[] next_states
function Update:apply(leaves, gradients, states, rate)
  local length = length_of(gradients)
  local shortening = self.options.clip and (self.options.clip / length):minimum(1)
  local next_leaves, next_states = {}, {}
  for i, leaf in ipairs(leaves) do
    local dtype = leaf:dtype()
    local gradient = shortening and gradients[i] * shortening:astype(dtype) or gradients[i]
    next_leaves[i], next_states[i] = self:step_one(leaf, gradient, states[i], rate:astype(dtype))
    next_leaves[i] = length:isfinite():astype(dtype):where(next_leaves[i], 0 / 0)
  end
  return next_leaves, next_states
end

return Update
