-- The learning rate, step by step.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"

local DEFAULT_RATE = 0.01

---@type table<string, fun(done: Tensor): Tensor> from the share of the steps that is done
local SHAPES = {
  constant = function(done) return done * 0 + 1 end,
  linear = function(done) return -done + 1 end,
  cosine = function(done) return ((done * math.pi):cos() + 1) / 2 end,
}

---@param where string
---@param options FitOptions
---@param total integer
---@return fun(first: integer, count: integer): Tensor rates of `count` steps from `first` on
---@return number peak
return function(where, options, total)
  local given, warmup, peak = options.schedule or "constant", options.warmup or 0, options.rate or DEFAULT_RATE
  check.value(where, "schedule", given, type(given) == "string" and check.sorted_keys(SHAPES) or "function")
  return function(first, count)
    local steps = create.range(first, first + count - 1)
    local factors = SHAPES[given] and SHAPES[given]((steps - 1 - warmup):maximum(0) / math.max(total - warmup, 1)) or {}
    for i = 1, SHAPES[given] and 0 or count do
      factors[i] = given(first + i - 1, total)
      check.value(where, ("the schedule at step %d"):format(first + i - 1), factors[i], "nonnegative!")
    end
    return core.tensor(factors) * (steps / math.max(warmup, 1)):minimum(1) * peak
  end, peak
end
