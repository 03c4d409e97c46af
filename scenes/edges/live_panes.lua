-- The panes of the live run: one error being repaired, the progress of all five, and the pictures behind them.
local frm = require "frm"
local residuals = require "edges.residuals"

local panes = {}

local KINDS = residuals.KINDS
local GREY = 0.5 -- stands for no error
local MARGIN = 2 -- pixels that the two convolutions take from each side
local MARKERS = { "diamond", "circle", "plus", "cross", "square" }

---@param run Run
---@return Figure
function panes.repair(run)
  local live = run.live
  local kind = run.knobs.kind
  local residual = live.repairs[kind].residual * run.knobs.error
  local change = live:change(kind) * run.knobs.error
  local description = {
    title = "Repairing: " .. kind, note = ("%.0f%% left"):format(live:left(kind)),
    columns = { "target", "output", "error" },
  }
  local pictures = frm.concat { live.output + residual, live.output + change, GREY + residual - change }
  return frm.panes.pictures(description, { pictures })
end

---@param run Run
---@return Figure
function panes.progress(run)
  local live = run.live
  local allowances = live.ALLOWANCES
  local figure = frm.figure {
    title = "Error that is left",
    x = { label = "change of weights", min = 0, max = allowances:max():item() },
    y = { label = "%", min = 0, max = 100 },
  }
  for i, kind in ipairs(KINDS) do
    figure:add {
      kind = "line", x = allowances:slice(1, 1, live.place), y = live.repairs[kind].left:slice(1, 1, live.place),
      color = i, marker = MARKERS[i], label = kind, width = kind == run.knobs.kind and 2 or 1,
    }
  end
  return figure
end

---@param run Run
---@return Figure
function panes.detector(run)
  local live = run.live
  local first, last = MARGIN + 1, -MARGIN - 1
  local photograph = live.image:slice(2, first, last):slice(3, first, last)
  local description = { title = "The detector", note = run.source.title, columns = { "image", "edges" } }
  return frm.panes.pictures(description, { frm.concat { photograph, live.output } })
end

---@param run Run
---@return Figure
function panes.targets(run)
  local live = run.live
  local errors = frm.concat(frm.lists.map(KINDS, function(kind) return live.repairs[kind].residual end))
  errors = errors * run.knobs.error
  local description = { title = "Equal pixel errors", columns = KINDS, rows = { "target", "error" } }
  return frm.panes.pictures(description, { live.output + errors, GREY + errors })
end

return panes
