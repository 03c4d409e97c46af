-- What a loss is, and why choosing a loss is choosing a noise (figure 4 of the FRM paper).
--
-- losses/line.lua fits a line by two losses, and losses/noises.lua sets four losses beside their noises.
local frm = require "frm"
local line = require "losses.line"
local noises = require "losses.noises"

---@param knobs table
---@return boolean
local function of_line(knobs)
  return knobs.view == "line"
end

---@param run Run
---@return boolean
local function shows_line(run)
  return of_line(run.knobs)
end

---The squared error's pane is in both views.
---@param name string
---@param help string
---@return Pane
local function noise_pane(name, help)
  return {
    name = name, help = help,
    draw = function(run) return noises.draw(run, name) end,
    shown = function(run) return name == "squared" or not shows_line(run) end,
  }
end

---@param run Run
---@return string[]
local function notes(run)
  if not shows_line(run) then return { noises.progress(run) } end
  return { ("Loss of your line: %.2f"):format(line.risk(run, run.knobs.slope)), noises.progress(run) }
end

---@param run Run
---@return string
local function caption(run)
  if shows_line(run) then return "ERM (empirical risk minimization) picks the line with the least average loss." end
  return "Choosing a loss is choosing a noise. These four add it to the model's output."
end

return frm.scene {
  name = "losses",
  title = "What is a loss, and why this one?",
  pace = 10,
  lesson = require "losses.lesson",
  knobs = {
    { name = "slope", default = 1.0, min = 0, max = line.STEEPEST, step = 0.1, view = true, shown = of_line,
      help = "This is the slope of your own line." },
    { name = "outlier", default = 0, min = 0, max = 12, view = true, shown = of_line,
      help = "The last point is moved down by this much, as if it had been measured wrongly." },
    { name = "confidence", default = 1.0, min = 0.25, max = 3, step = 0.25,
      shown = function(knobs) return not of_line(knobs) end,
      help = "The four classes' scores are multiplied by this, so a higher value makes the model surer." },
    { name = "view", default = "line", choices = { "line", "noises" }, view = true,
      help = "The panes show either a line being fitted, or four losses with their noises." },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "The small size draws each noise half a million times, and the paper size ten million times." },
  },
  setup = noises.setup,
  step = noises.step,
  claims = noises.claims,
  notes = notes,
  caption = caption,
  panes = {
    { name = "fit", draw = line.draw_fit, shown = shows_line,
      help = "The upright sticks are your line's misses, and the other two lines are the best under each loss." },
    { name = "risk", draw = line.draw_risk, shown = shows_line,
      help = "The curve is the average squared error of each slope, and ERM looks for its lowest point." },
    noise_pane("squared", "The bars count draws of Gaussian noise, and the curve is exp(-loss) for the squared error."),
    noise_pane("l1", "The bars count draws of Laplace noise, and the curve is exp(-loss) for the absolute error."),
    noise_pane("cross-entropy", "The bars count how often each class wins when Gumbel noise is added to its score."),
    noise_pane("error-rate", "The bars count how often each class wins when the noise is either zero or enormous."),
  },
  keys = {
    { key = "v", help = "the line, or the four noises", hint = "view",
      action = function(run) run:set("view", shows_line(run) and "noises" or "line") end },
  },
}
