-- The keys of every scene, on a scene that never ends.
local t = require "support.test"
local Terminal = require "tui.terminal"

local COUNTER = Terminal.path "tests/tui/counter.lua"

local function rewound(screen)
  return screen:shows("running"):press("space", "w"):shows "step 0  paused"
end

Terminal.case("it trains at once; space pauses and goes on", { COUNTER }, function(screen)
  screen:matches "step [1-9]%d*  running"
  screen:press("space"):shows "paused"
  local step = tonumber(screen:value_of "run.step")
  t.equal(tonumber(screen:value_of "run.step"), step)
  screen:press "space"
  screen:await("a later step", function(text) return tonumber(text:match "step (%d+)  running" or 0) > step end)
end)

Terminal.case("a step pauses and counts, even right behind a rewind", { COUNTER }, function(screen)
  screen:shows("running"):type("w.w..."):shows("step 3  paused", "total 3;")
end)

Terminal.case("arrows choose and turn knobs, within their ranges, and u undoes", { COUNTER }, function(screen)
  rewound(screen):press("right", "."):shows "total 2;"
  screen:press("shift-right", "."):shows "total 7;"
  screen:press("shift-right", "."):shows "total 10;"
  screen:press("left", "."):shows "total 9;"
  screen:press("down", "right"):shows("▸ shape", "‹ square ›")
  screen:press("u"):shows "‹ line ›"
  screen:press("u", "u", "u", "u", "."):shows "total 1;"
  screen:press("u"):shows "nothing to undo"
end)

Terminal.case("a knob's value can be typed, and a wrong one is refused", { COUNTER }, function(screen)
  rewound(screen):press("enter"):shows("stride ="):enter("6"):press("."):shows "total 6;"
  screen:press("enter"):enter("99"):shows "takes a whole number from 1 to 10, not '99'"
  screen:press("enter"):type("3"):shows("stride = 3"):close_prompt()
  screen:press("."):shows "total 12;"
end)

Terminal.case("r and R change the seed, and a knob keeps it", { COUNTER, "--seed", "7" }, function(screen)
  local first = screen:shows("seed 7"):value_of "luck"
  screen:press("r"):shows "seed 8"
  t.equal(screen:value_of "luck" == first, false)
  screen:press("R", "right"):shows "seed 7"
  t.equal(screen:value_of "luck", first)
end)

Terminal.case("digits fill the screen with one pane", { COUNTER }, function(screen)
  screen:shows("Total", "Knobs"):press("1"):hides("Knobs"):shows("Total", "▸ stride 1")
  screen:press("2"):hides("Total"):shows "Knobs"
  screen:press("escape"):shows("Total", "Knobs")
end)

Terminal.case("? lists the built-in keys and the scene's, which work", { COUNTER }, function(screen)
  rewound(screen):press("?"):shows("Keys", "take one step", "add a hundred")
  screen:press("q"):hides("take one step"):press("b"):shows "total 100;"
end)

Terminal.case("p pins the run as a ghost, and removes it", { COUNTER }, function(screen)
  screen:shows("running"):press("p", "right"):shows "▲ pinned"
  screen:press("p"):shows("unpinned"):hides "▲ pinned"
end)

Terminal.case("the mouse slides a knob, as one change, and the wheel turns it", { COUNTER }, function(screen)
  local column, row = rewound(screen):locate "●"
  screen:mouse("press", column + 9, row):mouse("drag", 120, row):mouse("release", 120, row)
  screen:press("."):shows "total 10;"
  screen:press("u", "."):shows "total 1;"
  screen:mouse("wheel-up", column, row):press("."):shows "total 2;"
end)

t.finish()
