-- Formulas, and the scene that takes them.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

t.case("formulas follow the usual precedence", function()
  for source, expected in pairs {
    ["1 + 2 * x"] = 7, ["-x^2"] = -9, ["2^-1^2"] = 0.5, ["2 ** x ** 2"] = 512, ["12 / x / 2"] = 2, ["1 - x - 1"] = -3,
    ["2 * -x + 1"] = -5, ["max(x, 1e1) + .5"] = 10.5, ["cos(pi * x)"] = -1, ["a * (x + 2.)"] = 5, ["2.5E-1"] = 0.25,
  } do
    t.close(frm.formula(source) { 3 }, { { expected } })
  end
  t.close(frm.formula("[floor area] * k + n", { inputs = { "n", "floor area" }, start = { k = 2 } }) { { 1, 5 } },
    { { 11 } })
end)

t.case("a formula is only arithmetic, and its faults are located", function()
  t.fails(function() frm.formula "os.execute(x)" end, "unknown function 'os.execute'")
  t.fails(function() frm.formula "a * exq(x)" end, "at character 5", "did you mean 'exp'")
  t.fails(function() frm.formula "2 x" end, "expected an operator at character 3")
  t.fails(function() frm.formula "(x + " end, "character 6")
  t.fails(function() frm.formula("a * x + b", { start = { a = 1 } }) end, "'b'", "missing")
  t.fails(function() frm.formula("a * x", { start = { a = 1, c = 2 } }) end, "unknown parameter 'c'")
end)

local function run(...)
  return frm.json.decode((shell.succeed("run", "curve", "seeds=20", "--json", ...))).results
end

t.case("without noise in the parameters, both methods recover a formula's own", function()
  local results = run("model=a * x ^ b", "start=a=2,b=0.5", "parameter_noise=0", "output_noise=0.001", "--steps", "20")
  for _, risk in ipairs { "erm", "frm" } do
    t.close({ results[risk].params.a, results[risk].params.b }, { 2, 0.5 }, 2e-3)
  end
end)

t.case("a scripted model on a table gives what frm.fit gives", function()
  local script = shell.write("power.lua", 'return frm.formula("a * x ^ b", { start = { a = 1, b = 0.9 } })')
  local results = run("model=" .. script, "file=scenes/data/engel.csv", "x=income", "y=foodexp", "--steps", "30")
  local train = frm.data.csv("scenes/data/engel.csv", { y = "foodexp" }):split(0.8, frm.rng(1):child "test")
  t.close(results.erm.params.b, frm.fit(frm.formula "a * x ^ b", train).params.b, 1e-8)
end)

t.case("the scene runs to its end and exports every pane", function()
  local folder = shell.folder()
  local results = run("points=20", "--out", folder, "--format", "svg")
  t.equal(results.comparison.draws, 20)
  t.contains(shell.succeed("list", "curve"), "seeds=200 ")
  t.contains(shell.read(folder .. "/curve.svg"), "Parameter space", "Taylor step", "exact (Eq. 7)", "FRM wins")
end)

t.case("frm.explore draws classifiers, residual models and large networks", function()
  for expected, request in pairs {
    ["decision boundaries"] = 'model = frm.linear(2), y = x:column(1):gt(0.3), loss = "cross_entropy"',
    [">residual<"] =
      "model = frm.linear(1), y = x:column(2), residual = function(f, s, r) return r - f(s:column(1)) end",
    ["1.bias[2]"] = "model = frm.nn.mlp { 2, 70, 70, 1 }, y = x:column(2)",
  } do
    local folder = shell.folder()
    shell.succeed("run", shell.write("own.lua", ([[
      local frm = require "frm"
      local x = frm.rng(1):normal { 12, 2 }
      local request = { steps = 5, %s }
      request.data, request.y = frm.dataset { x = x, y = request.y }, nil
      frm.explore(request)
    ]]):format(request)), "--out", folder, "--format", "svg")
    t.contains(shell.read(folder .. "/explore.svg"), expected)
  end
end)

t.finish()
