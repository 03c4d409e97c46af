-- The live run of the projection scene. experiments_test.lua has its sweep.
local experiment = require "support.experiment"
local problem = require "projection.problem"
local t = require "support.test"

t.case("for a line, the target is the mean of the cloud, whatever its shape", function()
  local shape = { bend = -1, lopsided = 1, tail_b = 0.5, tail_c = 1 }
  local centre = problem.pose({ model = "line", spread = 0.5 }, shape).centre.params
  -- By hand, with u uniform: b is 3 u - 1 - 1.5 u^2, and c is 1 - (3 u - 1.5)^2 + 2.25 u^2, in units of the spread.
  t.close({ centre.b:item(), centre.c:item() }, { 1 + 0.5 * 0, 0.5 * 1 }, 0.03)
end)

t.case("a drag puts the tail under the mouse, within its limits, and is undone at once", function()
  local session = experiment.open("projection", "spread=0.5")
  local function point(action, x, y) session.scene.panes[1].point(session.run, { action = action, x = x, y = y }) end
  point("press", 1.5, 9)
  t.close({ session.values.tail_b, session.values.tail_c }, { 1, 3 })
  point("drag", 2.25, -1)
  session:start()
  local dots = session.run.live.dots
  local last = math.floor(dots.b:argmax():item())
  t.between(math.abs(dots.b[last]:item() - 2.25) + math.abs(dots.c[last]:item() + 1), 0, 0.3)
  session:undo()
  t.close({ session.values.tail_b, session.values.tail_c }, { 2, 1.25 })
end)

t.finish()
