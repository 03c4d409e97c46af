-- The three charts: the errors by step, each point's weight, and the many draws.
local draws = require "playground.draws"
local frm = require "frm"
local race = require "playground.race"

local charts = {}

local LEAST_TOP = 20 -- percent, on the axis of errors
local NONE = 0 / 0
local CROWD = 60 -- more points than this are drawn as dots

---@param run Run
---@return number factor from an error to the number on an axis
---@return string unit
local function error_scale(run)
  if run.source.classes then return 100, "% wrong" end
  return 1, "squared error"
end

---@param run Run
---@return Figure
function charts.errors(run)
  local factor, unit = error_scale(run)
  local figure = frm.figure {
    title = "Errors", note = run.test and "test solid, train dashed" or "on the training points",
    x = { label = "gradient step", min = 1, max = run.knobs.steps, log = true },
    y = { label = unit, log = not run.source.classes },
  }
  local top = LEAST_TOP
  for _, part in ipairs { "train", run.test and "test" } do
    for _, lane in ipairs(run.lanes) do
      local errors = frm.tensor(lane[part]) * factor
      local is_main = part == "test" or not run.test
      local steps = frm.maximum(lane.steps, 1) -- a logarithmic axis has no step 0
      figure:add {
        kind = "line", x = steps, y = errors, color = lane.learner.color, dashed = not is_main, ghost = is_main,
        label = is_main and lane.learner.name or nil, marker = not is_main and "none" or nil,
      }
      top = math.max(top, errors:isfinite():where(errors, 0):max():item())
    end
  end
  if run.source.classes then figure.y = { label = unit, min = 0, max = top } end
  return figure
end

---@param run Run
---@return Tensor leads [rows, 1] of each point's own class over the best other class
local function leads(run)
  local logits = run.rival.learner:predict(run.data.x)
  local is_own = run.data.y:eq(frm.range(run.source.classes))
  return (logits * is_own):sum(2, true) - is_own:where(-math.huge, logits):max(2, true)
end

---@param run Run
---@return Figure
function charts.weights(run)
  local learner, weights = run.rival.learner, race.weights(run.rival)
  local across = run.source.classes and leads(run) or run.data.x
  local figure = frm.figure {
    title = "Weights", note = "1 is the average",
    x = run.source.classes and "lead of its class" or run.source.names[1],
    y = { label = "weight", min = 0 },
    { kind = "line", x = { across:min():item(), across:max():item() }, y = { 1, 1 }, color = "erm", label = "ERM" },
  }
  if not learner:is_sound() then return figure end
  local marker = #weights > CROWD and "dot" or nil
  figure:add { kind = "points", x = across, y = weights, color = learner.color, label = learner.name, marker = marker }
  local row = frm.panes.selected_row(run)
  if row then figure:add { kind = "points", x = across[row], y = weights[row], marker = "ring", color = "text" } end
  return figure
end

---@param run Run
---@param tally Tally
---@return string
local function progress(run, tally)
  if tally.count == run.knobs.draws then return "test errors" end
  if tally.count == 0 and not run.finished then return "after this run" end
  return ("%d of %d"):format(tally.count, run.knobs.draws)
end

---Each draw is a point, and the diagonal is a tie. The run on screen is there from the start.
---@param run Run
---@return Figure
function charts.draws(run)
  local obstacle = draws.obstacle(run)
  if obstacle then return frm.figure { title = "Many draws", { kind = "paragraph", text = obstacle } } end
  local factor, unit = error_scale(run)
  local tally = draws.tally(run)
  local rival = run.rival.learner
  local erm_errors, rival_errors = frm.tensor(tally.erm) * factor, frm.tensor(tally.rival) * factor
  local own = frm.tensor { run.erm.test[#run.erm.test] or NONE, run.rival.test[#run.rival.test] or NONE } * factor
  if own:isfinite():min():item() == 0 then own = frm.zeros { 0 } end
  local all = frm.concat { erm_errors, rival_errors, own }
  local low, high = frm.panes.range(#all > 0 and all or { 0, 1 }, 0.15)
  if run.source.classes then high = math.min(high, 100) end
  local figure = frm.figure {
    title = "Many draws", note = progress(run, tally),
    x = { label = "ERM, " .. unit, min = low, max = high }, y = { label = rival.name, min = low, max = high },
    { kind = "line", x = { low, high }, y = { low, high }, color = "dim" },
  }
  for _, side in ipairs {
    { won = erm_errors:lt(rival_errors), color = "erm", label = "ERM wins" },
    { won = erm_errors:gt(rival_errors), color = rival.color, label = rival.name .. " wins" },
    { won = erm_errors:eq(rival_errors), color = "dim" },
  } do
    figure:add {
      kind = "points", x = side.won:where(erm_errors, 0 / 0), y = rival_errors, color = side.color, label = side.label,
    }
  end
  if #own == 0 then return figure end
  return figure:add { kind = "points", x = own[1], y = own[2], marker = "ring", color = "text", tag = "this one" }
end

return charts
