-- The playground and the curve scene's sliders, on a real terminal.
local t = require "support.test"
local Terminal = require "tui.terminal"

Terminal.case("a click adds a point of the chosen class, and undo removes it",
  { "playground", "data=my-points", "steps=100" }, function(screen)
    screen:shows("Hidden units", "at least 12 points"):press("c", "c"):shows "a point of class 3"
    screen:click(20, 13):shows("■ class 3", "weight 1 in ERM")
    t.equal(screen:value_of "#data", "5")
    screen:press("u"):hides "■ class 3"
    t.equal(screen:value_of "#data", "4")
  end)

Terminal.case("a mistyped formula keeps the picture and can be mended, and then has sliders",
  { "curve", "seeds=20", "adaptive=off" }, function(screen)
    screen:shows("truth"):press("enter"):type("top * sin(speed * x"):press "enter"
    screen:shows("expected ) at character 20", "truth")
    screen:press("enter"):type(")"):press("enter"):shows "The model is y = top * sin(speed * x)."
    screen:press("down", "down", "right"):shows "1.04"
    t.contains(screen:value_of "run.knobs.start", "speed=1,top=1.04")
  end)

t.finish()
