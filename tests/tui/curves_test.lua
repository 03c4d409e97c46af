-- The Training pane's curves.
local Curves = require "frm.scene.panes.curves"
local t = require "support.test"

t.case("a long run is thinned evenly, and keeps its first and newest points", function()
  local curves = Curves.new()
  for step = 0, 100000 do curves:record("erm", step, step + 1) end
  local line = curves:figure()[1]
  t.between(#line.x, 900, 2001)
  t.close({ line.x[1]:item(), line.x[#line.x]:item() }, { 0, 100000 })
  t.close(line.y, line.x + 1)
  t.between(line.x[#line.x // 2]:item(), 40000, 60000)
end)

t.finish()
