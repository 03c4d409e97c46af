-- Regression on many categories, against Householder QR on their indicators.
local coded = require "frm.data.coded"
local core = require "frm.core"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local function indicators(x, levels)
  return frm.concat(frm.lists.map(levels, function(count, j)
    if count == 0 then return x:column(j) end
    return x:column(j):eq(frm.range(count):slice(1, 1, count - 1))
  end), 2)
end

-- Reflecting the rows leaves a regression as it is, but no zeros by which to know the indicators.
local function reflected(columns)
  local normal = frm.rng(1):normal { #columns, 1 }
  normal = normal / normal:norm()
  return columns - normal:matmul(normal:transpose():matmul(columns)) * 2
end

-- From the definitions, on the dense design.
local function reference(x, y, spreads)
  local weights = spreads:gt(0):where(1 / spreads:sqrt(), 0):unsqueeze(2)
  local design = frm.concat({ frm.ones { #x, 1 }, x }, 2)
  assert(not core.has_indicators(reflected(design * weights)))
  local dense = core.regress(reflected(design * weights), reflected(y * weights), {})
  local covariance = dense.root:matmul(dense.root:transpose())
  dense.covariance = covariance
  dense.reach = (design:matmul(covariance) * design):sum(2)
  local residuals = y:flatten() - design:matmul(dense.coefficients)
  local deviation = dense.residual_length / math.sqrt(spreads:gt(0):sum():item() - dense.rank)
  local is_exact = (spreads - dense.reach):lt(1e-8 * spreads)
  local pulls = spreads:gt(0):where(is_exact:where(deviation / spreads:sqrt(), residuals / (spreads - dense.reach)), 0)
  dense.standard_errors = (design:matmul(covariance) * pulls:unsqueeze(2)):norm(1)
  dense.lengths = ((design - (design * weights:square()):sum(1) / weights:square():sum()) * weights):norm(1)
  dense.deviance = 2 * (spreads:gt(0):sum():item() - dense.rank) * math.log(dense.residual_length)
    + spreads:gt(0):where(spreads, 1):log():sum():item()
    - 2 * dense.kept:where(dense.root:diagonal():abs(), 1):log():sum():item()
  return dense
end

local function require_same(got, wanted, tolerance)
  t.close(got.kept, wanted.kept, 0)
  for _, name in ipairs { "coefficients", "reach", "lengths", "residual_length", "target_length", "deviance" } do
    t.close(got[name], wanted[name], tolerance)
  end
  t.close(got.kept:where(got.standard_errors, 0), wanted.standard_errors, tolerance)
  local own = got.own_root and frm.eye(#got.root) * got.own_root:square() or 0
  local scales = wanted.covariance:diagonal():sqrt() + wanted.kept:eq(0)
  local units = scales * scales:unsqueeze(2)
  t.close((got.root:matmul(got.root:transpose()) + own) / units, wanted.covariance / units, tolerance)
end

local ROWS = 150

local function draw_levels(rng, count, rows)
  return (rng:uniform { rows or ROWS, 1 }:square() * count):floor() -- the last are rare, or absent
end

-- Each gives columns, and their levels.
local TABLES = {
  { "one factor", function(rng) return { draw_levels(rng, 40) }, { 40 } end },
  { "a factor between numbers", function(rng)
    return { rng:normal { ROWS, 1 }, draw_levels(rng, 30), rng:normal({ ROWS, 1 }, 2000, 5) }, { 0, 30, 0 }
  end },
  { "three factors, the largest last", function(rng)
    return { draw_levels(rng, 4), draw_levels(rng, 15), rng:normal { ROWS, 1 }, draw_levels(rng, 30) }, { 4, 15, 0, 30 }
  end },
  { "no row at the baseline", function(rng)
    return { draw_levels(rng, 20) + 1, draw_levels(rng, 5) + 1 }, { 21, 6 }
  end },
  { "towns in regions, either way round", function(rng)
    local towns = draw_levels(rng, 30)
    return { (towns / 7):floor(), towns, (towns / 4):floor() }, { 5, 30, 8 }
  end },
  { "the same factor twice", function(rng)
    local towns = draw_levels(rng, 20)
    return { towns, 19 - towns }, { 20, 20 }
  end },
  { "numbers that the categories explain", function(rng)
    local towns, size = draw_levels(rng, 25), rng:normal { ROWS, 1 }
    return { towns:sin(), size, towns, towns:cos() * 1e4 + size, size * 0, size * 0 + 3 }, { 0, 0, 25, 0, 0, 0 }
  end },
  { "a factor of one level", function(rng) return { frm.zeros { ROWS, 1 }, draw_levels(rng, 20) }, { 1, 20 } end },
}

for _, entry in ipairs(TABLES) do
  t.case("coded rows and their indicators give QR's results: " .. entry[1], function()
    for seed = 1, 4 do
      local rng = frm.rng(seed)
      local columns, levels = entry[2](rng)
      local x, y = frm.concat(columns, 2), rng:normal { ROWS, 1 }
      local spreads = seed == 1 and frm.ones { ROWS } or rng:normal { ROWS }:exp() * rng:bernoulli({ ROWS }, 0.9)
      local encoded = indicators(x, levels)
      local wanted = reference(encoded, y, spreads)
      local options = { intercept = true, spreads = spreads, reach = true, standard_errors = true }
      local got = core.regress(x, y, frm.lists.merge(options, { levels = levels }))
      require_same(got, wanted, 1e-8)
      assert(core.has_indicators(encoded))
      require_same(core.regress(encoded, y, options), wanted, 1e-8)
      for column, relation in pairs(got.relations) do
        t.close(relation:slice(1, column), frm.tensor { -1 }:pad(1, 0, #relation - column), 1e-12)
        t.close((encoded:matmul(relation:slice(1, 2)) + relation[1]) * spreads:gt(0), frm.zeros { ROWS }, 1e-7)
      end

      local part, scales = core.slope_part(encoded)
      local coded_part, coded_scales = coded.slope_part(x, levels)
      t.close(coded_part, part)
      t.close(coded_scales, scales)
      local low, high = coded.range(x:slice(1, 1, 3), levels)
      t.close(low, encoded:slice(1, 1, 3):min(1), 0)
      t.close(high, encoded:slice(1, 1, 3):max(1), 0)
      t.close(coded.is_outside(x, levels, low, high), (encoded:lt(low) + encoded:gt(high)):sum(2):gt(0), 0)
    end
  end)
end

t.case("frm.lstsq solves indicators that are weighted, unequal or badly scaled as QR does", function()
  local rng = frm.rng(5)
  local design = indicators(frm.concat({ draw_levels(rng, 30), draw_levels(rng, 20) }, 2), { 30, 20 })
  local y = rng:normal { ROWS, 1 }
  local variants = {
    { design * rng:normal { ROWS, 1 }:exp():sqrt(), is_sparse = true },
    { design * (rng:normal { ROWS, 1 } * 3):exp(), is_sparse = false },
    { design * rng:normal(design:shape()), is_sparse = false },
    { design * 1e170, is_sparse = false },
  }
  for _, variant in ipairs(variants) do
    local x = variant[1]
    t.equal(core.has_indicators(x), variant.is_sparse)
    t.close(x:matmul((frm.lstsq(x, y))), x:matmul((frm.lstsq(reflected(x), reflected(y)))), 1e-7)
  end
  local groups = design:slice(2, 1, 29)
  local means = (groups * y):sum(1) / groups:sum(1):maximum(1)
  t.close((frm.lstsq(groups, y)), means, 1e-12)
  t.close(core.regress(groups, y, { standard_errors = true }).coefficients, means, 1e-12)
  t.fails(function() frm.lstsq(design, y / 0) end, "NaN or infinite")
  t.fails(function() frm.lstsq(design:where(0 / 0, 0), y) end, "NaN or infinite")
  t.fails(function() core.regress(frm.full({ 3, 1 }, 5), frm.ones { 3 }, { levels = { 5 } }) end, "5 is not the number")
end)

local function write_towns(rows, count)
  local rng = frm.rng(2)
  local size, town = rng:uniform { rows, 1 } * 3, (frm.range(rows):unsqueeze(2) * 0.618):floor()
  town = town - (town / count):floor() * count
  local y = size + town:sin() + rng:normal { rows, 1 } * (size + 0.3)
  local lines = { "size,town,region,kind,y" }
  for i, row in ipairs(frm.concat({ size, town, (town / 8):floor(), draw_levels(rng, 14, rows), y }, 2):totable()) do
    lines[i + 1] = ("%.6g,%d,%d,%d,%.6g"):format(table.unpack(row))
  end
  return shell.write("towns.csv", table.concat(lines, "\n") .. "\n")
end

local function numbers_in(value, found)
  if type(value) == "number" then table.insert(found, value) end
  if type(value) ~= "table" then return found end
  for _, key in ipairs(require("frm.base.check").sorted_keys(value)) do numbers_in(value[key], found) end
  return found
end

local function predictions(...)
  local values = {}
  for cell in shell.succeed("predict", ...):gmatch "[-%d][^,\n]*" do table.insert(values, tonumber(cell)) end
  return values
end

for version, count in ipairs { 24, 110 } do
  t.case(("frmlab fit and predict on %d categories agree with the dense analysis"):format(count), function()
    local path, model = write_towns(520, count), shell.folder() .. "/model.json"
    local categories = { "town", "region", "kind" }
    local output = shell.succeed("fit", path, "--y", "y", "--categories", table.concat(categories, ","), "--cv", "3",
      "--repeats", "1", "--json", "--save", model)
    local got = frm.json.decode(output)

    -- Rescaled indicators give the same fit, but go through QR.
    local data = frm.data.csv(path, { y = "y", categories = categories, quiet = true })
    data.x = data.x * (1 + frm.range(#data.x_names) / 64)
    assert(not core.has_indicators(data.x))
    local form = { intercept = true, labels = { "(intercept)", table.unpack(data.x_names) } }
    local analysis = require "frm.analysis" (form, data, { folds = 3, repeats = 1 })
    local wanted = frm.json.decode(require("frm.analysis.report").json(analysis))
    t.equal(got.verdict.text, wanted.verdict.text)
    t.equal(table.concat(got.notes, "\n"), table.concat(wanted.notes, "\n"))
    t.close(numbers_in(got.cross_validation, {}), numbers_in(wanted.cross_validation, {}), 1e-8)

    t.equal(frm.json.decode(shell.read(model)).version, version)
    local methods = require "frm.analysis.methods"
    local calibrations = require "frm.analysis.intervals" (analysis)
    for risk, method in pairs(got.methods) do
      for j, label in ipairs(form.labels) do
        for _, field in ipairs { "coefficients", "standard_errors" } do
          local value = wanted.methods[risk][field][label]
          t.equal(type(method[field][label]), type(value))
          if type(value) == "number" then t.close(method[field][label], value * (1 + (j - 1) / 64), 1e-8) end
        end
      end
      local predicted = methods.predict(form, analysis.estimates[risk], data.x)
      local calibrated = require("frm.base.check").merge(analysis.estimates[risk], calibrations[risk])
      local rows = frm.stack({ data.lines, predicted.value, methods.interval(calibrated, predicted, 0.9) }, 2)
      t.close(predictions(model, path, "--method", risk), rows:flatten(), 1e-8)
    end
  end)
end

t.case("frm.fit on a table's indicators agrees with the dense fit, under each risk", function()
  local data = frm.data.csv(write_towns(400, 24), { y = "y", categories = { "town", "region", "kind" }, quiet = true })
  local rescaled = frm.dataset { x = data.x * (1 + frm.range(#data.x_names) / 64), y = data.y }
  assert(core.has_indicators(data.x) and not core.has_indicators(rescaled.x))
  for _, risk in ipairs { "erm", "frm", "adaptive" } do
    local fit = frm.fitter(frm.linear(#data.x_names), { risk = risk, quiet = true })
    local got, wanted = fit(data), fit(rescaled)
    t.equal(got.rank, wanted.rank)
    t.equal(table.concat(got.notes, "\n"), table.concat(wanted.notes, "\n"))
    t.close(got.value, wanted.value, 1e-9)
    t.close(got:standard_errors().intercept, wanted:standard_errors().intercept, 1e-9)
    t.close(frm.stack { got:interval(data.x) }, frm.stack { wanted:interval(rescaled.x) }, 1e-8)
  end
end)

t.case("predict notes new categories, and rows that break a relation among them", function()
  local path, model = write_towns(520, 110), shell.folder() .. "/model.json"
  shell.succeed("fit", path, "--y", "y", "--categories", "town,region", "--cv", "0", "--save", model, "--out",
    shell.folder() .. "/figures", "--format", "svg")
  local rows = "size,town,region,kind\n1,9,1,0\n1,9,2,0\n1,200,1,0\n7,9,1,0\n"
  local output, notes = shell.succeed("predict", model, shell.write("new.csv", rows))
  t.contains(output, "\n4,,,\n")
  t.contains(notes, "1 row beyond the range of the fitted rows, the first at line 5",
    "1 row in which a dropped column departs from the others, the first at line 3")
end)

t.case("a thousand categories are fitted, saved and applied in a fifth of the memory of their indicators", function()
  local rows, count = 20000, 1000
  local path, model = write_towns(rows, count), shell.folder() .. "/model.json"
  local limit = ("--max-memory=%dM"):format(rows * count * 8 // 5 // 2 ^ 20)
  shell.succeed("fit", path, "--y", "y", "--x", "size,town", "--categories", "town", "--save", model, limit)
  t.between(#shell.read(model), 1, 1000 * count)
  t.equal(#predictions(model, path, limit), 4 * rows)
end)

-- The sample was fitted to y = 2 size + town + e, with e = 1 and -1 at each of two sizes in each of 102 towns.
t.case("a model in format 2 opens, and a damaged one is refused", function()
  local path, rows = "tests/formats/linear-2.json", shell.write("new.csv", "size,town\n0.5,7\n")
  local variance = 408 / (408 - 103) * (1 + 1 / 4)
  local reach = require("frm.tensor.student").reach(0.9, 408 - 103) * math.sqrt(variance)
  t.close(predictions(path, rows, "--method", "erm"), { 2, 8, 8 - reach, 8 + reach }, 1e-10)
  local damaged = shell.write("model.json", (shell.read(path):gsub('"own_root"', '"own"')))
  t.contains(select(3, shell.call("predict", damaged, rows)), "is damaged: own_root must be numbers of shape [103]")
end)

t.finish()
