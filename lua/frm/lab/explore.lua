-- The standard panes for any model: both risks training side by side.
local check = require "frm.check"
local Curves = require "frm.lab.curves"
local dataset = require "frm.data.dataset"
local fits = require "frm.lab.fits"
local fitting = require "frm.learn.fit"
local Problem = require "frm.learn.problem"
local scene = require "frm.scene"
local fit_options = require "frm.learn.options"
local Slice = require "frm.lab.slice"
local text = require "frm.text"
local tree = require "frm.tree"

local explore = {}

local RISKS = { "erm", "frm" }
local TEST_ROWS, MOST_CHOICES = 500, 64

local RULES = check.merge(fit_options.FIT, { model = "any!", data = "any!", test = "any", title = "string" })
RULES.risk, RULES.seed = nil, nil

---@param run Run
local function record(run)
  for _, name in ipairs(RISKS) do
    local training = run.trainings[name]
    table.insert(run.paths[name], Problem.flatten(training.solver:parameters()))
    run.curves:record(name, training:steps(), training:error(), run.test and training:error(run.test))
  end
end

---Starts both fits of `run.model` to `run.data`, and tests them on `run.test` if there is one.
---@param run Run
---@param options FitOptions
function explore.begin(run, options)
  run.trainings, run.paths, run.curves = {}, { erm = {}, frm = {} }, Curves.new()
  for _, name in ipairs(RISKS) do
    local own = check.merge(options, { risk = name, seed = run.seed })
    run.trainings[name] = fitting.public.training(run.model, run.data, own)
  end
  record(run)
end

---@param run Run
---@return boolean finished
function explore.step(run)
  local erm, frm = run.trainings.erm:advance(), run.trainings.frm:advance()
  record(run)
  if not (erm and frm) then return false end
  run.fits = { erm = run.trainings.erm:result(), frm = run.trainings.frm:result() }
  run.fit = run.fits.frm
  return true
end

---@param run Run
---@return integer[] positions of the two parameters that the knobs choose
local function chosen_positions(run)
  local problem = run.trainings.erm.problem
  return tree.map({ run.knobs.across, run.knobs.up }, function(choice)
    for position = 1, type(choice) == "string" and problem.size or 0 do
      if problem:label(position) == choice then return position end
    end
    return math.min(math.tointeger(choice) or 1, problem.size)
  end)
end

---Fills the next slice behind the one on screen. Its contours follow the training until that ends.
---@param run Run
---@return boolean rested
function explore.work(run)
  local view = table.concat({ run.knobs.across, run.knobs.up, run.knobs.contour }, "\0")
  if run.filling == nil and run.sliced == view .. run.step then return true end
  if not run.filling or run.filling.view ~= view then
    local slice = Slice.new(run.trainings[run.knobs.contour], run.paths, chosen_positions(run))
    run.filling = { slice = slice, view = view, step = run.step }
  end
  if run.filling.slice:advance() then
    run.slice, run.sliced, run.filling = run.filling.slice, view .. run.filling.step, nil
  end
  return false
end

---@param labels string[] of the parameters; empty to choose them by number
---@param size integer
---@return Knob[]
function explore.view_knobs(labels, size)
  local function axis(name, position)
    local knob = { name = name, view = true, help = "the parameter on that axis of the contours" }
    if #labels > 0 then return check.merge(knob, { default = labels[position], choices = labels }) end
    return check.merge(knob, { default = position, min = 1, max = size })
  end
  return {
    { name = "contour", default = "frm", choices = RISKS, view = true, help = "whose risk the contours show" },
    axis("across", 1), axis("up", math.min(2, size)),
  }
end

---@type table<string, Pane>
explore.panes = {
  data = { name = "data", draw = function(run)
    return fits.figure(run.data, { erm = run.trainings.erm:model(), frm = run.trainings.frm:model() })
  end },
  parameters = { name = "parameters", draw = function(run)
    local slice = run.slice or Slice.new(run.trainings[run.knobs.contour], run.paths, chosen_positions(run))
    return slice:figure(run.paths)
  end },
  training = { name = "training", draw = function(run) return run.curves:figure(run.trainings.frm.solver.name) end },
}

---@param run Run
---@return table<string, { train: number, test?: number }> errors by risk
function explore.results(run)
  local errors = {}
  for name, series in pairs(run.curves.series) do
    errors[name] = { train = series.train[#series.step], test = series.test[#series.step] }
  end
  return errors
end

---@param run Run
---@return string[]
function explore.notes(run)
  local errors, part = explore.results(run), run.test and "test" or "train"
  return {
    ("%s MSE: ERM %s, FRM %s"):format(part, text.number(errors.erm[part]), text.number(errors.frm[part])),
    table.unpack(run.fit and run.fit.notes or {}),
  }
end

---Opens the explorer's panes on any model: the data, a slice of the risk through two parameters, and
---the training curves, for ERM and FRM together. `data` may be a generator. Takes frm.fit's options too.
---
---    frm.explore { model = frm.linear(1), data = frm.data.csv(frm.data.path "engel.csv", { y = "foodexp" }) }
---@param request { model: Model, data: Dataset|Generator, test?: Dataset, title?: string }
---@return Scene
function explore.explore(request)
  local options = check.options("frm.explore", request, RULES)
  local model, source, test, title = options.model, options.data, options.test, options.title
  options.model, options.data, options.test, options.title = nil, nil, nil, nil
  local problem = Problem.new("frm.explore", model, options)
  problem:error(problem.start, dataset.check("frm.explore", source)) -- so that a misfit is reported at the call
  local labels = {}
  for position = 1, problem.size <= MOST_CHOICES and problem.size or 0 do labels[position] = problem:label(position) end

  local stepwise = options.rate or options.batch or options.momentum
  return scene.public.scene {
    name = "explore", title = title or "ERM and FRM on your model",
    knobs = {
      { name = "optimizer", default = options.optimizer or (stepwise and "adam" or "auto"),
        choices = fit_options.FIT.optimizer --[[@as string[] ]] },
      { name = "rate", default = (options.rate or 0.01) + 0.0, log = true, min = math.min(options.rate or 1, 1e-6),
        max = math.max(options.rate or 1, 10),
        shown = function(values) return values.optimizer == "adam" or values.optimizer == "sgd" end },
      table.unpack(explore.view_knobs(labels, problem.size)),
    },
    setup = function(run)
      run.model, run.data = model, dataset.check("frm.explore", source, run.seed)
      run.test = test and dataset.check("frm.explore", test)
        or source.sample and source:sample(run.rng:child "test", TEST_ROWS)
      local chosen = { optimizer = run.knobs.optimizer, rate = run.knobs.rate }
      local own = check.merge({ metric_gradient = true }, options, chosen)
      if own.optimizer == "auto" or own.optimizer == "lm" then own.rate, own.batch, own.momentum = nil, nil, nil end
      explore.begin(run, own)
    end,
    step = explore.step, work = explore.work, notes = explore.notes, results = explore.results,
    panes = { explore.panes.data, explore.panes.parameters, explore.panes.training },
    caption = "The contours hold the other parameters where training has them.",
  }
end

return explore
