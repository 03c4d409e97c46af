-- Section 4.2 of the FRM paper: linear classifiers, on points whose labels each come from their own weights.
--
-- classify/wedges.lua makes the points, classify/live.lua trains on one set, and classify/study.lua compares many.
local frm = require "frm"
local Live = require "classify.live"
local study = require "classify.study"

---@param run Run
---@return boolean
local function shows_regions(run)
  return run.knobs.view == "regions"
end

---@param run Run
---@return boolean
local function shows_details(run)
  return not shows_regions(run)
end

---@param run Run
---@return string[]
local function notes(run)
  if not run.live then return { run.sweep:progress() } end
  return { ("The true regions get %.1f%% wrong."):format(run.live.least_error), run.sweep:progress() }
end

return frm.scene {
  name = "classify",
  title = "How sure can we be of far points?",
  lesson = require "classify.lesson",
  knobs = {
    { name = "noise", default = "weights", choices = { "weights", "bias" },
      help = "Each point is labelled by its own classifier, in which either the weights or the biases are noisy." },
    { name = "classes", default = 4, min = 2, max = 5, help = "The data set on screen has this many classes." },
    { name = "view", default = "regions", choices = { "regions", "details" }, view = true,
      help = "The panes show each method's regions, or the details of the noise and of FRM's approximation." },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "The small size compares 40 draws, and the paper size 400." },
  },
  setup = study.setup,
  live = Live.new,
  work = function(run) return run.sweep:advance() end,
  notes = notes,
  report = study.report,
  results = function(run) return { cases = study.cases(run) } end,
  claims = study.claims,
  caption = "With noisy weights, far points are no surer than near ones, as FRM expects.",
  panes = {
    { name = "erm", shown = shows_regions, draw = function(run) return run.live:draw_regions "erm" end,
      help = "Each colour is the region that ERM gives to a class, and the dashed lines are the true borders." },
    { name = "frm", shown = shows_regions, draw = function(run) return run.live:draw_regions "frm" end,
      help = "Each colour is the region that FRM gives to a class, and the dashed lines are the true borders." },
    { name = "errors", shown = shows_regions, draw = study.draw,
      help = "Each mark is the share of new points that a method gets wrong, beyond what the true regions do." },
    { name = "strays", shown = shows_details, draw = function(run) return run.live:draw_strays() end,
      help = "The bars are the share of points that lie outside their class's true region, from near points to far." },
    { name = "boundaries", shown = shows_details, draw = function(run) return frm.panes.margins(run.live.trainings) end,
      help = "Both methods' borders are drawn over all the points, even the furthest." },
    { name = "approximation", shown = shows_details, draw = function(run) return run.live:draw_chances() end,
      help = "Each dot sets FRM's formula for the chance of a point's class against a count over random classifiers." },
  },
  keys = {
    { key = "v", help = "the regions, or the details", hint = "view",
      action = function(run) run:set("view", shows_regions(run) and "details" or "regions") end },
  },
}
