-- Refuses gradient steps that memory cannot hold before they start, and finds a batch that it can.
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local measure = require "frm.risk.measure"
local metric = require "frm.risk.metric"
local text = require "frm.base.text"

local room = {}

local LARGE, LARGE_SHARE = 1 << 26, 1 / 8 -- in bytes, and of the memory limit
local BYTES_FOR_PARAMETER = 16 -- in a step, whatever the batch
local SHARE_FOR_RENEWALS = 1 / 3 -- of a step's memory

---@alias Begin fun(problem: Problem, rows: Rows): GradientDescent

---Checks, renewals and the result need memory while the step keeps its own. It would be too late to learn that then,
---so a check is tried at once, with room set aside for the rest.
---@param problem Problem
---@param rows Rows
---@param step_bytes integer
local function rehearse_check(problem, rows, step_bytes)
  local for_renewals = problem.functional and math.ceil(step_bytes * SHARE_FOR_RENEWALS) or 0
  local _ = { -- held until the check is over
    create.zeros({ for_renewals // 4 }, "f32"),
    create.zeros({ problem.size }, problem.model.dtype),
  }
  local count = math.min(#rows.x, 2 * measure.rows_at_once(problem, rows.x) - 1) -- a whole part, and the largest rest
  measure.error(problem, problem.start, chunks.take({ x = rows.x, y = rows.y }, create.range(count)))
end

---@param problem Problem
---@param rows Rows
---@param step_bytes integer
---@return boolean large a step or a check takes much memory
local function is_large(problem, rows, step_bytes)
  local batch = math.min(problem.options.batch or #rows.x, #rows.x)
  local checked = math.min(measure.rows_at_once(problem, rows.x), #rows.x)
  local for_each_row = (step_bytes - BYTES_FOR_PARAMETER * problem.size) / batch
  local much = math.min(LARGE, LARGE_SHARE * core.memory_limit())
  return problem.is_large or math.max(step_bytes, for_each_row * checked) >= much
end

---@param begin Begin
---@param problem Problem
---@param rows Rows
---@return GradientDescent
local function begin_with_reserve(begin, problem, rows)
  local descent = begin(problem, rows)
  if not is_large(problem, rows, descent.stepper.bytes) then return descent end
  problem.is_large, problem.programs = true, {}
  collectgarbage()
  rehearse_check(problem, rows, descent.stepper.bytes)
  collectgarbage()
  return descent
end

---Only a few of the rows are used, so that the metric is soon made.
---@param begin Begin
---@param problem Problem
---@param rows Rows
---@param batch integer
---@return boolean
local function fits(begin, problem, rows, batch)
  local own = { options = check.merge(problem.options, { batch = batch }), programs = check.merge(problem.programs) }
  local smaller = setmetatable(own, { __index = problem })
  local count = math.min(#rows.x, math.max(batch + 1, 2 * measure.rows_at_once(problem, rows.x)))
  local some = chunks.take({ x = rows.x, y = rows.y }, create.range(count))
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
    errors.place(outcome), problem.where, text.count(asked, "row"), outcome.text, remedy)
  outcome.text = nil -- so that no caller adds a remedy of its own
  return errors.rethrow(outcome) --[[@as any]]
end

return room
