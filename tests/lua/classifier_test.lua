-- frmlab fit and predict, for a target that is a class. The expected values are those of statsmodels and scikit-learn.
local frm = require "frm"
local shell = require "support.shell"
local simulated = require "support.simulated_tables"
local t = require "support.test"

local SALES, LARGE = "scenes/data/sacramento.csv", "I(beds > 3) ~ sqft + baths"
local NEW_SALES = "sqft,baths\n1200,1\n2500,3\n"

local function fit(path, ...)
  return frm.json.decode((shell.succeed("fit", path, "--json", ...))).classifier
end

local function in_order(values, ...)
  local listed = { values["(intercept)"] }
  for _, name in ipairs { ... } do table.insert(listed, values[name]) end
  return listed
end

-- The columns of predict's output, by name.
local function predict(model, rows, ...)
  local next_line = shell.succeed("predict", model, shell.write("new.csv", rows), ...):gmatch "[^\n]+"
  local names, columns = {}, {}
  for name in next_line():gmatch "[^,]+" do
    table.insert(names, name)
    columns[name] = {}
  end
  for line in next_line do
    local next_cell = (line .. ","):gmatch "([^,]*),"
    for _, name in ipairs(names) do
      local cell = next_cell()
      table.insert(columns[name], tonumber(cell) or cell)
    end
  end
  return columns
end

t.case("two classes: ERM is Logit, and FRM is Probit on rows divided by the roots of their leverages", function()
  local methods = fit(SALES, LARGE, "--cv", "0").methods
  local function of(values) return in_order(values["1"], "sqft", "baths") end
  t.close(of(methods.erm.coefficients), { -6.556503788, 0.002210472989, 1.092216658 }, 1e-8, 0)
  t.close(of(methods.erm.standard_errors), { 0.4477348561, 0.0002374671994, 0.2221194181 }, 1e-6, 0)
  t.close(of(methods.erm.p_values), { 1.477580896e-48, 1.296011966e-20, 8.776853745e-07 }, 1e-4, 0)
  t.close(methods.erm.confidence_intervals["1"].baths, { 0.6568705983, 1.527562718 }, 1e-6)
  t.close(of(methods.frm.coefficients), { -3.783817722, 0.001251096791, 0.7312648463 }, 1e-8, 0)
  t.close(of(methods.frm.standard_errors), { 0.2139291756, 0.0001240367553, 0.119951606 }, 1e-6, 0)
end)

t.case("predict gives probabilities and their intervals, from a new model and from a stored one", function()
  local fresh = shell.folder() .. "/model.json"
  fit(SALES, LARGE, "--cv", "0", "--save", fresh)
  for _, model in ipairs { fresh, "tests/formats/classifier-4.json" } do
    local erm = predict(model, NEW_SALES, "--method", "erm")
    t.close(erm.prediction, { 0.05669414965, 0.9043333819 }, 1e-8)
    t.close({ erm.lower, erm.upper }, { { 0.03957382876, 0.8671861314 }, { 0.08059945552, 0.9319066025 } }, 1e-6)
    t.close(erm.likeliest, { 0, 1 }, 0)
    t.close(predict(model, NEW_SALES, "--method", "frm").p_1, { 0.07843013223, 0.9455458814 }, 1e-8)
  end
end)

t.case("three classes: ERM is MNLogit", function()
  local model = shell.folder() .. "/model.json"
  local erm = fit(SALES, "type ~ sqft + beds", "--cv", "0", "--save", model).methods.erm
  local residential = in_order(erm.coefficients.Residential, "sqft", "beds")
  t.close(residential, { -4.934361821, 0.0007498016751, 2.64953213 }, 1e-7, 0)
  t.close(erm.standard_errors.Residential.beds, 0.3801521092, 1e-6)
  local row = predict(model, "id,sqft,beds\n007 b,900,2\n", "--keep", "id")
  t.close({ row.p_Residential[1], row.p_Condo[1], row.p_Multi_Family[1] }, { 0.738094453, 0.2610071639, 0.0008983831 },
    1e-8)
  t.equal(row.likeliest[1] .. row.id[1], "Residential007 b")
end)

