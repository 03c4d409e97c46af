-- Figure 2 of the FRM paper: five ways for an edge detector's target to differ from its output, all with
-- the same error in pixels, and what each costs as a change of the detector's weights.
local edges = require "edges.detector"
local frm = require "frm"

local claims = frm.experiment.claims

local ANCHORS = 32 -- images that define the metric
local SHOWN = 100 -- images that the knob can choose
local IMAGES = { small = 40, paper = 1000 }
local KINDS = { "cheapest", "light", "shift", "noise", "dearest" }

---@param metric Tensor
---@param image Tensor
---@param rng Rng
---@return table<string, Tensor> residuals by kind, shaped as the output, with a mean square of 1
---@return table<string, number> costs by kind, for each pixel
local function residuals_of(metric, image, rng)
  local output = edges.model(image)
  local spectrum = edges.spectrum(metric, image)
  local costs = {}
  local noise = rng:normal { output:size(), 1 }
  local width = image:shape()[3]
  local top = spectrum.directions:column(-1)
  local residuals = {
    cheapest = top * top:sum():sign(), light = edges.model(image * 1.3) - output,
    shift = edges.model(image:take((frm.range(width) - 1):maximum(1), 3)) - output,
    noise = noise, dearest = edges.unreachable(spectrum, noise),
  }
  for kind, residual in pairs(residuals) do
    residuals[kind] = (residual / residual:square():mean():sqrt()):reshape(output:shape())
    costs[kind] = edges.cost(spectrum, residuals[kind]:reshape { -1, 1 }) / output:size()
  end
  return residuals, costs
end

---@param run Run
---@param number integer
---@param rng Rng
---@return table<string, number> result each kind's cost, and the correlation of its neighbouring pixels
local function trial(run, number, rng)
  local residuals, result = residuals_of(run.metric, run.images:slice(1, number, number), rng)
  for kind, residual in pairs(residuals) do
    local centred = residual - residual:mean()
    result[kind .. " smoothness"] = ((centred:slice(3, 2) * centred:slice(3, 1, -2)):mean() / centred:var()):item()
  end
  return result
end

---@param run Run
local function setup(run)
  local count = IMAGES[run.knobs.size]
  local data, source = frm.data.images("cifar10", { rows = ANCHORS + math.max(count, SHOWN), fallback = "fashion" })
  local grey = data.x:astype("f64"):mean(4, true)
  run.source = source
  run.images = grey:slice(1, ANCHORS + 1)
  run.metric = edges.metric(grey:slice(1, 1, ANCHORS))
  run.sweep = frm.sweep {
    name = "edges", seeds = count, inputs = source, trial = function(point, rng) return trial(run, point.seed, rng) end,
  }
end

---@param run Run
---@return Tensor image
---@return Tensor output
local function shown(run)
  local image = run.images:slice(1, run.knobs.image, run.knobs.image)
  return image, edges.model(image)
end

---@param run Run
---@return Figure
local function targets(run)
  local image, output = shown(run)
  local residuals = run:keep("residuals", { run.images, run.knobs.image }, function()
    return (residuals_of(run.metric, image, run.rng:child "shown"))
  end)
  local changes = {}
  for i, kind in ipairs(KINDS) do changes[i] = residuals[kind] * run.knobs.error end
  return frm.panes.pictures({ title = "Equal pixel errors", columns = KINDS, rows = { "target", "residual" } },
    { output / output:max() + frm.concat(changes), frm.concat(changes) + 0.5 })
end

---@param run Run
---@return string
local function report(run)
  local rows = { { "residual", "cost, over noise's", "correlation of neighbours" } }
  for i, kind in ipairs(KINDS) do
    rows[i + 1] = {
      kind, claims.describe(run.sweep:ratio { kind, "noise" }), claims.describe(run.sweep:mean(kind .. " smoothness")),
    }
  end
  return ("%s of %s\n%s"):format(frm.text.count(run.sweep.seeds, "image"), run.source, frm.text.table(rows, "lll"))
end

return frm.scene {
  name = "edges",
  title = "large errors in pixels, small changes of weights (figure 2)",
  lesson = { [[
    An edge detector's output is made wrong in five ways, all with the same squared error. FRM prices each by how
    far the weights must move to cause it. More light is cheap, and speckle is dear.]] },
  knobs = {
    { name = "image", default = 1, min = 1, max = SHOWN, view = true },
    { name = "error", default = 0.2, min = 0.05, max = 0.5, step = 0.05, view = true, help = "of the brightest edge" },
    { name = "size", default = "small", choices = { "small", "paper" }, help = "40 images, or 1,000" },
  },
  setup = setup,
  report = report,
  work = function(run) return run.sweep:advance() end,
  notes = function(run) return { run.sweep:progress() } end,
  results = function(run)
    local found = { data = run.source, costs = {} }
    for _, kind in ipairs(KINDS) do found.costs[kind] = run.sweep:mean(kind).mean end
    return found
  end,
  claims = function(run)
    return { -- the paper gives no figures: "small" is taken as a tenth, and "structured" as a correlation of a half
      claims.below("Light: its cost over that of noise", 0.1, run.sweep:ratio { "light", "noise" }),
      claims.below("A shift of one pixel", 0.1, run.sweep:ratio { "shift", "noise" }),
      claims.above("Cheapest residual: correlation of neighbours", 0.5, run.sweep:mean "cheapest smoothness"),
      claims.below("Dearest residual", 0.1, run.sweep:mean "dearest smoothness"),
    }
  end,
  caption = "Squared error cannot tell these five apart. FRM asks how far the weights must move to make each.",
  panes = {
    { name = "targets", draw = targets },
    { name = "image", draw = function(run)
      local image, output = shown(run)
      return frm.panes.pictures({ title = "The detector", note = run.source, columns = { "image", "edges" } },
        { frm.concat { image:slice(2, 3, -3):slice(3, 3, -3), output / output:max() } })
    end },
    { name = "costs", draw = function(run)
      local figure = frm.figure {
        title = "Functional cost", x = { names = KINDS, min = 0.5, max = 5.5 },
        y = { label = "for each pixel", log = true },
      }
      local costs = {}
      for i, kind in ipairs(KINDS) do costs[i] = run.sweep:mean(kind) end
      claims.mark(figure, frm.range(#KINDS), costs, { color = "frm" })
      return figure
    end },
  },
}
