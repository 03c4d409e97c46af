-- A class of hypotheses that is small enough to see and to count: lines between clusters of points in the plane.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local figure = require "frm.figure"
local random = require "frm.tensor.random"
local reshaping = require "frm.tensor.reshaping"
local text = require "frm.base.text"

local line_class = {}

---@class LineClass
---@field x Tensor [points, 2]: the whole population, so that losses and errors on it are exact
---@field classes Tensor [points], 0 or 1
---@field angles Tensor [lines], of each line's normal, in radians
---@field offsets Tensor [lines], from the origin
---@field losses Tensor [lines]: the share of the points that lie within 0.1 of each
---@field errors Tensor [2, lines]: the share that each gets wrong, with class 1 on one side and then on the other
---@field truth integer the number of the line that gives the classes
---@field private wrong Tensor [points, lines], for the first choice of sides
local LineClass = { __name = "line_class" }
LineClass.__index = LineClass
line_class.methods = LineClass

local ANGLES = 48 -- the class has a line for each angle and offset
local OFFSETS = 41
local LINES = ANGLES * OFFSETS
local REACH = 1.6 -- the largest offset
local POINTS = 1000
local MARGIN = 0.1
local TRUE_ANGLE = 8 -- its number among the angles; the true line has offset 0
local RADIUS = 0.75 -- of each disc
local CENTRES = { { -1, -0.95 }, { -1, 0.95 }, { 1, -0.95 }, { 1, 0.95 } } -- across the true line, and along it
local MOST_DRAWN = 24
local CLASSES = {
  { label = "class A", color = "frm", marker = "circle" },
  { label = "class B", color = "adaptive", marker = "square" },
}

---@param rng Rng
---@param angle Tensor of the true line
---@return Tensor points [POINTS, 2] in four discs
local function population(rng, angle)
  local turn = rng:uniform({ POINTS, 1 }, 0, 2 * math.pi)
  local radius = rng:uniform { POINTS, 1 }:sqrt() * RADIUS
  local centres = reshaping.take(CENTRES, rng:integers({ POINTS }, 1, #CENTRES))
  local rotation = reshaping.stack { angle:cos(), angle:sin(), -angle:sin(), angle:cos() }:reshape { 2, 2 }
  return (centres + reshaping.concat({ turn:cos(), turn:sin() }, 2) * radius):matmul(rotation)
end

---1,000 points in four clusters and two classes, and 1,968 lines that might divide them: the problem of the scenes
---`pruning` and `bounds`. It has the points' `x` and `classes`, and the lines' `angles`, `offsets`, `losses` (the share
---of the points within 0.1 of a line) and `errors` (a row for each choice of sides). `truth` numbers the true line.
---
---    frm.panes.line_class(1).losses:le(0.01):sum()
---@param seed? integer|Rng
---@return LineClass
function line_class.new(seed)
  local angles = create.range(0, ANGLES - 1) * (math.pi / ANGLES)
  local offsets = create.linspace(-REACH, REACH, OFFSETS):unsqueeze(2)
  local x = population(random.from("frm.panes.line_class", seed), angles[TRUE_ANGLE])
  local along = x:matmul(reshaping.stack { angles:cos(), angles:sin() })
  local heights = (along:unsqueeze(2) - offsets):reshape { POINTS, LINES }
  local classes = along:column(TRUE_ANGLE):gt(0)
  local wrong = heights:gt(0):ne(classes):astype "f32"
  local errors = wrong:mean(1)
  return setmetatable({
    x = x, classes = classes:flatten(), wrong = wrong, truth = OFFSETS // 2 * ANGLES + TRUE_ANGLE,
    angles = angles:broadcast { OFFSETS, ANGLES }:flatten(), offsets = offsets:broadcast { OFFSETS, ANGLES }:flatten(),
    losses = heights:abs():lt(MARGIN):mean(1), errors = reshaping.stack { errors, 1 - errors },
  }, LineClass)
end

---Labels arrive for the points with these numbers. The result has the shape of `errors`, and tells which of the labels
---is the first that each hypothesis gets wrong, or 0 if it gets all right.
---@param points Tensor|integer[]
---@return Tensor
function LineClass:first_mistakes(points)
  local wrong = self.wrong:take(points)
  local errs = reshaping.stack { wrong:max(1), 1 - wrong:min(1) }
  return errs * reshaping.stack { wrong:argmax(1), wrong:argmin(1) }
end

---Draws labels until every hypothesis whose error is above `tolerated` has got one wrong. `kept` has rows of 0 or 1 for
---each line, and the result says how many labels the lines of each row took.
---@param kept Tensor [rows, lines]
---@param tolerated number
---@param rng Rng
---@return number[]
function LineClass:labels_needed(kept, tolerated, rng)
  check.value("line_class:labels_needed", "the tolerated error", tolerated, "positive!")
  local left = self.errors:gt(tolerated)
  local waits = left * 0 -- how many labels each of those survived
  local seen = 0
  local chunk = math.min(math.ceil(2 / tolerated), POINTS)
  while left:max():item() > 0 do
    local mistakes = self:first_mistakes(rng:integers({ chunk }, 1, POINTS))
    local caught = left * mistakes:gt(0)
    waits = waits + caught * (mistakes + seen)
    left = left - caught
    seen = seen + chunk
  end
  return (kept * waits:max(1):astype "f32"):max(2):totable()
end

---The layer that draws the line with this number, in a `style` such as `{ color = "accent" }`.
---@param line integer
---@param style? table
---@return table
function LineClass:layer(line, style)
  local angle = self.angles[line]:item()
  local offset = self.offsets[line]:item()
  local along = core.tensor { -2 * REACH, 2 * REACH }
  local x = offset * math.cos(angle) - along * math.sin(angle)
  local y = offset * math.sin(angle) + along * math.cos(angle)
  return check.merge(style or {}, { kind = "line", marker = "none", x = x, y = y })
end

---Adds the points with these numbers to a figure, as "class A" and "class B", and returns it. Each is drawn plain
---first, so that hiding the two classes leaves the points unlabelled.
---@param drawn Figure
---@param points Tensor|integer[]
---@return Figure
function LineClass:add_points(drawn, points)
  local x = self.x:take(points)
  local classes = self.classes:take(points):unsqueeze(2)
  drawn:add { kind = "points", x = x:column(1), y = x:column(2), color = "text", marker = "circle", size = 0.8 }
  for i, style in ipairs(CLASSES) do
    local own = classes:eq(i - 1):where(x, 0 / 0)
    drawn:add(check.merge(style, { kind = "points", x = own:column(1), y = own:column(2) }))
  end
  return drawn
end

---A figure of the plane, with up to 24 of the lines that `kept` marks with a 1. They are always picked in the same
---order, so a line stays in the picture for as long as it is kept. Its note counts them all.
---@param kept Tensor [lines]
---@param title string
---@return Figure
function LineClass:figure(kept, title)
  local count = math.floor(kept:sum():item())
  local drawn = figure.figure {
    title = title, note = ("%s left"):format(text.count(count, "line")),
    x = { label = "input 1", min = -1.4 * REACH, max = 1.4 * REACH },
    y = { label = "input 2", min = -1.4 * REACH, max = 1.4 * REACH },
  }
  local kept_first = (random.rng(1):uniform { LINES } - kept):argsort():totable()
  for i = 1, math.min(count, MOST_DRAWN) do
    drawn:add(self:layer(math.floor(kept_first[i]), { color = "dim", background = true }))
  end
  return drawn
end

return line_class
