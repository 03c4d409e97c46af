-- The auto-encoder and the denoising auto-encoder: g must rebuild x from h(x).
local check = require "frm.base.check"
local common = require "frm.regularize.builtin.common"
local frm = require "frm"

---@class frm.autoencoders
local M = {}

---@param params table
---@return Tensor|number distance the sum of |M M' - I| over its matrices, each taken along its shorter side
local function from_orthonormal(params)
  local total = 0 ---@type Tensor|number
  common.map_matrices(params, function(matrix)
    local rows = matrix:reshape { -1, matrix:shape()[matrix:rank()] }
    if #rows > rows:shape()[2] then rows = rows:transpose() end
    total = total + (rows:matmul(rows:transpose()) - frm.eye(#rows, rows:dtype())):abs():sum()
    return matrix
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
  check.value("autoencoder", "the decoder", decoder, "function!")
  options = check.options("autoencoder", options, { noise = "nonnegative", orthonormal = "nonnegative" })
  local noise, orthonormal = options.noise or 0, options.orthonormal or 0
  return frm.regularizer {
    name = noise > 0 and "denoising" or "autoencoder", g = decoder,
    loss = function(h, g, x, rng)
      local loss = common.squared_error(g(h(noise > 0 and x + rng:normal(x:shape(), nil, noise) or x, rng), rng), x)
      return orthonormal > 0 and loss + from_orthonormal { h, g } * orthonormal or loss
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
  check.value("denoising", "the options", options, "table")
  return M.autoencoder(decoder, check.merge({ noise = 0.2 }, options or {}))
end

return M
