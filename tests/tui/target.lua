-- A scene whose pictures are known: a square at (3, 7), an image of flat colours, and a line that a key moves.
local frm = require "frm"

local function on_fixed_axes(layer)
  return frm.figure { x = { min = 0, max = 10 }, y = { min = 0, max = 10 }, layer }
end

local knobs = {}
for i = 1, 20 do knobs[i] = { name = "knob" .. i, default = i, min = 0, max = 20 } end

return frm.scene {
  name = "target",
  knobs = knobs,
  setup = function(run) run.height, run.pointed = 1, "nothing" end,
  caption = function(run) return ("height %d; pointed at %s;"):format(run.height, run.pointed) end,
  keys = { { key = "b", help = "raise the line", action = function(run) run.height = run.height % 9 + 1 end } },
  panes = {
    {
      name = "Square",
      draw = function()
        return on_fixed_axes { kind = "points", x = { 3 }, y = { 7 }, color = "erm", marker = "square" }
      end,
      point = function(run, pointer) run.pointed = ("%.3f %.3f"):format(pointer.x, pointer.y) end,
    },
    {
      name = "Image",
      draw = function()
        local z = frm.tensor { { { 1, 0, 0 }, { 0, 1, 0 } }, { { 0, 0, 1 }, { 0.8, 0.6, 0.2 } } }
        return frm.figure { { kind = "image", x = { 1, 2 }, y = { 1, 2 }, z = z } }
      end,
    },
    {
      name = "Line",
      draw = function(run)
        return on_fixed_axes { kind = "line", x = { 0, 10 }, y = { 0, run.height }, color = "frm" }
      end,
    },
  },
}
