-- The auto-encoder and the denoising auto-encoder: g must rebuild x from h(x).
local frm = require "frm"

---@class frm.regularizers
local M = {}

---@param params table
---@return Tensor|number distance the sum of |M M' - I| over its matrices, each taken along its shorter side
local function from_orthonormal(params)
  local total = 0 ---@type Tensor|number
  frm.map_params(params, function(weight)
    if weight:rank() < 2 then return end
    local rows = weight:reshape { -1, weight:shape()[weight:rank()] }
    if #rows > rows:shape()[2] then rows = rows:transpose() end
    local overlaps = rows:matmul(rows:transpose())
    total = total + (overlaps - frm.eye(#rows, rows:dtype())):abs():sum()
  end)
  return total
end

---@alias AutoencoderOptions { noise?: number, orthonormal?: number }

---|x - decoder(h(x))|^2. `orthonormal` weighs a penalty that keeps the matrices of both orthonormal, and
---`noise` is the deviation of Gaussian noise on h's input. Both are 0 by default.
---
---    frm.regularizers.autoencoder(frm.nn.dense(2, 10), { orthonormal = 0.1 })
---@param decoder Model
---@param options? AutoencoderOptions
---@return Regularizer
function M.autoencoder(decoder, options)
  frm.check_value("autoencoder", "the decoder", decoder, "function!")
  options = frm.check_options("autoencoder", options, { noise = "nonnegative", orthonormal = "nonnegative" })
  local noise = options.noise or 0
  local orthonormal = options.orthonormal or 0
  return frm.regularizer {
    name = noise > 0 and "denoising" or "autoencoder",
    g = decoder,
    loss = function(h, g, x, rng)
      local seen = x
      if noise > 0 then seen = x + rng:normal(x:shape(), nil, noise) end
      local loss = frm.squared_error(g(h(seen, rng), rng), x)
      if orthonormal == 0 then return loss end
      return loss + from_orthonormal { h, g } * orthonormal
    end,
  }
end

---The auto-encoder with noise, of deviation 0.2 by default.
---
---    frm.regularizers.denoising(frm.nn.mlp { 2, 16, 10 }, { noise = 0.5 })
---@param decoder Model
---@param options? AutoencoderOptions
---@return Regularizer
function M.denoising(decoder, options)
  frm.check_value("denoising", "the options", options, "table")
  return M.autoencoder(decoder, frm.lists.merge({ noise = 0.2 }, options or {}))
end

return M
