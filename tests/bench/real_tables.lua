-- Prints the rows of "Real tables" in docs/results.md from the default `frmlab fit`. SEED chooses the folds.
--   LUA_PATH="$PWD/tests/?.lua" FRMLAB=build/frmlab FRMLAB_DATA=... build/frmlab run tests/bench/real_tables.lua
local real_tables = require "support.real_tables"

local RIVALS = { "frm", "adaptive", "guarded" }
local MEASURES = { "squared_error", "interval_score" }

local reports = real_tables.fit_all("--seed", os.getenv "SEED" or "1")
for _, report in ipairs(reports) do
  local tested = report.cross_validation
  local cells = { report.file, report.rows }
  for _, measure in ipairs(MEASURES) do
    for _, risk in ipairs(RIVALS) do
      local change = tested.changes[risk][measure]
      local is_clear = change.high < 0 or change.low > 0
      table.insert(cells, (is_clear and "**%.2f**" or "%.2f"):format(1 + change.mean))
    end
  end
  local coverages = {}
  for i, risk in ipairs { "erm", table.unpack(RIVALS) } do
    coverages[i] = ("%.0f"):format(100 * tested.means[risk].coverage)
  end
  table.insert(cells, table.concat(coverages, ", "))
  table.insert(cells, ("%.2f"):format(report.methods.guarded.trust))
  table.insert(cells, report.verdict.method)
  print(("| %s |"):format(table.concat(cells, " | ")))
end
for _, measure in ipairs(MEASURES) do
  for _, risk in ipairs(RIVALS) do
    local ratios = real_tables.ratios(reports, risk, measure)
    print(("%s, %s: geometric mean %.4f, worst %.3f"):format(measure, risk, ratios:log():mean():exp():item(),
      ratios:max():item()))
  end
end
