-- A non-linear model on one input. Each generated point has parameters of its own, so its noise is
-- largest where the curve is most sensitive to them, which is what FRM assumes.
local data_pane = require "curve.data_pane"
local frm = require "frm"
local shapes = require "curve.shapes"

local MOST_STEPS = 300 -- a shape that does not suit the data can improve for ever
local START_SHARE = 0.7 -- of the true parameters, where fits start
local TRAINING_SHARE = 0.8 -- of a table's rows
local MANY_ROWS = 400 -- fits to more are slow
local COMPARING_SECONDS = 0.01 -- at a time

---@param run Run
local function choose_model_and_data(run)
  local model = shapes.model(run.knobs)
  run.source = frm.panes.read_table(run)
  if run.source then
    run.data, run.test = run.source:split(TRAINING_SHARE, run.rng:child "test")
    run.model = run.knobs.model == "" and shapes.in_units_of(model, run.source) or model
    return
  end
  run.source = shapes.generator(model, run.knobs)
  run.data = run.source:sample(run.seed)
  run.truth = shapes.true_curve(run.source)
  run.test = run.truth
  run.model = model:with(frm.map_params(model, function(values) return values * START_SHARE end))
end

---@param run Run
local function setup(run)
  local knobs = run.knobs
  choose_model_and_data(run)

  local options = { metric_gradient = true, optimizer = knobs.optimizer }
  if knobs.optimizer == "adam" then
    options.rate = knobs.rate
    options.schedule = "cosine"
  end
  local takes_gradient_steps = knobs.optimizer == "adam" or frm.panes.is_large(run.model)
  if not takes_gradient_steps then options.steps = MOST_STEPS end
  local risks = { "erm", "frm" }
  if knobs.adaptive then table.insert(risks, "adaptive") end
  run.fitting = frm.panes.side_by_side(run, options, risks)

  local is_slow = takes_gradient_steps or #run.data > MANY_ROWS
  local draws = { risks = risks, seed = run.seed, seeds = is_slow and knobs.seeds // 10 or knobs.seeds }
  run.comparison = frm.comparison(run.model, run.source, frm.lists.merge(options, draws))
end

---The contours come first. The rest waits until training has ended.
---@param run Run
---@return boolean rested
local function work(run)
  if not run.fitting:work() then return false end
  if not run.finished then return true end
  if not run.fitting:work_on_taylor() then return false end
  return run.comparison:advance(COMPARING_SECONDS)
end

---@param run Run
---@return string
local function caption(run)
  return ("The model is %s. Press Enter on the formula knob to type another."):format(shapes.equation(run.knobs))
end

---@param run Run
---@return string[]
local function notes(run)
  local lines = run.finished and frm.panes.draws_notes(run.comparison) or {}
  for _, line in ipairs(run.fitting:notes()) do table.insert(lines, line) end
  return lines
end

---@param run Run
---@return table
local function results(run)
  local found = run.fitting:results()
  if run.finished then found.comparison = frm.panes.draws_results(run.comparison) end
  return found
end

---@param run Run
---@return string
local function report(run)
  local of_fits = shapes.equation(run.knobs) .. "\n" .. run.fitting:report()
  if not run.finished then return of_fits end
  return of_fits .. "\n\n" .. tostring(run.comparison)
end

---@param run Run
---@return Figure
local function draw_training(run)
  local figure = run.fitting:draw_training()
  figure.note = run.truth and "tested on the true curve" or "tested on 20% of the rows"
  return figure
end

---@param run Run
---@return Figure
local function draw_draws(run)
  local figure = frm.panes.draws(run.comparison)
  figure.note = figure.note or ("0 of %d"):format(run.comparison.seeds)
  return figure
end

---@param pane string
---@return fun(run: Run): boolean
local function showing(pane)
  return function(run) return run.knobs.pane == pane end
end

---@param pane string
---@return fun(run: Run)
local function toggle(pane)
  return function(run) run:set("pane", run.knobs.pane == pane and "training" or pane) end
end

return frm.scene {
  name = "curve",
  title = "Which points should a fit trust?",
  pace = 12,
  lesson = require "curve.lesson",
  knobs = require "curve.knobs",
  setup = setup,
  step = function(run) return run.fitting:step() end,
  work = work,
  caption = caption,
  notes = notes,
  results = results,
  report = report,
  panes = {
    { name = "data", draw = data_pane.draw,
      help = "These are the points, each method's curve, and the true curve if it is known." },
    { name = "parameters", draw = function(run) return run.fitting:draw_parameters() end,
      help = "Each place is one choice of two parameters, and the shading is deepest where the risk is lowest." },
    { name = "training", shown = showing "training", draw = draw_training,
      help = "Solid lines show each method's test error after every step, and dashed lines its training error." },
    { name = "draws", shown = showing "draws", draw = draw_draws,
      help = "The bars count fresh draws of the points, and FRM had the lower error on those to the right of 0." },
    { name = "taylor", shown = showing "taylor", draw = function(run) return run.fitting:draw_taylor() end,
      help = "This compares FRM's exact risk with the approximation that training uses, along one parameter." },
  },
  keys = {
    { key = "d", help = "the errors over many draws", hint = "draws", action = toggle "draws" },
    { key = "t", help = "the exact risk beside its Taylor form", hint = "Taylor", action = toggle "taylor" },
  },
}
