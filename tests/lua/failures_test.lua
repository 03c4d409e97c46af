-- When the world fails: a full disk, a closed pipe, a dying gnuplot, a kill, Ctrl-C.
local core = require "frm.core"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local ENGEL = frm.data.path "engel.csv"

-- A coverage build would cut its own counts short under a limit on the size of files.
local function sh(folder, script)
  return shell.run("", "env", "-C", folder, "GCOV_PREFIX=" .. shell.folder(), "bash", "-c", script, shell.frmlab, ENGEL)
end

local function contents(folder)
  return (select(2, sh(folder, "find . -type f ! -name '*.lua' | sort | xargs sha256sum")))
end

local BERT = "frm.bert.new { vocab_size = 99, hidden_size = %d, num_hidden_layers = 1, intermediate_size = 8 }"

-- Each is run with 1, and then with 2 on a full disk.
local SAVES = {
  ["a tensor"] = "frm.save('a.npy', frm.full({ 999 }, N))",
  ["a model"] = "frm.save('a.safetensors', frm.nn.mlp { 99, N, 99 })",
  ["a figure"] = "frm.plot { 1, N, 3 }:save 'a.png'",
  ["a BERT's folder"] = "(" .. BERT:gsub("%%d", "12 * N") .. "):save 'bert'",
  ["a checkpoint"] = [[frm.pretrain(frm.nn.mlp { 20, 9 }, frm.regularizers.autoencoder(frm.nn.mlp { 9, 20 }),
    frm.rng():normal { 8, 20 }, { steps = 5 * N, checkpoint = "a.safetensors", quiet = true })]],
}

for name, code in pairs(SAVES) do
  t.case("a full disk leaves the earlier version of " .. name .. ", and fails", function()
    local folder = shell.write("save.lua", "local N = tonumber((...))\n;" .. code):match "(.*)/"
    t.equal(select(3, sh(folder, '"$0" run save.lua 1')), "")
    local before = contents(folder)
    local status, _, errors = sh(folder, 'ulimit -f 1; "$0" run save.lua 2')
    t.equal(status, 1)
    local stopped_gnuplot = errors:find("could not draw a.png (exit status 153)", 1, true) -- version 6 writes files too
    if not stopped_gnuplot then t.contains(errors, "cannot write", "File too large") end
    t.equal(contents(folder), before)
  end)
end

t.case("so it does for fit --save, which then does not say that it saved", function()
  local folder = shell.folder()
  t.equal(sh(folder, '"$0" fit "$1" --y foodexp --cv 0 --save m.json'), 0)
  local before = contents(folder)
  local status, _, errors = sh(folder, 'ulimit -f 1; "$0" fit "$1" --y income --cv 0 --save m.json')
  t.equal(status, 1)
  t.contains(errors, "cannot write m.json")
  t.lacks(errors, "saved")
  t.equal(contents(folder), before)
end)

t.case("a journal on a full disk fails the sweep, which later resumes", function()
  local folder = shell.write("s.lua", [[print(frm.sweep({ seeds = 60, trial = function(point)
    return { seed = point.seed } end }):run():mean("seed").mean)]]):match "(.*)/"
  local status, _, errors = sh(folder, 'ulimit -f 1; "$0" run s.lua --jobs 1 --journal j')
  t.equal(status, 1)
  t.contains(errors, "cannot write the journal")
  local _, output, notices = sh(folder, '"$0" run s.lua --jobs 1 --journal j')
  t.equal(output, "30.5\n")
  t.contains(notices, "of 60 trials are in the journal")
end)

t.case("results that cannot be written are a failure", function()
  local folder = shell.write("quit.lua", "print 'result' os.exit(0)"):match "(.*)/"
  for _, command in ipairs { "--help", "list", "run quit.lua", 'fit "$1" --y foodexp --cv 0 --json', "repl <<< 1" } do
    local status, _, errors = sh(folder, ('"$0" %s > /dev/full'):format(command))
    t.equal(status, 1)
    t.contains(errors, "cannot write the results")
    local closed = 'exec > >(:); wait $!; %s "$0" %s'
    t.equal(sh(folder, closed:format("env --default-signal=PIPE", command)), 141)
    t.equal(sh(folder, closed:format("env --ignore-signal=PIPE", command)), 1)
  end
end)

t.case("a save follows a link, keeps permissions, and leaves a pipe a pipe", function()
  local folder = shell.write("save.lua", "frm.save(..., frm.eye(2))"):match "(.*)/"
  local _, output = sh(folder, [[set -e; echo old > real.npy; chmod 660 real.npy; ln -s real.npy link.npy
    mkfifo pipe.npy
    "$0" run save.lua link.npy; "$0" run save.lua pipe.npy & cmp pipe.npy real.npy; stat -c '%a' real.npy; ls -F]])
  t.equal(output, "660\nlink.npy@\npipe.npy|\nreal.npy\nsave.lua\n")
end)

