-- Long work shows its progress on a terminal, and clears it.
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

local function write_table(rows)
  local lines = { "x,y" }
  for i = 1, rows do lines[i + 1] = ("%g,%g"):format(math.sin(i), math.sin(i) + math.cos(i * i)) end
  return shell.write("table.csv", table.concat(lines, "\n") .. "\n")
end

local function interrupt_at(screen, pattern)
  screen:matches(pattern)
  screen:press("ctrl-c"):exits(130)
end

Terminal.case("frmlab fit counts its folds", function()
  return { "fit", write_table(2000), "--y", "y", "--repeats", "100000" }
end, function(screen) interrupt_at(screen, "testing on fold %d+ of 1000000: %a+") end)

Terminal.case("frm.compare counts its draws", function()
  return { "run", shell.write("long.lua", [[local frm = require "frm"
    frm.compare(frm.linear(1), frm.dataset { x = frm.range(9), y = frm.range(9):sin() }, { seeds = 10000000 })]]) }
end, function(screen) interrupt_at(screen, "comparing: draw [%d,]+ of 10,000,000, %d+ s left") end)

Terminal.case("frm.fit counts its steps", function()
  return { "run", shell.write("long.lua", [[local frm = require "frm"
    frm.fit(frm.nn.mlp { 1, 20, 1 }, frm.dataset { x = frm.range(9), y = frm.range(9):sin() }, { steps = 1e9 })]]) }
end, function(screen) interrupt_at(screen, "ERM: step [%d,]+ of") end)

-- The reader of the predictions waits, so that they take long however fast the machine is.
Terminal.case("frmlab predict counts the rows that it writes elsewhere", function()
  local script = '"$0" predict "$1" "$2" | (head -c 1 > /dev/null; sleep 1; cat > /dev/null)'
  local rows = shell.write("rows.csv", "income\n" .. ("1000\n1001\n"):rep(10000))
  return { Terminal.path "tests/formats/linear-1.json", rows, shell = script }
end, function(screen)
  screen:exits(0)
  t.contains(table.concat(screen.received), "predicting: row 8,192 of 20,000")
  t.lacks(screen:text(), "predicting: row")
end)

t.finish()
