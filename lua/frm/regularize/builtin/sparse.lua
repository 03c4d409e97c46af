-- The sparse auto-encoder.
local check = require "frm.base.check"
local common = require "frm.regularize.builtin.common"
local frm = require "frm"

---@class frm.sparse
local M = {}

---|x - decoder(z)|^2 + penalty |z|_1 for z = h(x); the penalty is 0.1 by default. What each unit adds to the
---decoder's next layer is kept to length 1, or else z would shrink for free while the decoder grew.
---
---    frm.regularizers.sparse(frm.nn.dense(20, 10), { penalty = 0.3 })
---@param decoder Model
---@param options? { penalty?: number }
---@return Regularizer
function M.sparse(decoder, options)
  check.value("sparse", "the decoder", decoder, "function!")
  local penalty = check.options("sparse", options, { penalty = "nonnegative" }).penalty or 0.1
  return frm.regularizer {
    name = "sparse", g = decoder,
    loss = function(h, g, x, rng)
      local code = h(x, rng)
      return common.squared_error(g(code, rng), x) + code:abs():sum() * (penalty / #x)
    end,
    project = function(p)
      return { g = common.map_matrices(p.g, function(weight) return weight / weight:norm(-1, true):maximum(1) end) }
    end,
  }
end

return M
