-- Figure 8 of the FRM paper: a linear value function, learned from temporal differences by SGD.
local comparison = require "mountain-car.comparison"
local frm = require "frm"
local lesson = require "mountain-car.lesson"
local Live = require "mountain-car.live"
local live_panes = require "mountain-car.live_panes"

local GRID = comparison.GRID

---@param run Run
---@return boolean
local function is_comparing(run)
  return run.knobs.comparison
end

---@param run Run
---@return boolean
local function is_watching(run)
  return not run.knobs.comparison
end

---@param run Run
---@return string[]
local function notes(run)
  local live = run.live
  if not live or run.knobs.comparison then return { run.tuning:progress(), run.tuning:method() } end
  local errors = ("Errors: ERM %.1f, FRM %.1f, TD %.1f"):format(live:error "erm", live:error "frm", live:error "semi")
  return { errors, run.tuning:progress() }
end

---@param run Run
---@return string
local function caption(run)
  if run.knobs.comparison then
    return "Each curve is a mean over several seeds, with its 95% interval. Press d to go back to the car."
  end
  return "Three methods learn how far the car is from its goal in every state. Press d to compare them over many seeds."
end

return frm.scene {
  name = "mountain-car",
  title = "How far is it to the goal?",
  caption = caption,
  lesson = lesson,
  knobs = {
    { name = "sampling", default = "uniform", choices = GRID.sampling, live = true,
      help = "The training states are drawn uniformly from the whole map, or are those met on trips from the valley." },
    { name = "layout", default = "dense", choices = GRID.layout, live = true,
      help = "A learned map is a sum of 225 bumps, which are spaced uniformly or are dense in its middle." },
    { name = "start", default = -0.5, min = -1.2, max = 0.4, step = 0.1, view = true,
      help = "The car on screen starts at rest from this position, which does not affect the learning." },
    { name = "comparison", default = false, view = true,
      help = "This shows the comparison over many seeds in place of the live run." },
    { name = "method", default = "frm", choices = GRID.method, view = true,
      shown = function(values) return values.comparison end,
      help = "The comparison shows the map of this method, where semi is ordinary TD learning." },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "The small comparison has 3 seeds at learning rates found earlier; paper searches for them and has 20." },
  },
  keys = {
    { key = "d", hint = "compare", help = "show the comparison over many seeds, or the live run",
      action = function(run) run:set("comparison", not run.knobs.comparison) end },
  },
  setup = comparison.setup,
  live = Live.new,
  work = function(run) return run.tuning:advance() end,
  notes = notes,
  results = function(run) return { errors = comparison.measurements(run) } end,
  report = comparison.report,
  claims = comparison.claims,
  panes = {
    { name = "hill", draw = live_panes.hill, shown = is_watching,
      help = "The car is too weak to drive straight up, so it always pushes the way that it is moving, and rocks." },
    { name = "maps", draw = live_panes.maps, shown = is_watching,
      help = "Each map colours every position and velocity by its value: the true one, then each method's estimate." },
    { name = "training", draw = live_panes.errors, shown = is_watching,
      help = "Each curve is the root mean squared distance of a method's values from the true ones, on new states." },
    { name = "uniform", shown = is_comparing,
      draw = function(run) return comparison.draw_errors(run, "uniform", "Uniform features") end,
      help = "These are the mean errors over the seeds when the bumps that make up a map are evenly spaced." },
    { name = "dense", shown = is_comparing,
      draw = function(run) return comparison.draw_errors(run, "dense", "Dense features") end,
      help = "These are the mean errors over the seeds when the bumps crowd in the middle of the map." },
    { name = "truth", draw = comparison.draw_truth, shown = is_comparing,
      help = "The true value of each state is found by driving the car from there to the goal." },
    { name = "learned", draw = comparison.draw_learned, shown = is_comparing,
      help = "This is the map that the chosen method learned in its first full trial, or until then in the live run." },
  },
}
