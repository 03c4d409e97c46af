-- ERM and FRM train the same small network side by side, on points that the user chooses, draws or brings.
--
-- playground/data.lua gives the points, playground/learner.lua trains one method, playground/race.lua keeps the two
-- in step, and playground/draws.lua repeats the race. docs/playground.md is the manual.
local charts = require "playground.charts"
local data = require "playground.data"
local draws = require "playground.draws"
local fit_pane = require "playground.fit_pane"
local frm = require "frm"
local race = require "playground.race"
local units_pane = require "playground.units_pane"
local words = require "playground.words"

local CLASSES_ON_OFFER = 3 -- to draw with, unless there are more already

---@param run Run
local function setup(run)
  data.choose(run)
  race.begin(run)
  run.sweep = draws.sweep(run)
end

---The many draws wait for the run on screen, so that it stays smooth.
---@param run Run
---@return boolean rested
local function work(run)
  if not (run.finished and run.sweep) then return true end
  return run.sweep:advance()
end

---@param run Run
local function next_class(run)
  if not run.source.classes then return print "the points of a curve have no class" end
  local count = run.source.class_names and #run.source.class_names or math.max(run.source.classes, CLASSES_ON_OFFER)
  run:set("class", run.knobs.class % count + 1)
end

return frm.scene {
  name = "playground",
  title = "Where do ERM and FRM differ?",
  knobs = require "playground.knobs",
  lesson = require "playground.lesson",
  setup = setup,
  step = race.step,
  work = work,
  caption = words.caption,
  notes = words.notes,
  results = words.results,
  report = words.report,
  panes = {
    { name = "erm", draw = function(run) return fit_pane.draw(run, run.erm) end, point = frm.panes.edit_point,
      help = "This is what ERM's network answers everywhere, with the training points on top." },
    { name = "frm", draw = function(run) return fit_pane.draw(run, run.rival) end, point = frm.panes.edit_point,
      help = "This is what FRM's network answers, and the small, faint points are those that it gives little weight." },
    { name = "units", draw = units_pane.draw, shown = function(run) return not run.knobs.weights end,
      help = "Each small picture shows one hidden unit's value for every input, with one row for each layer." },
    { name = "weights", draw = charts.weights, shown = function(run) return run.knobs.weights end,
      help = "Each mark is the weight that FRM gives to one training point, where ERM gives 1 to all." },
    { name = "errors", draw = charts.errors,
      help = "Solid lines are errors on test points, which no method trains on, and dashed ones on training points." },
    { name = "draws", draw = charts.draws,
      help = "Each mark is the same race on fresh points, and FRM has won those that lie below the diagonal." },
  },
  keys = frm.panes.edit_keys("point", {
    { key = "c", help = "the class of the points that you add", hint = "class", action = next_class },
    { key = "v", help = "each point's weight, or the hidden units", hint = "weights",
      action = function(run) run:set("weights", not run.knobs.weights) end },
  }),
}
