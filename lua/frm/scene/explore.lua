-- frm.explore: the standard panes as a scene, for any model.
local check = require "frm.base.check"
local dataset = require "frm.data.dataset"
local explore = require "frm.scene.panes.explore"
local fit_options = require "frm.fit.options"
local measure = require "frm.risk.measure"
local optimizers = require "frm.optimize"
local Problem = require "frm.risk.problem"
local risks = require "frm.risk"
local scene = require "frm.scene"
local set_up = require "frm.risk.setup"

---@class frm.exploring
local M = {}

local WHERE = "frm.explore"
local TEST_ROWS = 500
local DEFAULT_RATE, LEAST_RATE, MOST_RATE = 0.01, 1e-6, 10

local OWN_RULES = {
  model = "any!", data = "any!", test = "any", title = "string", adaptive = "boolean", risk = "any", risks = "table",
}
local RULES = check.merge(fit_options.FIT, OWN_RULES)
RULES.seed = nil

---@param request table
---@return (string|Risk)[] risks ERM and FRM first
local function listed_risks(request)
  local listed = { "erm", "frm" }
  if request.adaptive then table.insert(listed, "adaptive") end
  if request.risk then table.insert(listed, request.risk) end
  for _, risk in ipairs(request.risks or {}) do table.insert(listed, risk) end
  return listed
end

---@param options FitOptions
---@return Knob optimizer
---@return Knob rate
---@return table<string, Optimizer> by_choice for each of the knob's choices but "auto"
local function optimizer_knobs(options)
  local choices, by_choice = { "auto" }, {}
  for _, name in ipairs(optimizers.registry:names()) do
    table.insert(choices, name)
    by_choice[name] = optimizers.public.optimizer(name)
  end
  local default = optimizers.stepwise_option(options) and "adam" or "auto"
  local given = optimizers.named(WHERE, options.optimizer)
  if options.optimizer then default = tostring(options.optimizer) end
  if given and not check.index_of(choices, default) then table.insert(choices, default) end
  by_choice[default] = given or by_choice[default]

  local function takes_rate(values)
    local chosen = by_choice[values.optimizer]
    return chosen ~= nil and chosen.step ~= nil
  end
  local rate = (options.rate or DEFAULT_RATE) + 0.0
  local optimizer_knob = {
    name = "optimizer", default = default, choices = choices,
    help = "This chooses how the parameters are improved at each step, and auto picks a way that suits the model.",
  }
  return optimizer_knob, {
    help = "The learning rate sets the size of each step, and training blows up if it is too large.",
    name = "rate", default = rate, log = true, shown = takes_rate,
    min = math.min(rate, LEAST_RATE), max = math.max(rate, MOST_RATE),
  }, by_choice
end

---Opens the explorer's panes on any model: the data, a slice of the risk through two parameters, and
---the training curves, for ERM and FRM together. `data` may be a generator. `risk`, or a list in `risks`, trains
---risks of your own beside them. It takes frm.fit's options too.
---
---    frm.explore { model = frm.linear(1), data = frm.data.csv(frm.data.path "engel.csv", { y = "foodexp" }) }
---@param request { model: Model, data: Dataset|Generator, test?: Dataset, title?: string, adaptive?: boolean }
---@return Scene
function M.explore(request)
  local options = check.options(WHERE, request, RULES)
  request = check.merge(options)
  for name in pairs(OWN_RULES) do options[name] = nil end
  local listed = listed_risks(request)
  local problem = Problem.new(WHERE, request.model, options)
  local rows = set_up.for_scoring(problem, dataset.check(WHERE, request.data))
  measure.error(problem, problem.start, rows) -- so that a misfit is reported at the call
  local optimizer_knob, rate_knob, by_choice = optimizer_knobs(options)

  local function setup(run)
    run.model = request.model
    run.data = dataset.check(WHERE, request.data, run.seed)
    if request.test then
      run.test = dataset.check(WHERE, request.test)
    elseif request.data.sample then
      run.test = request.data:sample(run.rng:child "test", TEST_ROWS)
    end
    local optimizer = by_choice[run.knobs.optimizer]
    local chosen = check.merge({ metric_gradient = true }, options, { rate = run.knobs.rate })
    chosen.optimizer = optimizer
    if not (optimizer and optimizer.step) then
      for name in pairs(optimizers.STEPWISE) do chosen[name] = nil end
    end
    explore.begin(run, chosen, listed)
  end
  local names = risks.side_by_side(WHERE, listed)
  return scene.public.scene {
    name = "explore", title = request.title or "How do ERM and FRM fit your model?",
    knobs = { optimizer_knob, rate_knob, table.unpack(explore.view_knobs(problem, names)) },
    setup = setup, step = explore.step, work = explore.work,
    notes = explore.notes, results = explore.results, report = explore.report,
    panes = { explore.panes.data, explore.panes.parameters, explore.panes.training },
    caption = "The contours hold the other parameters where training has them.",
  }
end

return M
