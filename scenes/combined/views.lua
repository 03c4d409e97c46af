-- The panes of the combined scene's live run.
local frm = require "frm"
local task = require "combined.task"

local views = {}

local MARGIN = 1.1

---@param arm table one of task.ARMS
---@param x number[]
---@param errors number[]
---@return table layer in the colour of its risk, and dashed without the regularizer
function views.error_line(arm, x, errors)
  local line = { kind = "line", x = x, y = errors, color = arm.risk, label = arm.label, ghost = true }
  if arm.regularized then return line end
  return frm.lists.merge(line, { dashed = true, marker = "none" })
end

---@param live CombinedLive
---@param title string
---@param is_regularized boolean
---@return Figure
local function draw_slopes(live, title, is_regularized)
  local truth = live.problem.world.slopes
  local directions = frm.range(#truth)
  local unchanging = frm.concat { truth, live:slopes "erm", live:slopes "frm" } -- so both panes keep one still axis
  local reach = MARGIN * unchanging:abs():max():item()
  local figure = frm.figure {
    title = title, x = "direction", y = { label = "slope", min = -reach, max = reach },
    { kind = "line", x = directions, y = truth, color = "text", label = "truth" },
  }
  for _, arm in ipairs(task.ARMS) do
    if (arm.regularized or false) == is_regularized then
      figure:add { kind = "points", x = directions, y = live:slopes(arm.name), color = arm.risk, label = arm.label }
    end
  end
  return figure
end

---@param run Run
---@return Figure
function views.plain(run)
  return draw_slopes(run.live, "Without the regularizer", false)
end

---@param run Run
---@return Figure
function views.regularized(run)
  return draw_slopes(run.live, "With the regularizer", true)
end

---@param run Run
---@return Figure
function views.errors(run)
  local live = run.live
  local figure = frm.figure {
    title = "Error of this draw", y = { label = "squared error", log = true },
    x = { label = "auto-encoder's step", min = 0, max = task.PRETRAINING_STEPS },
  }
  for _, arm in ipairs(task.ARMS) do figure:add(views.error_line(arm, live.steps, live.errors[arm.name])) end
  return figure
end

---@param run Run
---@return Figure
function views.rows(run)
  local live = run.live
  return frm.figure {
    title = "Noise of each row", note = frm.text.count(#live.data, "row"),
    x = { label = "size of inputs", log = true }, y = { label = "size of noise in y", log = true },
    { kind = "points", x = live.data.x:norm(2), y = live.noise:abs():flatten(), color = "accent" },
  }
end

return views
