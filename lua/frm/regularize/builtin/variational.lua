-- The variational auto-encoder, with h as the mean of the code.
local check = require "frm.base.check"
local common = require "frm.regularize.builtin.common"
local frm = require "frm"

---@class frm.variational
local M = {}

---Minus the evidence lower bound. The code is Gaussian about h(x), with the log-variances that
---`log_variance` gives for x; x is Gaussian about the decoder's output, with the given deviation (1 by default).
---
---    frm.regularizers.variational(frm.nn.dense(2, 10), frm.nn.dense(10, 2), { deviation = 0.5 })
---@param decoder Model
---@param log_variance Model
---@param options? { deviation?: number }
---@return Regularizer
function M.variational(decoder, log_variance, options)
  check.value("variational", "the decoder", decoder, "function!")
  check.value("variational", "the model of the log-variance", log_variance, "function!")
  local variance = (check.options("variational", options, { deviation = "positive" }).deviation or 1) ^ 2
  return frm.regularizer {
    name = "variational", g = { decoder = decoder, log_variance = log_variance },
    loss = function(h, g, x, rng)
      local mean, spread = h(x, rng), g.log_variance(x, rng)
      if spread:size() ~= mean:size() then
        check.fail("variational: h gives %d numbers for a row, but the log-variance %d", mean:size() // #x,
          spread:size() // #x)
      end
      local code = mean + (spread / 2):exp() * rng:normal(mean:shape())
      local divergence = (mean:square() + spread:exp() - spread - 1):sum() / (2 * #x)
      return common.squared_error(g.decoder(code, rng), x) / (2 * variance) + divergence
        + x:size() / #x * math.log(2 * math.pi * variance) / 2
    end,
  }
end

return M
