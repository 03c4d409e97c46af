-- Refuses gradient steps that memory cannot hold before they start, and finds a batch that it can.
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local metric = require "frm.risk.metric"
local text = require "frm.base.text"

local room = {}

local LARGE_STEP = 1 << 26 -- bytes
local SHARE_FOR_PASSES = { erm = 1 / 8, frm = 1 / 3 } -- of a step's memory
local COPIES_OF_PARAMETERS = { erm = 2, frm = 3 }

---@alias Begin fun(problem: Problem, rows: Rows): GradientDescent

---Checks, renewals and the result need memory while the step keeps its own. It would be too late to learn that then.
---@param begin Begin
---@param problem Problem
---@param rows Rows
---@return GradientDescent
local function begin_with_reserve(begin, problem, rows)
  local descent = begin(problem, rows)
  local step_bytes, kind = descent.stepper.bytes, problem.functional and "frm" or "erm"
  if step_bytes < LARGE_STEP then return descent end
  local parameter_bytes = problem.size * (problem.model.dtype == "f32" and 4 or 8)
  collectgarbage()
  core.require_memory(math.ceil(step_bytes * SHARE_FOR_PASSES[kind] + parameter_bytes * COPIES_OF_PARAMETERS[kind]))
  return descent
end

---Only one batch of the rows is used, so that the metric is soon made.
---@param begin Begin
---@param problem Problem
---@param rows Rows
---@param batch integer
---@return boolean
local function fits(begin, problem, rows, batch)
  local own = { options = check.merge(problem.options, { batch = batch }), programs = check.merge(problem.programs) }
  local smaller = setmetatable(own, { __index = problem })
  local some = chunks.take({ x = rows.x, y = rows.y }, create.range(batch + 1))
  collectgarbage()
  local fine, failure = errors.try(begin_with_reserve, begin, smaller, some)
  if not fine and failure.kind ~= "memory" then errors.rethrow(failure) end
  return fine
end

---@param begin Begin
---@param problem Problem
---@param rows Rows
---@return GradientDescent
function room.begin(begin, problem, rows)
  local grows_with_batch = not problem.functional or metric.is_kronecker(problem)
  if not grows_with_batch then return begin(problem, rows) end
  local programs = check.merge(problem.programs)
  local fine, outcome = errors.try(begin_with_reserve, begin, problem, rows)
  if fine then return outcome end
  if outcome.kind ~= "memory" or not outcome.text then errors.rethrow(outcome) end
  problem.programs = programs -- those of the failed attempt hold memory
  local asked = math.min(problem.options.batch or #rows.x, #rows.x)
  local batch = 1
  while 2 * batch < asked do batch = 2 * batch end
  while batch >= 1 and (batch >= asked or not fits(begin, problem, rows, batch)) do batch = batch // 2 end
  local remedy = batch >= 1 and ("The option batch = %d would fit"):format(batch)
    or "Not even one row at a time would fit, so take a smaller model or smaller inputs, or raise --max-memory"
  outcome.message = ("%s%s: training on %s at a time would run %s. %s"):format(
    outcome.message:sub(1, -#outcome.text - 1), problem.where, text.count(asked, "row"), outcome.text, remedy)
  outcome.text = nil -- so that no caller adds a remedy of its own
  return errors.rethrow(outcome)
end

return room
