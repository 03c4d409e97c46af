-- frmlab run tests/bench/plot.lua
-- Milliseconds to draw a million points on 160 by 48 characters: the best of five.
local core = require "frm.core"
local frm = require "frm"

local COUNT, rng = 1000000, frm.rng()
local y = rng:normal({ COUNT }):exp()
for _, kind in ipairs { "points", "line" } do
  for _, order in ipairs { "sorted", "shuffled" } do
    for _, axis in ipairs { "linear", "log" } do
      local x = order == "sorted" and frm.range(COUNT) or rng:uniform { COUNT }
      local figure, best = frm.figure { y = { log = axis == "log" }, { kind = kind, x = x, y = y, color = "frm" } },
        math.huge
      for _ = 1, 5 do
        local started = core.clock()
        core.figure_text({ figure }, { width = 160, height = 48 })
        best = math.min(best, core.clock() - started)
      end
      print(("%-7s %-9s %-7s %4.0f"):format(kind, order, axis, 1000 * best))
    end
  end
end
