-- Grouped FRM from Lua. The reference values come from a NumPy program that searches the restricted likelihood by
-- Nelder-Mead, from statsmodels' MixedLM, and from refitting by least squares without each neighbourhood.
local frm = require "frm"
local t = require "support.test"

local SALES = frm.data.csv(frm.data.path "ames.csv", { x = { "area", "built" }, y = "price", group = "neighbourhood" })

local function coefficients(params)
  return frm.concat { params.intercept, params.slopes:flatten() }
end

t.case("the Ames sales agree with the reference to a thousandth of the noise", function()
  local fit = frm.fit(frm.linear(2), SALES, { risk = "grouped" })
  local predicted = fit:predict(SALES:take { 1, 2, 3 }):flatten()
  local departures = predicted - { 165021.85177507583, 124371.90612350444, 145599.247791753 }
  t.between(departures:abs():max():item(), 0, 1e-3 * math.sqrt(fit.noise))
  t.close(coefficients(fit.params), { -2899789.845742415, 75.57962405468363, 1493.5673233914943 }, 1e-3)
  t.close(fit.noise, 1172036584.363385, 1e-4)
  t.close({ fit.between.offset, fit.between["function"], fit.between.level }, { 0, 2.423765281680532, 0 }, 1e-2)
  t.contains(fit, "2,930 rows in 28 groups")
end)

t.case("random intercepts agree with statsmodels", function()
  local fit = frm.fit(frm.linear(2), SALES, { risk = "intercepts" })
  t.close(coefficients(fit.params), { -1453117.467772048, 77.30112005626336, 771.7332920761171 }, 1e-4)
  t.close(fit.between.offset, 0.83908463, 1e-3)
  t.close(fit:of_group("Edwards").params.slopes, fit.params.slopes)
end)

t.case("in a balanced layout, the variances are those of the analysis of variance", function()
  local y = frm.tensor { { 1, 3, 2 }, { 7, 9, 11 }, { 4, 4, 7 }, { 12, 10, 14 } }
  local within = (y - y:mean(2):unsqueeze(2)):square():sum():item() / 8
  local between = (y:mean(2) - y:mean()):square():sum():item() / 3 - within / 3
  local data = frm.dataset { x = frm.zeros { 12 }, y = y:flatten(), group = (frm.range(12) / 3):ceil() }
  local constant = frm.model { params = { mean = 0 }, forward = function(p, x) return 0 * x + p.mean end }
  local fit = frm.fit(constant, data, { risk = "intercepts" })
  t.close({ fit.noise, fit.noise * fit.between.offset }, { within, between }, 1e-3)
  local kept = between / (between + within / 3)
  t.close(fit:predict({ 0 }, 2):item(), 7 + kept * (9 - 7), 1e-4)
  t.close(fit:predict({ 0 }, "elsewhere"):item(), 7, 1e-9)
end)

t.case("least squares gets the standard errors of leaving out each group", function()
  local errors = frm.fit(frm.linear(2), SALES):standard_errors()
  t.close(coefficients(errors), { 315375.33169933176, 13.520568112746084, 156.35898606389227 }, 1e-6)
  local own_risk = frm.risk { objective = function(residual) return residual:square():mean() end }
  local sandwich = frm.fit(frm.linear(2), SALES, { risk = own_risk }):standard_errors()
  t.between(sandwich.slopes[1]:item() / errors.slopes[1]:item(), 0.75, 1)
end)

t.case("a group's own model gives its predictions, and a dataset's groups are matched by name", function()
  local fit = frm.fit(frm.linear(2), SALES, { risk = "grouped" })
  local own, offset = fit:of_group "Old_Town"
  local other = frm.dataset { x = { { 1500, 1920 }, { 1500, 1920 } }, y = { 0, 0 }, group = { "Mars", "Old_Town" } }
  t.equal(offset, 0)
  t.close(fit:predict(other), frm.concat { fit.model(other.x:take { 1 }), own(other.x:take { 2 }) })
  t.fails(function() fit:of_group "OldTown" end, "Old_Town")
end)

t.case("on the Ames areas, grouped FRM beats least squares and intercepts", function()
  local data = frm.data.csv(frm.data.path "ames.csv", { x = "area", y = "price", group = "neighbourhood" })
  local each = frm.compare(frm.linear(1), data, { seeds = 20, quiet = true }).each
  local function share_of(risk) return (frm.mean(each.grouped) / frm.mean(each[risk])):item() end
  t.between(share_of "erm", 0.4, 0.48)
  t.between(share_of "intercepts", 0.8, 0.88)
end)