t.case("three classes: FRM has the logits that frm.fit finds", function()
  local rng = frm.rng(3)
  local x = rng:normal { 150, 2 }
  local y = (x:matmul { { 1, 0, -1 }, { 0, 1, 0 } } + rng:normal { 150, 3 }):argmax(2)
  local lines = { "a,b,class" }
  for i, row in ipairs(x:totable()) do lines[i + 1] = ("%.17g,%.17g,c%d"):format(row[1], row[2], y:totable()[i]) end
  local found = fit(shell.write("three.csv", table.concat(lines, "\n")), "--y", "class", "--cv", "0").methods.frm
  local general = frm.fit(frm.linear(2, 3), frm.dataset { x = x, y = y },
    { risk = "frm", loss = "cross_entropy", damping = 1e-9, quiet = true })
  local logits = general:predict({ { 1, 2 } }):totable()[1]
  for class = 2, 3 do
    local own = found.coefficients["c" .. class]
    t.close(own["(intercept)"] + own.a + 2 * own.b, logits[class] - logits[1], 1e-4)
  end
end)

t.case("whole weights stand for repeated rows, and errors respect groups", function()
  local counted = fit(SALES, "I(beds > 3) ~ sqft", "--weights", "price", "--cv", "0").methods.erm
  t.close(in_order(counted.coefficients["1"], "sqft"), { -4.894616654, 0.002518527191 }, 1e-8, 0)
  t.close(in_order(counted.standard_errors["1"], "sqft"), { 0.0006425926332, 3.435274026e-07 }, 1e-6, 0)
  local grouped = fit("scenes/data/ames.csv", "I(garage > 1) ~ area", "--group", "neighbourhood", "--cv", "4")
  t.close(in_order(grouped.methods.erm.standard_errors["1"], "area"), { 0.4130228692, 0.0004178042197 }, 1e-6, 0)
  t.equal(grouped.cross_validation.kind, "groups")
end)

t.case("held-out scores are scikit-learn's, leaving out one row at a time", function()
  local first_rows = shell.write("first.csv", shell.read(SALES):match(("[^\n]*\n"):rep(61)))
  local means = fit(first_rows, "I(beds > 3) ~ price", "--cv", "60").cross_validation.means.erm
  t.close({ means.log_loss, means.brier, means.accuracy }, { 0.4769793727, 0.1607429041, 0.7166666667 }, 1e-7)
end)

t.case("separated classes get a warning, and neither errors nor advice", function()
  local lines = { "x,sick" }
  for i = 1, 40 do lines[i + 1] = ("%d,%s"):format(i, i > 20 and "yes" or "no") end
  local path = shell.write("separated.csv", table.concat(lines, "\n"))
  local result = fit(path, "--y", "sick")
  assert(result.separated and not result.verdict.tested)
  assert(type(result.methods.erm.standard_errors.yes.x) ~= "number")
  t.contains(shell.succeed("fit", path, "--y", "sick"), "separation")
end)

t.case("the verdict seldom leaves logistic regression when that is the truth", function()
  t.between(simulated.false_class_verdicts(100, 2, 20, frm.rng(1)), 0, 0.1)
end)

t.case("a target of 0 and 1 keeps the line in its JSON, and --regression has only that", function()
  local both = frm.json.decode((shell.succeed("fit", SALES, LARGE, "--cv", "0", "--json")))
  local line = frm.json.decode((shell.succeed("fit", SALES, LARGE, "--cv", "0", "--json", "--regression")))
  t.equal(both.methods.erm.coefficients.sqft, line.methods.erm.coefficients.sqft)
  assert(both.classifier and not line.classifier)
end)

t.case("the figures are drawn, for two classes and for three", function()
  for terms, name in pairs { ["I(beds > 3) ~ sqft"] = "roc", ["type ~ sqft"] = "classes" } do
    local folder = shell.folder()
    t.contains(shell.succeed("fit", SALES, terms, "--cv", "3", "--repeats", "1", "--full", "--out", folder,
      "--format", "svg"), "Coefficients by FRM")
    t.contains(shell.read(("%s/fit-%s.svg"):format(folder, name)), "</svg>")
  end
end)

t.case("what a classifier cannot do is refused with the cause", function()
  local function refused(expected, ...)
    local status, _, errors = shell.call(...)
    assert(status ~= 0)
    t.contains(errors, expected)
  end
  refused("is 'a' in every usable row", "fit", shell.write("one.csv", "x,y\n1,a\n2,a\n3,a\n4,a\n"), "--y", "y")
  refused("takes up to 20", "fit", "scenes/data/ames.csv", "neighbourhood ~ area")
  refused("leave out --network", "fit", SALES, "--y", "type", "--network", "4")
  local stored, rows = shell.read "tests/formats/classifier-4.json", shell.write("new.csv", NEW_SALES)
  refused("spread_root", "predict", shell.write("bad.json", (stored:gsub('"spread_root"', '"other"'))), rows)
end)

t.finish()
