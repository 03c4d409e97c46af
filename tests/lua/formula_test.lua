-- What the names in a formula stand for.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local function parameters_of(source, options)
  return table.concat(frm.lists.keys(frm.formula(source, options).params), " ")
end

-- A table of 12 rows, whose columns are functions of the row's number.
local function table_of(header, row)
  local lines = { header }
  for i = 1, 12 do table.insert(lines, table.concat(row(i), ",")) end
  return shell.write("table.csv", table.concat(lines, "\n") .. "\n")
end

-- In the order of their names.
local function coefficients_in(report)
  local by_name = frm.json.decode(report).methods.erm.coefficients
  return frm.lists.map(frm.lists.keys(by_name), function(name) return by_name[name] end)
end

-- The coefficients, and the notes.
local function fit(path, ...)
  local output, notes = shell.succeed("fit", path, "--cv", "0", "--json", ...)
  return coefficients_in(output), notes
end

t.case("each function gives the value and the slope that the C library's functions do", function()
  local function sinh(x) return (math.exp(x) - math.exp(-x)) / 2 end
  local function asinh(x) return math.log(x + math.sqrt(x * x + 1)) end
  for name, case in pairs {
    log10 = { function(x) return math.log(x, 10) end, 0.5, 1000 }, log2 = { function(x) return math.log(x, 2) end, 8 },
    ln = { math.log, 3 }, exp2 = { function(x) return 2 ^ x end, -1.5 }, sinh = { sinh, -2, 0, 3 },
    cosh = { function(x) return (math.exp(x) + math.exp(-x)) / 2 end, -2, 0 }, asin = { math.asin, -0.9, 0, 0.5 },
    arccos = { math.acos, -0.9, 0, 0.5 }, asinh = { asinh, -3, 0, 2 },
    acosh = { function(x) return math.log(x + math.sqrt(x * x - 1)) end, 1.5, 9 },
    atanh = { function(x) return math.log((1 + x) / (1 - x)) / 2 end, -0.5, 0, 0.9 },
    cbrt = { function(x) return -(-x) ^ (1 / 3) end, -8 },
  } do
    local model = frm.formula(name .. "(x)")
    local expected = case[1]
    for _, x in ipairs { table.unpack(case, 2) } do
      t.close(model { x }, { { expected(x) } })
      local slope = frm.grad(function(at) return model(at):sum() end) { x }
      t.close(slope, { (expected(x + 1e-6) - expected(x - 1e-6)) / 2e-6 }, 1e-6)
    end
  end
  t.close(frm.formula "sinh(x) + asinh(x) + atanh(x)" { 1e-20 }, { { 3e-20 } }, 1e-12, 0)
  t.close(frm.formula "asin(x) + acos(x)" { -1, 1 }, { { math.pi / 2 }, { math.pi / 2 } })
  t.equal(frm.formula "floor(log10(x))" { 999, 1000, 1e15, 1e-3 }, frm.tensor { { 2 }, { 3 }, { 15 }, { -3 } })
  t.close(frm.formula "log10(x)" { 1e-300, 1e300 }, { { -300 }, { 300 } })
  t.close(frm.formula "hypot(x, 4)" { 3 }, { { 5 } })
end)

t.case("e and pi are numbers, unless they are listed, or e is the coefficient after d", function()
  t.close(frm.formula "e ^ x + pi" { 2 }, { { math.exp(2) + math.pi } })
  t.equal(parameters_of "a * log(x + e)", "a")
  t.equal(parameters_of "a * e^(b * x) + c * pow(e, d * x)", "a b c d")
  t.equal(parameters_of "a + b*x + c*x^2 + d*x^3 + e*x^4", "a b c d e")
  t.equal(parameters_of "a + (d - a) / (1 + (x / c)^b)^e", "a b c d e")
  t.equal(parameters_of("pi * e ^ x", { start = { e = 2, pi = 3 } }), "e pi")
  t.equal(parameters_of "[e] * x", "e")
  t.close(frm.formula("e ^ pi", { inputs = { "e", "pi" } }) { { 2, 3 } }, { { 8 } })
  t.close(frm.formula("[pi] * pi", { inputs = { "pi" } }) { 2 }, { { 2 * math.pi } })
end)

t.case("a decay written with e is fitted, saved and predicted with Euler's number", function()
  local path = table_of("x,y", function(i) return { i / 2, 5 * math.exp(-0.4 * i / 2) } end)
  local saved = shell.folder() .. "/m.json"
  t.close(fit(path, "--y", "y", "--model", "a*e^(-k*x)", "--save", saved), { 5, 0.4 }, 1e-8)
  local predicted = shell.succeed("predict", saved, shell.write("new.csv", "x\n10\n")):match "\n2,([^,]*)"
  t.close(tonumber(predicted), 5 * math.exp(-4), 1e-8)
  t.contains(select(2, fit(path, "--y", "y", "--model", "a*x + e")), "e in the formula is Euler's number")
end)

t.case("in a model that 0.1.0 saved, e is still the parameter that it fitted", function()
  local path = "tests/formats/formula-e-1.json"
  local stored = frm.json.decode(shell.read(path))
  local a, e = table.unpack(stored.methods.erm.coefficients)
  local output = shell.succeed("predict", path, shell.write("new.csv", "income\n1000\n"), "--method", "erm")
  t.close(tonumber(output:match "\n2,([^,]*)"), a * e ^ math.log(1000), 1e-10)
end)

t.case("a name that is a column is that column, unless --start lists it or it is the target", function()
  local path = table_of("t,c,y", function(i) return { i, i * i % 7, 2 * i + 3 * (i * i % 7) } end)
  local found, notes = fit(path, "--y", "y", "--x", "t", "--model", "a*t+b*c")
  t.close(found, { 2, 3 }, 1e-9)
  t.contains(notes, "c in the formula is the column")
  t.close(fit(path, "--y", "y", "--model", "a*t+b*c"), { 2, 3 }, 1e-9)
  t.close(fit(path, "--y", "y", "--x", "t", "--model", "a*x+b*c"), { 2, 3 }, 1e-9)
  t.equal(#fit(path, "--y", "y", "--model", "a*t+c", "--start", "a=1,c=0"), 2)
  local _, piped = shell.run(shell.read(path), shell.frmlab, "fit", "-", "--y", "y", "--model", "a*t+b*c", "--json")
  t.close(coefficients_in(piped), { 2, 3 }, 1e-9)

  path = table_of("e,pi,b", function(i) return { i, i % 3, 4 * i - i % 3 + 1 } end)
  t.close(fit(path, "--y", "b", "--model", "a*e + b + c*pi"), { 4, 1, -1 }, 1e-9)
  path = table_of("t,y", function(i) return { i, 5 * math.exp(-i / 2) } end)
  t.close(fit(path, "--y", "y", "--model", "a*exp(-x/t)"), { 5, 2 }, 1e-8) -- x is the only input there is
end)

t.finish()
