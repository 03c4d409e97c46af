-- A non-linear model on one input. Each generated point has parameters of its own, so its noise is
-- largest where the curve is most sensitive to them, which is what FRM assumes.
local frm = require "frm"
local check = require "frm.base.check"
local draws = require "frm.scene.panes.draws"
local explore = require "frm.scene.panes.explore"
local formula = require "frm.model.formula"
local Problem = require "frm.risk.problem"
local Profile = require "frm.scene.panes.profile"
local SMALL = require("frm.risk.setup").SMALL
local tables = require "frm.scene.panes.tables"
local tree = require "frm.base.tree"

local WIDTH = 4 -- the inputs lie between 0 and WIDTH
local MOST_STEPS = 300 -- a shape that does not suit the data can improve for ever

local SHAPES = {
  growth = { "a * exp(b * x) + c", { a = 1, b = 0.6, c = 1 } },
  decay = { "a * exp(-b * x) + c", { a = 8, b = 1.2, c = 1 } },
  saturation = { "a * x / (b + x) + c", { a = 8, b = 0.8, c = 1 } },
  bump = { "a * exp(-(x - b) ^ 2) + c", { a = 8, b = 2, c = 1 } },
}

---@param run Run
---@return Model model at the parameters that generate data
local function chosen_model(run)
  local knobs = run.knobs
  if knobs.start ~= "" and knobs.model == "" then error("curve: start= goes with a formula in model=", 0) end
  if knobs.model:find "%.lua$" then return formula.from_script(knobs.model) end
  if knobs.model ~= "" then return frm.formula(knobs.model, { start = formula.parse_start(knobs.start) }) end
  if knobs.shape == "network" then return frm.nn.mlp { 1, 12, 1, gain = 2, seed = 1 } end
  return frm.formula(SHAPES[knobs.shape][1], { start = SHAPES[knobs.shape][2] })
end

---@param model Model
---@param change fun(values: Tensor): Tensor
---@return table params
local function each_parameter(model, change)
  local leaves, structure = tree.flatten(model)
  return tree.build(tree.without_models(structure), tree.map(leaves, change))
end

---@param run Run
---@param truth Model
local function generate(run, truth)
  local knobs = run.knobs
  run.source = frm.data.fgm {
    model = truth, rows = knobs.points,
    inputs = function(rng, n) return rng:uniform({ n, 1 }, 0, WIDTH) end,
    noise = each_parameter(truth, function(values) return values:abs() * knobs.parameter_noise end),
    output_noise = knobs.output_noise,
  }
  local grid = frm.linspace(0, WIDTH, 121)
  run.data, run.truth = run.source:sample(run.seed), frm.dataset { x = grid, y = run.source:truth(grid) }
  run.test, run.model = run.truth, truth:with(each_parameter(truth, function(values) return values * 0.7 end))
end

---The built-in shapes start near curves of their own size, so they see a table in those units.
---@param model Model
---@param data Dataset
---@return Model
local function in_units_of(model, data)
  local left, wide, high = data.x:min(), (data.x:max() - data.x:min()) / WIDTH, data.y:abs():max() / 10
  return frm.model {
    params = model.params, forward = function(p, x) return model.forward(p, (x - left) / wide) * high end,
  }
end

---@param run Run
local function setup(run)
  local model = chosen_model(run)
  run.source = tables.read(run)
  if run.source then
    run.data, run.test = run.source:split(0.8, run.rng:child "test")
    run.model = run.knobs.model == "" and in_units_of(model, run.source) or model
  else
    generate(run, model)
  end
  local options = { metric_gradient = true, optimizer = run.knobs.optimizer }
  if options.optimizer == "adam" then options.rate, options.schedule = run.knobs.rate, "cosine" end
  local stepwise = options.rate or Problem.new("curve", run.model, {}).size > SMALL
  options.steps = not stepwise and MOST_STEPS or nil
  local risks = { "erm", "frm", run.knobs.adaptive and "adaptive" or nil }
  explore.begin(run, options, risks)
  options.risks = risks
  options.seeds, options.seed = run.knobs.seeds // ((stepwise or #run.data > 400) and 10 or 1), run.seed
  run.comparison = frm.comparison(run.model, run.source, options)
