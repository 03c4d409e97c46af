-- Five ways for the detector's target to differ from its output, all with the same squared error.
local edges = require "edges.detector"
local frm = require "frm"

local residuals = { KINDS = { "cheapest", "light", "shift", "noise", "dearest" } }

---@param metric Tensor
---@param image Tensor
---@param rng Rng
---@return table<string, Tensor> residuals by kind, shaped as the output, with a mean square of 1
---@return table<string, number> costs by kind, for each pixel
---@return Spectrum spectrum of the image
function residuals.of(metric, image, rng)
  local output = edges.model(image)
  local spectrum = edges.spectrum(metric, image)
  local costs = {}
  local noise = rng:normal { output:size(), 1 }
  local width = image:shape()[3]
  local top = spectrum.directions:column(-1)
  local by_kind = {
    cheapest = top * top:sum():sign(), light = edges.model(image * 1.3) - output,
    shift = edges.model(image:take((frm.range(width) - 1):maximum(1), 3)) - output,
    noise = noise, dearest = edges.unreachable(spectrum, noise),
  }
  for kind, residual in pairs(by_kind) do
    by_kind[kind] = (residual / residual:square():mean():sqrt()):reshape(output:shape())
    costs[kind] = edges.cost(spectrum, by_kind[kind]:reshape { -1, 1 }) / output:size()
  end
  return by_kind, costs, spectrum
end

return residuals
