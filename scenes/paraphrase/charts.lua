-- The figures of the paraphrase scene's experiment.
local comparison = require "paraphrase.comparison"
local frm = require "frm"
local methods = require "paraphrase.methods"

local map = frm.lists.map

local charts = {}

---@param x number[] two
---@param y number
---@param label string
---@return table layer
function charts.level(x, y, label)
  return { kind = "line", x = x, y = { y, y }, color = "dim", dashed = true, marker = "none", label = label }
end

---@param run Run
---@param field "accuracy"|"f1"
---@param title string
---@return Figure
function charts.scores(run, field, title)
  local figure = frm.figure {
    title = title, x = { label = "training pairs", log = true }, y = { label = "%", within = { 0, 100 } },
    charts.level({ run.labels[1], run.labels[#run.labels] }, run.always[field], "always yes"),
  }
  for _, method in ipairs(map(run.plan.methods, methods.named)) do
    local planned = {}
    for _, labels in ipairs(run.labels) do
      if comparison.runs(run, method.name, labels) > 0 then table.insert(planned, labels) end
    end
    local means = map(planned, function(labels)
      return run.sweep:mean(field, { method = method.name, labels = labels }).mean
    end)
    figure:add { kind = "line", x = planned, y = means, color = method.color, label = method.label, ghost = true }
  end
  if not run.encoder or run.encoder.record then return frm.panes.progress(figure, run.sweep) end
  figure.note = "not started"
  return figure
end

---@param encoder? Encoder
---@return Figure
function charts.pretraining(encoder)
  if not encoder then
    local words = "This run uses given weights, so there is nothing to pre-train."
    return frm.figure { title = "Pre-training", { kind = "paragraph", text = words } }
  end
  local figure = frm.figure {
    title = "Pre-training", note = encoder:state(),
    x = { label = "step", min = 0, max = encoder.steps }, y = "loss on hidden words",
  }
  local progress = encoder.record or encoder.pretraining
  if not progress or #progress.history == 0 then return figure end
  local steps = map(progress.history, function(entry) return entry.step end)
  local losses = map(progress.history, function(entry) return entry.loss end)
  local unigram = (encoder.record or encoder).unigram --[[@as number]]
  figure:add(charts.level({ 0, encoder.steps }, unigram, "word counts alone"))
  return figure:add { kind = "line", x = steps, y = losses, color = "accent", label = "encoder" }
end

return charts
