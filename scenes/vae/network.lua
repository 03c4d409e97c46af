-- A variational auto-encoder of small digits, whose last convolution may adapt to each image.
local frm = require "frm"

local vae = {}

local SIDE, HIDDEN, MOST_SHIFT = 16, 64, 2
local PIXELS = SIDE * SIDE
local NOISE = 0.03 -- a pixel's variance
local DAMPING, LOOSENESS = 0.01, 30

---@param x Tensor [rows, 28, 28, 1]
---@return Tensor canvases [rows, 20, 20]: halved, with room to shift
function vae.canvases(x)
  local margin = 1 + MOST_SHIFT
  return frm.nn.mean_pool(2)(x):squeeze(4):pad(2, margin, margin):pad(3, margin, margin)
end

---@param canvases Tensor
---@param variation string "plain", "colour", "shift" or "both"
---@param rng Rng
---@return Tensor digits [rows, 3, 16, 16]: with channels first, a convolution copies whole lines
function vae.vary(canvases, variation, rng)
  local rows = #canvases
  local wide = SIDE + 2 * MOST_SHIFT
  local corners = frm.full({ rows, 2 }, MOST_SHIFT, "f32")
  if variation == "shift" or variation == "both" then
    corners = rng:uniform({ rows, 2 }, 0, 2 * MOST_SHIFT + 1, "f32"):floor():minimum(2 * MOST_SHIFT)
  end
  local along = frm.range(0, SIDE - 1):astype "f32"
  local window = (along:unsqueeze(2) * wide + along + 1):flatten()
  local positions = window + corners:slice(2, 1, 1) * wide + corners:slice(2, 2, 2)
  local grey = canvases:reshape({ rows, -1 }):gather(positions, 2):reshape { rows, 1, SIDE, SIDE }
  if variation == "plain" or variation == "shift" then return grey:broadcast { rows, 3, SIDE, SIDE } end
  local hue = rng:uniform({ rows, 1, 1, 1 }, 0, 6, "f32")
  local channel_hues = (hue + frm.tensor({ 0, 4, 2 }, "f32"):reshape { 3, 1, 1 }) % 6
  return grey * ((channel_hues - 3):abs() - 1):clip(0, 1)
end

---@param digits Tensor [rows, 3, 16, 16]
---@return Tensor pictures [rows, 16, 16, 3], as figures take them
function vae.channels_last(digits)
  return digits:transpose { 1, 3, 4, 2 }
end

---@param inputs integer
---@param outputs integer
---@return Model
local function network(inputs, outputs)
  local function leaky(x) return x:leaky_relu(0.1) end
  return frm.nn.sequential {
    frm.nn.dense(inputs, HIDDEN, { init = "he" }), leaky, frm.nn.dense(HIDDEN, HIDDEN, { init = "he" }), leaky,
    frm.nn.dense(HIDDEN, outputs, { init = "he", gain = 0.1 }), dtype = "f32",
  }
end

---@param p table
---@param digits Tensor
---@return Tensor means
---@return Tensor log_variances
function vae.encode(p, digits)
  local both = p.encoder(digits:reshape { #digits, -1 })
  local latent = both:shape()[2] // 2
  return both:slice(2, 1, latent), both:slice(2, latent + 1) - 4
end

---@param x Tensor
---@param axis integer
---@return Tensor neighbours with three times the channels: x moved by -1, 0 and 1 along the axis
local function with_neighbours(x, axis)
  local padded = x:pad(axis, 1, 1)
  return frm.concat({ padded:slice(axis, 1, SIDE), x, padded:slice(axis, 3) }, 2)
end

---@param p table
---@param codes Tensor
---@return Tensor pixels [rows, 3, 256]
---@return Tensor patches [rows, 28, 256]: what the last convolution multiplies, with a 1 for its bias
function vae.decode(p, codes)
  local maps = p.decoder(codes):reshape { -1, 3, SIDE, SIDE }
  local cut = with_neighbours(with_neighbours(maps, 4), 3):reshape { -1, 27, PIXELS }
  local patches = frm.concat({ cut, frm.ones({ #cut, 1, PIXELS }, "f32") }, 2)
  return p.kernel:matmul(patches), patches
end

---@param p table
---@param digits Tensor
---@return Tensor copies decoded from the digits' mean codes, in their shape
function vae.copies(p, digits)
  local codes = vae.encode(p, digits)
  return vae.decode(p, codes):reshape(digits:shape())
end

---The damping is relative to the weights' curvature alone, since the bias has a far larger one.
---@param hessian Tensor with the bias last
---@return Tensor metric
local function loose_metric(hessian)
  local typical = hessian:diagonal():slice(1, 1, #hessian - 1):mean()
  return (hessian + frm.eye(#hessian, hessian:dtype()) * (typical * DAMPING)) / LOOSENESS
end

---The patches are the derivatives of each channel's pixels by that channel's row of the kernel.
---@param residuals Tensor [rows, channels, pixels]
---@param patches Tensor [rows, weights, pixels]
---@return Tensor distances [rows]
function vae.functional_distance(residuals, patches)
  return frm.functional_distance(residuals, patches, { metric = loose_metric })
end

---The distance's gradient is twice the part of the residual that the adaptation leaves unexplained.
local unexplained = frm.grad(function(residuals, patches)
  return vae.functional_distance(residuals, patches):sum() / 2
end)

---@param p table
---@param digits Tensor a batch, which also defines the metric
---@return Tensor copies once the last convolution has adapted to each digit
function vae.adapted_copies(p, digits)
  local codes = vae.encode(p, digits)
  local pixels, patches = vae.decode(p, codes)
  return digits - unexplained(digits:reshape(pixels:shape()) - pixels, patches):reshape(digits:shape())
end

---The model's output is each row's loss. In training it draws each row's variation and code afresh;
---otherwise it gives ERM's loss for the plain digit and its mean code.
---@param latent integer
---@param variation string
---@param risk string "erm" or "frm"
---@param rng Rng
---@return Model
function vae.model(latent, variation, risk, rng)
  local kernel = rng:normal({ 3, 27 }, 0, 0.3 * math.sqrt(2 / 27)) + frm.full({ 3, 3 }, 1 / 3):pad(2, 12, 12)
  return frm.model {
    dtype = "f32", params = {
      encoder = network(3 * PIXELS, 2 * latent), decoder = network(latent, 3 * PIXELS), kernel = kernel:pad(2, 0, 1),
    },
    forward = function(p, canvases, stream)
      local digits = vae.vary(canvases, stream and variation or "plain", stream)
      local means, log_variances = vae.encode(p, digits)
      local draws = stream and stream:normal(means:shape(), 0, 1, "f32") or 0
      local pixels, patches = vae.decode(p, means + (log_variances / 2):exp() * draws)
      local residuals = digits:reshape(pixels:shape()) - pixels
      local adapts = stream and risk == "frm"
      local distances = adapts and vae.functional_distance(residuals, patches) or residuals:square():sum(3):sum(2)
      local divergences = (means:square() + log_variances:exp() - log_variances - 1):sum(2) / 2
      return (distances / (2 * NOISE) + divergences):unsqueeze(2)
    end,
  }
end

return vae
