-- A small task that suits every regularizer: binary pictures, each with two of its class's three strokes.
local frm = require "frm"

local strokes = { SIDE = 6, CLASSES = 4, UNITS = 12 }

local SIDE = strokes.SIDE
local UNITS = strokes.UNITS
local PIXELS = SIDE * SIDE
local TRIPLET_FLIPS = 0.15

local ROW_BARS = frm.eye(SIDE):unsqueeze(3):broadcast { SIDE, SIDE, SIDE }
local COLUMN_BARS = frm.eye(SIDE):unsqueeze(2):broadcast { SIDE, SIDE, SIDE }
strokes.BARS = frm.concat({ ROW_BARS, COLUMN_BARS }):reshape { 2 * SIDE, PIXELS }

---@param count integer
---@param rng Rng
---@return Tensor pictures [count, PIXELS] without noise
---@return Tensor classes
local function draw(count, rng)
  local classes = frm.range(strokes.CLASSES):broadcast { count, strokes.CLASSES }:flatten():slice(1, 1, count)
  local left_out = rng:integers({ count, 1 }, 1, 3)
  local class_bars = strokes.BARS:take(classes:unsqueeze(2) + frm.range(0, 2) * strokes.CLASSES)
  local is_drawn = left_out:ne(frm.range(3)):unsqueeze(3)
  return (class_bars * is_drawn):max(2), classes
end

---@param pictures Tensor
---@param flips number
---@param rng Rng
---@return Tensor
local function flip(pictures, flips, rng)
  return pictures:ne(rng:bernoulli(pictures:shape(), flips))
end

---@param count integer
---@param flips number the chance that a pixel is inverted
---@param rng Rng
---@return Dataset noisy
---@return Tensor clean the same pictures without noise
function strokes.sample_with_clean(count, flips, rng)
  local pictures, classes = draw(count, rng)
  return frm.dataset { x = flip(pictures, flips, rng), y = classes }, pictures
end

---@param count integer
---@param flips number
---@param rng Rng
---@return Dataset noisy
function strokes.sample(count, flips, rng)
  return (strokes.sample_with_clean(count, flips, rng))
end

local builtin = frm.regularizers

---@type table<string, fun(dense: (fun(inputs: integer, outputs: integer): Model), rng: Rng): Model, Regularizer>
local MAKERS = {
  autoencoder = function(dense) return dense(PIXELS, UNITS), builtin.autoencoder(dense(UNITS, PIXELS)) end,
  denoising = function(dense)
    return dense(PIXELS, UNITS), builtin.denoising(dense(UNITS, PIXELS), { noise = 0.5 })
  end,
  masked = function(dense) return dense(PIXELS, UNITS), builtin.masked(dense(UNITS, PIXELS)) end,
  variational = function(dense)
    local h = dense(PIXELS, UNITS)
    return h, builtin.variational(dense(UNITS, PIXELS), dense(PIXELS, UNITS), { deviation = 0.4 })
  end,
  triplet = function(dense) return dense(PIXELS, UNITS), builtin.triplet() end,
  lp = function(dense) return dense(PIXELS, UNITS), builtin.lp { p = 1 } end,
  sparse = function(dense)
    local h = frm.nn.sequential { dense(PIXELS, UNITS), frm.relu }
    return h, builtin.sparse(dense(UNITS, PIXELS), { penalty = 0.5 })
  end,
  dictionary = function(_, rng)
    local h = frm.nn.pursuit(PIXELS, UNITS, { most = 2, penalty = 0.5, seed = rng })
    return h, builtin.dictionary(h)
  end,
  two_dictionaries = function(_, rng)
    local h = frm.nn.pursuit(PIXELS, UNITS, { most = 2, penalty = 0.5, seed = rng })
    return h, builtin.two_dictionaries(h)
  end,
  rbm = function(_, rng)
    local h = frm.nn.rbm(PIXELS, UNITS, { seed = rng })
    return h, builtin.rbm(h, { sample = true })
  end,
}

strokes.NAMES = {
  "autoencoder", "denoising", "sparse", "masked", "variational", "triplet", "dictionary",
  "two_dictionaries", "lp", "rbm",
}

---@param name string
---@param count integer of unlabelled rows
---@param flips number
---@param rng Rng
---@return Pair models
---@return FitOptions options the regularizer, its rows and its pre-training
function strokes.pose(name, count, flips, rng)
  local start = rng:child "start"
  local function dense(inputs, outputs) return frm.nn.dense(inputs, outputs, { seed = start }) end
  local h, regularizer = MAKERS[name](dense, start)
  local draws = rng:child "unlabelled"
  local rows = strokes.sample(count, flips, draws).x
  if name == "triplet" then -- it uses no labels
    local alike = flip(rows, TRIPLET_FLIPS, draws)
    local unlike = rows:take(draws:permutation(count))
    rows = frm.stack({ rows, alike, unlike }, 2)
  end
  local f = frm.nn.dense(UNITS, strokes.CLASSES, { init = "zeros" })
  local pretrain = { steps = 800, batch = 64, rate = 0.03, schedule = "linear", quiet = true }
  return { h = h, f = f }, { regularizer = regularizer, unlabelled = rows, pretrain = pretrain }
end

return strokes
