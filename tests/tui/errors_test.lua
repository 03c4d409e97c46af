-- Errors, runaway scenes and hostile text leave the explorer and the terminal in order.
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

local COUNTER = Terminal.path "tests/tui/counter.lua"

Terminal.case("an error in a step gives file and line, and a knob revives the scene", { COUNTER, "stride=4" },
  function(screen)
    screen:shows("counter.lua:12: unlucky stride", "  error")
    screen:press("left"):shows("running"):matches "total [1-9]"
  end)

Terminal.case("a syntax error in a file leaves the prompt", function()
  return { shell.write("broken.lua", "local fine = 1\nlocal = 2\n") }
end, function(screen)
  screen:shows("broken.lua:2:", "esc back"):enter("111 * 3"):shows "333"
end)

Terminal.case("an error in a pane gives file and line", function()
  return { shell.write("pane.lua", "frm.scene { name = 'pane', panes = { { name = 'p', draw = function()\n"
    .. "return frm.figure { { kind = 'line', x = { 1, 2 }, y = { 1 } } }\nend } } }") }
end, function(screen)
  screen:shows("pane.lua:2:", "x has shape [2], but y has shape [1]")
  t.equal(screen:value_of "1 + 1", "2")
end)

Terminal.case("errors at the prompt give the line, and shape errors both shapes", { COUNTER }, function(screen)
  screen:open_prompt():paste("a = 1\rb = a.c.d"):press("enter"):shows "prompt:2: attempt to index"
  screen:enter("frm.ones { 2 } + frm.ones { 3 }"):shows("prompt:1:", "[2]", "[3]")
  screen:enter("a = = 1"):shows "prompt:1: unexpected symbol"
  screen:enter("error { code = 7 }"):enter("local function f() return 1 + f() end f()"):shows "stack overflow"
  screen:close_prompt():shows "running"
end)

Terminal.case("Ctrl-C stops training, and space goes on", { COUNTER }, function(screen)
  screen:shows("running"):press("ctrl-c"):shows("paused", "stopped; space goes on")
  screen:press("space"):shows "running"
end)

Terminal.case("Ctrl-C stops a step that floods the screen for ever", { COUNTER, "stride=5" }, function(screen)
  screen:shows("stuck"):press("ctrl-c"):shows "paused"
  screen:press("right", "."):shows "total 6;"
end)

Terminal.case("q quits while a step never ends", { COUNTER, "stride=5" }, function(screen)
  screen:shows("stuck"):press("q"):exits(0)
  t.lacks(screen:text(), "stuck")
end)

local TITLE_CHANGE = "\27]0;owned\7\u{9B}5m"

local function check_harmless(screen)
  for _, part in ipairs { "\27]", "\7", "\u{9B}" } do t.lacks(screen:bytes(), part) end
end

Terminal.case("control characters in a table's header never reach the terminal", function()
  local rows = ("size%s,price\n1,2\n2,5\n3,5\n4,9\n5,9\n6,14\n"):format(TITLE_CHANGE)
  return { "house", "file=" .. shell.write("sales.csv", rows), "y=price" }
end, function(screen)
  screen:shows("Data", "owned")
  check_harmless(screen)
end)

Terminal.case("nor do those in a title, a label, an error or printed text", function()
  return { shell.write("titles.lua", ([[
    local bad = %q
    frm.scene { name = "titles", title = "one" .. bad, caption = "two" .. bad, panes = { { name = "p", draw = function()
      return frm.figure { title = "three" .. bad, { kind = "line", x = { 1 }, y = { 1 }, label = "four" .. bad } }
    end } } }
    print("five" .. bad)
    function raise() error("six" .. bad) end]]):format(TITLE_CHANGE)) }
end, function(screen)
  screen:shows("one�", "two�", "three�", "four�", "five�"):open_prompt():enter("raise()"):shows "six�"
  check_harmless(screen)
end)

t.case("nor those in an error before the screen opens", function()
  local screen = Terminal.open { "house", "file=" .. shell.write("a.csv", "a" .. TITLE_CHANGE .. ",b\n1,2\n"), "y=c" }
  screen:exits(1):shows "owned"
  check_harmless(screen)
end)

t.finish()
