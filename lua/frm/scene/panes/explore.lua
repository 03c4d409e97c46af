-- The standard panes for any model: both risks training side by side.
local check = require "frm.base.check"
local core = require "frm.core"
local Curves = require "frm.scene.panes.curves"
local dataset = require "frm.data.dataset"
local fits = require "frm.scene.panes.fits"
local fitting = require "frm.fit"
local margins = require "frm.scene.panes.margins"
local Problem = require "frm.risk.problem"
local reshaping = require "frm.tensor.reshaping"
local scene = require "frm.scene"
local fit_options = require "frm.fit.options"
local Slice = require "frm.scene.panes.slice"
local spreads = require "frm.risk.spreads"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local explore = {}

local TEST_ROWS, MOST_CHOICES, MOST_REPORTED = 500, 64, 12
local FRAMES, FRAME_WORK, REFRESH_WORK = 100, 1e8, 2e6 -- work is in multiplications, or what takes as long
local PASSES = 40 -- a frame may always do so many passes' work, since recording it takes one
local MOST_TRACKED = 4096 -- of more parameters, only the two on the axes are recorded
local MOST_STOPS, MOST_STOPS_IF_LARGE, LARGE = 256, 64, 256 -- on a path, where a large stop has more than LARGE values

local RULES = check.merge(fit_options.FIT,
  { model = "any!", data = "any!", test = "any", title = "string", adaptive = "boolean" })
RULES.risk, RULES.seed = nil, nil

---@param run Run
---@return integer[] positions of the two parameters that the knobs choose
function explore.positions(run)
  local problem = run.trainings.erm.problem
  return tree.map({ run.knobs.across, run.knobs.up }, function(choice)
    for position = 1, type(choice) == "string" and problem.size or 0 do
      if problem:label(position) == choice then return position end
    end
    return math.min(math.tointeger(choice) or 1, problem.size)
  end)
end

