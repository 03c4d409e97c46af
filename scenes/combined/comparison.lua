-- The sweep of the combined scene: the four methods over many seeds, by the number of labels and the kind of noise.
local frm = require "frm"
local task = require "combined.task"
local views = require "combined.views"

local claims = frm.experiment.claims
local map = frm.lists.map

local comparison = {}

local SEEDS = { small = 100, paper = 1000 }
local USUAL_NOTE = task.USUAL_LABELS .. " labels"

---@param run Run
function comparison.setup(run)
  run.sweep = frm.sweep {
    name = "combined", seeds = SEEDS[run.knobs.size],
    trial = function(_, rng) return task.trial(run.knobs, rng) end,
  }
end

---@param run Run
---@param arm string
---@param varied "labels"|"share"
---@return number[] errors along its values
local function errors(run, arm, varied)
  local values = varied == "labels" and task.LABELS or task.SHARES
  return map(values, function(value) return run.sweep:mean(task.field(arm, varied, value)).mean end)
end

---@param run Run
---@param arm string
---@param other string
---@return Summary ratio of their errors, at the usual number of labels
local function ratio(run, arm, other)
  local labels = task.USUAL_LABELS
  return run.sweep:ratio { task.field(arm, "labels", labels), task.field(other, "labels", labels) }
end

---@param run Run
---@param varied "labels"|"share"
---@param values number[]
---@param description table of the figure
---@return Figure
local function draw_errors(run, varied, values, description)
  local figure = frm.figure(frm.lists.merge(description, { y = { label = "squared error", log = true } }))
  for _, arm in ipairs(task.ARMS) do
    figure:add(views.error_line(arm, values, errors(run, arm.name, varied)))
  end
  return frm.panes.progress(figure, run.sweep)
end

---@param run Run
---@return Figure
function comparison.draw_by_labels(run)
  local note = ("slope noise %g"):format(run.knobs.slopes)
  local description = { title = "Test error", note = note, x = { label = "labels", log = true } }
  return draw_errors(run, "labels", task.LABELS, description)
end

---@param run Run
---@return Figure
function comparison.draw_by_share(run)
  local across = { label = "share in the slopes", within = { 0, 1 } }
  local description = { title = "By kind of noise", note = USUAL_NOTE, x = across }
  return draw_errors(run, "share", task.SHARES, description)
end

---@param run Run
---@return Figure
function comparison.draw_ratios(run)
  local figure = frm.figure {
    title = "Error over ERM's", note = USUAL_NOTE, y = { label = "ratio", log = true },
    x = { names = { "FRM", "reg.", "both" }, min = 0.5, max = 3.5 },
    { kind = "line", x = { 0.5, 3.5 }, y = { 1, 1 }, color = "dim", dashed = true, marker = "none" },
  }
  for i = 2, #task.ARMS do
    local arm = task.ARMS[i]
    claims.mark(figure, { i - 1 }, { ratio(run, arm.name, "erm") }, { color = arm.risk })
  end
  return frm.panes.progress(figure, run.sweep)
end

---@param run Run
---@return table errors by arm, along the labels
function comparison.results(run)
  local found = { labels = task.LABELS }
  for _, arm in ipairs(task.ARMS) do found[arm.name] = errors(run, arm.name, "labels") end
  return found
end

---@param run Run
---@return string
function comparison.report(run)
  local found = comparison.results(run)
  local rows = { { "labels", table.unpack(map(task.ARMS, function(arm) return arm.label end)) } }
  for i, labels in ipairs(task.LABELS) do
    local cells = map(task.ARMS, function(arm) return frm.text.number(found[arm.name][i], 3) end)
    table.insert(rows, { tostring(labels), table.unpack(cells) })
  end
  return frm.text.table(rows, "rrrrr") .. "\nMean squared errors to the true function."
end

---@param run Run
---@return Claim[]
function comparison.claims(run)
  return {
    claims.below("with the regularizer, FRM still helps: its error over ERM's", 1,
      ratio(run, "frm_regularized", "erm_regularized")),
    claims.below("under FRM, the regularizer still helps: its error over that with none", 1,
      ratio(run, "frm_regularized", "frm")),
  }
end

return comparison
