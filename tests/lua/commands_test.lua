-- frmlab without a screen, as a separate process.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local SALES = "scenes/data/sacramento.csv"

local function refused(status, expected, ...)
  local actual, output, errors = shell.call(...)
  t.contains(errors, expected)
  t.equal(actual, status)
  t.equal(output, "")
end

t.case("fit reads standard input and prints a report", function()
  local status, output = shell.run(shell.read(SALES), shell.frmlab, "fit", "-", "--y", "price", "--x", "sqft",
    "--full")
  t.equal(status, 0)
  t.contains(output, "932 rows", "138.546", "143.535")
end)

t.case("run --json is a function of the scene, its knobs and the seed", function()
  local function run(seed)
    return (shell.succeed("run", "house", "houses=50", "seeds=100", "--seed", seed, "--json"))
  end
  local output = run "4"
  local result = frm.json.decode(output)
  t.equal(result.scene, "house")
  t.equal(result.seed, 4)
  t.equal(result.knobs.houses, 50)
  t.equal(type(result.claims), "table")
  t.equal(run "4", output)
  assert(run "5" ~= output)
end)

t.case("wrong usage exits with 2, and a failure with 1", function()
  refused(2, "did you mean --seed", "run", "house", "--sede", "1")
  refused(2, "did you mean 'slope_noise'", "run", "house", "slop_noise=1")
  refused(2, "--y", "fit", SALES)
  refused(1, "missing.csv", "fit", "missing.csv", "--y", "price")
  refused(1, "did you mean 'sqft'", "fit", SALES, "--y", "price", "--x", "sqfr")
  refused(1, "needs a terminal", "house")
end)

t.case("a script's errors give its file and line", function()
  refused(1, "broken.lua:2:", "run", shell.write("broken.lua", "local a = 1\nlocal b = = 2\n"))
  refused(1, "shapes.lua:3: add: shapes [2] and [3]", "run",
    shell.write("shapes.lua", "local frm = require 'frm'\n\nreturn frm.ones { 2 } + frm.ones { 3 }\n"))
end)

t.case("list, doctor, --help and --version", function()
  t.contains(shell.succeed "list", "house")
  t.contains(shell.succeed("list", "house"), "slope_noise=")
  t.contains(shell.succeed "doctor", "OpenBLAS", "5.4", "gnuplot", "thread", "erminal")
  t.contains(shell.succeed "--help", "frmlab fit")
  t.equal(shell.succeed "--version", "frmlab " .. frm.version .. "\n")
end)

t.case("figures come in three formats, and never replace earlier ones unasked", function()
  local folder = shell.folder()
  local function export(x, format)
    shell.succeed("fit", SALES, "--y", "price", "--x", x, "--cv", "0", "--out", folder .. "/" .. format, "--format",
      format)
  end
  for format, signature in pairs { png = "\x89PNG", svg = "<svg", pdf = "%PDF" } do
    export("sqft", format)
    t.contains(shell.read(("%s/%s/fit.%s"):format(folder, format, format)):sub(1, 200), signature)
  end
  local first = shell.read(folder .. "/svg/fit.svg")
  export("beds", "svg")
  t.equal(shell.read(folder .. "/svg/fit.svg"), first)
  t.contains(shell.read(folder .. "/svg/fit-2.svg"), "beds")
end)

t.case("text reaches a figure literally", function()
  local title, folder = [[Bob's "fit" `pwd` @x ^2 \n]], shell.folder()
  local script = shell.write("literal.lua", ([[
    local frm = require "frm"
    return frm.figure({ title = %q, y = "train_loss" }):add { kind = "line", x = { 1, 2 }, y = { 3, 4 }, label = "a_b" }
  ]]):format(title))
  shell.succeed("run", script, "--out", folder, "--format", "svg")
  t.contains(shell.read(folder .. "/literal.svg"), ">" .. title .. "<", ">train_loss<", ">a_b<")
end)

t.case("control characters in a file never reach the output", function()
  local path = shell.write("escape.csv", "a\27[2J,y,note\7\n1,2,x\n2,3,x\n4,4,x\n")
  local output, errors = shell.succeed("fit", path, "--y", "y")
  t.contains(output, "[2J")
  t.equal((output .. errors .. select(3, shell.call("fit", path, "--y", "z"))):find "[\7\27]", nil)
end)

t.case("a missing gnuplot is named, and its script is kept", function()
  local folder = shell.folder()
  local status, _, errors =
    shell.run("", "env", "PATH=/nonexistent", shell.frmlab, "fit", SALES, "--y", "price", "--x", "sqft", "--out",
      folder)
  t.equal(status, 1)
  t.contains(errors, "gnuplot")
  t.contains(shell.read(folder .. "/fit.gp"), "plot ")
end)

t.finish()
