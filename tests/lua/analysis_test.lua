-- frmlab fit
local check_reference = require "support.reference"
local frm = require "frm"
local shell = require "support.shell"
local student = require "frm.tensor.student"
local t = require "support.test"
local validate = require "frm.analysis.validate"
local verdict = require "frm.analysis.verdict"

local ENGEL = "scenes/data/engel.csv"

local function fit(path, ...)
  return frm.json.decode((shell.succeed("fit", path, "--json", ...)))
end

local function fit_text(bytes, ...)
  return fit(shell.write("table.csv", bytes), "--y", "y", ...)
end

local function words(...)
  return (shell.succeed("fit", ...):gsub("%s+", " "))
end

local function table_of(x, y)
  local lines = { "x,y" }
  for i, value in ipairs(x:totable()) do lines[i + 1] = ("%.17g,%.17g"):format(value, y[i]:item()) end
  return shell.write("table.csv", table.concat(lines, "\n"))
end

check_reference(function(file) return not file:find "/" and "scenes/data/" .. file or nil end)

t.case("standard errors are statsmodels' HC3, and leaving one out gives its PRESS", function()
  local result = fit(ENGEL, "--y", "foodexp", "--cv", "235")
  for risk, expected in pairs {
    erm = { 59.95527420890992, 0.06638954635446384 }, frm = { 16.19575786139704, 0.019465799936969765 },
  } do
    local errors = result.methods[risk].standard_errors
    t.close({ errors["(intercept)"], errors.income }, expected, 1e-10, 0)
  end
  t.close(result.cross_validation.means.erm.squared_error, 15134.948757203554, 1e-10)
end)

t.case("Student's quantiles are SciPy's, and paired intervals allow for overlapping folds", function()
  for _, case in ipairs {
    { 0.9, 1, 6.313751514675037 }, { 0.95, 2, 4.302652729749462 }, { 0.9, 7, 1.8945786050900062 },
    { 0.9, 300, 1.649948673937634 }, { 0.99, 301, 2.5922613083735593 }, { 0.9, 1e6, 1.6448551507220404 },
  } do
    t.close(student.reach(case[1], case[2]), case[3], 1e-9)
  end
  local difference = validate.paired(frm.tensor { 1, 2, 3 }, 3)
  t.close({ difference.mean, difference.high }, { 2, 2 + 4.302652729749462 * math.sqrt(1 / 3 + 1 / 2) })
end)

t.case("the verdict follows the noise", function()
  local x, noise = frm.rng(1):uniform({ 400 }, 0.1, 10), frm.rng(2):normal { 400 }
  local growing, even = table_of(x, 3 * x + x * noise), table_of(x, 3 * x + noise)
  local report = words(growing, "--y", "y", "--full")
  t.contains(report, "400 rows", "Coefficients", "slope", "interval score", "FRM. On held-out rows its interval score")
  t.lacks(report, "consistent with equal noise")
  t.equal(fit(even, "--y", "y").verdict.method, "erm")
  t.contains(words(even, "--y", "y", "--full"), "consistent with equal noise")
  t.contains(words(ENGEL, "--y", "foodexp", "--cv", "0"), "cross-validation was skipped")
  t.contains(words("scenes/data/sacramento.csv", "--y", "price"), "Use guarded FRM", "type=Residential")
end)

t.case("huge and tiny numbers keep their digits", function()
  local methods = fit_text("x,y\n2.0e14,4\n2.2e14,3\n2.4e14,2\n2.6e14,1\n").methods
  for _, method in pairs(methods) do
    t.close({ method.coefficients["(intercept)"], method.coefficients.x }, { 14, -5e-14 }, 1e-12, 0)
  end
  local x, y = frm.range(30) ^ 1.1, frm.range(30) * (2 + frm.range(30):sin())
  local plain = fit(table_of(x, y), "--y", "y", "--x", "x")
  for _, unit in ipairs { 1e-200, 1e200 } do
    local scaled = fit(table_of(x * unit, y * unit), "--y", "y", "--x", "x")
    t.close(scaled.methods.adaptive.coefficients.x, plain.methods.adaptive.coefficients.x, 1e-4)
    t.close(scaled.methods.adaptive.standard_errors.x, plain.methods.adaptive.standard_errors.x, 1e-4)
    t.equal(scaled.verdict.text, plain.verdict.text)
    t.close(scaled.cross_validation.changes.frm.squared_error.high,
      plain.cross_validation.changes.frm.squared_error.high, 1e-6)
  end
end)

