-- The variational auto-encoder, with h as the mean of the code.
local frm = require "frm"

---@class frm.regularizers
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
  frm.check_value("variational", "the decoder", decoder, "function!")
  frm.check_value("variational", "the model of the log-variance", log_variance, "function!")
  options = frm.check_options("variational", options, { deviation = "positive" })
  local variance = (options.deviation or 1) ^ 2
  return frm.regularizer {
    name = "variational",
    g = { decoder = decoder, log_variance = log_variance },
    loss = function(h, g, x, rng)
      local mean = h(x, rng)
      local spread = g.log_variance(x, rng)
      if spread:size() ~= mean:size() then
        frm.fail("variational: h gives %d numbers for a row, but the log-variance %d", mean:size() // #x,
          spread:size() // #x)
      end
      local code = mean + (spread / 2):exp() * rng:normal(mean:shape())
      local divergence = (mean:square() + spread:exp() - spread - 1):sum() / (2 * #x)
      local misfit = frm.squared_error(g.decoder(code, rng), x) / (2 * variance)
      local normalizer = x:size() / #x * math.log(2 * math.pi * variance) / 2
      return misfit + divergence + normalizer
    end,
  }
end

return M
