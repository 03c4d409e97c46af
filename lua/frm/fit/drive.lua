-- Runs a training to its end, with a line of progress or with the explorer watching.
local core = require "frm.core"
local Progress = require "frm.base.progress"
local text = require "frm.base.text"

---@class drive
---@field watcher? fun(training: Training|Pretraining) told of every stretch of training, from before the first
local drive = {}

---@param stage Training|Pretraining
---@param seconds number since it began
---@return string
local function describe(stage, seconds)
  local solver, problem = stage.solver, stage.problem
  local subject = problem and text.risk(problem.risk.name) or "pre-training"
  local line = ("%s: step %s"):format(subject, text.count(solver.steps))
  if not (solver.total and solver.losses) then return line end
  local seconds_left = seconds * (solver.total / solver.steps - 1)
  return ("%s of %s, %s %s, %.0f s left"):format(line, text.count(solver.total), problem and "risk" or "loss",
    text.number(solver.losses:mean():item()), seconds_left)
end

---@param training Training|Staged|Pretraining
---@return Training|Pretraining stage the one in progress
local function stage_of(training)
  if training.stage then return training:stage() end
  return training --[[@as Training]]
end

---@param training Training|Staged|Pretraining
local function finish_with_progress(training)
  local progress <close> = Progress.new()
  local timed, started
  while not training.finished do
    local stage = stage_of(training)
    if stage ~= timed then
      timed = stage
      started = core.clock()
    end
    training:advance()
    progress:show(function() return describe(stage, core.clock() - started) end)
  end
end

---@param training Training|Staged|Pretraining
---@param quiet? boolean
function drive.finish(training, quiet)
  local watcher = drive.watcher
  if not watcher and not quiet then return finish_with_progress(training) end
  if watcher then watcher(stage_of(training)) end
  while not training.finished do
    training:advance()
    if watcher then watcher(stage_of(training)) end
  end
end

return drive