t.case("a gnuplot that dies at the second picture replaces no file of an earlier export", function()
  local folder, export = shell.folder(), '"$0" run house seeds=10 --steps 1 --format svg --out . --force --seed '
  local tools = shell.write("gnuplot", '#!/bin/sh\n[ ! -e "$0.ran" ] && : > "$0.ran" && echo picture'):match "(.*)/"
  t.equal(sh(folder, export .. 1), 0)
  local before = contents(folder)
  local status, _, errors = sh(folder, ("chmod +x %s/gnuplot; PATH=%s %s"):format(tools, tools, export .. 2))
  t.equal(status, 1)
  t.contains(errors, "gnuplot could not draw ./house-data.svg")
  t.equal(contents(folder), before)
  t.equal(sh(folder, export .. 2), 0)
  t.lacks(contents(folder), before:match "%x+  ./house%-data.csv")
  t.lacks(contents(folder), before:match "%x+  ./house.svg")
end)

t.case("a gnuplot that dies, or gives nothing, replaces no picture", function()
  for _, ending in ipairs { "printf half; kill -KILL $$", "printf half; exit 1", "exit 0" } do
    local folder = shell.write("gnuplot", "#!/bin/sh\n" .. ending):match "(.*)/"
    core.write_file(folder .. "/house.png", "earlier")
    local status, _, errors =
      sh(folder, 'chmod +x gnuplot; PATH=$PWD "$0" run house seeds=10 --steps 1 --out . --force')
    t.equal(status, 1)
    t.contains(errors, "gnuplot could not draw ./house.png")
    t.lacks(errors, "wrote")
    t.equal(shell.read(folder .. "/house.png"), "earlier")
  end
end)

-- Starts a script, and signals it once it has printed something.
local function signalled(signal, code, ...)
  local script = shell.write("script.lua", code)
  local process = assert(core.spawn("", "sh", "-c", 'echo $$; exec env --default-signal=INT setsid "$@"',
    "sh", shell.frmlab, "run", script, ...))
  local output = ""
  repeat
    assert(not process:poll(1), "it ended too soon")
    output = output .. process:take_output()
  until output:find "\n.*\n"
  shell.run("", "bash", "-c", ("kill -%s -- -%s"):format(signal, output:match "%d+"))
  local status, _, errors
  repeat status, _, errors = process:poll(1) until status
  return status, errors
end

t.case("a kill during a save leaves one whole version", function()
  local path = shell.folder() .. "/a.npy"
  for _ = 1, 8 do
    t.equal(signalled("KILL", "for i = 1, 1e9 do frm.save(..., frm.full({ 200000 }, i)) print(i) end", path), 137)
    local found = frm.load(path)
    t.equal(#found, 200000)
    t.equal(found:min():item(), found:max():item())
  end
end)

t.case("one Ctrl-C ends a run, wherever it is stuck", function()
  for _, code in ipairs {
    "print() while true do pcall(pcall, function() while true do end end) end",
    "print() string.find(('a'):rep(99), ('a*'):rep(20) .. 'b')",
    "setmetatable({}, { __gc = function() print() while true do end end }) collectgarbage()",
    "while true do os.execute 'echo; sleep 1' end",
    "local a = frm.eye(2000) + 1 print() while true do frm.eigh(a) end",
  } do
    local status, errors = signalled("INT", code)
    t.equal(status, 130)
    t.equal(errors, "frmlab: interrupted\n")
  end
end)

t.case("a read that Ctrl-C breaks off does not pass for the end of the input", function()
  local folder = shell.write("reader.lua", [[os.execute "mkfifo pipe; (sleep 0.1; kill -INT $PPID) &"
    io.open("pipe", "r+"):read() io.open("carried-on", "w")]]):match "(.*)/"
  t.equal(sh(folder, 'env --default-signal=INT "$0" run reader.lua'), 130)
  t.equal(io.open(folder .. "/carried-on"), nil)
end)

t.case("text in an exported table cannot act as a formula", function()
  local folder = shell.write("figure.lua", [[local figure = frm.figure {}
    for _, label in ipairs { "=1+1", "+1", "-1", "@SUM(1)", "\t=1", "\r=1", '",=1', "a;=1", "\n@1" } do
      figure:add { kind = "points", x = { -1 }, y = { 2 }, label = label }
    end
    return figure]]):match "(.*)/"
  t.equal(sh(folder, '"$0" run figure.lua --out . --format svg'), 0)
  local _, starts = sh(folder, [[python3 -c 'import csv
print("".join(row[2].lstrip()[0] for row in csv.reader(open("figure.csv"))))']])
  t.equal(starts, "l'''''\u{FFFD}\"a'\n")
  t.lacks(shell.read(folder .. "/figure.csv"), ";=") -- where the list separator is a semicolon
end)

t.finish()
