-- Lessons, menus, the cursor, live editing and saved states, on a real screen.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

local SCENE = [[
local frm = require "frm"
return frm.scene {
  name = "ramp", knobs = { { name = "slope", default = 2, min = 1, max = 9 }, { name = "lift", default = 0 },
    { name = "flag", default = false } },
  caption = function(run) return ("slope %d, lift %d, %s;"):format(run.knobs.slope, run.knobs.lift, run.knobs.flag) end,
  notes = function() return { "secret is higher" } end,
  panes = { { name = "First", draw = function(run)
    return frm.figure { x = { label = "in", min = 0, max = 100 }, y = "out",
      { kind = "line", x = { 0, 100 }, y = { 0, 100 * run.knobs.slope }, label = "ramp" },
      { kind = "line", x = { 0, 100 }, y = { 7, 7 }, label = "secret" } }
  end }, { name = "Second", draw = function() return frm.figure {} end } },
  lesson = { { text = "Look here.", formula = "y = a x", pane = "Second", knobs = { slope = 5, flag = true },
    hide = { "secret" } },
    "Now try it." },
}]]

local function ramp(...)
  local options = { "ramp.lua", folder = shell.write("ramp.lua", SCENE):match "(.*)/", ... }
  return options
end

local function rewrite(screen, from, to)
  assert(io.open(screen.folder .. "/ramp.lua", "w")):write((SCENE:gsub(from, to))):close()
end

Terminal.case("a lesson sets knobs, hides and highlights; leaving it undoes that",
  function() return ramp "slope=3" end, function(screen)
  screen:shows("slope 3,", "─ secret", "secret is higher"):press("pagedown"):shows("1/2  Look here.", "y = a x",
    "┏ Second")
  screen:hides "secret"
  t.equal(screen:value_of "knobs.slope .. tostring(knobs.flag)", "5true")
  screen:press("n"):shows("2/2  Now try it.", "─ secret"):hides "┏"
  t.equal(screen:value_of "knobs.slope .. tostring(knobs.flag)", "2false")
  screen:press("pageup"):shows("1/2"):press("N"):shows "slope 3, lift 0, false;"
  screen:press("n"):shows("1/2"):press("escape"):shows "slope 3, lift 0, false;"
end)

Terminal.case("on a low screen a step shows its own pane alone", function()
  local options = ramp()
  options.columns, options.rows = 80, 24
  return options
end, function(screen) screen:shows("First"):press("n"):shows("Second", "Look here."):hides "First" end)

Terminal.case("the cursor reads values, and zooms, pans and takes logarithms", ramp, function(screen)
  screen:shows("slope 2"):press("z"):shows("in 50 ", "ramp 100 ", "secret 7 ")
  screen:press("right")
  local x = screen:matches "in (5[1-3]%.?%d*) "
  local y = screen:matches "ramp ([%d.]+) "
  t.close(tonumber(y), 2 * tonumber(x), 1e-3)
  screen:press("x"):shows("2 left out"):press("0"):hides "left out"
  screen:press("+", "+", "escape"):shows "q quit"
  local range = "session.presentation.frames.First.x"
  t.close(tonumber(screen:value_of(("%s.max - %s.min"):format(range, range))), 100 / 2.25, 1e-9)
  screen:press("z"):shows("in 5"):type(("\27[1;2C"):rep(30))
  screen:await("a pan", function(text) return tonumber(text:match "in ([%d.]+) " or 0) > 100 end)
  screen:press("f"):hides("Second"):press("tab"):shows "Second"
end)

Terminal.case("the menu hides and reveals, and --hide starts so", function() return ramp("--hide", "secret") end,
  function(screen)
  screen:shows("─ ramp"):hides("secret"):press("m"):shows("hidden: reveal it"):enter("sec"):shows("─ secret",
    "secret is higher")
  screen:press("m"):shows("hide it"):enter("ramp"):hides "─ ramp"
end)

Terminal.case("commands are searched and run; speed, pause and theme", { "house", "--paused", "--speed", "0.5" },
  function(screen)
  screen:shows("speed 0.5", "step 0  paused"):press("/"):shows("Commands",
    "next seed"):type("zzz"):shows "nothing matches"
  screen:type("\127\127\127"):enter("FASTER play"):hides("speed 0.5"):press("]"):shows "speed 2"
  t.lacks(screen:bytes(), "48;5;231")
  screen:press("T"):await("a white background", function() return screen:bytes():find "48;5;231" end)
end)

Terminal.case("the browser describes scenes, finds one by its words, and opens the user's own", ramp, function(screen)
  screen:shows("slope 2"):press("g"):shows("every house has its own line", "ramp.lua", "sale of a house")
  screen:type("clusters"):hides("every house"):shows("▸ pruning"):press("enter"):shows "pruning: What can"
  screen:press("g"):shows("ramp.lua"):enter("ramp"):shows "slope 2,"
end)

Terminal.case("saving the file reruns it with the knobs kept; an error keeps the picture", ramp, function(screen)
  screen:shows("slope 2"):press("right"):shows "slope 3"
  rewrite(screen, "default = 0", "default = 8")
  screen:shows("slope 3, lift 8", "reload 1")
  rewrite(screen, "notes =", "notes = =")
  screen:shows("ramp.lua:6:", "─ ramp")
  rewrite(screen, "100 %* run", "nothing * run")
  screen:shows("ramp.lua:9:", "─ ramp")
  rewrite(screen, "max = 9", "max = 9, choices = { 2, 5 }")
  screen:shows("slope 2, lift 0", "back at its default"):hides "ramp.lua:"
end)

