-- Table 1 of the FRM paper: a small CNN learns from eight images, each labelled by weights of its own.
local comparison = require "cnn.comparison"
local frm = require "frm"
local lesson = require "cnn.lesson"
local Live = require "cnn.live"
local live_panes = require "cnn.live_panes"
local task = require "cnn.task"

---@param run Run
---@return boolean
local function is_watching(run)
  return not run.knobs.comparison
end

---@param run Run
---@return string[]
local function notes(run)
  local live = run.live
  local lines = { run.source.is_drawn and "The comparison needs real images." or run.tuning:progress() }
  if live and is_watching(run) then
    local errors = ("New images: ERM %.2f, FRM %.2f"):format(live:error("erm", "test"), live:error("frm", "test"))
    table.insert(lines, 1, errors)
  else
    table.insert(lines, run.tuning:method())
  end
  table.insert(lines, run.source.advice)
  return lines
end

---@param run Run
---@return string
local function caption(run)
  if run.source.advice then return run.source.advice end
  if run.knobs.comparison then
    return "Lower is better. One ERM also fits negative labels; one FRM measures changes on those; one follows the "
      .. "paper's Eq. 9 exactly. Press d to go back."
  end
  return "A small network learns from eight images, and only positive labels count in its error. Press d to compare "
    .. "many seeds."
end

---@param method string
---@return Knob
local function rate_knob(method)
  local name = task.STYLES[method].label
  return {
    name = method .. "_rate", label = name .. "'s rate", default = task.RATES[method], min = 0.0001, max = 0.1,
    log = true, live = true,
    help = ("This is %s's learning rate in the live run; the default did best on validation images."):format(name),
  }
end

return frm.scene {
  name = "cnn",
  title = "Does FRM help with eight labels?",
  caption = caption,
  lesson = lesson,
  knobs = {
    rate_knob "erm",
    rate_knob "frm",
    { name = "comparison", default = false, view = true,
      help = "This shows the comparison over many seeds in place of the live run." },
    { name = "size", default = "small", choices = { "small", "paper", "matched" },
      help = "The small comparison has 30 seeds and paper has 60; matched has settings that imitate the paper's ERM." },
  },
  keys = {
    { key = "d", hint = "compare", help = "show the comparison over many seeds, or the live run",
      action = function(run) run:set("comparison", not run.knobs.comparison) end },
  },
  setup = comparison.setup,
  live = Live.new,
  pace = 15,
  work = function(run) return run.source.is_drawn or run.tuning:advance() end,
  notes = notes,
  results = comparison.results,
  report = comparison.report,
  claims = comparison.claims,
  panes = {
    { name = "outputs", draw = live_panes.outputs, shown = is_watching,
      help = "Bars are labels and markers are the networks' outputs, for eight training images and eight new ones." },
    { name = "filters", draw = live_panes.filters, shown = is_watching,
      help = "These are the first layer's four 3 by 3 filters, above their changes since the start; mid-grey is 0." },
    { name = "training", draw = live_panes.errors, shown = is_watching,
      help = "Solid curves are the squared error on 300 new images, and dashed ones on the eight training images." },
    { name = "images", draw = live_panes.images, shown = is_watching,
      help = "These are the only images whose labels the networks of the live run are given." },
    { name = "errors", draw = comparison.draw_errors, shown = function(run) return run.knobs.comparison end,
      help = "Each mark is one variant's mean error on new images over many seeds, with its 95% interval." },
  },
}
