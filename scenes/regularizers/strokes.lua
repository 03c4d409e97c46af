-- One small task for all the regularizers: binary pictures, each with two of its class's three strokes.
local frm = require "frm"

local strokes = { SIDE = 6, PIXELS = 36, CLASSES = 4, UNITS = 12 }

local SIDE = strokes.SIDE
local PIXELS = strokes.PIXELS
local JOINT_WEIGHT = 0.03
local TRIPLET_FLIPS = 0.15

local ROW_BARS = frm.eye(SIDE):unsqueeze(3):broadcast { SIDE, SIDE, SIDE }
local COLUMN_BARS = frm.eye(SIDE):unsqueeze(2):broadcast { SIDE, SIDE, SIDE }
strokes.BARS = frm.concat({ ROW_BARS, COLUMN_BARS }):reshape { 2 * SIDE, PIXELS }

---@param count integer
---@param kinds integer
---@return Tensor numbers that go round and round from 1 to `kinds`
function strokes.in_turn(count, kinds)
  return frm.range(kinds):broadcast({ count, kinds }):flatten():slice(1, 1, count)
end

---@param count integer
---@param rng Rng
---@return Tensor pictures [count, PIXELS] without noise
---@return Tensor classes
local function draw(count, rng)
  local classes = strokes.in_turn(count, strokes.CLASSES)
  local left_out = rng:integers({ count, 1 }, 1, 3)
  local class_bars = strokes.BARS:take(classes:unsqueeze(2) + frm.range(0, 2) * strokes.CLASSES)
  local is_drawn = left_out:ne(frm.range(3)):unsqueeze(3)
  return (class_bars * is_drawn):max(2), classes
end

---@param pictures Tensor
---@param flips number
---@param rng Rng
---@return Tensor
function strokes.flip(pictures, flips, rng)
  return pictures:ne(rng:bernoulli(pictures:shape(), flips))
end

---@param count integer
---@param flips number the chance that a pixel is inverted
---@param rng Rng
---@return Dataset noisy
---@return Tensor clean the same pictures without noise
function strokes.sample_with_clean(count, flips, rng)
  local pictures, classes = draw(count, rng)
  return frm.dataset { x = strokes.flip(pictures, flips, rng), y = classes }, pictures
end

---@class StrokesSetting
---@field options table
---@field pretraining_rate? number
---@field weight? number in the joint mode

---@type table<string, StrokesSetting> the best that tests/bench/regularizer_settings.lua found
strokes.SETTINGS = {
  autoencoder = { options = {}, pretraining_rate = 0.3 },
  denoising = { options = { noise = 1 }, pretraining_rate = 0.3 },
  sparse = { options = { penalty = 0.5 }, pretraining_rate = 0.003 },
  masked = { options = { share = 0.75 }, pretraining_rate = 0.003 },
  variational = { options = {}, pretraining_rate = 0.1 },
  triplet = { options = { margin = 2 }, pretraining_rate = 0.001 },
  dictionary = { options = { most = 1 }, pretraining_rate = 0.001 },
  two_dictionaries = { options = { most = 2, penalty = 0.5 }, pretraining_rate = 0.001 },
  lp = { options = { p = 1 }, weight = 1e-4 },
  rbm = { options = { sample = true }, pretraining_rate = 0.003 },
}

---@param setting StrokesSetting
---@param flips number
---@return PictureTask
function strokes.task(setting, flips)
  return {
    brightness = 1, units = strokes.UNITS,
    options = setting.options, pretraining_rate = setting.pretraining_rate, weight = setting.weight or JOINT_WEIGHT,
    sample = function(count, rng) return strokes.sample_with_clean(count, flips, rng) end,
    alike = function(rows, rng) return strokes.flip(rows, TRIPLET_FLIPS, rng) end,
  }
end

return strokes
