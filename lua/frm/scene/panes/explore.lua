-- The standard panes for any model: several risks training side by side.
local anchors = require "frm.risk.anchors"
local check = require "frm.base.check"
local core = require "frm.core"
local Curves = require "frm.scene.panes.curves"
local fits = require "frm.scene.panes.fits"
local fitting = require "frm.fit"
local margins = require "frm.scene.panes.margins"
local measure = require "frm.risk.measure"
local Path = require "frm.scene.panes.path"
local reshaping = require "frm.tensor.reshaping"
local risks = require "frm.risk"
local Slice = require "frm.scene.panes.slice"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local explore = {}

local MOST_CHOICES, MOST_REPORTED = 64, 12 -- parameters
local MOST_TRACKED = 4096 -- of more parameters, only the two on the axes are recorded
local FRAMES = 100
local FRAME_WORK, REFRESH_WORK = 1e8, 2e6 -- multiplications, or what takes as long
local PASSES = 40 -- a frame may always do so many passes' work, since recording it takes one

---@param problem Problem
---@param choice string|integer a parameter's label or number
---@return integer position
local function position_of(problem, choice)
  if type(choice) == "number" then return math.min(math.tointeger(choice) or 1, problem.size) end
  for position = 1, problem.size do
    if problem:label(position) == choice then return position end
  end
  return 1
end

---@param run Run
---@return integer[] positions of the two parameters that the knobs choose
function explore.positions(run)
  local problem = run.trainings.erm.problem
  return { position_of(problem, run.knobs.across), position_of(problem, run.knobs.up) }
end

