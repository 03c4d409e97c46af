-- The progress of a long fit or sweep, on standard error: one line that is rewritten on a terminal, and an
-- occasional new one in a log.
local core = require "frm.core"
local text = require "frm.base.text"

---@class Progress
---@field private started number
---@field private solver? table the one that began then
---@field private due number
---@field private live boolean
---@field private shown? boolean
local Progress = {}
Progress.__index = Progress

local SILENT_SECONDS, LIVE_SECONDS, LOG_SECONDS = 0.5, 0.1, 10

---@return Progress progress to be closed, which clears its line
function Progress.new()
  local now, live = core.clock(), core.stderr_is_terminal()
  return setmetatable({ started = now, live = live, due = now + (live and SILENT_SECONDS or LOG_SECONDS) }, Progress)
end

---@param describe fun(): string? is called only when a line is due
function Progress:show(describe)
  local line = core.clock() >= self.due and describe()
  if not line then return end
  self.due, self.shown = core.clock() + (self.live and LIVE_SECONDS or LOG_SECONDS), self.live
  line = core.printable(line)
  io.stderr:write(self.live and "\r" .. line .. "\27[K" or line .. "\n")
end

---@param training Training|Pretraining
function Progress:update(training)
  local solver, problem = training.solver, training.problem
  if solver ~= self.solver then self.solver, self.started = solver, core.clock() end
  self:show(function()
    local line = ("%s: step %s"):format(problem and text.risk(problem.options.risk) or "pre-training",
      text.count(solver.steps))
    if not (solver.total and solver.losses) then return line end
    return ("%s of %s, %s %s, %.0f s left"):format(line, text.count(solver.total), problem and "risk" or "loss",
      text.number(solver.losses:mean():item()), (core.clock() - self.started) * (solver.total / solver.steps - 1))
  end)
end

function Progress:__close()
  if self.shown then io.stderr:write "\r\27[K" end
end

return Progress