---A long path keeps every so many of its stops, and always the newest.
---@param path { [integer]: Tensor, stride: integer, seen: integer }
---@param stop Tensor
local function extend(path, stop)
  path[(path.seen + path.stride - 1) // path.stride + 1], path.seen = stop, path.seen + 1
  if #path <= (#stop > LARGE and MOST_STOPS_IF_LARGE or MOST_STOPS) then return end
  for i = 1, #path do path[i] = path[2 * i - 1] end
  path.stride = 2 * path.stride
end

---@param run Run
local function record(run)
  for _, name in ipairs(run.risks) do
    local training = run.trainings[name]
    local theta = Problem.flatten(training.solver:parameters())
    extend(run.paths[name], #theta <= MOST_TRACKED and theta or theta:take(explore.positions(run)))
    run.curves:record(name, training:steps(), training:error(), run.test and training:error(run.test))
  end
end

---@param run Run
---@return table<string, Tensor> paths [steps, 2] by risk
local function chosen_paths(run)
  local paths, positions = {}, core.tensor(explore.positions(run))
  for name, path in pairs(run.paths) do
    local whole = run.trainings[name].problem.size <= MOST_TRACKED
    -- Chosen before stacking, so that no frame copies a whole path.
    paths[name] = reshaping.stack(whole and tree.map(path, function(stop) return stop:gather(positions, 1) end) or path)
  end
  return paths
end

---@param run Run
---@return Slice
local function new_slice(run)
  return Slice.new(run.trainings[run.knobs.contour], chosen_paths(run), explore.positions(run))
end

---Starts each risk's fit of `run.model` to `run.data`, and tests them on `run.test` if there is one.
---@param run Run
---@param options FitOptions
---@param risks? string[] ERM and FRM first
function explore.begin(run, options, risks)
  run.risks, run.trainings, run.paths, run.curves = risks or { "erm", "frm" }, {}, {}, Curves.new()
  for _, name in ipairs(run.risks) do
    run.paths[name] = { stride = 1, seen = 0 }
    local own = check.merge(options, { risk = name, seed = run.seed })
    run.trainings[name] = fitting.public.training(run.model, run.data, own)
  end
  record(run)
end

---Counted and not timed, so that a run does not depend on the clock.
---@param training Training
---@return integer steps
local function affordable_steps(training)
  local problem, rows, refresh = training.problem, training.rows, training.solver.refresh
  local batch = math.min(problem.options.batch or #rows.x, #rows.x)
  local work = problem.size * batch
  if problem.functional and training.solver.total and not spreads.are_constant(problem, rows) then
    local anchors = spreads.sample_size(problem, rows) or #(rows.anchors or rows).x
    local spread = problem.adapted_size * math.min(anchors, problem.adapted_size)
    work = work + (refresh and (REFRESH_WORK + #rows.x * spread) / refresh or batch * spread)
  end
  return math.floor(math.max(FRAME_WORK, PASSES * problem.size * #rows.x) / work)
end

---@param run Run
---@return boolean finished
function explore.step(run)
  local finished, affordable = true, math.maxinteger
  for _, training in pairs(run.trainings) do affordable = math.min(affordable, affordable_steps(training)) end
  for _, name in ipairs(run.risks) do
    local training = run.trainings[name]
    local solver = training.solver
    local goal = solver.steps + math.max(1, math.min((solver.total or 0) // FRAMES, solver.steps // 4, affordable))
    repeat until training:advance(goal - solver.steps) or solver.steps >= goal
    finished = finished and training.finished
  end
  record(run)
  if not finished then return false end
  run.fits = {}
  for name, training in pairs(run.trainings) do run.fits[name] = training:result() end
  run.fit = run.fits.frm
  return true
end

---Fills the next slice behind the one on screen. Its contours follow the training until that ends.
---@param run Run
---@return boolean rested
function explore.work(run)
  local view = table.concat({ run.knobs.across, run.knobs.up, run.knobs.contour }, "\0")
  if run.filling == nil and run.sliced == view .. run.step then return true end
  if not run.filling or run.filling.view ~= view then
    run.filling = { slice = new_slice(run), view = view, step = run.step }
  end
  if run.filling.slice:advance() then
    run.slice, run.sliced, run.filling = run.filling.slice, view .. run.filling.step, nil
  end
  return false
end

---@param problem? Problem if it is known beforehand, parameters are chosen by name, and else by number
---@return Knob[]
function explore.view_knobs(problem)
  local size, labels = problem and problem.size or MOST_TRACKED, {}
  for position = 1, problem and size <= MOST_CHOICES and size or 0 do
    labels[position] = problem and problem:label(position)
  end
  local function axis(name, position)
    local knob = { name = name, view = size <= MOST_TRACKED, help = "the parameter on that axis of the contours" }
    if #labels > 0 then return check.merge(knob, { default = labels[position], choices = labels }) end
    return check.merge(knob, { default = position, min = 1, max = problem and size })
  end
  return {
    { name = "contour", default = "frm", choices = { "erm", "frm" }, view = true,
      help = "whose risk the contours show" },
    axis("across", 1), axis("up", math.min(2, size)),
  }
end

---@param run Run
---@return Figure
local function draw_data(run)
  local problem, models = run.trainings.erm.problem, {}
  for name, training in pairs(run.trainings) do models[name] = training:model() end
  if problem.classifies or problem.options.residual then return margins.figure(run.trainings) end
  local drawn = fits.figure(run.data, models)
  if not run.truth then return drawn end
  table.insert(drawn, 1, { kind = "line", x = run.truth.x, y = run.truth.y, dashed = true, label = "truth" })
  return drawn
end

---@type table<string, Pane>
explore.panes = {
  data = { name = "data", draw = draw_data },
  parameters = { name = "parameters", draw = function(run)
    local current = run.slice and run.slice:shows(explore.positions(run))
    return (current and run.slice or new_slice(run)):figure(chosen_paths(run))
  end },
  training = { name = "training", draw = function(run)
    return run.curves:figure(run.trainings.frm.solver.name, run.trainings.frm.problem:error_name(true))
  end },
}

---@param run Run
---@return table<string, { train: number, test?: number, params?: table }> results by risk
function explore.results(run)
  local results = {}
  for name, series in pairs(run.curves.series) do
    local training = run.trainings[name]
    local leaves, structure = tree.flatten(training:model())
    results[name] = {
      train = series.train[#series.step], test = series.test[#series.step],
      params = training.problem.size <= MOST_CHOICES and tree.build(tree.without_models(structure), leaves) or nil,
    }
  end
  return results
end

---@param run Run
---@return string
function explore.report(run)
  local problem, results = run.trainings.erm.problem, explore.results(run)
  local rows = { { "" } }
  local function add(label, value_for)
    rows[#rows + 1] =
      { label, table.unpack(tree.map(run.risks, function(name) return text.number(value_for(name), 6) end)) }
  end
  for i, name in ipairs(run.risks) do rows[1][i + 1] = text.risk(name) end
  for position = 1, problem.size <= MOST_REPORTED and problem.size or 0 do
    add(problem:label(position), function(name) return run.paths[name][#run.paths[name]][position]:item() end)
  end
  for _, part in ipairs { "train", run.test and "test" } do
    add(part .. " " .. problem:error_name(true), function(name) return results[name][part] end)
  end
  return table.concat({ text.table(rows), table.unpack(run.fit and run.fit.notes or {}) }, "\nnote: ")
end

---@param run Run
---@return string[]
function explore.notes(run)
  local part = run.test and "test" or "train"
  local errors = tree.map(run.risks, function(name)
    local series = run.curves.series[name]
    return text.risk(name) .. " " .. text.number(series[part][#series.step])
  end)
  return {
    ("%s %s: %s"):format(part, run.trainings.erm.problem:error_name(true), table.concat(errors, ", ")),
    table.unpack(run.fit and run.fit.notes or {}),
  }
end

---Opens the explorer's panes on any model: the data, a slice of the risk through two parameters, and
---the training curves, for ERM and FRM together. `data` may be a generator. Takes frm.fit's options too.
---
---    frm.explore { model = frm.linear(1), data = frm.data.csv(frm.data.path "engel.csv", { y = "foodexp" }) }
---@param request { model: Model, data: Dataset|Generator, test?: Dataset, title?: string, adaptive?: boolean }
---@return Scene
function explore.explore(request)
  local options = check.options("frm.explore", request, RULES)
  local model, source, test, title = options.model, options.data, options.test, options.title
  local risks = options.adaptive and fits.RISKS or nil
  options.model, options.data, options.test, options.title, options.adaptive = nil, nil, nil, nil, nil
  local problem = Problem.new("frm.explore", model, options)
  problem:error(problem.start, dataset.check("frm.explore", source)) -- so that a misfit is reported at the call

  local stepwise = fit_options.stepwise(options)
  return scene.public.scene {
    name = "explore", title = title or "ERM and FRM on your model",
    knobs = {
      { name = "optimizer", default = options.optimizer or (stepwise and "adam" or "auto"),
        choices = fit_options.FIT.optimizer --[[@as string[] ]] },
      { name = "rate", default = (options.rate or 0.01) + 0.0, log = true, min = math.min(options.rate or 1, 1e-6),
        max = math.max(options.rate or 1, 10),
        shown = function(values) return values.optimizer == "adam" or values.optimizer == "sgd" end },
      table.unpack(explore.view_knobs(problem)),
    },
    setup = function(run)
      run.model, run.data = model, dataset.check("frm.explore", source, run.seed)
      run.test = test and dataset.check("frm.explore", test)
        or source.sample and source:sample(run.rng:child "test", TEST_ROWS)
      local chosen = { optimizer = run.knobs.optimizer, rate = run.knobs.rate }
      local own = check.merge({ metric_gradient = true }, options, chosen)
      for name in pairs(own.optimizer ~= "adam" and own.optimizer ~= "sgd" and fit_options.STEPWISE or {}) do
        own[name] = nil
      end
      explore.begin(run, own, risks)
    end,
    step = explore.step, work = explore.work, notes = explore.notes, results = explore.results,
    report = explore.report,
    panes = { explore.panes.data, explore.panes.parameters, explore.panes.training },
    caption = "The contours hold the other parameters where training has them.",
  }
end

return explore
