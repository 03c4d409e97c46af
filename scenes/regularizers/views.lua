-- The panes of the live run: what the representation h has learned of the strokes, and what that is worth.
local frm = require "frm"
local strokes = require "regularizers.strokes"
local task = require "regularizers.task"

local arms = frm.experiment.arms

local views = {}

local TILES = { -1, strokes.SIDE, strokes.SIDE, 1 }
local CLASS_NAMES = { "A", "B", "C", "D" }
local DRAWN_CODES = 120
local RIDGE = 1e-6 -- for a unit that is never on

-- Pictures are in colour, since a grey one would merge with the lines between them.
local INK = frm.tensor { 1, 1, 0 }
local NEGATIVE_INK = frm.tensor { 0, 1, 1 }

---@param values Tensor [count, pixels], from -1 to 1
---@return Tensor tiles in which 0 is black
local function inked(values)
  local tiles = values:reshape(TILES)
  return tiles:maximum(0) * INK + (-tiles):maximum(0) * NEGATIVE_INK
end

---@param values Tensor
---@return Tensor
local function centred(values)
  return values - values:mean(1)
end

---Some regularizers have no decoder, so least squares stands in for all of them. It never sees a clean picture.
---@param h Model
---@param pictures Tensor [rows, pixels]
---@return Tensor rebuilt the linear function of the codes that comes nearest to the pictures
function views.rebuilt(h, pictures)
  local codes = centred(h(pictures))
  local gram = codes:transpose():matmul(codes) + frm.eye(codes:shape()[2]) * RIDGE
  local decoder = gram:solve(codes:transpose():matmul(pictures))
  return codes:matmul(decoder) + pictures:mean(1)
end

---@param run Run
---@return Figure
function views.strokes(run)
  local live = run.live
  local rows = frm.lists.map({ live.clean, live.shown.x, views.rebuilt(live.h, live.shown.x) }, function(pictures)
    return inked((pictures:slice(1, 1, strokes.CLASSES) / live.pictures.brightness):clip(0, 1))
  end)
  local title = run.knobs.pictures == "strokes" and "Strokes" or "Pictures"
  return frm.panes.pictures({ title = title, columns = CLASS_NAMES, rows = { "clean", "noisy", "rebuilt" } }, rows)
end

---@param run Run
---@return Figure
function views.units(run)
  local weights = run.live:weights()
  local tiles = inked(weights / weights:abs():max())
  local across = strokes.CLASSES
  local rows = {}
  for first = 1, #weights, across do table.insert(rows, tiles:slice(1, first, first + across - 1)) end
  return frm.panes.pictures({ title = "What the units read", note = run.knobs.regularizer }, rows)
end

---@param run Run
---@return Figure
function views.codes(run)
  local shown = run.live.shown:take(frm.range(DRAWN_CODES))
  local codes = centred(run.live.h(shown.x))
  local _, directions = frm.eigh(codes:transpose():matmul(codes))
  local leading = directions:take({ #directions, #directions - 1 }, 2)
  local signs = leading:sum(1):ge(0) * 2 - 1 -- so that the picture does not flip from one frame to the next
  local points = codes:matmul(leading * signs)
  return frm.figure {
    title = "Codes by class", note = run.knobs.regularizer, x = "widest direction", y = "next widest",
    { kind = "points", x = points:column(1), y = points:column(2), colors = shown.y },
  }
end

---@param run Run
---@return Figure
function views.learning(run)
  local figure = frm.figure {
    title = "Learning the classes", note = frm.text.count(run.knobs.labels, "label"),
    x = { label = "step", min = 0, max = task.STEPS }, y = { label = "% right", min = 20, max = 100 },
  }
  for _, arm in ipairs(arms.NAMES) do
    local curve = run.live.curves[arm]
    local line = { kind = "line", x = curve.steps, y = curve.accuracies, ghost = true }
    figure:add(frm.lists.merge(arms.STYLES[arm], line))
  end
  return figure
end

return views
