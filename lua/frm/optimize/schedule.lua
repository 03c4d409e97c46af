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
  local given = options.schedule or "constant"
  local warmup = options.warmup or 0
  local peak = options.rate or DEFAULT_RATE
  check.value(where, "schedule", given, type(given) == "string" and check.sorted_keys(SHAPES) or "function")

  local function factors_at(steps, first)
    if SHAPES[given] then return SHAPES[given]((steps - 1 - warmup):maximum(0) / math.max(total - warmup, 1)) end
    local factors = {}
    for i = 1, #steps do
      local step = first + i - 1
      factors[i] = given(step, total)
      check.value(where, ("the schedule at step %d"):format(step), factors[i], "nonnegative!")
    end
    return core.tensor(factors)
  end
  local function rates(first, count)
    local steps = create.range(first, first + count - 1)
    local warmth = (steps / math.max(warmup, 1)):minimum(1)
    return factors_at(steps, first) * warmth * peak
  end
  return rates, peak
end
