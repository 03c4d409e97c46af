-- The twelve real tables of linear.json, through `frmlab fit`.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local real_tables = {}

-- Their JSON reports, each with its `file`. The arguments are further flags.
function real_tables.fit_all(...)
  local cases = frm.json.decode(shell.read "tests/lua/linear.json")
  table.remove(cases, 1) -- the second is the same table, with all its inputs
  local reports = {}
  for i, case in ipairs(cases) do
    local path = case.file:find "^tables/" and t.data_or_skip(case.file) or frm.data.path(case.file)
    reports[i] = frm.json.decode((shell.succeed("fit", path, "--y", case.y, "--x", case.x, "--json", ...)))
    reports[i].file = case.file
  end
  return reports
end

-- A method's held-out figure over ERM's, on each table.
function real_tables.ratios(reports, risk, measure)
  local ratios = {}
  for i, report in ipairs(reports) do
    local means = report.cross_validation.means
    ratios[i] = means[risk][measure] / means.erm[measure]
  end
  return frm.tensor(ratios)
end

return real_tables