t.case("a repeated or constant column is named and dropped", function()
  local path = shell.write("table.csv", "a,b,c,y\n1,2,7,1.1\n2,4,7,2.3\n4,8,7,3.9\n5,10,7,5.2\n7,14,7,7.4\n")
  t.contains(words(path, "--y", "y"), "b is an exact multiple of a, so it was dropped", "c is constant")
  t.close(fit(path, "--y", "y").methods.frm.coefficients.a,
    fit(path, "--y", "y", "--x", "a").methods.frm.coefficients.a)
end)

t.case("inf, NA and a blank are reported by line, and a semicolon file is read", function()
  local result = fit_text "x,y\n1,2\ninf,3\n3,NA\n4,\n5,10\n7,14\n"
  t.equal(result.rows, 3)
  t.contains(table.concat(result.notes), "line 3", "then 4, 5")
  local named = fit_text("\xEF\xBB\xBFx;y\r\n1;0,435\r\n2;1,286\r\n3;2,137\r\n").methods.erm.coefficients
  t.close({ named["(intercept)"], named.x }, { -0.416, 0.851 })
end)

t.case("an exact fit, a constant target, too few rows and an empty file", function()
  t.contains(words(table_of(frm.range(20) ^ 2, frm.range(20) ^ 2 * 0.3), "--y", "y"), "None, as the fit is exact")
  t.contains(words(table_of(frm.range(20) ^ 2, frm.zeros { 20 }), "--y", "y"), "None, as the fit is exact")
  t.contains(words(table_of(frm.range(20) / 7, 2 * frm.exp(frm.range(20) / 9)), "--y", "y", "--model",
    "a * exp(b * x)"),
    "None, as the fit is exact")
  local report = words(shell.write("two.csv", "x,y\n1,2\n3,8\n"), "--y", "y")
  t.contains(report, "too few rows to cross-validate")
  t.lacks(report, "nan")
  for bytes, expected in pairs {
    ["x,y\n1,2\n"] = "1 row cannot determine 2", ["a,b,c,y\n1,2,4,3\n2,7,1,5\n"] = "2 rows cannot determine 4",
    [""] = "table.csv",
  } do
    local status, _, errors = shell.call("fit", shell.write("table.csv", bytes), "--y", "y")
    t.equal(status, 1)
    t.contains(errors, expected)
  end
end)

t.case("without an intercept, FRM is the mean of y / x, less the rows at zero", function()
  local result = fit_text("x,y\n1,3\n2,2\n0,1\n4,8\n", "--no-intercept")
  t.close({ result.methods.erm.coefficients.x, result.methods.frm.coefficients.x }, { 39 / 21, 2 })
  t.contains(table.concat(result.notes), "FRM left out 1 row")
end)

t.case("a line written as a formula, or in a script, gives what the linear fit gives", function()
  local linear = fit(ENGEL, "--y", "foodexp", "--cv", "3", "--repeats", "1")
  for _, model in ipairs { "a + b * x", "a + b * income", shell.write("line.lua", "return frm.formula 'a + b * x'") } do
    local result = fit(ENGEL, "--y", "foodexp", "--cv", "3", "--repeats", "1", "--model", model)
    for risk, method in pairs(result.methods) do
      t.close(method.coefficients.b, linear.methods[risk].coefficients.income, 1e-6)
      t.close(method.standard_errors.a, linear.methods[risk].standard_errors["(intercept)"], 1e-5)
      t.close(result.cross_validation.means[risk].interval_score, linear.cross_validation.means[risk].interval_score,
        1e-5)
    end
  end
end)

