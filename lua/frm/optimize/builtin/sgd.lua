-- Gradient descent with momentum.
local optimizers = require "frm.optimize"

local MOMENTUM = 0.9

return optimizers.public.optimizer {
  name = "SGD", order = 4, kernel = "sgd",
  start = function(value) return { velocity = 0 * value } end,
  step = function(value, gradient, state, rate, options)
    local velocity = (options and options.momentum or MOMENTUM) * state.velocity + gradient
    return value - rate * velocity, { velocity = velocity }
  end,
}
