-- frmlab repl, in a terminal and on a pipe.
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

Terminal.case("it evaluates, continues, completes, explains and leaves on Ctrl-D", { "repl" }, function(screen)
  screen:shows("lua>"):enter("local n = 111 +"):shows("...>"):enter("0"):enter("n * n"):shows "12321"
  screen:type("frm.linsp\t"):shows("frm.linspace"):press("ctrl-u"):enter("?frm.figure"):shows "Example:"
  screen:enter("n.x.y"):matches "prompt:1: attempt to index[^\n]*\nlua> "
  screen:leave_plain_prompt()
  t.equal(screen.pty:modes().cooked, true)
end)

for _, make in ipairs { "coroutine.wrap(spin)()", "coroutine.resume(coroutine.create(spin))" } do
  Terminal.case("one Ctrl-C stops " .. make, { "repl" }, function(screen)
    screen:shows("lua>"):enter("function spin() print(11 * 14) while true do end end"):enter(make):shows "154"
    screen:press("ctrl-c"):matches "interrupted *\nlua> "
  end)
end

Terminal.case("Ctrl-C stops a loop, or drops the unfinished input", { "repl" }, function(screen)
  -- ThreadSanitizer holds a signal back until code that it watches runs, which Lua's own is not.
  local body = os.getenv "FRMLAB_SANITIZED" and "local _ = {}" or ""
  screen:shows("lua>"):enter(("kept = 77 print(kept * 2) while true do %s end"):format(body)):shows "154"
  screen:press("ctrl-c"):matches "interrupted *\nlua> "
  screen:enter("if kept then"):shows("...>"):type("half"):shows "...> half"
  screen:press("ctrl-c"):matches "half^C *\nlua> "
  screen:enter("kept * 3"):shows("231"):enter("os.exit(4)"):exits(4)
  t.equal(screen.pty:modes().cooked, true)
end)

t.case("its history lasts, and a paste waits for Enter", function()
  local first = Terminal.open { "repl" }
  first:shows("lua>"):paste("n = 70\rprint(n * n)\r"):shows "print(n * n)"
  first:type("print(n + 1)\r"):matches "\n4900 *\n71 *\nlua> "
  first:leave_plain_prompt()
  local second = Terminal.open { "repl", folder = first.folder }
  second:shows("lua>"):press("up", "enter"):matches "\n4900 *\n71 *\nlua> "
  second:leave_plain_prompt()
end)

t.case("piped input gives only the values", function()
  local status, output, errors = shell.run("local n = 6\nfor i = 1, 2 do\nn = n * i\nend\nn\n", shell.frmlab, "repl")
  t.equal(status, 0)
  t.equal(output, "12\n")
  t.equal(errors, "")
end)

t.case("a failed or unfinished line fails the pipe", function()
  local status, output, errors = shell.run("error 'no'\n1 + 1\n", shell.frmlab, "repl")
  t.equal(status, 1)
  t.equal(output, "2\n")
  t.contains(errors, "prompt:1: no")
  status, output, errors = shell.run("if true then\n", shell.frmlab, "repl")
  t.equal(status, 1)
  t.equal(output, "")
  t.contains(errors, "'end' expected")
end)

t.finish()
