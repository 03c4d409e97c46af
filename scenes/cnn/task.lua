-- The task of the cnn scene: eight images, each labelled by its own perturbed copy of a small CNN. A loss
-- counts only the labels of one sign, and every method is tested on the positive ones.
local frm = require "frm"

local task = { LABELS = 8, STEPS = 150 }

local LABELS = task.LABELS
local TEST_ROWS = 300
local POOL = 1000 -- images in each of the three parts
local LEAK = 0.001 -- keeps H above 0 while no anchor has a prediction of the counted sign

---@class CnnSetting what the paper leaves unsaid
---@field width integer channels
---@field anchors integer
---@field noise number of a layer's weights, relative to their spread
---@field scale number the labels' standard deviation
---@field steps integer

local BASE = { width = 4, anchors = 64, noise = 0.2, scale = 1, steps = task.STEPS }

---@type table<string, CnnSetting>
task.SETTINGS = {
  base = BASE,
  anchors = frm.lists.merge(BASE, { anchors = 256 }),
  wide = frm.lists.merge(BASE, { width = 8 }),
  -- On whole images, this is the nearest to the paper's ERM row, by tests/bench/cnn_settings.lua.
  matched = frm.lists.merge(BASE, { noise = 1, scale = 0.55 }),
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

task.STYLES = {
  erm = { label = "ERM", color = "erm" },
  ["erm-all"] = { label = "ERM, all labels", color = "dim" },
  frm = { label = "FRM", color = "frm" },
  ["frm-negatives"] = { label = "FRM, other loss", color = "accent" },
  ["frm-printed"] = { label = "FRM, Eq. 9", color = "adaptive" },
}

-- The learning rates that the search at size=paper chose.
task.RATES = { erm = 0.01, ["erm-all"] = 3e-4, frm = 3e-4, ["frm-negatives"] = 3e-4, ["frm-printed"] = 1e-4 }

-- FRM sees a loss only through H, so it fits all eight labels; so does the second ERM.
local OPTIONS = {
  erm = { loss = on_positives },
  ["erm-all"] = {},
  frm = { loss = only(1, LEAK), risk = "frm" },
  ["frm-negatives"] = { loss = only(-1, LEAK), risk = "frm" },
  ["frm-printed"] = { loss = only(1, LEAK), risk = "frm", scale = 1, metric_gradient = true },
}

---@class CnnImages pooled and standardized, but for the originals
---@field originals Tensor the training images as they were read
---@field train Tensor
---@field validation Tensor
---@field test Tensor

---@param source ImageSource
---@param pooling? integer the side of the squares that become one pixel; 2 by default
---@return CnnImages
function task.images(source, pooling)
  local pixels = source.read("train", 2 * POOL).x
  local pool = frm.nn.mean_pool(pooling or 2)
  local mean, deviation = pixels:mean(), pixels:std()
  local function prepared(x) return (pool(x) - mean) / deviation end
  local originals = pixels:slice(1, 1, POOL)
  return {
    originals = originals,
    train = prepared(originals),
    validation = prepared(pixels:slice(1, POOL + 1)),
    test = prepared(source.read("test", POOL).x),
  }
end

---@param shape Shape of the images
---@param width integer
---@return Model
local function network(shape, width)
  local channels, places = shape[4], math.ceil(shape[2] / 8) ^ 2
  local function conv(inputs) return frm.nn.conv(inputs, width, 3, { stride = 2 }) end
  return frm.nn.sequential {
    conv(channels), frm.tanh,
    conv(width), frm.tanh,
    conv(width), frm.tanh,
    frm.nn.flatten(), frm.nn.dense(places * width, 1),
    dtype = "f32",
  }
end

---@param teacher Model
---@param x Tensor
---@param setting CnnSetting
---@param rng Rng
---@return Tensor labels centred, so that both signs occur
local function label(teacher, x, setting, rng)
  local perturbed = {}
  for place, layer in pairs(teacher.params) do
    local shape = { #x, table.unpack(layer.weight:shape()) }
    local noise = rng:child(place):normal(shape, 0, setting.noise * layer.weight:std():item(), "f32")
    perturbed[place] = { weight = layer.weight + noise }
  end
  local y = teacher:per_row(x, perturbed)
  return (y - y:mean()) / y:std() * setting.scale
end

---@class CnnProblem
---@field x Tensor the labelled images, and then the unseen ones
---@field y Tensor the labels of both
---@field chosen Tensor the numbers of the labelled images, among the training images
---@field anchors Tensor unlabelled images, for FRM's metric
---@field start Model the network before training
---@field steps integer

---@param images CnnImages
---@param point { setting: string, searching?: boolean }
---@param rng Rng
---@return CnnProblem
function task.problem(images, point, rng)
  local setting = task.SETTINGS[point.setting]
  local pool = point.searching and images.validation or images.test
  local order = rng:permutation(#images.train)
  local chosen = order:slice(1, 1, LABELS)
  local unseen = pool:take(rng:permutation(#pool):slice(1, 1, TEST_ROWS))
  local x = frm.concat { images.train:take(chosen), unseen }
  local y = label(network(x:shape(), setting.width), x, setting, rng:child "noise")
  local anchors = images.train:take(order:slice(1, LABELS + 1, LABELS + setting.anchors))
  local start = network(x:shape(), setting.width)
  return { x = x, y = y, chosen = chosen, anchors = anchors, start = start, steps = setting.steps }
end

---@param problem CnnProblem
---@param method string
---@param rate number
---@return Training
function task.training(problem, method, rate)
  local schedule = { rate = rate, steps = problem.steps, schedule = "linear", quiet = true }
  local options = frm.lists.merge(OPTIONS[method], schedule)
  if options.risk then options.anchors = problem.anchors end
  local labelled = frm.dataset { x = problem.x:slice(1, 1, LABELS), y = problem.y:slice(1, 1, LABELS) }
  return frm.training(problem.start, labelled, options)
end

---@param problem CnnProblem
---@param outputs Tensor a prediction for each of its images
---@return number train the error on the labelled images
---@return number test the error on the unseen ones
function task.errors(problem, outputs)
  local losses = on_positives(outputs, problem.y)
  return losses:slice(1, 1, LABELS):mean():item(), losses:slice(1, LABELS + 1):mean():item()
end

---@param problem CnnProblem
---@return number error on the unseen images, of always predicting 0
function task.error_of_zero(problem)
  local _, test = task.errors(problem, problem.y * 0)
  return test
end

---@param images CnnImages
---@param point { setting: string, method: string, rate: number, searching?: boolean }
---@param rng Rng
---@return table result the `train` and test `error`, and that of always predicting `zero`
function task.trial(images, point, rng)
  local problem = task.problem(images, point, rng)
  local training = task.training(problem, point.method, point.rate)
  repeat until training:advance()
  local train, test = task.errors(problem, training:result():predict(problem.x))
  return { train = train, error = test, zero = task.error_of_zero(problem) }
end

return task
