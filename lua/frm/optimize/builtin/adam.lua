-- Adam, of Kingma and Ba: each parameter's step is its mean gradient over the root of its mean square.
local optimizers = require "frm.optimize"

local MOMENTUM, SQUARE_MOMENTUM, EPSILON = 0.9, 0.999, 1e-8

return optimizers.public.optimizer {
  name = "Adam", order = 3, kernel = "adam",
  start = function(value) return { mean = 0 * value, square = 0 * value, steps = 0 } end,
  step = function(value, gradient, state, rate, options)
    local momentum = options and options.momentum or MOMENTUM
    local steps = state.steps + 1
    local mean = momentum * state.mean + (1 - momentum) * gradient
    local square = SQUARE_MOMENTUM * state.square + (1 - SQUARE_MOMENTUM) * gradient:square()
    local unbiased_mean = mean / (1 - momentum ^ steps)
    local unbiased_square = square / (1 - SQUARE_MOMENTUM ^ steps)
    return value - rate * unbiased_mean / (unbiased_square:sqrt() + EPSILON),
      { mean = mean, square = square, steps = steps }
  end,
}
