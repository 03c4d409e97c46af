-- The panes of the fashion scene's live run.
local frm = require "frm"
local Live = require "fashion.live"
local task = require "fashion.task"

local arms = frm.experiment.arms
local map = frm.lists.map

local views = { SHOWN = 4 } -- pictures in a row

local LINE_HEIGHT = 0.3 -- of an answer, where a picture's is 1

---@param run Run
---@return Tensor positions among the unseen pictures
local function shown_rows(run)
  return frm.range(views.SHOWN) + (run.knobs.page - 1) * views.SHOWN
end

---@param pictures Tensor [count, pixels]
---@return Tensor
local function tiles(pictures)
  return pictures:clip(0, 1):reshape { -1, task.SIDE, task.SIDE, 1 }
end

---@param run Run
---@return Figure
function views.denoising(run)
  local pictures = run.live:denoised(shown_rows(run), run.knobs.noise)
  local note = ("step %d of %d"):format(run.live.pretraining:steps(), Live.PRETRAINING_STEPS)
  local names = { "clean", "noisy", "rebuilt" }
  local rows = map(names, function(name) return tiles(pictures[name]) end)
  return frm.panes.pictures({ title = "Removing noise", note = note, rows = names }, rows)
end

---@param guess? string
---@param truth string
---@return string
local function answer(guess, truth)
  if not guess then return "…" end
  return (guess == truth and "" or "×") .. guess
end

---@param run Run
---@return Figure
function views.answers(run)
  local live = run.live
  local rows = shown_rows(run)
  local shown = live.unseen:take(rows)
  local names = run.source.classes
  local truths = map(shown.y:flatten():totable(), function(class) return names[class] end)
  local description = { title = "Naming new pictures", note = "× is wrong" }
  local figure = frm.panes.pictures(description, { tiles(shown.x) })
  figure.y.min = 0.5 - 3 * LINE_HEIGHT
  local function write(line, words, color)
    for column, word in ipairs(words) do
      local height = 0.5 - (line - 0.5) * LINE_HEIGHT
      figure:add { kind = "text", x = column, y = height, text = word, align = "center", color = color }
    end
  end
  write(1, truths, "text")
  for i, arm in ipairs(arms.NAMES) do
    local guesses = live.guesses[arm] or {}
    local answers = map(rows:totable(), function(row, column) return answer(names[guesses[row]], truths[column]) end)
    write(i + 1, answers, arms.STYLES[arm].color)
    figure:add(frm.lists.merge(arms.STYLES[arm], { kind = "points", x = {}, y = {} })) -- for the legend
  end
  return figure
end

---@param run Run
---@return Figure
function views.learning(run)
  local figure = frm.figure {
    title = "Learning the names", note = frm.text.count(run.knobs.labels, "label"),
    x = { label = "step", min = 0, max = task.STEPS[run.knobs.labels] }, y = { label = "% right", min = 0, max = 100 },
  }
  for _, arm in ipairs(arms.NAMES) do
    local curve = run.live.curves[arm]
    local line = { kind = "line", x = curve.steps, y = curve.accuracies, ghost = true }
    figure:add(frm.lists.merge(arms.STYLES[arm], line))
  end
  return figure
end

return views
