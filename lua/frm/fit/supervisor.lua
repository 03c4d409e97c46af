-- What happens every few steps of a fit: validation, early stopping and the user's callback.
local check = require "frm.base.check"
local measure = require "frm.risk.measure"

---@class Check the state of a fit at one step
---@field step integer
---@field risk? number the mean over the batches since the previous check, for gradient steps
---@field validation? number the error on the held-out rows
---@field model? Model as it stands; given to the callback, and not kept in the history

---@class Supervisor
---@field history Check[]
---@field best? { step: integer, error: number, leaves: Tensor[], companions?: table } what early stopping goes back to
---@field stopped? string why, if before the last step
---@field validation? Rows
---@field private problem Problem
---@field private solver Solver
---@field private every integer
---@field private sum number of the losses since the previous check
---@field private summed integer
---@field private waited integer checks since the best
local Supervisor = {}
Supervisor.__index = Supervisor

local DEFAULT_CHECKS = 100
local SAME_PARAMETERS = 1e-6 -- of each one

---@param problem Problem
---@param solver Solver
---@param validation? Rows
---@return Supervisor
function Supervisor.new(problem, solver, validation)
  local options = problem.options
  if options.patience and not validation then check.fail("%s: patience needs validation rows", problem.where) end
  return setmetatable({
    problem = problem, solver = solver, validation = validation, history = {}, sum = 0, summed = 0, waited = 0,
    every = options.every or math.max(1, (solver.total or 0) // DEFAULT_CHECKS),
  }, Supervisor)
end

---@private
---@return Check
function Supervisor:record()
  local entry = { step = self.solver.steps }
  if self.summed > 0 then entry.risk = self.sum / self.summed end
  if self.validation then entry.validation = measure.error(self.problem, self.solver:parameters(), self.validation) end
  table.insert(self.history, entry)
  self.sum = 0
  self.summed = 0
  return entry
end

---@private
---@param entry Check
function Supervisor:judge(entry)
  local options = self.problem.options
  if options.patience then
    self.waited = self.waited + 1
    if not self.best or entry.validation < self.best.error then
      self.best = { step = entry.step, error = entry.validation, leaves = self.solver:parameters() }
      if self.problem.regularization then self.best.companions = { self.solver:companions() } end
      self.waited = 0
    end
    if self.waited >= options.patience then self.stopped = "patience" end
  end
  if options.callback then
    local model = self.problem:model_at(self.solver:parameters())
    if options.callback(check.merge(entry, { model = model })) == true then self.stopped = "callback" end
  end
end

---@param most? integer steps
---@return boolean finished
function Supervisor:advance(most)
  local solver = self.solver
  local until_check = self.every - solver.steps % self.every
  local finished = solver:advance(math.min(until_check, most or until_check))
  if solver.losses then
    -- One by one, so that the sum does not depend on how the clock has divided the steps.
    for _, loss in ipairs(solver.losses:totable()) do self.sum = self.sum + loss end
    self.summed = self.summed + #solver.losses
  end
  if finished or solver.steps % self.every == 0 then self:judge(self:record()) end
  return finished or self.stopped ~= nil
end

---@return Tensor[] leaves the result: the best ones under early stopping, else the latest
function Supervisor:parameters()
  return self.best and self.best.leaves or self.solver:parameters()
end

---@return boolean? converged as the solver says, unless early stopping goes back to other parameters than it reached
function Supervisor:has_converged()
  local solver, flatten = self.solver, self.problem.flatten
  if not (solver.converged and self.best) then return solver.converged end
  local reached = flatten(solver:parameters())
  return (flatten(self.best.leaves) - reached):abs():le(reached:abs() * SAME_PARAMETERS):min():item() == 1
end

---@return Tensor[] leaves what a regularizer had trained at that same step
---@return table carried
function Supervisor:companions()
  if self.best then return self.best.companions[1], self.best.companions[2] end
  return self.solver:companions()
end

return Supervisor
