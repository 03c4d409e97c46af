-- Table 1 of the FRM paper: eight images, each labelled by its own perturbed copy of a small CNN. A loss
-- counts only the labels of one sign, and every method is tested on the positive ones.
local claims = require "frm.experiment.claims"
local frm = require "frm"
local pictures = require "frm.scene.panes.pictures"
local text = require "frm.base.text"
local Tuning = require "frm.experiment.tuning"

local LABELS, MOST_ANCHORS, TEST_ROWS, POOL, NOISE, STEPS = 8, 256, 300, 1000, 0.2, 150

local LEAK = 0.001 -- keeps H above 0 while no anchor has a prediction of the counted sign

local SETTINGS = {
  base = { width = 4, anchors = 64 }, anchors = { width = 4, anchors = MOST_ANCHORS },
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

-- FRM sees a loss only through H, so it fits all eight labels; so does the second ERM.
local ORDER = { "erm", "erm-all", "frm", "frm-negatives", "frm-printed" }
local METHODS = {
  erm = { label = "ERM", color = "erm", options = { loss = only(1) } },
  ["erm-all"] = { label = "ERM, all labels", color = "dim", options = {} },
  frm = { label = "FRM", color = "frm", options = { loss = only(1, LEAK), risk = "frm" } },
  ["frm-negatives"] =
    { label = "FRM, other loss", color = "accent", options = { loss = only(-1, LEAK), risk = "frm" } },
  ["frm-printed"] = { label = "FRM, Eq. 9", color = "adaptive",
    options = { loss = only(1, LEAK), risk = "frm", scale = 1, metric_gradient = true } },
}
local SIZES = {
  small = { seeds = 30, settings = { "base" } },
  paper = {
    seeds = 60, settings = { "base", "anchors", "wide" },
    search = { seeds = 10, rates = { 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03 } },
  },
}
local STORED = { erm = 0.01, ["erm-all"] = 3e-4, frm = 3e-4, ["frm-negatives"] = 3e-4, ["frm-printed"] = 1e-4 }

---@param channels integer
---@param width integer
---@return Model
local function network(channels, width)
  local function conv(inputs) return frm.nn.conv(inputs, width, 3, { stride = 2 }) end
  return frm.nn.sequential {
    conv(channels), frm.tanh, conv(width), frm.tanh, conv(width), frm.tanh, frm.nn.flatten(), frm.nn.dense(4 * width,
      1),
    dtype = "f32",
  }
end

---@param teacher Model
---@param x Tensor
---@param rng Rng
---@return Tensor labels standardized, so that both signs occur
local function label(teacher, x, rng)
  local own = {}
  for place, layer in pairs(teacher.params) do
    local shape = { #x, table.unpack(layer.weight:shape()) }
    own[place] = { weight = layer.weight + rng:child(place):normal(shape, 0, NOISE * layer.weight:std():item(), "f32") }
  end
  local y = teacher:per_row(x, own)
  return (y - y:mean()) / y:std()
end

---@param run Run
---@param point table
---@param rng Rng
---@return table result
local function trial(run, point, rng)
  local setting, pool = SETTINGS[point.setting], point.searching and run.validation or run.test
  local order = rng:permutation(#run.train)
  local x = frm.concat {
    run.train:take(order:slice(1, 1, LABELS)), pool:take(rng:permutation(#pool):slice(1, 1, TEST_ROWS)),
  }
  local y = label(network(x:shape()[4], setting.width), x, rng:child "noise")
  local options = { rate = point.rate, steps = STEPS, schedule = "linear", quiet = true }
  for name, value in pairs(METHODS[point.method].options) do options[name] = value end
  options.anchors = options.risk and run.train:take(order:slice(1, LABELS + 1, LABELS + setting.anchors))
  local fit = frm.fit(network(x:shape()[4], setting.width),
    frm.dataset { x = x:slice(1, 1, LABELS), y = y:slice(1, 1, LABELS) }, options)
  local losses = only(1)(fit:predict(x), y)
  return {
    train = losses:slice(1, 1, LABELS):mean():item(), error = losses:slice(1, LABELS + 1):mean():item(),
    zero = only(1)(y * 0, y):slice(1, LABELS + 1):mean():item(),
  }
end

---@param run Run
local function setup(run)
  local size, halve = SIZES[run.knobs.size], frm.nn.mean_pool(2)
  local data, source = frm.data.images("cifar10", { rows = 2 * POOL, fallback = "fashion" })
  local function prepared(x) return (halve(x) - data.x:mean()) / data.x:std() end
  run.source, run.samples = source, data.x:slice(1, 1, LABELS)
  run.train, run.validation = prepared(data.x:slice(1, 1, POOL)), prepared(data.x:slice(1, POOL + 1))
  run.test = prepared(frm.data.images(source, { part = "test", rows = POOL }).x)
  run.tuning = Tuning.new {
    name = "cnn", seeds = size.seeds, search = size.search, grid = { setting = size.settings, method = ORDER },
    inputs = source, stored = function(point) return STORED[point.method] end,
    trial = function(point, rng) return trial(run, point, rng) end,
  }
  run.sweep = run.tuning.sweep
end

---@param run Run
---@return Figure
local function errors(run)
  local settings = run.sweep.grid.setting
  local figure = frm.figure {
    title = "Test error", note = "95% intervals", y = { label = "on positive labels", min = 0 },
    x = { label = "setting", names = settings, min = 0.5, max = #settings + 0.5 },
  }
  for i, method in ipairs(ORDER) do
    local found = {}
    for j, setting in ipairs(settings) do found[j] = run.sweep:mean("error", { setting = setting, method = method }) end
    claims.mark(figure, frm.range(#settings) + (i - 3) * 0.14, found,
      { color = METHODS[method].color, label = METHODS[method].label })
  end
  return figure
end

---@param run Run
---@return table[] rows of the grid, each with its errors
local function results(run)
  local rows = {}
  for _, setting in ipairs(run.sweep.grid.setting) do
    for _, method in ipairs(ORDER) do
      local point = { setting = setting, method = method }
      rows[#rows + 1] = {
        setting = setting, method = method, rate = run.tuning:describe(point), train = run.sweep:mean("train", point),
        test = run.sweep:mean("error", point), ratio = run.sweep:ratio("error", point, { method = "erm-all" }),
      }
    end
  end
  return rows
end

---@param run Run
---@return string
local function report(run)
  local rows = { { run.source, "", "rate", "train", "test", "over ERM on all labels" } }
  for i, row in ipairs(results(run)) do
    rows[i + 1] = {
      row.method == ORDER[1] and row.setting
        or "", METHODS[row.method].label, row.rate, ("%.3f"):format(row.train.mean),
      claims.describe(row.test), row.method == "erm-all" and "" or claims.describe(row.ratio),
    }
  end
  return ("%s\nAlways predicting 0 scores %s.\n%s"):format(text.table(rows, "llrrll"),
    claims.describe(run.sweep:mean("zero", { setting = "base", method = "erm" })), run.tuning:method())
end

---@param run Run
---@return Claim[]
local function measure_claims(run)
  local function ratio(setting, method, other)
    return run.sweep:ratio("error", { setting = setting, method = method }, { method = other })
  end
  local found = {
    claims.at_most("FRM's test error over that after the other loss", 0.66, ratio("base", "frm", "frm-negatives")),
  }
  for _, setting in ipairs(run.sweep.grid.setting) do
    for _, method in ipairs { "frm", "frm-printed" } do
      local name = ("%s: %s over ERM"):format(setting, METHODS[method].label)
      found[#found + 1] = claims.at_most(name, 0.65, ratio(setting, method, "erm"))
    end
  end
  return found
end

return frm.scene {
  name = "cnn", title = "a small CNN with eight labels (table 1)",
  lesson = { [[
    A small convolutional network learns from eight images, each labelled by weights of its own. The paper reports
    that FRM has a third less error. Under our settings it has more; the marks show every variant that we tried.]] },
  knobs = { { name = "size", default = "small", choices = { "small", "paper" },
    help = "30 seeds at stored rates, or a search and 60, also with 256 anchors and with 8 channels" } },
  setup = setup, results = function(run) return { data = run.source, errors = results(run) } end, report = report,
  claims = measure_claims,
  work = function(run) return run.tuning:advance() end,
  notes = function(run) return { run.tuning:progress(), run.tuning:method() } end,
  caption =
    "Lower is better. ERM ignores the negative labels; FRM fits all eight, and the loss shapes only its metric.",
  panes = {
    { name = "images", draw = function(run)
      return pictures.figure({ title = "Eight images", note = run.source },
        { run.samples:slice(1, 1, 4), run.samples:slice(1, 5) })
    end },
    { name = "errors", draw = errors },
  },
}
