-- A linear model whose noise moves from the offset to the slopes (figure 7 of the FRM paper).
--
-- linear/problems.lua makes the rows, linear/live.lua fits one data set, and linear/study.lua compares many.
local frm = require "frm"
local Live = require "linear.live"
local problems = require "linear.problems"
local study = require "linear.study"

---@param run Run
---@return boolean
local function shows_one_input(run)
  return run.knobs.view == "1-D"
end

---@param run Run
---@return boolean
local function shows_ten_inputs(run)
  return not shows_one_input(run)
end

---@param run Run
---@return string[]
local function notes(run)
  if not run.live or shows_ten_inputs(run) then return { run.sweep:progress() } end
  return { ("Average ERM / FRM error: %.2f"):format(run.live:gain()), run.sweep:progress() }
end

return frm.scene {
  name = "linear",
  title = "When does FRM beat least squares?",
  caption = "FRM wins when the noise is in the slopes, and ERM when it is in the offset.",
  pace = 15,
  lesson = require "linear.lesson",
  knobs = {
    { name = "share", label = "slope share", default = 1.0, min = 0, max = 1, step = 0.1, live = true,
      help = "In the one data set, this share of the noise is in the slope, and the rest is in the offset." },
    { name = "inputs", default = "uniform", choices = { "uniform", "positive", "gaussian", "heavy" },
      help = "The inputs are uniform about 0, uniform above 0, Gaussian, or heavy-tailed (a few rows lie far out)." },
    { name = "view", default = "1-D", choices = { "1-D", "10-D" }, view = true,
      help = "The panes show the problem with one input, or the problems with ten." },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "The small size compares 200 draws at each of 6 shares, and the paper size 2,000 draws at each of 11." },
  },
  setup = study.setup,
  live = Live.new,
  work = function(run) return run.sweep:advance() end,
  notes = notes,
  results = study.results,
  report = study.report,
  claims = study.claims,
  panes = {
    { name = "data", shown = shows_one_input, draw = function(run) return run.live:draw_data() end,
      help = "Rows arrive two at a time, and each method fits a line to those that it has seen." },
    { name = "errors", shown = shows_one_input, draw = function(run) return run.live:draw_errors() end,
      help = "Solid curves are each line's mean squared distance from the truth, and dashed ones its average over"
        .. " all possible noise." },
    { name = "weights", shown = shows_ten_inputs, draw = function(run) return run.live:draw_weights() end,
      help = "Each curve is FRM's weights on one data set, sorted; the flatter it is, the more FRM is like ERM." },
    { name = "1-D", shown = shows_one_input, draw = function(run) return study.draw(run, "1-D") end,
      help = "A method beats ERM where its curve is above 1; the bands are 95% intervals, and the dashed curve is"
        .. " FRM's on the training rows." },
    { name = "10-D", shown = shows_ten_inputs, draw = function(run) return study.draw(run, "10-D") end,
      help = "With ten inputs, a method beats ERM where its curve is above 1; the bands are 95% intervals." },
    { name = "10-D-heavy", shown = shows_ten_inputs, draw = function(run) return study.draw(run, problems.HEAVY) end,
      help = "With ten inputs and a few rows far out, a method beats ERM where its curve is above 1." },
  },
  keys = {
    { key = "v", help = "one input, or ten", hint = "view",
      action = function(run) run:set("view", shows_one_input(run) and "10-D" or "1-D") end },
  },
}
