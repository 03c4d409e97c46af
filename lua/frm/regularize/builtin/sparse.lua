-- The sparse auto-encoder.
local frm = require "frm"

---@class frm.regularizers
local M = {}

---@param weight Tensor
---@return Tensor weight a matrix, with no row longer than 1; a bias, as it is
local function with_short_rows(weight)
  if weight:rank() < 2 then return weight end
  return weight / weight:norm(-1, true):maximum(1)
end

---|x - decoder(z)|^2 + penalty |z|_1 for z = h(x); the penalty is 0.1 by default. What each unit adds to the
---decoder's next layer is kept to length 1, or else z would shrink for free while the decoder grew.
---
---    frm.regularizers.sparse(frm.nn.dense(20, 10), { penalty = 0.3 })
---@param decoder Model
---@param options? { penalty?: number }
---@return Regularizer
function M.sparse(decoder, options)
  frm.check_value("sparse", "the decoder", decoder, "function!")
  local penalty = frm.check_options("sparse", options, { penalty = "nonnegative" }).penalty or 0.1
  return frm.regularizer {
    name = "sparse",
    g = decoder,
    loss = function(h, g, x, rng)
      local code = h(x, rng)
      return frm.squared_error(g(code, rng), x) + code:abs():sum() * (penalty / #x)
    end,
    project = function(p) return frm.map_params({ g = p.g }, with_short_rows) end,
  }
end

return M
