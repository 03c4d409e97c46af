-- The key e.
local core = require "frm.core"
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

local COUNTER = Terminal.path "tests/tui/counter.lua"
local AS_SVG = { COUNTER, "--format", "svg" }

Terminal.case("an export overwrites nothing, and its command repeats it", AS_SVG, function(screen)
  screen:shows("running"):press("space", "right", ".", ".", "e"):shows "wrote figures/counter.svg"
  screen:press(".", "e"):shows "wrote figures/counter-2.svg"
  local stem = screen.folder .. "/figures/counter"
  t.contains(shell.read(stem .. ".svg"), "<svg")
  t.contains(shell.read(stem .. ".csv"), "1,line,,1,4,")
  t.contains(shell.read(stem .. "-2.csv"), "1,line,,1,6,")
  local script = 'cd "$0" && PATH="${1%/*}:$PATH" sh figures/counter.sh'
  t.equal(shell.run("", "sh", "-c", script, screen.folder, shell.frmlab), 0)
  t.equal(shell.read(stem .. "-3.csv"), shell.read(stem .. ".csv"))
end)

Terminal.case("the flags for figures reach the explorer's exports, and the handout that it hands over", function()
  local with_lesson = shell.read(COUNTER):gsub('name = "counter",', '%0 lesson = { "Look." },')
  local finite = with_lesson:gsub("run.total = run.total %+ run.knobs.stride", "return true")
  return { shell.write("counter.lua", finite), "--format", "svg", "--width", "300", "--font", "serif" }
end, function(screen)
  screen:shows("done"):press("e"):shows("wrote figures/counter.svg"):press("H"):shows "wrote figures/counter-lesson.md"
  for _, name in ipairs { "counter.svg", "counter-lesson-step1.svg" } do
    t.contains(shell.read(screen.folder .. "/figures/" .. name), 'width="300"', 'font-family="serif"')
  end
end)

Terminal.case("a scene from the prompt gets no command, since none would repeat it", AS_SVG, function(screen)
  screen:open_prompt():enter "frm.scene { name = 'typed', panes = run.session.scene.panes, setup = function(run)"
  screen:enter("run.total = 8 end }"):close_prompt():press("e"):shows "wrote figures/typed.svg, with scripts and data"
  t.contains(shell.read(screen.folder .. "/figures/typed.csv"), "1,line,,1,8,")
  t.equal(core.path_kind(screen.folder .. "/figures/typed.sh"), nil)
end)

Terminal.case("without gnuplot, the script and the data are still written", function()
  return { COUNTER, env = { PATH = shell.folder() } }
end, function(screen)
  screen:shows("running"):press("e"):shows("cannot run gnuplot: not found", "gnuplot-nox")
  t.contains(shell.read(screen.folder .. "/figures/counter.gp"), "set terminal pngcairo")
  t.equal(core.path_kind(screen.folder .. "/figures/counter.csv"), "file")
  t.equal(core.path_kind(screen.folder .. "/figures/counter.png"), nil)
end)

local obstacle
Terminal.case("a folder that can no longer be made is named", function()
  obstacle = shell.folder() .. "/plain"
  return { COUNTER, "--out", obstacle .. "/below" }
end, function(screen)
  screen:shows "running"
  assert(io.open(obstacle, "w")):close()
  screen:press("e"):shows "/plain"
  screen:press("space"):shows "paused"
end)

t.case("titles and labels reach the picture literally", function()
  local path = shell.folder() .. "/literal.svg"
  require("frm").figure {
    title = [[Bob's "fit" `pwd`]], y = "train_loss", { kind = "line", x = { 0, 1 }, y = { 8e9, 18e9 } },
    { kind = "line", x = {}, y = {}, label = "legend only" },
  }:save(path)
  t.contains(shell.read(path), [[Bob's "fit" `pwd`]], "train_loss", "legend only", ">1.2e10<")
end)

t.case("gnuplot draws every kind of layer, and keys those without data", function()
  local path, x, z = shell.folder() .. "/kinds.svg", { 1, 2 }, { { 1, 2 }, { 3, 4 } }
  require("frm").figure {
    { kind = "image", x = x, y = x, z = z }, { kind = "contour", x = x, y = x, z = z, levels = { 9 }, label = "none" },
    { kind = "band", x = x, low = x, high = { 2, 3 }, label = "band" }, { kind = "bars", x = x, y = x, label = "bars" },
    { kind = "points", x = x, y = x, colors = x, label = "dots" }, { kind = "text", x = { 1 }, y = { 1 }, text = "hi" },
    { kind = "band", x = {}, low = {}, high = {}, label = "no band" },
    { kind = "bars", x = {}, y = {}, label = "no bars" }, { kind = "points", x = {}, y = {}, label = "no dots" },
  }:save(path)
  t.contains(shell.read(path), "<image", ">none<", ">band<", ">bars<", ">dots<", ">hi<", ">no band<", ">no bars<",
    ">no dots<")
end)

t.finish()
