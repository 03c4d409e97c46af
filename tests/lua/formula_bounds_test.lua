-- frmlab fit --bounds. The reference numbers are from scipy.optimize.least_squares.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local FIT = { "fit", "scenes/data/engel.csv", "--y", "foodexp", "--model", "a * income ^ b" }

local function with(...)
  return table.unpack(table.move({ ... }, 1, select("#", ...), #FIT + 1, { table.unpack(FIT) }))
end

local function report(...)
  return frm.json.decode((shell.succeed(with("--json", "--cv", "2", "--repeats", "1", ...))))
end

t.case("a parameter stops on its bound under every method, is named, and has no standard error", function()
  local found = report("--bounds", "a=0:,b=0:0.7")
  t.close(found.methods.erm.coefficients.a, 5.241097822190255, 1e-8)
  for _, method in pairs(found.methods) do
    t.equal(method.coefficients.b, 0.7)
    t.equal(method.standard_errors.b, nil)
    assert(method.standard_errors.a > 0)
  end
  t.contains(table.concat(found.notes, "\n"), "b ended on its bound")
  local fixed = report("--model", "a * income ^ 0.7")
  t.close(found.cross_validation.means.erm.squared_error, fixed.cross_validation.means.erm.squared_error, 1e-7)
end)

t.case("bounds that are not reached change nothing", function()
  local found = report("--bounds", "a = 0:inf, b=:1")
  t.close(found.methods.erm.coefficients.a, 2.7509676421758744, 1e-6)
  t.close(found.methods.erm.coefficients.b, 0.7905757759612151, 1e-6)
  t.lacks(table.concat(found.notes, "\n"), "bound")
end)

t.case("wrong bounds are refused", function()
  for message, flags in pairs {
    ["NAME=LOW:HIGH"] = { "a=0" }, ["not 'b=x:1'"] = { "a=0:1,b=x:1" }, ["parameter 'income'"] = { "income=0:" },
    ["names a twice"] = { "a=0:,a=:1" }, ["must be below the upper"] = { "a=1:0" },
    ["outside its bounds"] = { "a=0:1", "--start", "a=2,b=1" }, ["--group"] = { "a=0:", "--group", "income" },
  } do
    local status, _, printed = shell.call(with("--bounds", table.unpack(flags)))
    t.equal(status, 2)
    t.contains(printed, message)
  end
  t.contains(select(3, shell.call("fit", FIT[2], "foodexp ~ income", "--bounds", "a=0:")), "formula in --model")
end)

t.finish()
