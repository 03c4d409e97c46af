-- Every house has its own price per square metre and its own offset: y = slope * x + offset.
-- ERM assumes that only the offset varies. FRM lets the whole line vary, so it expects a villa to
-- lie far from the average line, and trusts it less. Adaptive FRM learns from the houses which is so.
--
-- house/market.lua makes the houses, house/methods.lua fits them, and the two *_pane.lua draw them.
local data_pane = require "house.data_pane"
local frm = require "frm"
local market = require "house.market"
local methods = require "house.methods"
local parameter_pane = require "house.parameter_pane"
local words = require "house.words"

local TEST_HOUSES = 1000
local TRAINING_SHARE = 0.8 -- of a table's rows, for the curves
local ROWS_TO_COMPARE = 5000000 -- in all splits together, so that a large table gets fewer
local FEWEST_SPLITS = 20

---@param knobs table
---@return boolean
local function generated(knobs)
  return knobs.file == ""
end

---Generated houses are tested against the true line.
---@param run Run
local function set_up_market(run)
  run.truth = market.TRUTH
  run.start = market.START
  run.x_name = "area"
  run.y_name = "price"
  local areas = run.houses:draw_inputs(run.rng:child "test", TEST_HOUSES)
  run.train = run.data
  run.test = frm.dataset { x = areas, y = run.houses:truth(areas) }
end

---A table gets a window about its own least-squares line, and holds rows out for the curves.
---@param run Run
local function set_up_table(run)
  run.x_name = run.original.x_names[1]
  run.y_name = run.original.y_names[1]
  run.around = market.surroundings(run.original)
  run.start = market.start_near(run.around, run.mean_x)
  run.train, run.test = run.data:split(TRAINING_SHARE, run.rng:child "test")
end

---It ignores edits, so it goes on through them.
---@param run Run
---@return Comparison
local function comparison(run)
  local knobs = run.knobs
  local inputs = {
    run.seed, knobs.adapt, knobs.adaptive, knobs.houses, knobs.areas, knobs.slope_noise, knobs.offset_noise,
    knobs.seeds, table.unpack(frm.panes.table_settings(knobs)),
  }
  return run:keep("comparison", inputs, function()
    local adapt = methods.options(knobs, "frm").adapt
    local options = { seeds = knobs.seeds, seed = run.seed, adapt = adapt, risks = run.risks }
    if run.houses then return frm.comparison(market.line, run.houses, options) end
    options.seeds = math.min(knobs.seeds, math.max(FEWEST_SPLITS, ROWS_TO_COMPARE // #run.original))
    return frm.comparison(market.line, run.original, options)
  end)
end

---@param run Run
local function setup(run)
  local knobs = run.knobs
  if generated(knobs) then run.houses = market.generator(knobs) end
  run.model = market.line
  run.risks = { "erm", "frm" }
  if knobs.adaptive then table.insert(run.risks, "adaptive") end
  run.original = frm.panes.read_table(run) or run.houses:sample(run.seed)
  run.points = frm.panes.apply_edits(run.original, knobs.edits)
  run.data = run.points.data
  run.mean_x = run.data.x:mean():item()
  if run.houses then set_up_market(run) else set_up_table(run) end
  methods.begin(run)
  run.comparison = comparison(run)
end

---@param run Run
---@return Figure
local function draw_training(run)
  local figure = run.curves:figure(run.truth and "tested on the true line" or "20% held out")
  figure.y.label = "test error"
  return figure
end

---@param name string a knob that is on or off
---@return fun(run: Run)
local function toggle(name)
  return function(run) run:set(name, not run.knobs[name]) end
end

---@param run Run
local function next_contours(run)
  local current = methods.in_focus(run)
  if current == "frm" then return run:set("contour", "erm") end
  if current == "erm" and run.knobs.adaptive then return run:set("contour", "adaptive") end
  run:set("contour", "frm")
end

return frm.scene {
  name = "house",
  title = "What if every house has its own line?",
  lesson = require "house.lesson",
  knobs = frm.panes.table_knobs {
    { name = "slope_noise", default = 0.8, min = 0, max = 2, step = 0.1, shown = generated,
      help = "Each house's price per square metre varies about 3, with this standard deviation." },
    { name = "offset_noise", default = 20.0, min = 0, max = 200, step = 5, shown = generated,
      help = "Each house's offset varies about 50, with this standard deviation." },
    { name = "houses", default = 20, min = 5, max = 400, step = 5, shown = generated,
      help = "This many houses are sold." },
    { name = "areas", default = "villas", choices = { "villas", "uniform", "log-normal" }, shown = generated,
      help = "This sets how the areas are spread; villas makes one house in twenty very large, which favours FRM." },
    { name = "adapt", default = "both", choices = { "both", "slope", "offset" },
      help = "FRM assumes that this part of the line varies from house to house; with offset alone, it is ERM." },
    { name = "contour", default = "frm", choices = { "erm", "frm", "adaptive" }, view = true,
      help = "The shaded valley in parameter space shows what this method minimizes." },
    { name = "view", default = "auto", choices = { "auto", "offset", "centred" }, view = true,
      help = "The upright axis of parameter space is the offset or, if centred, the price at the mean area." },
    { name = "lines", label = "all lines", default = false, view = true,
      help = "Parameter space shows the streak of every house, instead of five." },
    { name = "noise", default = false, view = true,
      help = "The panes show the noise that each method assumes, and houses drawn with that noise." },
    { name = "draws", default = false, view = true, shown = false,
      help = "The comparison over many draws takes the place of the training curves." },
    { name = "seeds", default = 1000, min = 10, max = 100000, step = 10, shown = false,
      help = "The methods are compared on this many draws." },
    { name = "adaptive", default = true, shown = false,
      help = "Adaptive FRM, which estimates where the noise is, joins as a third method." },
    frm.panes.edit_knobs(),
  },
  setup = setup,
  step = methods.step,
  work = function(run) return run.comparison:advance() end,
  notes = function(run) return frm.panes.draws_notes(run.comparison) end,
  caption = words.caption,
  results = words.results,
  report = words.report,
  panes = {
    {
      name = "data", draw = data_pane.draw, point = frm.panes.edit_point,
      help = "Each point is a house, and each method's band is where it expects 90% of prices to fall.",
    },
    {
      name = "parameters", draw = parameter_pane.draw, point = parameter_pane.point,
      help = "Each point of this plane stands for a whole price line, and each method walks downhill to its best one.",
    },
    {
      name = "training", draw = draw_training, shown = function(run) return not run.knobs.draws end,
      help = "The curves are each line's mean squared error, on its own houses (dashed) and on new ones (solid).",
    },
    {
      name = "draws",
      help = "The bars count draws of new houses: FRM did better on those right of 0, and at 1 had half ERM's error.",
      draw = function(run) return frm.panes.draws(run.comparison) end,
      shown = function(run) return run.knobs.draws end,
    },
  },
  keys = frm.panes.edit_keys("house", {
    { key = "d", help = "the errors over many draws", hint = "draws", action = toggle "draws" },
    { key = "o", help = "the noise each one assumes", hint = "noise", action = toggle "noise" },
    { key = "t", help = "adaptive FRM, the third method", action = toggle "adaptive" },
    { key = "c", help = "whose contours: ERM, adaptive, FRM", action = next_contours },
    { key = "i", help = "every house's line, or five", action = toggle "lines" },
    { key = "v", help = "centred view, or the offset", action = parameter_pane.switch_view },
  }),
}