Terminal.case("saving a module that the scene requires reruns it too", function()
  local options = ramp()
  assert(io.open(options.folder .. "/part.lua", "w")):write 'return "one"':close()
  rewrite(options, '"secret is higher"', '"part " .. require "part"')
  return options
end, function(screen)
  screen:shows "part one"
  assert(io.open(screen.folder .. "/part.lua", "w")):write 'return "two"':close()
  screen:shows "part two"
end)

Terminal.case("a module saved just after the first frame is noticed", function()
  local options = ramp()
  assert(io.open(options.folder .. "/part.lua", "w")):write 'return "one"':close()
  rewrite(options, '"secret is higher" } end,', [["part " .. require "part" } end, work = function()
    assert(io.open("part.lua", "w")):write 'return "two"':close()
    return true
  end,]])
  return options
end, function(screen) screen:shows "part two" end)

Terminal.case("E lends the terminal to the editor, on a copy of a bundled scene", function()
  return { "losses",
    env = { EDITOR = "sh " .. shell.write("editor", 'echo Well?; read word; sed -i "s/a loss, and/$word/" "$1"') } }
end, function(screen)
  screen:shows("What is a loss"):press("E"):shows("Well?"):enter("mine"):shows("losses: What is mine why", "q quit")
  t.contains(shell.read(screen.folder .. "/losses.lua"), "What is mine why")
  t.contains(shell.read "scenes/losses.lua", "What is a loss, and why")
end)

Terminal.case("E copies a scene's folder under a free name; the copy runs its own files, and saving one reruns it",
  function()
    local folder = shell.write("losses.lua", "taken"):match "(.*)/"
    return { "losses", folder = folder, env = { EDITOR = "true" } }
  end, function(screen)
  screen:shows("What is a loss"):press("E"):shows("editing a copy, losses-2.lua", "q quit")
  assert(io.open(screen.folder .. "/losses-2/lesson.lua", "w")):write 'return { "A lesson of my own." }':close()
  screen:shows("reload 1"):press("n"):shows "1/1  A lesson of my own."
  t.equal(shell.read(screen.folder .. "/losses.lua"), "taken")
end)

Terminal.case("after E, a sweep's workers load the copy", {
  "adaptations", "--speed", "16", env = { EDITOR = "true" },
}, function(screen)
  screen:shows("seed 1"):press("E"):shows("editing a copy, adaptations.lua", "q quit")
  local path = screen.folder .. "/adaptations.lua"
  local edited = shell.read(path):gsub("small = 100", "small = 2"):gsub("size%(spiky%) / size%(stable%)", "7.5")
  assert(io.open(path, "w")):write(edited):close()
  screen:shows("reload 1", "step 60  done")
  t.equal(screen:value_of "sweep:mean('spiky').mean", "7.5")
end)

t.case("a saved state comes back, with its edited points, step, lesson and ranges", function()
  local screen = Terminal.open { "house", "--paused", "--seed", "4", "houses=30", "seeds=10" }
  screen:shows("paused"):press("n", "n", "a", ".", "w", ".", ".", "z"):shows("step 2 ", "move, pan"):press("y",
    "escape"):shows "q quit"
  local before = screen:value_of "#data .. ' ' .. fit.params.slope:item()"
  screen:press("ctrl-s"):shows("frmlab house-state.json")
    :press("ctrl-s"):shows("house-state-2.json"):press("q"):exits(0)
  local again = Terminal.open { "house-state.json", folder = screen.folder }
  again:shows("seed 4  step 2  paused", "2/8", "■ ERM"):hides "▲ FRM"
  t.equal(again:value_of "#data .. ' ' .. fit.params.slope:item()", before)
  t.contains(before, "31 ")
  again:press("e"):shows("wrote figures/house.png"):press("q"):exits(0)
  local drawn = shell.read(screen.folder .. "/figures/house-data.gp")
  t.contains(drawn, "set logscale y")
  local status = shell.run("", "env", "-C", screen.folder, "PATH=" .. shell.frmlab:match "(.*)/" .. ":"
    .. os.getenv "PATH", "sh", "figures/house.sh")
  t.equal(status, 0)
  t.equal(shell.read(screen.folder .. "/figures/house-2-data.gp"), (drawn:gsub("house%-data", "house-2-data")))
end)

Terminal.case("H writes the handout, while the scene stays as it is", ramp, function(screen)
  screen:shows("slope 2"):press("H"):shows("wrote figures/ramp-lesson.md", "slope 2,")
  t.contains(shell.read(screen.folder .. "/figures/ramp-lesson.md"), "Look here.",
    "frmlab ramp.lua slope=5 flag=on --hide secret")
  screen:press("G"):shows "nothing moves"
end)

Terminal.case("frm.plot draws in a pane", { "house", "seeds=10" }, function(screen)
  screen:open_prompt():enter("frm.plot({ 1, 4, 9 }, { title = 'Squ' .. 'ares' })"):shows "╭ Squares"
end)

t.case("format 1 of a saved state still opens", function()
  local found = frm.json.decode((shell.succeed("run", "tests/formats/state-1.json", "seeds=10", "--json")))
  t.equal(found.seed .. " " .. found.results.rows .. " " .. found.knobs.areas, "4 30 uniform")
end)

Terminal.case("format 2 opens with its pane put away, and is saved again as such", {
  Terminal.path "tests/formats/state-2.json",
}, function(screen)
  screen:shows("Parameter space", "Data"):hides("╭ Training"):press("ctrl-s"):shows "saved"
  t.contains(assert(io.open(screen.folder .. "/house-state.json")):read "a", '"frmlab_state": 2', '"training"')
end)

t.finish()
