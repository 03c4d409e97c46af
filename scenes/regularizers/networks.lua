-- Each built-in regularizer with a representation h that it can train, for pictures of 6 by 6 pixels.
local frm = require "frm"

local builtin = frm.regularizers

local networks = {}

networks.NAMES = {
  "autoencoder", "denoising", "sparse", "masked", "variational", "triplet", "dictionary",
  "two_dictionaries", "lp", "rbm",
}

---@class NetworkParts what a maker builds from
---@field encoder fun(): Model from the pixels to the code
---@field decoder fun(): Model
---@field pixels integer
---@field units integer
---@field rng Rng

---@param parts NetworkParts
---@param options table
---@return Pursuit
local function pursuit(parts, options)
  return frm.nn.pursuit(parts.pixels, parts.units, frm.lists.merge(options, { seed = parts.rng }))
end

---@type table<string, fun(parts: NetworkParts, options: table): Model, Regularizer>
local MAKERS = {
  autoencoder = function(parts, options) return parts.encoder(), builtin.autoencoder(parts.decoder(), options) end,
  denoising = function(parts, options) return parts.encoder(), builtin.denoising(parts.decoder(), options) end,
  masked = function(parts, options) return parts.encoder(), builtin.masked(parts.decoder(), options) end,
  variational = function(parts, options)
    return parts.encoder(), builtin.variational(parts.decoder(), parts.encoder(), options)
  end,
  triplet = function(parts, options) return parts.encoder(), builtin.triplet(options) end,
  lp = function(parts, options) return parts.encoder(), builtin.lp(options) end,
  sparse = function(parts, options)
    return frm.nn.sequential { parts.encoder(), frm.relu }, builtin.sparse(parts.decoder(), options)
  end,
  dictionary = function(parts, options)
    local h = pursuit(parts, options)
    return h, builtin.dictionary(h)
  end,
  two_dictionaries = function(parts, options)
    local h = pursuit(parts, options)
    return h, builtin.two_dictionaries(h)
  end,
  rbm = function(parts, options)
    local h = frm.nn.rbm(parts.pixels, parts.units, { seed = parts.rng })
    return h, builtin.rbm(h, options)
  end,
}

local HAS_PURSUIT = { dictionary = true, two_dictionaries = true }

---Labels alone train a pursuit badly, so it would be too easy a rival. The plain arm gets a linear h in its place.
---@param name string
---@param arm string
---@param sizes { pixels: integer, units: integer }
---@param options table of the regularizer, or of a dictionary's pursuit
---@param rng Rng
---@return Model h
---@return Regularizer
function networks.make(name, arm, sizes, options, rng)
  local parts = frm.lists.merge(sizes, {
    encoder = function() return frm.nn.dense(sizes.pixels, sizes.units, { seed = rng }) end,
    decoder = function() return frm.nn.dense(sizes.units, sizes.pixels, { seed = rng }) end,
    rng = rng,
  })
  if arm == "end_to_end" and HAS_PURSUIT[name] then return MAKERS.autoencoder(parts, {}) end
  return MAKERS[name](parts, options)
end

return networks
