-- Digits as on a calculator's display, in MNIST's format. They give a scene something to show without any files.
local core = require "frm.core"
local create = require "frm.tensor.create"
local dataset = require "frm.data.dataset"
local reshaping = require "frm.tensor.reshaping"

local SIDE = 28
local SLANTS = { -0.2, -0.1, 0, 0.1, 0.2 } -- pixels across for each pixel down
local PEN_RADIUS = 2.2 -- pixels
local FAINTEST = 0.6 -- of a bar

-- Each is its middle, across and down from the picture's, and then half its width and half its height.
local BARS = {
  { 0, -8, 4, 0 }, { 4, -4, 0, 4 }, { 4, 4, 0, 4 }, { 0, 8, 4, 0 }, { -4, 4, 0, 4 }, { -4, -4, 0, 4 }, { 0, 0, 4, 0 },
}
local LIT_BARS = { -- for the digits 0 to 9
  { 1, 1, 1, 1, 1, 1, 0 }, { 0, 1, 1, 0, 0, 0, 0 }, { 1, 1, 0, 1, 1, 0, 1 }, { 1, 1, 1, 1, 0, 0, 1 },
  { 0, 1, 1, 0, 0, 1, 1 }, { 1, 0, 1, 1, 0, 1, 1 }, { 1, 0, 1, 1, 1, 1, 1 }, { 1, 1, 1, 0, 0, 0, 0 },
  { 1, 1, 1, 1, 1, 1, 1 }, { 1, 1, 1, 1, 0, 1, 1 },
}

---@return Tensor pictures [slants * bars, pixels]: each bar alone, at each slant
local function bar_pictures()
  local offsets = create.range(SIDE) - (SIDE + 1) / 2
  local down = offsets:unsqueeze(2)
  local pictures = {}
  for _, slant in ipairs(SLANTS) do
    local across = offsets - down * slant
    for _, bar in ipairs(BARS) do
      local beside = ((across - bar[1]):abs() - bar[3]):maximum(0)
      local beyond = ((down - bar[2]):abs() - bar[4]):maximum(0)
      local distance = (beside:square() + beyond:square()):sqrt()
      table.insert(pictures, (PEN_RADIUS - distance):clip(0, 1):flatten())
    end
  end
  return reshaping.stack(pictures, 1):astype "f32"
end

---@param rows integer
---@param rng Rng
---@return Dataset digits x is f32 [rows, 28, 28, 1], from 0 to 1, and y the digit plus 1
return function(rows, rng)
  local classes = rng:integers({ rows }, 1, #LIT_BARS)
  local brightness = core.tensor(LIT_BARS):take(classes) * rng:uniform({ rows, #BARS }, FAINTEST, 1)
  local has_slant = rng:integers({ rows, 1, 1 }, 1, #SLANTS):eq(create.range(#SLANTS):unsqueeze(2))
  local amounts = (has_slant * brightness:unsqueeze(2)):reshape({ rows, -1 }):astype "f32"
  local pixels = amounts:matmul(bar_pictures()):minimum(1)
  return dataset.of_finite(pixels:reshape { rows, SIDE, SIDE, 1 }, classes:unsqueeze(2))
end
