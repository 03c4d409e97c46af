-- How a fit was made, so that it can be made again with some of its rows left out.
local check = require "frm.base.check"
local dataset = require "frm.data.dataset"
local Problem = require "frm.risk.problem"

local recipe = {}

---@class Recipe it holds no model and no compiled program, so a long line of fits stays small
---@field data Dataset as given, with any validation rows
---@field start? Tensor[] the parameters that it began from, unless there is an `earlier`
---@field earlier? Recipe of a fit to the same data, which this one continued
---@field other_data? Dataset of a fit to other data, which this one continued
---@field options FitOptions
---@field held? Batch the rows that spreads were learned from
---@field regularization? Regularization
---@field last_step integer
---@field steps integer to reach the fit, with those of earlier ones

---@type table<Model, Recipe>
local recipe_of_model = setmetatable({}, { __mode = "k" })

---@param training Training
---@param fitted Model its result, from which a later fit may start
---@return Recipe
function recipe.record(training, fitted)
  local problem, solver, best = training.problem, training.solver, training.supervisor.best
  local last_step = best and best.step or solver.steps
  local made = {
    data = training.data, options = problem.options, held = training.rows.held, regularization = problem.regularization,
    steps = last_step, last_step = solver.converged and not best and math.maxinteger or last_step,
  }
  local before = recipe_of_model[problem.model]
  if before and before.data == made.data then
    made.earlier = before
    made.steps = made.steps + before.steps
  else
    made.start = problem.start
    made.other_data = before and before.data
  end
  recipe_of_model[fitted] = made
  return made
end

---@param made Recipe
---@return Recipe[] stages from the first to this one
function recipe.stages(made)
  local latest_first = { made }
  while latest_first[#latest_first].earlier do table.insert(latest_first, latest_first[#latest_first].earlier) end
  local stages = {}
  for i = #latest_first, 1, -1 do table.insert(stages, latest_first[i]) end
  return stages
end

---@param stage Recipe
---@param where string
---@param subject Model
---@return Problem problem with nothing to watch it or to stop it early
local function unsupervised(stage, where, subject)
  local options = check.merge(stage.options)
  options.callback = nil
  options.patience = nil
  options.validation = stage.held and dataset.of_finite(stage.held.x, stage.held.y)
  local problem = Problem.new(where, subject, options)
  problem.regularization = stage.regularization
  return problem
end

---@param fit Fit
---@param data Dataset
---@param on_advance fun(steps: integer)
---@return Fit refit whose every stage stopped where the fit's did
function recipe.follow(fit, data, on_advance)
  local stages = recipe.stages(fit.recipe)
  local subject = fit.problem:model_at(stages[1].start)
  local training
  for _, stage in ipairs(stages) do
    training = fit.begin(unsupervised(stage, fit.problem.where, subject), data)
    while not training.finished and training:steps() < stage.last_step do
      training:advance(math.min(stage.last_step - training:steps(), math.max(stage.steps, 1)))
      on_advance(training:steps())
    end
    subject = training:model()
  end
  return training:result()
end

return recipe
