-- A small task that suits every regularizer: binary pictures, each with two of its class's three strokes.
local frm = require "frm"

local strokes = { SIDE = 6, CLASSES = 4, UNITS = 12 }

local SIDE, UNITS, PIXELS = strokes.SIDE, strokes.UNITS, strokes.SIDE * strokes.SIDE
local BARS = frm.concat {
  frm.eye(SIDE):unsqueeze(3):broadcast { SIDE, SIDE, SIDE }, frm.eye(SIDE):unsqueeze(2):broadcast { SIDE, SIDE, SIDE },
}:reshape { 2 * SIDE, PIXELS }

---@param count integer
---@param rng Rng
---@return Tensor pictures [count, PIXELS] without noise
---@return Tensor classes
local function draw(count, rng)
  local classes = frm.range(strokes.CLASSES):broadcast { count, strokes.CLASSES }:flatten():slice(1, 1, count)
  local left_out = rng:integers({ count, 1 }, 1, 3)
  local own = BARS:take(classes:unsqueeze(2) + frm.range(0, 2) * strokes.CLASSES)
  return (own * left_out:ne(frm.range(3)):unsqueeze(3)):max(2), classes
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
---@return Dataset
function strokes.sample(count, flips, rng)
  local pictures, classes = draw(count, rng)
  return frm.dataset { x = flip(pictures, flips, rng), y = classes }
end

local R = frm.regularizers

---@type table<string, fun(dense: (fun(inputs: integer, outputs: integer): Model), rng: Rng): Model, Regularizer>
local MAKERS = {
  autoencoder = function(dense) return dense(PIXELS, UNITS), R.autoencoder(dense(UNITS, PIXELS)) end,
  denoising = function(dense) return dense(PIXELS, UNITS), R.denoising(dense(UNITS, PIXELS), { noise = 0.5 }) end,
  masked = function(dense) return dense(PIXELS, UNITS), R.masked(dense(UNITS, PIXELS)) end,
  variational = function(dense)
    return dense(PIXELS, UNITS), R.variational(dense(UNITS, PIXELS), dense(PIXELS, UNITS), { deviation = 0.4 })
  end,
  triplet = function(dense) return dense(PIXELS, UNITS), R.triplet() end,
  lp = function(dense) return dense(PIXELS, UNITS), R.lp { p = 1 } end,
  sparse = function(dense)
    return frm.nn.sequential { dense(PIXELS, UNITS), frm.relu }, R.sparse(dense(UNITS, PIXELS), { penalty = 0.5 })
  end,
  dictionary = function(_, rng)
    local h = frm.nn.pursuit(PIXELS, UNITS, { most = 2, penalty = 0.5, seed = rng })
    return h, R.dictionary(h)
  end,
  two_dictionaries = function(_, rng)
    local h = frm.nn.pursuit(PIXELS, UNITS, { most = 2, penalty = 0.5, seed = rng })
    return h, R.two_dictionaries(h)
  end,
  rbm = function(_, rng)
    local h = frm.nn.rbm(PIXELS, UNITS, { seed = rng })
    return h, R.rbm(h, { sample = true })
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
  local own = rng:child "unlabelled"
  local rows = strokes.sample(count, flips, own).x
  if name == "triplet" then -- no labels are used: its like is the picture with more noise, and its unlike any other
    rows = frm.stack({ rows, flip(rows, 0.15, own), rows:take(own:permutation(count)) }, 2)
  end
  return { h = h, f = frm.nn.dense(UNITS, strokes.CLASSES, { init = "zeros" }) }, {
    regularizer = regularizer, unlabelled = rows,
    pretrain = { steps = 800, batch = 64, rate = 0.03, schedule = "linear", quiet = true },
  }
end

return strokes
