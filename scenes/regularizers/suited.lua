-- For each regularizer, pictures on which its assumption holds. Every regularizer here keeps all its defaults.
local frm = require "frm"
local strokes = require "regularizers.strokes"

local CLASSES = strokes.CLASSES
local SIDE = strokes.SIDE
local PIXELS = strokes.PIXELS

local HALVES = frm.eye(2):take({ 1, 1, 1, 2, 2, 2 }):transpose()
local CORNERS = (HALVES:reshape { 2, 1, SIDE, 1 } * HALVES:reshape { 1, 2, 1, SIDE }):reshape { CLASSES, PIXELS }
local CENTRED_CORNERS = CORNERS - CORNERS:mean(1)
local ROW_BARS = strokes.BARS:slice(1, 1, SIDE)
local EIGHT_STROKES = strokes.BARS:take { 1, 3, 4, 6, 7, 9, 10, 12 }
local SPECKS = frm.eye(PIXELS):take { 2, 6, 9, 13, 17, 22, 26, 29, 31, 36 }
local RBM_FLIPS = 0.25

---@class Painting
---@field assumption string
---@field patterns Tensor [count, PIXELS], which the pictures take in turn, as they do the classes
---@field brightness number
---@field noise? number the deviation in each pixel; without it, pixels are inverted at random
---@field nuisance? { patterns: Tensor, deviation: number } each is added with a random strength, whatever the class
---@field units? integer

---@param painting Painting
---@param clean Tensor
---@param rng Rng
---@return Tensor
local function spoil(painting, clean, rng)
  if not painting.noise then return strokes.flip(clean, RBM_FLIPS, rng) end
  local noisy = clean + rng:normal(clean:shape(), 0, painting.noise)
  local nuisance = painting.nuisance
  if not nuisance then return noisy end
  return noisy + rng:normal({ #clean, #nuisance.patterns }, 0, nuisance.deviation):matmul(nuisance.patterns)
end

---@param painting Painting
---@return PictureTask
local function task_of(painting)
  local function sample(count, rng)
    local clean = painting.patterns:take(strokes.in_turn(count, #painting.patterns)) * painting.brightness
    return frm.dataset { x = spoil(painting, clean, rng), y = strokes.in_turn(count, CLASSES) }, clean
  end
  return {
    assumption = painting.assumption, brightness = painting.brightness, units = painting.units or strokes.UNITS,
    options = {}, pretraining_rate = 0.01, weight = 1, sample = sample,
    alike = function(rows, rng) return sample(#rows, rng).x end,
  }
end

local FEW_OF_MANY = {
  assumption = "Each picture holds only one of many strokes.",
  patterns = EIGHT_STROKES, brightness = 0.09, noise = 0.05,
}

---@type table<string, Painting>
local PAINTINGS = {
  autoencoder = {
    assumption = "The pictures vary most along the few directions that tell their classes apart.",
    patterns = CENTRED_CORNERS, brightness = 0.5, noise = 0.6, units = 4,
  },
  denoising = {
    assumption = "Whatever varies less than the added noise is noise too.",
    patterns = CENTRED_CORNERS, brightness = 0.1, noise = 0.12,
  },
  masked = {
    assumption = "Pixels that matter change together, and those that flicker alone do not matter.",
    patterns = CENTRED_CORNERS, brightness = 0.6, noise = 0.4, nuisance = { patterns = SPECKS, deviation = 1.5 },
  },
  variational = {
    assumption = "The pictures have a few causes, under noise of the deviation that it expects.",
    patterns = CENTRED_CORNERS, brightness = 0.8, noise = 1,
  },
  triplet = {
    assumption = "Two pictures of one thing are known to be alike, however different their lighting.",
    patterns = CENTRED_CORNERS, brightness = 0.5, noise = 0.3, nuisance = { patterns = ROW_BARS, deviation = 1 },
  },
  lp = {
    assumption = "What varies most, here the lighting, has nothing to do with the class.",
    patterns = CENTRED_CORNERS, brightness = 0.5, noise = 0.1, nuisance = { patterns = ROW_BARS, deviation = 0.6 },
  },
  sparse = FEW_OF_MANY,
  dictionary = FEW_OF_MANY,
  two_dictionaries = FEW_OF_MANY,
  rbm = {
    assumption = "Pixels are on or off, and a few hidden switches set their chances.",
    patterns = CORNERS, brightness = 1, units = 4,
  },
}

---@param name string of a regularizer
---@return PictureTask
return function(name)
  return task_of(PAINTINGS[name])
end
