-- Going back and forth through a run, and choosing its panes, on a real screen.
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

-- After n steps the total is n (n + 1) / 2. The global counts the runs that were made.
local SCENE = [[
local frm = require "frm"
runs = 0
local function pane(name)
  return { name = name, point = function(run) run.pointed = name end, draw = function(run)
    local x = frm.range(run.knobs.size)
    return frm.figure { title = name .. " pane", { kind = "points", x = x, y = 2 * x } }
  end }
end
return frm.scene {
  name = "sum", pace = 40,
  knobs = { { name = "sign", default = 1, min = -1, max = 1, view = true }, { name = "size", default = 2 } },
  setup = function(run) run.total, runs = 0, runs + 1 end,
  step = function(run)
    run.total = run.total + run.step
    return run.step == 40
  end,
  caption = function(run)
    return ("total %d, run %d%s;"):format(run.knobs.sign * run.total, runs, run.pointed or "")
  end,
  keys = KEYS,
  panes = { pane "left", pane "right" },
}]]

local function sum(keys, ...)
  local words = { ... }
  return function()
    local path = shell.write("sum.lua", (SCENE:gsub("KEYS", keys or "{}")))
    return { "sum.lua", folder = path:match "(.*)/", columns = 100, rows = 30, table.unpack(words) }
  end
end

local function step_to_the_end(screen)
  screen:shows "step 0  paused"
  for step = 1, 40 do screen:press("."):shows(("step %d "):format(step)) end
end

Terminal.case("keys go back and forth without running the scene again", sum(nil, "--paused"), function(screen)
  step_to_the_end(screen)
  screen:press(","):shows("step 39  paused", "total 780, run 1;")
  screen:press("<", "<"):shows("step 35 ", "total 630, run 1;")
  screen:press("."):shows("step 36 ", "total 666, run 1;")
  screen:press(">"):shows("step 38 ", "total 741, run 1;")
  screen:press("home", ","):shows("step 0 ", "total 0, run 1;")
  screen:press("end"):shows("step 40  done", "total 820, run 1;")
end)

Terminal.case("the prompt, a knob, a saved state and Space all take up the step on screen", sum(), function(screen)
  screen:shows("step 40  done"):press(",", ","):shows "total 741,"
  screen:press("ctrl-s"):shows "saved"
  t.contains(assert(io.open(screen.folder .. "/sum-state.json")):read "a", '"step": 38')
  screen:press(","):shows "total 703,"
  t.equal(screen:value_of "run.total", "703")
  screen:press(",", "left", "left"):shows("step 36 ", "total -666,")
  screen:press(","):shows("step 35 ", "total -630,")
  screen:press("end"):shows("step 40 ", "total -820,")
  screen:press(",", "space"):shows("step 40  done", "total -820,")
end)

Terminal.case("the mouse drags the timeline", sum(nil, "--paused"), function(screen)
  step_to_the_end(screen)
  local x, y = screen:locate "< > time"
  local first, last = x + 9, 100 - 8
  screen:mouse("press", first, y):shows "total 0, run 1;"
  screen:mouse("drag", (first + last) // 2, y - 5):shows "total 210, run 1;"
  screen:mouse("drag", 100, y):shows "total 820, run 1;"
  screen:mouse("release", 100, y):mouse("drag", first, y):press(","):shows "total 780, run 1;"
end)

Terminal.case("pictures too large to keep are thinned out, and every step can still be reached", sum(nil, "size=60000"),
  function(screen)
  screen:shows "step 40  done"
  local latest_run = 1
  for step = 39, 35, -1 do -- which steps were kept depends on the clock, but there is room for only four
    screen:press(","):shows(("step %d "):format(step))
    local run = screen:matches(("total %d, run (%%d+);"):format(step * (step + 1) // 2))
    latest_run = math.max(latest_run, tonumber(run))
  end
  t.equal(latest_run > 1, true)
end)

Terminal.case("a scene's own use of a key wins", sum '{ { key = "x <", help = "mine", action = print } }',
  function(screen)
  screen:shows("step 40  done"):press("<"):shows("table: ", "step 40  done")
  screen:press("?"):shows("mine"):hides "jump back"
end)

Terminal.case("panes are put away and brought back, and the mouse still finds the right one", sum(), function(screen)
  screen:shows("step 40  done", "left pane", "Knobs"):press("P"):shows "[x] left pane"
  screen:press("enter"):shows("[ ] left pane"):press("down", "enter"):shows "the last figure"
  screen:press("down", "enter"):shows("[ ] Knobs"):press("escape"):hides("left pane"):hides "Knobs"
  screen:mouse("press", 20, 10):shows "run 1right;"
  screen:press("ctrl-s"):shows "saved"
  screen:press("g"):type("sum-state"):shows("a saved state"):press "enter"
  screen:shows("run 1;", "right pane"):hides "left pane"
  screen:press("P"):shows("[ ] left pane"):press("enter", "escape"):shows "╭ left pane"
end)

t.finish()
