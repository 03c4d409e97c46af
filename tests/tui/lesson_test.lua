-- Questions, tasks and long texts of a lesson, on a real screen of 80 by 24.
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

local SCENE = [[
local frm = require "frm"
local function line(run)
  return frm.figure { { kind = "line", x = { 0, 1 }, y = { 0, run.step }, label = "climb" } }
end
local knobs = { { name = "goal", default = 3, max = 9000 } }
for i = 1, 12 do table.insert(knobs, 1, { name = "spare" .. i, default = 0 }) end
return frm.scene {
  name = "hill", knobs = knobs,
  step = function(run) return run.step >= run.knobs.goal end,
  keys = { { key = "a", help = "the scene's own", action = function() print "own key" end } },
  panes = { { name = "First", draw = line }, { name = "Away", draw = line, shown = function() return false end } },
  notes = function(run) return { run.knobs.spare1 > 0 and "The summit is near." or nil } end,
  lesson = { %s },
}]]

local QUESTION = [[{ text = "How high?", pane = "First", hide = { "climb" },
  ask = { choices = { "Low", "High" }, knobs = { goal = %d },
    answer = function(run) return run.step > 4 and 2 or 1 end,
    because = function(run) return ("It took %%d steps."):format(run.step) end } }, "The end."]]

local function hill(lesson, ...)
  local folder = shell.write("hill.lua", SCENE:format(lesson)):match "(.*)/"
  return { "hill.lua", folder = folder, columns = 80, rows = 24, ... }
end

Terminal.case("a question takes a key, reveals the picture, and keeps its verdict", hill(QUESTION:format(5)),
  function(screen)
  screen:shows("climb"):press("n"):shows("1/2  How high?", "[a] Low   [b] High", "a-b answer"):hides "climb"
  screen:press("c", "a"):shows("Not quite. You chose [a], and the answer is [b] High", "It took 5 steps.", "climb")
  t.lacks(screen:text(), "own key")
  screen:press("a"):shows "own key"
  screen:press("enter"):enter("2"):shows("step 2  done", "the answer is [b] High", "It took 5 steps.")
  screen:press("n"):shows("2/2"):press("N"):shows "[a] Low   [b] High"
  screen:click(screen:locate "[b] High"):shows "You are right: [b] High"
  screen:press("ctrl-s"):shows "hill-state.json"
  Terminal.open { "hill-state.json", folder = screen.folder }:shows("You are right"):press("q"):exits(0)
end)

Terminal.case("a step can keep the notes back", { columns = 120, rows = 36, folder = hill [[
  { text = "Not yet.", notes = false }, "Now."]].folder, "hill.lua", "spare1=1" }, function(screen)
  screen:shows("summit"):press("n"):shows("Not yet.", "Knobs"):hides "summit"
  screen:press("n"):shows("Now.", "summit")
end)

Terminal.case("a clicker reveals the answer, hurries the run, and only then goes on", hill(QUESTION:format(9000)),
  function(screen)
  screen:shows("climb"):press("pagedown", "pagedown"):shows "The run will settle it."
  screen:press("pagedown"):shows("The answer is [b] High", "It took 9000 steps.")
  screen:press("pagedown"):shows "2/2  The end."
end)

Terminal.case("a task shows its knob, is checked as that turns, and gives hints", hill [[
  { text = "Climb to 4.", pane = "First", task = { done = function(run) return run.step == 4 end,
    hint = "One more will do.", solution = { goal = 4 }, because = "Well climbed." } }]], function(screen)
  screen:shows("climb"):press("n"):shows("┏ First", "▸ goal", "not done yet", "! hint", "n skip")
  screen:press("right"):shows("The task is done.", "Well climbed.", "n finish")
  screen:press("right"):shows("You have done this task before."):hides "Well climbed."
  screen:press("!"):shows("Hint: One more will do."):press("!"):shows "One solution: set goal to 4."
  screen:press("!"):shows("The task is done.", "step 4  done")
end)

Terminal.case("a step plays a paused run, shows its pane, and undoes what was tried in another", hill([[
  { text = function(run) return ("Seed %d, spare %d."):format(run.seed, run.knobs.spare12) end, pane = "Away",
    holds = function(run) return run.knobs.spare12 == 0 end },
  function(run) return ("Then seed %d, spare %d."):format(run.seed, run.knobs.spare12) end]], "--paused"),
  function(screen)
  screen:shows("step 0  paused"):press("n"):shows("┏ Away", "step 3  done", "Seed 1, spare 0.")
  t.lacks(screen:text(), "differs")
  screen:press("r", "right"):shows("Seed 2, spare 1.", "the picture differs from what the text says")
  screen:press("n"):shows("Then seed 1, spare 0."):hides "Away"
end)

Terminal.case("a step may compare two panes, and an answer may lead to another", hill [[
  { text = "Compare.", pane = "Away", beside = "First" },
  { text = "Well?", pane = "First", ask = { choices = { "Yes", "No" }, answer = 1, pane = "Away" } }]], function(screen)
  screen:shows("climb"):press("n"):shows("Compare.", "┏ Away", "╭ First")
  screen:press("n"):shows("Well?", "┏ First"):hides("Away"):press("a"):shows("You are right", "┏ Away"):hides "First"
end)

Terminal.case("a long text comes in pages beside its pane, at any size",
  hill [[{ text = "Start " .. ("and on "):rep(150) .. "finish.", pane = "First" }, "The end."]], function(screen)
  screen:shows("climb"):press("n"):shows("1/2  Start", "n shows the rest", "┏ First")
  screen:press("n"):shows("on finish.", "┏ First"):hides "n shows the rest"
  screen:press("N"):shows "1/2  Start"
  screen:resize(40, 12)
  screen:await("a narrow screen", function(text) return text:find "┏ First" and not text:find "frmlab" end)
  screen:shows("n shows the rest"):resize(120, 36):shows("1/2  Start", "finish.", "Knobs")
  screen:press("n"):shows "2/2  The end."
end)

Terminal.case("a mistake in a step's function is shown, and the lesson goes on",
  hill [[function(run) return run.nothing.at_all end, "The end."]], function(screen)
  screen:shows("climb"):press("n"):shows("hill.lua:13:"):press("n"):shows "2/2  The end."
end)

t.finish()