t.case("a non-linear formula recovers its parameters, and its mistakes are named", function()
  local x = frm.linspace(0, 20, 60)
  local path = table_of(x, 3 * frm.exp(0.15 * x) * frm.rng(1):normal({ 60 }, 1, 0.02))
  local result = fit(path, "--y", "y", "--model", "a * exp(b * x)", "--start", "a=1,b=0.1")
  t.close({ result.methods.adaptive.coefficients.a, result.methods.adaptive.coefficients.b }, { 3, 0.15 }, 0.02, 0)
  t.equal(result.verdict.tested, true)
  for expected, flags in pairs {
    ["'b' in the formula is no input column, and has no value in --start"] =
      { "--model", "a * exp(b * x)", "--start", "a=1" },
    ["for row 1"] = { "--model", "a * log(x)" }, ["NAME=NUMBER"] = { "--model", "a * x", "--start", "a" },
    ["2 or more"] = { "--cv", "1" }, ["does not use"] = { "--model", "a * x", "--x", "x,z" },
  } do
    t.contains(select(3, shell.call("fit", path, "--y", "y", table.unpack(flags))), expected)
  end
end)

t.case("a poor start either reaches the minimum, or gets a note and no verdict", function()
  local day = frm.range(40)
  local size = 2 * frm.exp(0.1 * day) * (1 + 0.1 * frm.sin(day ^ 2))
  local function growth(x, ...)
    return fit(table_of(x, size), "--y", "y", "--model", "a * exp(b * x)", "--repeats", "1", ...)
  end
  local rate = growth(day).methods.erm.coefficients.b
  t.close(rate, growth(day, "--start", "a=2,b=0.1").methods.erm.coefficients.b, 1e-7)
  t.close(growth(day + 1980, "--start", "a=1,b=0.05").methods.erm.coefficients.b, rate, 1e-7)
  local astray = fit(table_of(day, size), "--y", "y", "--model", "a * (1 - exp(-b ^ 2 * x))", "--repeats", "1")
  t.equal(astray.verdict.tested, false)
  t.contains(table.concat(astray.notes), "--start")
end)

t.case("a large loss forbids a method even if it may be chance", function()
  local function judge(squared_error)
    local changes = { squared_error = squared_error, interval_score = { mean = -0.1, low = -0.15, high = -0.05 } }
    return verdict.of { changes = { frm = changes, adaptive = changes, guarded = changes } }
  end
  t.equal(judge({ mean = 0.02, low = -0.1, high = 0.14 }).method, "guarded")
  t.equal(judge({ mean = 0.4, low = -0.1, high = 0.9 }).method, "erm")
  t.contains(judge({ mean = 0.03, low = 0.02, high = 0.04 }).text, "a trade", "10% lower", "3.0% higher")
end)

t.case("--out draws the fit, its residuals and its calibration", function()
  local folder = shell.folder()
  shell.succeed("fit", ENGEL, "--y", "foodexp", "--out", folder, "--format", "svg")
  for name, expected in pairs { data = "income", residuals = "residual", calibration = "held-out",
    coverage = "ideal" } do
    t.contains(shell.read(("%s/fit-%s.svg"):format(folder, name)), expected, "adaptive", "guarded")
  end
  t.contains(shell.read(folder .. "/fit-quantiles.svg"), "normal noise")
  t.contains(shell.read(folder .. "/fit-leverage.svg"), "line 139")
end)

t.case("a method whose intervals failed in the folds is not recommended", function()
  local gain = { mean = -0.3, low = -0.4, high = -0.2 }
  local unknown = { mean = 0 / 0, low = 0 / 0, high = 0 / 0 }
  local changes = { squared_error = gain, interval_score = unknown }
  local found = verdict.of { changes = { frm = changes, adaptive = changes, guarded = changes } }
  t.equal(found.method, "erm")
end)

t.finish()
