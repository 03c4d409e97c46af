-- How often the verdict of `frmlab fit` is wrong, and how well --time's intervals cover, as docs/results.md gives them.
--   LUA_PATH="$PWD/tests/?.lua" frmlab run tests/bench/verdicts.lua
local frm = require "frm"
local simulated = require "support.simulated_tables"

local TABLES, SERIES = 200, 200

for _, size in ipairs { { 25, 1 }, { 100, 1 }, { 100, 5 }, { 1000, 3 } } do
  local share = simulated.false_verdicts(size[1], size[2], TABLES, frm.rng(1):child(size[1] + size[2]))
  local of_classes = simulated.false_class_verdicts(size[1], size[2], TABLES, frm.rng(3):child(size[1] + size[2]))
  print(("%4d rows, %d inputs: the verdict is not ERM on %.1f%% of %d tables, and for classes on %.1f%%"):format(
    size[1], size[2], 100 * share, TABLES, 100 * of_classes))
end

for number, case in ipairs {
  { rows = 400, memory = 0 }, { rows = 400, memory = 0.8 }, { rows = 60, memory = 0.8 }, { rows = 400, memory = 1 },
  { rows = 400, memory = 0.8, bend = 20 },
} do
  local slope, later = simulated.series(case, SERIES, frm.rng(2):child(number))
  case.unordered = true
  local plain_slope, plain_later = simulated.series(case, SERIES, frm.rng(2):child(number))
  print(("%3d rows, memory %g, bend %g: later rows %.0f%% (%.0f%% without --time), slope %.0f%% (%.0f%%)"):format(
    case.rows, case.memory, case.bend or 0, 100 * later, 100 * plain_later, 100 * slope, 100 * plain_slope))
end
