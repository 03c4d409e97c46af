-- Figure 2 of the FRM paper: five ways for an edge detector's target to differ from its output, all with
-- the same error in pixels, and what each costs as a change of the detector's weights.
local comparison = require "edges.comparison"
local frm = require "frm"
local lesson = require "edges.lesson"
local Live = require "edges.live"
local live_panes = require "edges.live_panes"
local residuals = require "edges.residuals"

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
  return { run.source.is_drawn and "The comparison needs real images." or run.sweep:progress(), run.source.advice }
end

---@param run Run
---@return string
local function caption(run)
  if run.source.advice then return run.source.advice end
  if run.knobs.comparison then
    return "All five errors have the same squared size, but FRM's costs for them differ. Press d for the live run."
  end
  return "The weights of an edge detector may move further at each step, to match a target. Press d to compare many "
    .. "images."
end

return frm.scene {
  name = "edges",
  title = "Which errors are easy to repair?",
  caption = caption,
  lesson = lesson,
  knobs = {
    { name = "kind", default = "shift", choices = residuals.KINDS, view = true,
      help = "This chooses how the target differs from the detector's output, in the pane that shows the repair." },
    { name = "image", default = 1, min = 1, max = comparison.CHOOSABLE, live = true,
      help = "This chooses the image that the detector looks at." },
    { name = "error", default = 0.2, min = 0.05, max = 0.5, step = 0.05, view = true,
      help = "The errors are drawn with this root mean square, as a share of the brightest edge." },
    { name = "comparison", default = false, view = true,
      help = "This shows all five errors, and their costs over many images, in place of the live run." },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "The small comparison has 40 images, and paper has 1,000." },
  },
  keys = {
    { key = "d", hint = "compare", help = "show the comparison over many images, or the live run",
      action = function(run) run:set("comparison", not run.knobs.comparison) end },
  },
  setup = comparison.setup,
  live = Live.new,
  pace = 15,
  work = function(run) return run.source.is_drawn or run.sweep:advance() end,
  notes = notes,
  results = comparison.results,
  report = comparison.report,
  claims = comparison.claims,
  panes = {
    { name = "repair", draw = live_panes.repair, shown = is_watching,
      help = "The output moves towards the target as the weights change, and the error is grey where they agree." },
    { name = "progress", draw = live_panes.progress, shown = is_watching,
      help = "Each curve shows how much of one kind of error is left, as the weights may move further." },
    { name = "targets", draw = live_panes.targets, shown = is_comparing,
      help = "Below each of the five targets is its difference from the output, and all have the same squared error." },
    { name = "costs", draw = comparison.draw_costs, shown = is_comparing,
      help = "FRM's cost of an error is the squared change of weights, plus 1,000 times the squared error left." },
    { name = "image", draw = live_panes.detector,
      help = "The detector is a network of two layers, whose output is bright where the image has an edge." },
  },
}