end

---@param run Run
---@return boolean rested
local function work(run)
  if not explore.work(run) then return false end
  if not run.finished then return true end
  local across = explore.positions(run)[1]
  if run.profiled ~= across then run.profile, run.profiled = Profile.new(run.trainings.frm, across), across end
  return run.profile:advance() and run.comparison:advance(0.01)
end

---@param run Run
---@return string
local function equation(run)
  local knobs = run.knobs
  local shape =
    knobs.model ~= "" and knobs.model or SHAPES[knobs.shape] and SHAPES[knobs.shape][1] or "a 1-12-1 network"
  return "y = " .. shape .. (knobs.file ~= "" and knobs.model == "" and ", with x rescaled to 0..4 and y to 10" or "")
end

---@param run Run
---@return string
local function caption(run)
  local problem, across, up = run.trainings.frm.problem, table.unpack(explore.positions(run))
  return ("%s. Contours over %s and %s, the rest as trained."):format(equation(run), problem:label(across),
    problem:label(up))
end

---@param values table
---@return boolean
local function generated(values)
  return values.file == ""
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
  name = "curve", title = "a non-linear model, by ERM, FRM and adaptive FRM", pace = 12,
  lesson = { [[
    Each point comes from a curve with parameters of its own, so the noise is largest where the parameters matter
    most. FRM weighs the points by that. Choose another shape, or give your own formula with model=.]] },
  knobs = tables.knobs {
    { name = "shape", default = "decay", choices = { "decay", "growth", "saturation", "bump", "network" },
      shown = function(values) return values.model == "" end, help = "a built-in model" },
    { name = "parameter_noise", label = "parameter noise", default = 0.1, min = 0, max = 0.4, step = 0.02,
      shown = generated, help = "each parameter's deviation between points, as a share of its size" },
    { name = "output_noise", label = "output noise", default = 0.1, min = 0, max = 2, step = 0.1, shown = generated,
      help = "the deviation of noise added to y" },
    { name = "points", default = 40, min = 10, max = 400, step = 10, shown = generated },
    { name = "adaptive", default = true, help = "adaptive FRM, as a third method" },
    { name = "optimizer", default = "auto", choices = { "auto", "adam" }, help = "auto needs no rate, if it can" },
    { name = "rate", default = 0.05, min = 1e-4, max = 1, log = true,
      shown = function(values) return values.optimizer == "adam" end },
    { name = "seeds", default = 200, min = 20, max = 100000, step = 10, shown = false,
      help = "how many draws; slow fits get a tenth" },
    { name = "pane", default = "training", choices = { "training", "draws", "taylor" }, view = true, shown = false },
    { name = "model", default = "", shown = false, help = "your own: a formula in x, or a Lua file that returns one" },
    { name = "start", default = "", shown = false, help = "a formula's parameters, such as a=1,b=0.1" },
    table.unpack(explore.view_knobs()),
  },
  setup = setup, step = explore.step, work = work, caption = caption,
  notes = function(run)
    local notes = explore.notes(run)
    return run.finished and table.move(notes, 1, #notes, #draws.notes(run.comparison) + 1, draws.notes(run.comparison))
      or notes
  end,
  results = function(run)
    return check.merge(explore.results(run), { comparison = run.finished and draws.results(run.comparison) or nil })
  end,
  report = function(run)
    return ("%s\n%s%s"):format(equation(run), explore.report(run), run.finished and "\n\n" .. tostring(run.comparison)
      or "")
  end,
  panes = {
    explore.panes.data, explore.panes.parameters,
    { name = "training", shown = showing "training", draw = explore.panes.training.draw },
    { name = "draws", shown = showing "draws", draw = function(run) return draws.figure(run.comparison) end },
    { name = "taylor", shown = showing "taylor", draw = function(run)
      return (run.profile or Profile.new(run.trainings.frm, explore.positions(run)[1])):figure()
    end },
  },
  keys = {
    { key = "d", help = "the errors over many draws", hint = "draws", action = toggle "draws" },
    { key = "t", help = "the exact risk beside its Taylor form", hint = "Taylor", action = toggle "taylor" },
  },
}
