-- A fit in progress: a problem, its rows, and an optimizer at work on them.
local check = require "frm.base.check"
local choice = require "frm.optimize.choice"
local classify = require "frm.risk.classify"
local dataset = require "frm.data.dataset"
local explain = require "frm.risk.explain"
local Fit = require "frm.fit.result"
local measure = require "frm.risk.measure"
local random = require "frm.tensor.random"
local setup = require "frm.risk.setup"
local Supervisor = require "frm.fit.supervisor"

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

local HELD_FOR_SPREADS = 0.2 -- a network's own residuals would understate the noise

---@param problem Problem
---@param data Dataset
---@param given Dataset|number|nil
---@param rng? Rng
---@return Dataset train
---@return Rows? validation
local function hold_out(problem, data, given, rng)
  if given == nil then return data end
  if type(given) ~= "number" then
    dataset.require_same_columns(problem.where .. ", validation", data, given)
    return data, setup.batch(problem, dataset.check(problem.where, given))
  end
  check.value(problem.where, "validation", given, "fraction")
  if given == 0 then return data end
  rng = rng or random.rng(problem.options.seed)
  local train, held = data:split(1 - given, rng:child "validation")
  return train, setup.batch(problem, held)
end

---@param problem Problem
---@param data Dataset
---@param from Outset
---@return Training
local function begin(problem, data, from)
  if problem.risk.between or problem.risk.blends then
    check.fail("%s: the risk '%s' is not trained step by step; use it in frm.fit or frm.compare", problem.where,
      problem.risk.name)
  end
  if problem.classifies then classify.settle_first_class(problem, data.y) end
  local train, validation = hold_out(problem, data, problem.options.validation, from.rng)
  local rows = setup.rows(problem, train)
  setup.require_finite_start(problem, rows)
  local optimizer = choice.optimizer(problem, rows)
  if optimizer.step and problem.learns_spreads then
    if not validation then
      train, validation = hold_out(problem, data, HELD_FOR_SPREADS, from.rng)
      rows = setup.rows(problem, train)
    end
    rows.held = validation
  end
  local solver = choice.begin(optimizer, problem, rows, from)
  return setmetatable({
    problem = problem, rows = rows, data = data, train = train, solver = solver, finished = false,
    supervisor = Supervisor.new(problem, solver, validation),
  }, Training)
end

---@param problem Problem
---@param data Dataset
---@param from? Outset
---@return Training
function Training.new(problem, data, from)
  return explain(problem, begin, problem, data, from or {})
end

---Takes a few steps, for about a hundredth of a second at most.
---@param most? integer steps
---@return boolean finished
function Training:advance(most)
  check.receiver(self, Training, "training:advance()")
  check.value("advance", "the number of steps", most, "count")
  if not self.finished then self.finished = explain(self.problem, self.supervisor.advance, self.supervisor, most) end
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
  local rows = data and setup.for_scoring(self.problem, data) or self.rows
  return measure.error(self.problem, self.solver:parameters(), rows)
end

---@return Fit
function Training:result()
  return explain(self.problem, Fit.new, self, Training.new)
end

return Training