-- `curve(own, x)` gives each row's value under its group's two parameters.
local function simulate(rng, groups, rows_each, curve)
  local own = rng:normal { groups, 2 }
  local group = (frm.range(groups * rows_each) / rows_each):ceil()
  return function(names)
    local x = rng:uniform({ #group }, 0, 4)
    local y = curve(own:take(group):transpose(), x) + rng:normal({ #group }, 0, 0.3)
    return frm.dataset { x = x, y = y, group = group + (names or 0) }
  end
end

local function line(own, x) return 1 + own[1] + (2 + own[2] / 2) * x end
local function growth(own, x) return (8 + own[1]) * (1 - frm.exp(-(1 + own[2] / 6) * x)) end

local function share_inside(fit, data)
  local lower, upper = fit:interval(data)
  return (data.y:ge(lower) * data.y:le(upper)):mean():item()
end

local function coverage(model, curve, groups, draws)
  local fitter = frm.fitter(model, { risk = "grouped", quiet = true })
  local known, new, fits = 0, 0, {}
  for draw = 1, draws do
    local rng = frm.rng(draw)
    local sample = simulate(rng, groups, 8, curve)
    fits[draw] = fitter(sample())
    known = known + share_inside(fits[draw], sample()) / draws
    new = new + share_inside(fits[draw], simulate(rng, 100, 2, curve)(1000)) / draws
  end
  return known, new, fits
end

for _, groups in ipairs { 6, 40 } do
  t.case(("with %d groups, 90%% intervals cover new rows, new groups and the slope"):format(groups), function()
    local known, new, fits = coverage(frm.linear(1), line, groups, 100)
    t.between(known, 0.87, 0.93)
    t.between(new, 0.87, 0.93)
    local reach = require("frm.tensor.student").reach(0.9, groups - 1)
    local holds = frm.lists.map(fits, function(fit)
      return (fit.params.slopes - 2):abs():le(fit:standard_errors().slopes * reach):item()
    end)
    t.between(frm.mean(holds):item(), 0.82, 0.97)
  end)
end

t.case("growth curves recover their parameters, and their intervals cover", function()
  local model = frm.formula("a * (1 - exp(-b * x))", { start = { a = 5, b = 2 } })
  local known, new, fits = coverage(model, growth, 30, 12)
  t.between(known, 0.87, 0.93)
  t.between(new, 0.86, 0.94)
  for _, fit in ipairs(fits) do t.equal(fit.converged, true) end
  t.close(frm.mean(frm.lists.map(fits, function(fit) return fit.params.a:item() end)), 8, 0.03)
  t.close(frm.mean(frm.lists.map(fits, function(fit) return fit.params.b:item() end)), 1, 0.05)
  t.close(frm.mean(frm.lists.map(fits, function(fit) return fit.noise end)), 0.09, 0.15, 0)
end)

t.case("the units of the columns and of the target change nothing", function()
  local plain = frm.fit(frm.linear(2), SALES, { risk = "grouped" }):predict(SALES)
  local scaled = frm.dataset { x = SALES.x * { 1e-6, 1e5 }, y = SALES.y * 1e-30, group = SALES.group }
  t.close(frm.fit(frm.linear(2), scaled, { risk = "grouped" }):predict(scaled) * 1e30, plain, 1e-5)
end)

t.case("groups without any noise, and groups that do not differ, are fitted", function()
  local group = (frm.range(40) / 8):ceil()
  local x = frm.range(40):sin()
  local exact = frm.dataset { x = x, y = group * x + group:square(), group = group }
  local fit = frm.fit(frm.linear(1), exact, { risk = "grouped", quiet = true })
  t.close(fit:predict(exact), exact.y, 1e-4)
  t.contains(fit, "almost exactly")
  local alike = frm.dataset { x = x, y = 2 * x + 1, group = group }
  t.close(frm.fit(frm.linear(1), alike, { risk = "grouped", quiet = true }):predict(alike), alike.y, 1e-9)
end)

t.case("what cannot be fitted by groups is refused with the reason", function()
  local function fit(group, options)
    local data = frm.dataset { x = { 1, 2, 3, 4, 5, 6 }, y = { 2, 5, 5, 9, 9, 14 }, group = group }
    return function() frm.fit(frm.linear(1), data, frm.lists.merge({ risk = "grouped" }, options or {})) end
  end
  t.fails(fit(nil), "needs to know each row's group")
  t.fails(fit "all", "every row in one group")
  t.fails(fit { 1, 2, 3, 4, 5, 6 }, "a group of its own")
  t.fails(fit({ 1, 1, 1, 2, 2, 2 }, { rate = 0.1 }), "rate does not apply")
  t.fails(function() fit { 1, 2 }() end, "name 2 rows, but there are 6")
  t.fails(function() frm.training(frm.linear(2), SALES, { risk = "grouped" }) end, "not trained step by step")
end)

t.finish()
