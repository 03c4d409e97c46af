-- The task of the cnn scene: eight images, each labelled by its own perturbed copy of a small CNN. A loss
-- counts only the labels of one sign, and every method is tested on the positive ones.
local frm = require "frm"

local task = {}

local LABELS = 8
local TEST_ROWS = 300
local POOL = 1000 -- images in each of the three parts
local NOISE = 0.2 -- of a layer's weights, relative to their spread
local STEPS = 150
local LEAK = 0.001 -- keeps H above 0 while no anchor has a prediction of the counted sign

local SETTINGS = {
  base = { width = 4, anchors = 64 },
  anchors = { width = 4, anchors = 256 },
  wide = { width = 8, anchors = 64 },
}

---@param sign number
---@param leak? number the weight of the other sign
---@return fun(prediction: Tensor, target: Tensor): Tensor
local function only(sign, leak)
  return function(prediction, target)
    return (prediction - target):square() * (target * sign):gt(0):maximum(leak or 0)
  end
end

local on_positives = only(1)

-- FRM sees a loss only through H, so it fits all eight labels; so does the second ERM.
local OPTIONS = {
  erm = { loss = on_positives },
  ["erm-all"] = {},
  frm = { loss = only(1, LEAK), risk = "frm" },
  ["frm-negatives"] = { loss = only(-1, LEAK), risk = "frm" },
  ["frm-printed"] = { loss = only(1, LEAK), risk = "frm", scale = 1, metric_gradient = true },
}

---@class CnnImages halved and standardized, but for the samples
---@field source string
---@field samples Tensor
---@field train Tensor
---@field validation Tensor
---@field test Tensor

---@return CnnImages
function task.images()
  local data, source = frm.data.images("cifar10", { rows = 2 * POOL, fallback = "fashion" })
  local halve = frm.nn.mean_pool(2)
  local function prepared(x) return (halve(x) - data.x:mean()) / data.x:std() end
  return {
    source = source,
    samples = data.x:slice(1, 1, LABELS),
    train = prepared(data.x:slice(1, 1, POOL)),
    validation = prepared(data.x:slice(1, POOL + 1)),
    test = prepared(frm.data.images(source, { part = "test", rows = POOL }).x),
  }
end

---@param channels integer
---@param width integer
---@return Model
local function network(channels, width)
  local function conv(inputs) return frm.nn.conv(inputs, width, 3, { stride = 2 }) end
  return frm.nn.sequential {
    conv(channels), frm.tanh,
    conv(width), frm.tanh,
    conv(width), frm.tanh,
    frm.nn.flatten(), frm.nn.dense(4 * width, 1),
    dtype = "f32",
  }
end

---@param teacher Model
---@param x Tensor
---@param rng Rng
---@return Tensor labels standardized, so that both signs occur
local function label(teacher, x, rng)
  local perturbed = {}
  for place, layer in pairs(teacher.params) do
    local shape = { #x, table.unpack(layer.weight:shape()) }
    local noise = rng:child(place):normal(shape, 0, NOISE * layer.weight:std():item(), "f32")
    perturbed[place] = { weight = layer.weight + noise }
  end
  local y = teacher:per_row(x, perturbed)
  return (y - y:mean()) / y:std()
end

---@param images CnnImages
---@param point { setting: string, method: string, rate: number, searching?: boolean }
---@param rng Rng
---@return table result the `train` and test `error`, and that of always predicting `zero`
function task.trial(images, point, rng)
  local setting = SETTINGS[point.setting]
  local pool = point.searching and images.validation or images.test
  local order = rng:permutation(#images.train)
  local unseen = pool:take(rng:permutation(#pool):slice(1, 1, TEST_ROWS))
  local x = frm.concat { images.train:take(order:slice(1, 1, LABELS)), unseen }
  local channels = x:shape()[4]
  local y = label(network(channels, setting.width), x, rng:child "noise")

  local options = frm.lists.merge(OPTIONS[point.method],
    { rate = point.rate, steps = STEPS, schedule = "linear", quiet = true })
  if options.risk then options.anchors = images.train:take(order:slice(1, LABELS + 1, LABELS + setting.anchors)) end
  local labelled = frm.dataset { x = x:slice(1, 1, LABELS), y = y:slice(1, 1, LABELS) }
  local fit = frm.fit(network(channels, setting.width), labelled, options)

  local losses = on_positives(fit:predict(x), y)
  return {
    train = losses:slice(1, 1, LABELS):mean():item(),
    error = losses:slice(1, LABELS + 1):mean():item(),
    zero = on_positives(y * 0, y):slice(1, LABELS + 1):mean():item(),
  }
end

return task
