-- The comparison over many images: its sweep, its pane, and the paper's claims.
local edges = require "edges.detector"
local frm = require "frm"
local residuals = require "edges.residuals"

local claims = frm.experiment.claims

local ANCHORS = 32 -- images that define the metric
local IMAGES = { small = 40, paper = 1000 }
local KINDS = residuals.KINDS

local comparison = { CHOOSABLE = 100 } -- images that the knob can choose

---@param run Run
---@param number integer
---@param rng Rng
---@return table<string, number> result each kind's cost, and the correlation of its neighbouring pixels
local function trial(run, number, rng)
  local by_kind, result = residuals.of(run.metric, run.images:slice(1, number, number), rng)
  for kind, residual in pairs(by_kind) do
    local centred = residual - residual:mean()
    result[kind .. " smoothness"] = ((centred:slice(3, 2) * centred:slice(3, 1, -2)):mean() / centred:var()):item()
  end
  return result
end

---@param run Run
function comparison.setup(run)
  local count = IMAGES[run.knobs.size]
  local source = frm.panes.image_source "cifar10"
  local grey = source.read("train", ANCHORS + math.max(count, comparison.CHOOSABLE)).x:astype("f64"):mean(4, true)
  run.source = source
  run.images = grey:slice(1, ANCHORS + 1)
  run.metric = run:keep("metric", { source.name }, function() return edges.metric(grey:slice(1, 1, ANCHORS)) end)
  run.sweep = frm.sweep {
    name = "edges", seeds = count, inputs = source.name,
    trial = function(point, rng) return trial(run, point.seed, rng) end,
  }
end

---@param run Run
---@return Figure
function comparison.draw_costs(run)
  local figure = frm.figure {
    title = "Functional cost", note = frm.text.count(run.sweep.seeds, "image"),
    x = { names = KINDS, min = 0.5, max = #KINDS + 0.5 }, y = { label = "mean cost of a pixel", log = true },
  }
  local costs = frm.lists.map(KINDS, function(kind) return run.sweep:mean(kind) end)
  claims.mark(figure, frm.range(#KINDS), costs, { color = "frm" })
  return frm.panes.progress(figure, run.sweep)
end

---@param run Run
---@return table
function comparison.results(run)
  run.source.require_files()
  local found = { data = run.source.name, costs = {} }
  for _, kind in ipairs(KINDS) do found.costs[kind] = run.sweep:mean(kind).mean end
  return found
end

---@param run Run
---@return string
function comparison.report(run)
  run.source.require_files()
  local rows = { { "residual", "cost, over noise's", "correlation of neighbours" } }
  for i, kind in ipairs(KINDS) do
    rows[i + 1] = {
      kind, claims.describe(run.sweep:ratio { kind, "noise" }), claims.describe(run.sweep:mean(kind .. " smoothness")),
    }
  end
  local images = frm.text.count(run.sweep.seeds, "image")
  return ("%s of %s\n%s"):format(images, run.source.name, frm.text.table(rows, "lll"))
end

---The paper gives no figures: "small" is taken as a tenth, and "structured" as a correlation of a half.
---@param run Run
---@return Claim[]
function comparison.claims(run)
  run.source.require_files()
  return {
    claims.below("Light: its cost over that of noise", 0.1, run.sweep:ratio { "light", "noise" }),
    claims.below("A shift of one pixel", 0.1, run.sweep:ratio { "shift", "noise" }),
    claims.above("Cheapest residual: correlation of neighbours", 0.5, run.sweep:mean "cheapest smoothness"),
    claims.below("Dearest residual", 0.1, run.sweep:mean "dearest smoothness"),
  }
end

return comparison