---@param run Run
local function record(run)
  for _, name in ipairs(run.risks) do
    local training = run.trainings[name]
    local theta = training.problem.flatten(training.solver:parameters())
    run.paths[name]:extend(#theta <= MOST_TRACKED and theta or theta:take(explore.positions(run)))
    run.curves:record(name, training:steps(), training:error(), run.test and training:error(run.test))
  end
end

---@param run Run
---@return table<string, Tensor> paths [steps, 2] by risk
local function chosen_paths(run)
  local positions = core.tensor(explore.positions(run))
  local function on_axes(stop) return stop:gather(positions, 1) end
  local paths = {}
  for name, path in pairs(run.paths) do
    local holds_all = run.trainings[name].problem.size <= MOST_TRACKED
    -- Chosen before stacking, so that no frame copies a whole path.
    paths[name] = reshaping.stack(holds_all and tree.map(path, on_axes) or { table.unpack(path) })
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
---@param listed? (string|Risk)[] ERM and FRM first
function explore.begin(run, options, listed)
  local names, by_name = risks.side_by_side("frm.explore", listed or { "erm", "frm" })
  run.risks = names
  run.trainings = {}
  run.paths = {}
  run.curves = Curves.new()
  for _, name in ipairs(names) do
    local settings = check.merge(options, { risk = by_name[name], seed = run.seed })
    run.trainings[name] = fitting.public.training(run.model, run.data, settings)
    run.paths[name] = Path.new()
  end
  record(run)
end

---Counted and not timed, so that a run does not depend on the clock.
---@param training Training
---@return integer steps
local function affordable_steps(training)
  local problem, rows, solver = training.problem, training.rows, training.solver
  local batch = math.min(problem.options.batch or #rows.x, #rows.x)
  local work = problem.size * batch
  local renews_spreads = problem.functional and solver.total and not anchors.give_constant_spreads(problem, rows)
  if renews_spreads then
    local anchor_count = anchors.sample_size(problem, rows) or #(rows.anchors or rows).x
    local one_spread = problem.adapted_size * math.min(anchor_count, problem.adapted_size)
    work = work + (solver.refresh and (REFRESH_WORK + #rows.x * one_spread) / solver.refresh or batch * one_spread)
  end
  return math.floor(math.max(FRAME_WORK, PASSES * problem.size * #rows.x) / work)
end

---@param run Run
---@return boolean finished
function explore.step(run)
  local affordable = math.maxinteger
  for _, training in pairs(run.trainings) do affordable = math.min(affordable, affordable_steps(training)) end
  local finished = true
  for _, name in ipairs(run.risks) do
    local training = run.trainings[name]
    local solver = training.solver
    local stride = math.max(1, math.min((solver.total or 0) // FRAMES, solver.steps // 4, affordable))
    local goal = solver.steps + stride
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
    run.slice = run.filling.slice
    run.sliced = view .. run.filling.step
    run.filling = nil
  end
  return false
end

---@param problem? Problem if it is known beforehand, parameters are chosen by name, and else by number
---@param names? string[] of the risks; by default ERM and FRM
---@return Knob[]
function explore.view_knobs(problem, names)
  local size = problem and problem.size or MOST_TRACKED
  local labels = {}
  if problem and size <= MOST_CHOICES then
    for position = 1, size do labels[position] = problem:label(position) end
  end
  local function axis(name, position, direction)
    local help = ("This chooses the parameter on the %s axis of the contours."):format(direction)
    local knob = { name = name, view = size <= MOST_TRACKED, help = help }
    if #labels > 0 then return check.merge(knob, { default = labels[position], choices = labels }) end
    return check.merge(knob, { default = position, min = 1, max = problem and size })
  end
  local contour = {
    name = "contour", default = "frm", choices = names or { "erm", "frm" }, view = true,
    help = "This chooses the method whose risk the contours show.",
  }
  return { contour, axis("across", 1, "horizontal"), axis("up", math.min(2, size), "vertical") }
end

---@param run Run
---@return Figure
local function draw_data(run)
  local problem = run.trainings.erm.problem
  if problem.classifies or problem.options.residual then return margins.figure(run.trainings) end
  local models = {}
  for name, training in pairs(run.trainings) do models[name] = training:model() end
  local drawn = fits.figure(run.data, models)
  if run.truth then
    table.insert(drawn, 1, { kind = "line", x = run.truth.x, y = run.truth.y, dashed = true, label = "truth" })
  end
  return drawn
end

---@param run Run
---@return Figure
local function draw_parameters(run)
  local is_current = run.slice and run.slice:shows(explore.positions(run))
  local slice = is_current and run.slice or new_slice(run)
  return slice:figure(chosen_paths(run))
end

---@param run Run
---@return string
local function error_name(run)
  return measure.error_name(run.trainings.erm.problem, true)
end

---@type table<string, Pane>
explore.panes = {
  data = {
    name = "data", draw = draw_data,
    help = "This shows the training rows, and how each method's model fits them so far.",
  },
  parameters = {
    name = "parameters", draw = draw_parameters,
    help = "Each point is one choice of two parameters, the contours show its risk, and the paths show the training.",
  },
  training = {
    name = "training",
    help = "This shows each method's error as training goes on, on the training rows and on any test rows.",
    draw = function(run) return run.curves:figure(run.trainings.frm.solver.name, error_name(run)) end,
  },
}

---@param run Run
---@return table<string, { train: number, test?: number, params?: table }> results by risk
function explore.results(run)
  local results = {}
  for name, series in pairs(run.curves.series) do
    local training = run.trainings[name]
    results[name] = { train = series.train[#series.step], test = series.test[#series.step] }
    if training.problem.size <= MOST_CHOICES then
      results[name].params = training.problem:named(training.solver:parameters())
    end
  end
  return results
end

---@param run Run
---@return string
function explore.report(run)
  local problem = run.trainings.erm.problem
  local results = explore.results(run)
  local rows = { { "", table.unpack(tree.map(run.risks, function(name) return text.risk(name) end)) } }
  local function add(label, value_for)
    local cells = tree.map(run.risks, function(name) return text.number(value_for(name), 6) end)
    table.insert(rows, { label, table.unpack(cells) })
  end
  if problem.size <= MOST_REPORTED then
    for position = 1, problem.size do
      add(problem:label(position), function(name) return run.paths[name][#run.paths[name]][position]:item() end)
    end
  end
  add("train " .. error_name(run), function(name) return results[name].train end)
  if run.test then add("test " .. error_name(run), function(name) return results[name].test end) end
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
  local summary = ("%s %s: %s"):format(part, error_name(run), table.concat(errors, ", "))
  return { summary, table.unpack(run.fit and run.fit.notes or {}) }
end

return explore
