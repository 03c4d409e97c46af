-- The paraphrase scene's figures.
local frm = require "frm"
local methods = require "paraphrase.methods"

local map = frm.lists.map

local views = {}

---@param x number[] two
---@param y number
---@param label string
---@return table layer
local function level(x, y, label)
  return { kind = "line", x = x, y = { y, y }, color = "dim", dashed = true, marker = "none", label = label }
end

---@param run Run
---@param field "accuracy"|"f1"
---@param title string
---@return Figure
function views.scores(run, field, title)
  local figure = frm.figure {
    title = title, x = { label = "training pairs", log = true }, y = "%",
    level({ run.labels[1], run.labels[#run.labels] }, run.always[field], "always yes"),
  }
  for _, method in ipairs(methods.ALL) do
    local means = map(run.labels, function(labels)
      return run.sweep:mean(field, { method = method.name, labels = labels }).mean
    end)
    figure:add { kind = "line", x = run.labels, y = means, color = method.color, label = method.label, ghost = true }
  end
  return figure
end

---@param encoder? Encoder
---@return Figure
function views.pretraining(encoder)
  local figure = frm.figure { title = "Pre-training", x = "step", y = "loss, nats" }
  if not encoder then
    figure.note = "given weights"
    return figure
  end
  local progress = encoder.record or encoder.pretraining
  if not progress or #progress.history == 0 then return figure end
  local steps = map(progress.history, function(entry) return entry.step end)
  local losses = map(progress.history, function(entry) return entry.loss end)
  figure:add(level({ 0, steps[#steps] }, (encoder.record or encoder).unigram --[[@as number]], "unigram"))
  return figure:add { kind = "line", x = steps, y = losses, color = "accent", label = "masked pieces" }
end

return views
