-- The Lua prompt inside the explorer.
local core = require "frm.core"
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

local COUNTER = Terminal.path "tests/tui/counter.lua"

Terminal.case("values print, locals last, and unfinished input continues", { COUNTER }, function(screen)
  screen:open_prompt():enter("local side = 111"):enter("side * side"):shows "12321"
  screen:enter("frm.tensor { { 1, 20 }, { 300, 4 } }"):matches "1 +20 *\n +300 +4"
  screen:enter("function cube(n)"):shows("...>"):enter("return n ^ 3 // 1"):enter("end")
  screen:enter("cube(side)"):shows "1367631"
  screen:enter("'né' .. '日本'"):shows "né日本"
end)

Terminal.case("it shares the scene's state", { COUNTER }, function(screen)
  screen:shows("running"):press("space"):open_prompt():enter("run:set('stride', 3)"):enter("run.total = 500")
  screen:close_prompt():press("."):shows "total 503;"
end)

Terminal.case("Tab completes names, fields and paths", { COUNTER }, function(screen)
  core.write_file(screen.folder .. "/prices.csv", "")
  screen:open_prompt():type("frm.linsp\t"):shows "lua> frm.linspace"
  screen:press("ctrl-u"):type("run.knobs.s\t"):shows "shape  stride"
  screen:press("ctrl-u"):type("run.luck, tot\t"):shows "lua> run.luck, total"
  screen:press("ctrl-u"):type("io.open('pri\t"):shows "io.open('prices.csv'"
end)

Terminal.case("?name explains, with an example", { COUNTER }, function(screen)
  screen:open_prompt():enter("?frm.figure"):shows("frm.figure(description)", "Example:", "Squares")
  screen:enter("?frm.figur"):shows "did you mean"
  screen:enter("?"):shows "Tab completes names"
end)

Terminal.case("a paste waits for Enter, and is never taken for keys", { COUNTER }, function(screen)
  screen:shows("running"):paste("q = 40\rq = q + 2\r"):shows("lua> q = 40", "q = q + 2")
  screen:press("ctrl-c"):hides("q = 40"):enter("'q is ' .. tostring(q)"):shows "q is nil"
  screen:paste("q = 40\rprint('q is ' .. q + 2)"):press("enter"):shows "q is 42"
end)

Terminal.case("long output scrolls back", { COUNTER }, function(screen)
  screen:open_prompt():enter("for i = 1, 50 do print('row ' .. i .. ';') end"):shows("row 50;"):hides "row 1;"
  screen:press("pageup", "pageup"):shows "row 1;"
end)

t.case("history lasts across runs, Ctrl-R searches it, and inputrc applies", function()
  local first = Terminal.open { COUNTER }
  first:open_prompt():enter("1200 + 34"):shows("1234"):paste("n = 70\rprint(n * n)"):press("enter"):shows "4900"
  first:press("ctrl-d"):shows("q quit"):press("q"):exits(0)
  core.write_file(first.folder .. "/inputrc", '"\\C-t": "from_inputrc"\n')
  local second = Terminal.open { COUNTER, folder = first.folder }
  second:open_prompt():press("up"):shows("lua> n = 70"):press("enter"):shows "4900"
  second:press("ctrl-r"):type("1200"):shows("reverse-i-search", "1200 + 34"):press("enter"):shows "1234"
  second:press("ctrl-t"):shows "lua> from_inputrc"
  second:press("ctrl-r"):shows("reverse-i-search"):press("ctrl-c"):hides "reverse-i-search"
  second:enter("os.exit(3)"):exits(3)
end)

Terminal.case("Readline's own keys neither crash it nor change its mode", { COUNTER }, function(screen)
  screen:open_prompt():enter("1200 + 34"):shows("1234"):press("ctrl-r"):shows "reverse-i-search"
  screen:press("ctrl-x", "z", "ctrl-u"):hides("reverse-i-search"):enter("1200 + 35"):shows "1235"
  screen:type("\27\r200 + 36"):press("ctrl-a"):enter("1"):shows "1236"
  screen:type("\27[5\27[200~"):press("ctrl-u"):enter("1200 + 37"):shows "1237" -- a paste's start, and no end
end)

Terminal.case("Ctrl-C stops an endless loop and keeps the state", { COUNTER }, function(screen)
  screen:open_prompt():enter("kept = 77 print(kept * 2) while true do pcall(math.sin, 1) end"):shows("154", "busy")
  screen:press("ctrl-c"):shows("interrupted"):enter("kept * 3"):shows "231"
end)

Terminal.case("frm.fit draws its curve, and Ctrl-C stops it", { COUNTER }, function(screen)
  screen:open_prompt():enter "rows = frm.dataset { x = frm.range(50), y = frm.range(50):sin() }"
  screen:enter "frm.fit(frm.linear(1), rows, { optimizer = 'sgd', rate = 1e-7, batch = 2, steps = 1000000000 })"
  screen:shows("Training", "train MSE", "busy"):press("ctrl-c"):shows("interrupted"):enter("#rows * 101"):shows "5050"
end)

Terminal.case("frm.explore opens the standard panes", { COUNTER }, function(screen)
  screen:open_prompt():enter "engel = frm.data.csv(frm.data.path 'engel.csv', { y = 'foodexp' })"
  screen:enter("frm.explore { model = frm.linear(1), data = engel }"):shows "explore: How do ERM and FRM"
  screen:close_prompt():shows("foodexp", "Parameter space", "Training", "train MSE: ERM 129", "done")
  screen:press("right"):shows("‹ lm ›"):press("right", "right"):matches "rate +━"
end)

Terminal.case("a file without a scene leaves its globals at the prompt", function()
  return { shell.write("script.lua", "answer = 6 * 7\nprint 'script ran'\n") }
end, function(screen)
  screen:shows("script ran", "esc back"):enter("answer * 101"):shows "4242"
end)

t.finish()
