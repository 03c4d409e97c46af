-- The first screen of `frmlab fit`, and its confidence intervals, p-values, R squared and diagnostics.
local analyze = require "frm.analysis"
local core = require "frm.core"
local diagnostics = require "frm.analysis.diagnostics"
local frm = require "frm"
local shell = require "support.shell"
local simulated = require "support.simulated_tables"
local student = require "frm.tensor.student"
local t = require "support.test"

local ENGEL = "scenes/data/engel.csv"

local function fit(path, ...)
  return frm.json.decode((shell.succeed("fit", path, "--json", ...)))
end

local function lines_of(report)
  local lines = {}
  for line in report:gmatch "([^\n]*)\n" do lines[#lines + 1] = line end
  return lines
end

local function table_of(columns)
  local lines = { {} }
  for j = 1, columns:shape()[2] do lines[1][j] = j == 1 and "y" or "input" .. j end
  for i, row in ipairs(columns:totable()) do lines[i + 1] = row end
  for i, line in ipairs(lines) do lines[i] = table.concat(line, ",") end
  return shell.write("table.csv", table.concat(lines, "\n"))
end

t.case("p-values are SciPy's, however small", function()
  for _, case in ipairs {
    { 0.5, 1, 0.704832764699 }, { -3, 5, 0.0300992478975 }, { 1.7, 233, 0.0904653467415 },
    { 30, 233, 5.57818581146e-82 }, { 1.75, 1e6, 0.0801186204165 }, { 0, 7, 1 },
  } do
    t.close(student.p_value(case[1], case[2]) / case[3], 1, 1e-8)
  end
end)

t.case("confidence intervals, p-values and R squared are statsmodels'", function()
  local erm = fit(ENGEL, "--y", "foodexp", "--cv", "0").methods.erm
  t.close(erm.confidence_intervals["(intercept)"], { 29.351651231571978, 265.5991258158395 }, 1e-9, 0)
  t.close(erm.confidence_intervals.income, { 0.35437789885248366, 0.6159789485013634 }, 1e-9, 0)
  t.close(erm.p_values["(intercept)"], 0.014630690888518722, 1e-8, 0)
  t.close(erm.p_values.income, 4.2955658124934945e-12, 1e-8, 0)
  t.close(erm.r_squared, 0.8303645671059077, 1e-12)
  t.close(fit(ENGEL, "--y", "foodexp", "--cv", "0", "--no-intercept").methods.erm.r_squared, 0.962113737538451, 1e-12)
end)

t.case("the row that steers the fit most has statsmodels' leverage and Cook's distance", function()
  local data = frm.data.csv(ENGEL, { y = "foodexp" })
  local analysis = analyze({ intercept = true, labels = { "(intercept)", "income" } }, data, { folds = 0 })
  local influence = diagnostics.influence(analysis)
  local strongest = influence.distances:argmax()
  local found = {}
  for i, name in ipairs { "lines", "distances", "leverages", "residuals" } do
    found[i] = influence[name]:take(strongest):item()
  end
  t.close(found, { 139, 9.276492244088796, 0.25475759251098423, -7.367024306593034 }, 1e-9)
end)

t.case("the report starts with the verdict and fits a screen, and --full has the rest", function()
  local lines = lines_of(shell.succeed("fit", ENGEL, "--y", "foodexp", "--repeats", "1"))
  t.equal(lines[1], "Verdict")
  t.between(#lines, 10, 23)
  for _, line in ipairs(lines) do t.between(core.width(line), 0, 80) end

  local wide = table_of(frm.rng(1):normal { 200, 41 })
  local brief = shell.succeed("fit", wide, "--y", "y", "--cv", "2", "--repeats", "1")
  t.equal(#lines_of(brief), 35)
  t.contains(brief, "more, which --full lists")
  t.lacks(brief, "input41 ")
  t.contains(shell.succeed("fit", wide, "--y", "y", "--cv", "0", "--full"), "input41 ", "Where the noise lives")
end)

t.case("a large table is tested on a sample, unless the folds are named", function()
  local x = frm.rng(1):normal { 100001, 1 }
  local data = frm.dataset { x = x, y = x + frm.rng(2):normal(x:shape()) }
  local form = { intercept = true, labels = { "(intercept)", "x" } }
  local sampled = analyze(form, data, {})
  t.equal(sampled.validation.rows, 50000)
  t.contains(table.concat(sampled.notes), "50,000 rows")
  t.close(sampled.validation.means.erm.squared_error, 1, 0.03)
  t.equal(analyze(form, data, { folds = 2, repeats = 1 }).validation.rows, 100001)
end)

t.case("under equal normal noise the verdict is nearly always ERM", function()
  t.between(simulated.false_verdicts(40, 1, 20, frm.rng(3)), 0, 0.05)
end)

t.finish()
