-- The panes of the live run.
local frm = require "frm"
local Live = require "resnet.live"
local task = require "resnet.task"

local views = { SHOWN = 4 } -- pictures in a pane

---@param run Run
---@param from_top boolean
---@return Tensor positions of this page's pictures, counted from one end of FRM's ranking
local function positions_of(run, from_top)
  local ranks = frm.range(views.SHOWN) + (run.knobs.page - 1) * views.SHOWN
  if from_top then ranks = Live.LABELS + 1 - ranks end
  return run.live.order and run.live.order:take(ranks) or ranks
end

---@param run Run
---@param title string
---@param from_top boolean
---@return Figure
local function ranked(run, title, from_top)
  local live, positions = run.live, positions_of(run, from_top)
  local shown = live.labelled:take(positions)
  local description = { title = "Labelled pictures", note = "FRM ranks them at the end" }
  if live.weights then
    local weights = live.weights:take(positions)
    description.title = title
    description.note = ("weights %s to %s"):format(frm.text.number(weights[1]:item(), 2),
      frm.text.number(weights[views.SHOWN]:item(), 2))
  end
  local names = run.source.classes
  description.columns = frm.lists.map(shown.y:flatten():totable(), function(class) return names[class] end)
  return frm.panes.pictures(description, { shown.x })
end

---@param run Run
---@return Figure
function views.trusted(run)
  return ranked(run, "FRM trusts these most", true)
end

---@param run Run
---@return Figure
function views.doubted(run)
  return ranked(run, "FRM trusts these least", false)
end

---@param run Run
---@return Figure
function views.learning(run)
  local figure = frm.figure {
    title = "Naming new pictures", x = { label = "step", min = 0, max = Live.STEPS },
    y = { label = "% right", min = 0, max = 100 },
  }
  for _, risk in ipairs(task.RISKS) do
    figure:add {
      kind = "line", x = run.live.steps, y = run.live.accuracies[risk], color = risk, label = frm.text.risk(risk),
    }
  end
  return figure
end

return views
