-- The panes of the bounds scene's live run.
local frm = require "frm"
local Learner = require "bounds.learner"

local panes = {}

local STYLES = {
  unpruned = { color = "erm", label = "unpruned", marker = "none" },
  pruned = { color = "accent", label = "pruned", marker = "none" },
}
local PROMISE = { kind = "line", dashed = true, marker = "none" }
local LABELS_AXIS = { label = "labels", log = true, min = 1, max = Learner.MOST_LABELS }
local GRID = frm.linspace(0, math.log(Learner.MOST_LABELS), 80):exp()
local LARGEST_PROMISE = 50 -- percent; Theorem 1 says nothing of higher errors
local MOST_POINTS = 80 -- on screen

---@param percent number
---@return table layer across the whole figure
local function level(percent)
  return {
    kind = "line", x = { 1, Learner.MOST_LABELS }, y = { percent, percent }, color = "dim", style = "dotted",
    marker = "none", tag = "allowed",
  }
end

---@param run Run
---@return Figure
function panes.draw_lines(run)
  local learner = run.live
  local labels = learner:labels()
  local figure = learner.lines:figure(learner:fitting("unpruned", labels):max(1), "Lines that fit")
  for _, arm in ipairs(Learner.ARMS) do
    local _, line = learner:worst_after(arm, labels)
    figure:add(learner.lines:layer(line, STYLES[arm]))
  end
  return learner.lines:add_points(figure, learner.points:slice(1, 1, math.min(labels, MOST_POINTS)))
end

---Theorem 1's labels are in inverse proportion to its error, which gives the error that it promises for any number.
---@param run Run
---@return Figure
function panes.draw_errors(run)
  local learner = run.live
  local figure = frm.figure {
    title = "Worst error", note = "dashed: Theorem 1", x = LABELS_AXIS, y = { label = "% wrong", min = 0, max = 100 },
    level(100 * run.knobs.eps1),
  }
  for _, arm in ipairs(Learner.ARMS) do
    local promise = 100 * run.knobs.eps1 * learner:promised(arm) / GRID
    local stated = promise:lt(LARGEST_PROMISE):where(promise, 0 / 0)
    figure:add(frm.lists.merge(PROMISE, { x = GRID, y = stated, color = STYLES[arm].color }))
    local percents = 100 * frm.tensor(learner.worst[arm])
    figure:add(frm.lists.merge(STYLES[arm], { kind = "line", x = learner.counts, y = percents, ghost = true }))
  end
  return figure
end

---@param run Run
---@return Figure
function panes.draw_failures(run)
  local learner = run.live
  local draws = #learner.needs
  local figure = frm.figure {
    title = "Chance to fail", note = frm.text.count(draws, "draw"), x = LABELS_AXIS,
    y = { label = "% of draws", min = 0, max = 100 },
    level(100 * run.knobs.delta),
  }
  for _, arm in ipairs(Learner.ARMS) do
    local promised = learner:promised(arm)
    figure:add(frm.lists.merge(PROMISE, { x = { promised, promised }, y = { 0, 100 }, color = STYLES[arm].color }))
    local percents = frm.lists.map(GRID:totable(), function(labels)
      return 100 * learner:failures(arm, labels) / draws
    end)
    figure:add(frm.lists.merge(STYLES[arm], { kind = "line", x = GRID, y = percents, ghost = true }))
  end
  return figure
end

return panes
