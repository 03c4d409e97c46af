-- The live window. No display is needed: a stand-in hands its input to the real gnuplot, which draws into a file.
local core = require "frm.core"
local exported = require "support.exported"
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

local RED = 0xFF0000
local GNUPLOT = select(2, shell.run("", "sh", "-c", "command -v gnuplot")):gsub("\n", "")

local SCENE = [[
local frm = require "frm"
local function draw(run)
  return frm.figure { x = { min = -1, max = 9 }, y = { min = 0, max = 2 },
    { kind = "points", x = run.step, y = 1, color = "#FF0000", marker = "square", size = 3 } }
end
return frm.scene { name = "walk", title = "`touch ran`", step = function() end,
  panes = { { name = "w", draw = draw } } }
]]

-- Its window is smaller than was asked for. What is written to `events` it says unasked, from a child process.
local DRAWING = [[
echo $$ > pid; mkfifo events; cat events &
tee input | sed -u -e 's/GPVAL_TERMINALS/" qt "/' -e 's/^set terminal qt .*/set terminal pngcairo size 400,300/' \
  -e "s/^plot NaN/set output 'next.png'; &; unset output; system 'mv next.png seen.png; echo >> drawn'/" | %s -d
]]

local folder

local function with_gnuplot(script, ...)
  local arguments = { ... }
  return function()
    folder = shell.write("gnuplot", "#!/bin/sh\n" .. script):match "(.*)/"
    shell.run("", "chmod", "+x", folder .. "/gnuplot")
    local env = { PATH = folder .. ":" .. os.getenv "PATH", DISPLAY = "stand-in", TMPDIR = folder }
    return { shell.write("walk.lua", SCENE), "--paused", folder = folder, env = env, table.unpack(arguments) }
  end
end

local function content(name)
  return core.path_kind(folder .. "/" .. name) and shell.read(folder .. "/" .. name) or ""
end

-- Until gnuplot has drawn all that it was sent, the last with these words in its title.
local function await_picture(screen, words)
  screen:await("the window to show " .. words, function()
    local input = content "input"
    local is_sent = (input:match '.*set label 1 "(.-)".*plot NaN' or ""):find(words, 1, true)
    local sent = select(2, input:gsub("plot NaN", ""))
    return is_sent and sent > 1 and #content "drawn" == sent
  end)
  return exported.png(shell.write("seen.png", content "seen.png"))
end

local function is_left_behind()
  for _, name in ipairs(core.list_folder(folder)) do
    if name:find "^frmlab%-window" then return true end
  end
  local group = content("pid"):match "%d+"
  for _, name in ipairs(core.list_folder "/proc") do
    local file <close> = name:find "^%d+$" and io.open("/proc/" .. name .. "/stat") or nil
    if file and (file:read "a" or ""):match "%) [^Z] %d+ (%d+)" == group then return true end
  end
  return false
end

local function await_clean(screen)
  screen:await("gnuplot and its file to go", function() return not is_left_behind() end)
end

Terminal.case("the window follows the run at its own size, and goes when the explorer does",
  with_gnuplot(DRAWING:format(GNUPLOT), "--window"), function(screen)
    local first = await_picture(screen, "step 0"):find(RED)
    screen:press(".", ".", ".", "."):shows "step 4"
    local middle = await_picture(screen, "step 4"):find(RED)
    screen:press("ctrl-c"):shows("stopped"):press(".", ".", ".", ".")
    local last = await_picture(screen, "step 8"):find(RED)
    t.between(middle.left - first.left, 130, 160)
    t.between(last.left - middle.left - (middle.left - first.left), -2, 2)
    t.between((last.right - last.left) - (last.bottom - last.top), -1, 1) -- not stretched
    t.equal(core.path_kind(folder .. "/ran"), nil)
    t.equal(is_left_behind(), true)
    screen:press("q"):exits(0)
    t.equal(is_left_behind(), false)
  end)

Terminal.case("closing the window does not disturb the explorer, and W brings it back",
  with_gnuplot(DRAWING:format(GNUPLOT)), function(screen)
    screen:shows("paused"):press "W"
    await_picture(screen, "step 0")
    local on_close = content("input"):match 'bind Close "(.-)"'
    t.equal(shell.run(on_close .. "\n", "sh", "-c", '"$0" -d 2> "$1"', GNUPLOT, folder .. "/events"), 0)
    await_clean(screen)
    t.lacks(screen:press("."):shows("step 1"):text(), "window")
    for _, name in ipairs { "input", "drawn", "events" } do os.remove(folder .. "/" .. name) end
    await_picture(screen:press "W", "step 1")
    await_clean(screen:press "W")
  end)

local HANGING = [[
echo $$ > pid; read -r question; echo 'frmlab: terminals wxt '
exec 3<&0; cat <&3 > input & exec sleep 600
]]

Terminal.case("a gnuplot that hangs gets no more pictures, holds up nothing, and is ended",
  with_gnuplot(HANGING, "--window"), function(screen)
    screen:await("the first picture", function() return content("input"):find "plot NaN" end)
    screen:press("space"):matches "step %d%d"
    t.equal(select(2, content("input"):gsub("plot NaN", "")), 1)
    screen:press("q"):exits(0)
    t.equal(is_left_behind(), false)
  end)

for cause, script in pairs {
  ["gnuplot 5.4 or later, with the terminal wxt or qt"] = "read -r question; echo 'frmlab: terminals png x11 '; cat",
  ["gnuplot has stopped: no such display"] = "read -r question; echo 'no such display' >&2; exit 1",
} do
  Terminal.case("it says so: " .. cause, with_gnuplot(script, "--window"), function(screen)
    screen:shows("cannot show the window", cause):press("."):shows "step 1"
  end)
end

Terminal.case("it says so without gnuplot", function()
  return { shell.write("walk.lua", SCENE), "--window", env = { PATH = shell.folder(), DISPLAY = "stand-in" } }
end, function(screen) screen:shows "cannot run gnuplot: not found" end)

Terminal.case("it says so without a display", function() return { shell.write("walk.lua", SCENE) } end,
  function(screen) screen:shows("running"):press("W"):shows "there is no display" end)

t.finish()
