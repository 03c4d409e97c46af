-- Rows with weights. The references are statsmodels' WLS, SciPy's least_squares and lme4, with the weights 1 + row % 7.
local frm = require "frm"
local methods = require "frm.analysis.methods"
local shell = require "support.shell"
local t = require "support.test"

local LINE = { intercept = true }
local POWER = frm.formula("a * x ^ b", { inputs = { "x" }, start = { a = 1, b = 1 } })

local function with_weights(data, factor)
  local rows = frm.range(#data)
  data.weights = (1 + rows - (rows / 7):floor() * 7) * (factor or 1)
  return data
end

local function engel(factor)
  return with_weights(frm.data.csv(frm.data.path "engel.csv", { y = "foodexp", quiet = true }), factor)
end

local function ames(factor)
  local options = { y = "price", x = { "area" }, group = "neighbourhood", quiet = true }
  return with_weights(frm.data.csv(frm.data.path "ames.csv", options), factor)
end

t.case("a line agrees with statsmodels, in frmlab fit and in predict", function()
  local data, lines = engel(), { "x,y,w" }
  for i, row in ipairs(frm.concat({ data.x, data.y, data.weights:unsqueeze(2) }, 2):totable()) do
    lines[i + 1] = ("%.17g,%.17g,%g"):format(table.unpack(row))
  end
  local path, model = shell.write("rows.csv", table.concat(lines, "\n")), shell.folder() .. "/model.json"
  local output = shell.succeed("fit", path, "--y", "y", "--weights", "w", "--cv", "0", "--json", "--save", model)
  local fitted = frm.json.decode(output).methods
  local function pair(named) return { named["(intercept)"], named.x } end
  t.close(pair(fitted.erm.coefficients), { 152.901087766865, 0.472100777489 }, 1e-10, 0)
  t.close(pair(fitted.erm.standard_errors), { 81.352315267255, 0.092358586231 }, 1e-10, 0)
  t.close(pair(fitted.frm.coefficients), { 83.728026239211, 0.554043191804 }, 1e-10, 0)
  t.close(pair(fitted.frm.standard_errors), { 16.50357570684, 0.020880673503 }, 1e-10, 0)
  t.close(pair(fitted.adaptive.coefficients), { 61.074418655645, 0.574916753823 }, 1e-4, 0)
  local predicted, said = shell.succeed("predict", model, shell.write("new.csv", "x\n1000\n"), "--method", "guarded")
  local low, high = predicted:match "\n2,.-,(.-),(.-)\n"
  local wanted = frm.concat { frm.fit(frm.linear(1), data, { risk = "guarded" }):interval { 1000 } }
  t.close({ tonumber(low), tonumber(high) }, wanted:flatten(), 1e-5)
  t.contains(said, "weights", "3.99")
end)

t.case("a new row's interval follows its weight, and is for the mean weight without one", function()
  local erm, x = methods.all(LINE, engel(), {}).erm, frm.tensor { { 1000 } }
  local function ends(weights)
    return frm.concat { methods.interval(erm, methods.predict(LINE, erm, x, nil, weights), 0.9) }
  end
  t.close(ends(), { 438.061797429372, 811.941933082206 }, 1e-10)
  t.close(ends(frm.tensor { 2 }), { 361.19103660845, 888.812693903128 }, 1e-10)
end)

t.case("a formula agrees with SciPy, under ERM and FRM", function()
  local erm = frm.fit(POWER, engel())
  t.close({ erm.params.a, erm.params.b }, { 2.853662754119, 0.784137883475 }, 1e-6)
  t.close({ erm:standard_errors().a, erm:standard_errors().b }, { 2.213963873124, 0.112391922613 }, 1e-6)
  local functional = frm.fit(POWER, engel(), { risk = "frm" })
  assert(functional.converged)
  t.close({ functional.params.a, functional.params.b }, { 1.635147281392, 0.864462547122 }, 1e-6)
end)

t.case("random intercepts agree with lme4", function()
  local data = ames()
  local fit = frm.fit(frm.linear(1), data, { risk = "intercepts" })
  t.close({ fit.params.intercept:item(), fit.params.slopes:item() }, { 71660.4152550218, 77.1505349573 }, 1e-5)
  t.close(math.sqrt(fit.noise), 39966.083455, 1e-5)
  t.close(fit.between.offset, 1.466479074, 1e-3)
  t.close(fit:predict(data:take { 1, 2 }):flatten(), { 174187.7310, 115553.3244 }, 1e-5)
end)

t.case("in every method, only the ratios of the weights matter, and equal ones change nothing", function()
  local function outcome(form, data)
    local found = {}
    for name, fitted in pairs(methods.all(form, data, { standard_errors = true })) do
      local rows = data:take { 1, 2, 3 }
      local low, high = methods.interval(fitted, methods.predict(form, fitted, rows.x, rows.group, rows.weights), 0.9)
      found[name] = frm.concat { fitted.coefficients, (fitted.regression or fitted).standard_errors, low, high }
    end
    return found
  end
  local function few_sales(factor) return ames(factor):take(frm.range(300)) end
  for _, case in ipairs { { LINE, few_sales }, { { model = POWER }, few_sales }, { { model = POWER }, engel } } do
    local form, read = case[1], case[2]
    local equal, plain = read(), read()
    equal.weights = equal.weights * 0 + 3
    plain.weights = nil
    for _, pair in ipairs { { read(1e300), read() }, { equal, plain } } do
      local got = outcome(form, pair[1])
      for name, wanted in pairs(outcome(form, pair[2])) do t.close(got[name], wanted, 1e-3, 0) end
    end
  end
end)

t.case("intervals hold as many light rows as heavy ones", function()
  local rng, rows = frm.rng(1), 8000
  local x, weights = rng:uniform { rows, 1 }, rng:uniform({ rows }):lt(0.5) * 24 + 1
  local group = rng:integers({ rows }, 1, 40)
  local y = x:flatten() * 3 + rng:normal { rows } / weights:sqrt()
  local train, test = frm.dataset({ x = x, y = y, weights = weights, group = group:totable() }):split(0.5, rng)
  for _, risk in ipairs { "erm", "adaptive", "guarded", "grouped" } do
    local low, high = frm.fit(frm.linear(1), train, { risk = risk }):interval(test)
    local inside = (test.y:ge(low) * test.y:le(high)):flatten()
    for _, chosen in ipairs { test.weights:eq(1), test.weights:gt(1) } do
      t.between((inside:matmul(chosen) / chosen:sum()):item(), 0.87, 0.93)
    end
  end
end)

t.case("what cannot use weights refuses them", function()
  local data = engel()
  t.fails(function() frm.fit(frm.linear(1), data, { loss = "l1" }) end, "loss does not apply to a fit with weights")
  t.fails(function() frm.fit(frm.nn.mlp { 1, 64, 1 }, data) end, "a fit with weights needs")
  t.fails(function() frm.training(frm.linear(1), data) end, "weights")
  t.fails(function() frm.compare(frm.linear(1), data) end, "weights")
  local own = frm.risk { objective = function(residual) return residual:abs():mean() end }
  t.fails(function() frm.fit(frm.linear(1), data, { risk = own }) end, "cannot use the dataset's weights")
end)

t.finish()
