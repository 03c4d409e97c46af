-- Terminals of every size and ability, and giving them back.
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

local COUNTER = Terminal.path "tests/tui/counter.lua"
local CURSOR, PASTE = 25, 2004
local BRAILLE = "\xE2[\xA0-\xA3]"

local function switched_on(screen, mode)
  return screen:bytes():match(".*\27%[%?" .. mode .. "([hl])") == "h"
end

local function check_taken(screen)
  screen:await("the explorer's modes", function()
    local modes = screen.pty:modes()
    return modes.alternate and modes.mouse and not modes.cooked and switched_on(screen, PASTE)
      and not switched_on(screen, CURSOR)
  end)
end

local function check_restored(screen)
  local modes = screen.pty:modes()
  t.equal(modes.cooked, true)
  t.equal(modes.alternate, false)
  t.equal(modes.mouse, false)
  t.equal(switched_on(screen, CURSOR), true)
  t.equal(switched_on(screen, PASTE), false)
end

Terminal.case("q restores the terminal", { COUNTER }, function(screen)
  check_taken(screen:shows "running")
  check_restored(screen:press("q"):exits(0))
end)

for name, number in pairs { TERM = 15, HUP = 1, QUIT = 3, ABRT = 6 } do
  Terminal.case("so does SIG" .. name, { COUNTER }, function(screen)
    check_taken(screen:shows "running")
    screen.pty:signal(name)
    check_restored(screen:exits(128 + number))
  end)
end

Terminal.case("SIGQUIT changes nothing if the parent ignores it", {
  COUNTER, shell = 'trap "" QUIT; exec "$0" "$@"',
}, function(screen)
  screen:shows("running").pty:signal "QUIT"
  check_taken(screen:open_prompt():close_prompt())
end)

Terminal.case("repeated Ctrl-C restores the terminal when Lua is stuck in C", { COUNTER }, function(screen)
  screen:open_prompt():enter("print(11 * 11) string.find(('a'):rep(99), ('a*'):rep(20) .. 'b')"):shows "121"
  screen:await("the exit", function()
    screen:press("ctrl-c"):receive(0.05)
    return screen.pty:status()
  end)
  check_restored(screen:exits(130))
end)

Terminal.case("Ctrl-Z gives the terminal back, and fg loses nothing", {
  COUNTER, shell = '"$0" "$@"; echo "in the shell"; read line; fg',
}, function(screen)
  screen:shows("running"):type("w.w.."):shows("total 2;"):open_prompt():type("half typed"):shows "half typed"
  check_restored(screen:press("ctrl-z"):shows "in the shell")
  screen:resize(100, 30):press("enter"):shows("step 2  paused", "lua> half typed"):close_prompt()
  check_taken(screen)
  t.equal(select(2, screen:locate "q quit"), 30)
  check_restored(screen:press("q"):exits(0))
end)

Terminal.case("resizing drops panes and brings them back", { env = { LINES = "36", COLUMNS = "120" } }, function(screen)
  local function resize(columns, rows)
    screen:resize(columns, rows):await("the hints in row " .. rows, function(text) return text:find "q quit *\n$" end)
  end
  screen:shows("Knobs"):press("s"):shows "weight 1 in ERM"
  resize(80, 24)
  screen:shows("Data", "Parameter space", "Training", "Knobs", "FRM wins")
  screen:resize(50, 14):hides("Parameter space"):shows("Data", "FRM wins")
  screen:resize(20, 5):shows("q quit"):hides "Data"
  resize(160, 50)
  screen:shows("Parameter space", "Knobs", "weight 1 in ERM")
end)

for _, size in ipairs { { 1, 1 }, { 3, 2 }, { 15, 8 }, { 200, 3 } } do
  local columns, rows = table.unpack(size)
  Terminal.case(("every mode works at %dx%d"):format(columns, rows), { COUNTER }, function(screen)
    local function repaints() return select(2, screen:bytes():gsub("\27%[H\27%[J", "")) end
    local function await_repaint(action, ...)
      local before = repaints()
      action(screen, ...):await("a repaint", function() return repaints() > before end)
    end
    screen:shows "running"
    -- Only the program is told: libvterm 0.1 can crash on so small a screen.
    await_repaint(function()
      screen.pty:resize(columns, rows, true)
      return screen
    end)
    for _, keys in ipairs { "?", "?2", "\r3", "\r:print(('wide 日本'):rep(9))", "\r" } do
      await_repaint(screen.press, keys, "ctrl-l")
    end
    screen:enter("os.exit(40 + run.knobs.stride)"):exits(43)
  end)
end

Terminal.case("a low pane's log axis over many decades gets powers of ten", function()
  return { columns = 40, rows = 8, shell.write("decades.lua", [[
    frm.scene { name = "decades", panes = { { name = "p", draw = function()
      return frm.figure { y = { log = true, min = 2e-19, max = 0.5 }, { kind = "line", x = { 1 }, y = { 0.1 } } }
    end } } }]]) }
end, function(screen)
  screen:shows("1e-9┤", "1e-18┤")
end)

Terminal.case("UTF-8 and colour are used where there are any", {}, function(screen)
  screen:shows("▲ FRM"):matches(BRAILLE)
  t.between(select(2, screen.pty:text()), 100, 120 * 36)
end)

Terminal.case("LANG=C gets ASCII", { env = { LANG = "C" } }, function(screen)
  screen:shows("^ FRM", "# ERM", "+ Data -", "> slope noise"):press("s", "?"):shows "take one step"
  screen:press("?"):shows("@", "weight 1 in ERM")
  t.equal(screen:bytes():find "[\x80-\xFF]", nil)
  screen:await("a stand-in for every character", function(text)
    return text:find "q quit" and not text:gsub("%? help", ""):gsub("own line%?", ""):find "?"
  end)
end)

Terminal.case("NO_COLOR leaves the markers to tell the methods apart", { env = { NO_COLOR = "1" } }, function(screen)
  screen:shows("■ ERM", "▲ FRM", "q quit")
  t.equal(select(2, screen.pty:text()), 0)
end)

for _, name in ipairs { "vt100", "linux", "xterm-256color" } do
  Terminal.case("TERM=" .. name .. " works", { COUNTER, "--graphics=text", env = { TERM = name } }, function(screen)
    screen:shows("running"):press("right", "."):shows("total 2;"):press("q"):exits(0)
    t.equal(screen.pty:modes().cooked, true)
  end)
end

t.case("without a capable terminal it says so, and points to frmlab run", function()
  for _, name in ipairs { "dumb", "no-such-terminal" } do
    Terminal.open({ env = { TERM = name } }):exits(1):shows("check TERM", "frmlab run")
  end
  local status, _, errors = shell.call()
  t.equal(status, 1)
  t.contains(errors, "needs a terminal", "frmlab run")
end)

t.finish()
