-- The panes of the live run: the networks' outputs, their first filters, their errors, and the labelled images.
local frm = require "frm"
local task = require "cnn.task"

local panes = {}

local LABELS = task.LABELS
local NEW_IMAGES = 8 -- test images whose outputs are shown
local OFFSETS = { erm = -0.2, frm = 0.2 } -- of the markers, so that they do not cover the label's
local FILTER_GAIN = 0.2 -- brightness for one standard deviation of the starting weights
local MAGNIFICATION = 8 -- of the filters' changes, which are small

---@param run Run
---@return Figure
function panes.outputs(run)
  local live = run.live
  local count = LABELS + NEW_IMAGES
  local places = frm.range(count)
  local labels = live.problem.y:slice(1, 1, count):flatten()
  local reach = math.max(labels:abs():max():item(), 2) * 1.1
  local border = LABELS + 0.5
  local figure = frm.figure {
    title = "Outputs", note = ("%d trained | %d new"):format(LABELS, NEW_IMAGES),
    x = { label = "image", min = 0.5, max = count + 0.5 }, y = { min = -reach, max = reach },
    { kind = "line", x = { border, border }, y = { -reach, reach }, color = "dim" },
    { kind = "bars", x = places, y = labels, color = "dim", label = "label" },
  }
  for _, method in ipairs(live.METHODS) do
    local outputs = live:outputs(method, count)
    figure:add(frm.lists.merge(task.STYLES[method], { kind = "points", x = places + OFFSETS[method], y = outputs }))
  end
  return figure
end

---@param run Run
---@return Figure
function panes.filters(run)
  local live = run.live
  local start = live.problem.start.params[1].weight
  local function as_pictures(weight)
    return (0.5 + weight:transpose { 4, 1, 2, 3 } / start:std() * FILTER_GAIN):clip(0, 1)
  end
  local rows = {}
  local names = {}
  for _, method in ipairs(live.METHODS) do
    local weight = live.learners[method].model.params[1].weight
    table.insert(rows, as_pictures(weight))
    table.insert(names, task.STYLES[method].label)
    table.insert(rows, as_pictures((weight - start) * MAGNIFICATION))
    table.insert(names, "change")
  end
  local note = ("changes magnified %d times"):format(MAGNIFICATION)
  return frm.panes.pictures({ title = "Filters", note = note, rows = names }, rows)
end

---@param run Run
---@return Figure
function panes.errors(run)
  local live = run.live
  local figure = frm.figure {
    title = "Errors", note = "dashed: training",
    x = { label = "training step", min = 0, max = task.STEPS }, y = { min = 0 },
    { kind = "line", x = { 0, task.STEPS }, y = { live.zero, live.zero }, color = "dim", label = "always 0" },
  }
  for _, method in ipairs(live.METHODS) do
    local learner = live.learners[method]
    local curve = { kind = "line", x = live.checked_steps, color = method }
    figure:add(frm.lists.merge(curve, { y = learner.train, dashed = true, marker = "none", detail = true }))
    figure:add(frm.lists.merge(curve, { y = learner.test, label = task.STYLES[method].label, ghost = true }))
  end
  return figure
end

---@param run Run
---@return Figure
function panes.images(run)
  local images = run.images.originals:take(run.live.problem.chosen)
  local description = { title = "Eight images", note = run.source.title, rows = { "1 to 4", "5 to 8" } }
  return frm.panes.pictures(description, { images:slice(1, 1, 4), images:slice(1, 5) })
end

return panes
