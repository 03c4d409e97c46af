-- A fit in progress, and the choice of its optimizer.
local check = require "frm.base.check"
local dataset = require "frm.data.dataset"
local explain = require "frm.risk.explain"
local Fit = require "frm.fit.result"
local fit_options = require "frm.fit.options"
local GradientDescent = require "frm.optimize.gradient"
local least_squares = require "frm.optimize.least_squares"
local Newton = require "frm.optimize.newton"
local random = require "frm.tensor.random"
local setup = require "frm.risk.setup"
local spreads = require "frm.risk.spreads"
local Supervisor = require "frm.fit.supervisor"

---@class Solver what every way of fitting offers
---@field name string
---@field steps integer taken so far
---@field total? integer steps to take, where that is fixed
---@field converged? boolean nil where it is
---@field refresh? integer steps between FRM's new spreads, while they are held fixed
---@field losses? Tensor of the latest run of gradient steps
---@field advance fun(self: any, most?: integer): boolean takes a few steps; true when it has finished
---@field parameters fun(self: any): Tensor[]
---@field companions? fun(self: any): Tensor[], table the rest of the state of gradient steps

---@class Training
---@field problem Problem
---@field rows Rows
---@field data Dataset
---@field train Dataset the same, less any rows held out
---@field solver Solver
---@field supervisor Supervisor
---@field finished boolean
local Training = { __name = "training" }
Training.__index = Training

-- Beyond these many multiplications a step, even a linear model is trained by gradient steps.
local QR_BUDGET, NEWTON_BUDGET = 2e11, 1e9
local HELD_FOR_NOISE = 0.2 -- a network's own residuals would understate the noise

---@param problem Problem
---@param rows Rows
---@return boolean squares the risk is a weighted sum of squares
local function is_least_squares(problem, rows)
  if not problem.functional then return problem.loss_name == "squared" end
  return not problem.classifies and (not problem.exact or spreads.are_constant(problem, rows))
end

---@param problem Problem
---@param rows Rows
---@return boolean
local function suits_direct_solver(problem, rows)
  local facts, squares = problem:inspect(rows), is_least_squares(problem, rows)
  local work = #rows.x * facts.outputs * problem.size ^ 2
  local affordable = problem.size <= setup.SMALL or (facts.linear and work <= (squares and QR_BUDGET or NEWTON_BUDGET))
  local twice_differentiable = squares or problem.options.solver ~= "cg" or not problem.exact
  return affordable and twice_differentiable and not (facts.random or facts.semi_gradient or problem:mixes_rows(rows))
end

---@param problem Problem
---@param rows Rows
---@return boolean
local function takes_gradient_steps(problem, rows)
  local optimizer = problem.options.optimizer or "auto"
  if optimizer ~= "auto" then return optimizer == "adam" or optimizer == "sgd" end
  return problem.penalty ~= nil or fit_options.stepwise(problem.options) ~= nil
    or not suits_direct_solver(problem, rows)
end

---@param problem Problem
---@param rows Rows
---@param start? Tensor[]
---@return Solver
local function direct_solver(problem, rows, start)
  local options, where = problem.options, problem.where
  local optimizer, stepwise = options.optimizer, fit_options.stepwise(options)
  if stepwise then check.fail("%s: %s does not apply to '%s'", where, stepwise, optimizer) end
  if problem.penalty then check.fail("%s: the %s mode needs the optimizer 'adam' or 'sgd'", where, options.mode) end
  problem:require_separate_rows(rows)
  local facts, squares = problem:inspect(rows), is_least_squares(problem, rows)
  if facts.random or facts.semi_gradient then
    check.fail("%s: a model with %s needs the optimizer 'adam' or 'sgd'", where,
      facts.random and "dropout or other draws" or "stop_gradient")
  end
  if optimizer ~= "newton" and squares then return least_squares.new(problem, rows, start) end
  if optimizer == "lm" then check.fail("%s: 'lm' needs a sum of squares; use the optimizer 'newton'", where) end
  if options.solver == "cg" and problem.exact then
    check.fail("%s: the cg solver has no second derivatives; choose another solver, or the optimizer 'adam'", where)
  end
  return Newton.new(problem, rows, start)
end

---@param problem Problem
---@param data Dataset
---@param given Dataset|number|nil
---@param rng? Rng
---@return Dataset train
---@return Rows? validation
local function hold_out(problem, data, given, rng)
  if given == nil then return data end
  if type(given) ~= "number" then return data, setup.batch(problem, dataset.check(problem.where, given)) end
  check.value(problem.where, "validation", given, "fraction")
  if given == 0 then return data end
  local train, held = data:split(1 - given, (rng or random.rng(problem.options.seed)):child "validation")
  return train, setup.batch(problem, held)
end

---@param problem Problem
---@param data Dataset
---@param rng? Rng
---@param start? Tensor[] for a direct solver, in place of the model's own parameters
---@return Training
function Training.new(problem, data, rng, start)
  return explain(function()
    local train, validation = hold_out(problem, data, problem.options.validation, rng)
    local rows = setup.rows(problem, train)
    setup.require_finite_start(problem, rows)
    local stepwise = takes_gradient_steps(problem, rows)
    if stepwise and problem.options.risk == "adaptive" then
      if not validation then
        train, validation = hold_out(problem, data, HELD_FOR_NOISE, rng)
        rows = setup.rows(problem, train)
      end
      rows.held = validation
    end
    local solver = stepwise and GradientDescent.new(problem, rows, rng) or direct_solver(problem, rows, start)
    return setmetatable({
      problem = problem, rows = rows, data = data, train = train, solver = solver, finished = false,
      supervisor = Supervisor.new(problem, solver, validation),
    }, Training)
  end)
end

---Takes a few steps, for about a hundredth of a second at most.
---@param most? integer steps
---@return boolean finished
function Training:advance(most)
  check.receiver(self, Training, "training:advance()")
  check.value("advance", "the number of steps", most, "count")
  self.finished = self.finished or explain(function() return self.supervisor:advance(most) end)
  return self.finished
end

---@return integer steps taken so far
function Training:steps()
  return self.solver.steps
end

---@return Model model as it stands
function Training:model()
  return self.problem:model_at(self.solver:parameters())
end

---@param data? Dataset by default the training rows
---@return number error as the model stands
function Training:error(data)
  return self.problem:error(self.solver:parameters(), data or self.rows)
end

---@return Fit
function Training:result()
  return explain(function() return Fit.new(self) end)
end

return Training
