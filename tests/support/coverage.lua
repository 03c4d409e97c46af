-- Simulations of how often 90% intervals hold a new row, for a test and for a longer measurement.
local analyze = require "frm.analysis"
local check = require "frm.base.check"
local frm = require "frm"
local methods = require "frm.analysis.methods"
local saved = require "frm.analysis.saved"

local coverage = {}

local NEW_ROWS = 400

local function normal(rng, x) return rng:normal { #x, 1 } end
local function growing(rng, x) return rng:normal { #x, 1 } * (0.1 + x:slice(2, 1, 1)) end
local function unequal(rng, x) return rng:normal { #x, 2 } * frm.tensor { 0.1, 10 } end
local function outlying(rng, x) return normal(rng, x) * (1 + 30 * rng:uniform({ #x, 1 }):lt(0.04)) end
local function skewed(rng, x) return normal(rng, x):exp() end

local function plane(x) return 1 + 2 * x:sum(2, true) end
local function ray(x) return 2 * x end
local function decay(x) return 10 * frm.exp(-x) end
local function wave(x) return 2 * frm.sin(2 * x:sum(2, true)) end
local function root(x) return (40 * x):sqrt() end

local function doses(rng, shape) return (rng:uniform(shape) * 5):floor() end
local function long_tailed(rng, shape) return rng:normal(shape):exp() end

local line = frm.linear(1)
local formula = frm.formula("a * exp(-k * x)", { start = { a = 5, k = 0.5 } })
local root_formula = frm.formula("sqrt(k * x)", { start = { k = 30 } })
local tiny_network = frm.nn.mlp { 1, 3, 1, seed = 1, activation = "tanh" }
local small_network = frm.nn.mlp { 1, 6, 1, seed = 1, activation = "tanh" }
local network = frm.nn.mlp { 3, 24, 1, seed = 1 }
local shared_slope = frm.model {
  params = { slope = 0, offsets = { 0, 0 } },
  forward = function(p, x) return p.slope * x + p.offsets end,
}
local bent_plane = frm.model {
  params = { slopes = frm.zeros { 12, 1 }, offset = 3 },
  forward = function(p, x) return frm.exp(x:matmul(p.slopes) + p.offset) end,
}
local cauchy = frm.risk { objective = function(residual) return frm.log1p(residual ^ 2):mean() end }
local sign_steps = frm.optimizer { step = function(param, gradient, _, rate) return param - rate * gradient:sign() end }
local function ridge(p) return 0.3 * (p.slopes ^ 2):sum() end
local function lasso(p) return 0.3 * p.slopes:abs():sum() end

local function case(name, draws, ...) return check.merge({ name = name, draws = draws }, ...) end
local function by(options) return { options = options } end

local CURVE = { model = formula, truth = decay }
local DOSES = { model = root_formula, truth = root, draw = doses, rows = 40 }
local TWO_OUTPUTS = { model = frm.nn.mlp { 1, 2 }, noise = unequal, rows = 30 }
local NETWORK = { model = network, truth = wave, inputs = 3, rows = 80, options = { steps = 150, rate = 0.05 } }
local WIDE = { model = frm.linear(60), inputs = 60, rows = 40 }
local QUICK = { quick = true }

-- By default a line on 15 rows of one input, with normal noise. `saved` names a method of `frmlab fit --save`.
coverage.CASES = {
  case("line, QR", 100),
  case("line, Newton", 100, by { optimizer = "newton" }),
  case("line, Adam", 100, by { steps = 200, rate = 0.1 }),
  case("line, Adam stopped far short", 100, QUICK, by { optimizer = "adam", steps = 20 }),
  case("line in f32, Adam", 30, QUICK, { model = frm.nn.mlp { 1, 1, dtype = "f32" }, rows = 40 },
    by { steps = 100, rate = 0.1 }),
  case("line, SGD in batches", 100, by { optimizer = "sgd", steps = 100, rate = 0.05, batch = 4 }),
  case("line, a user's optimizer", 100, by { optimizer = sign_steps, steps = 50, rate = 0.03 }),
  case("line, FRM", 100, by { risk = "frm" }),
  case("line, FRM by Adam", 60, { rows = 30 }, by { risk = "frm", steps = 100, rate = 0.1 }),
  case("line, FRM, long-tailed inputs", 60, { rows = 100, draw = long_tailed }, by { risk = "frm" }),
  case("line, adaptive", 100, by { risk = "adaptive" }),
  case("line, adaptive, growing noise", 40, { rows = 60, noise = growing }, by { risk = "adaptive" }),
  case("line, adaptive by Adam, growing noise", 25, { rows = 100, noise = growing },
    by { risk = "adaptive", steps = 100, rate = 0.1, refresh = 50 }),
  case("line, ERM, growing noise", 60, { rows = 60, noise = growing }),
  case("line, ERM, skewed noise", 60, { rows = 300, noise = skewed }),
  case("line, ERM, outliers", 30, QUICK, { rows = 200, noise = outlying }),
  case("line, ERM, outliers, 30 rows", 100, { rows = 30, noise = outlying }),
  case("line, L1, outliers", 15, { rows = 150, noise = outlying }, by { loss = "l1" }),
  case("line, a user's risk, outliers", 20, { rows = 60, noise = outlying }, by { risk = cauchy }),
  case("line, weight decay", 25, { rows = 40 }, by { steps = 50, rate = 0.1, weight_decay = 0.5 }),
  case("line, slope frozen at a wrong value", 100, QUICK, by { freeze = "slopes" }),
  case("line, slope held by a bound", 100, by { bounds = { slopes = { 0, 1 } } }),
  case("line, ridge penalty", 100, by { penalty = ridge }),
  case("30 inputs, ridge penalty", 20, { rows = 40, inputs = 30, model = frm.linear(30) }, by { penalty = ridge }),
  case("5 inputs, lasso", 15, { rows = 40, inputs = 5, model = frm.linear(5) }, by { penalty = lasso }),
  case("30 inputs, FRM", 60, QUICK, { rows = 40, inputs = 30, model = frm.linear(30) }, by { risk = "frm" }),
  case("60 inputs on 40 rows, QR", 20, WIDE),
  case("60 inputs on 40 rows, Adam", 20, WIDE, by { steps = 100, rate = 0.1 }),
  case("two outputs, ERM", 60, QUICK, TWO_OUTPUTS),
  case("two outputs, FRM", 40, TWO_OUTPUTS, by { risk = "frm" }),
  case("two outputs, Adam", 40, TWO_OUTPUTS, by { steps = 200, rate = 0.1 }),
  case("two outputs that share a slope", 60, TWO_OUTPUTS, { model = shared_slope }),
  case("formula, Levenberg-Marquardt", 100, CURVE),
  case("formula, FRM", 60, CURVE, { rows = 30 }, by { risk = "frm" }),
  case("formula, FRM, spreads far from the noise", 100, QUICK, { rows = 60, model = frm.formula "a * x", truth = ray },
    by { risk = "frm" }),
  case("formula, Newton", 40, CURVE, by { optimizer = "newton" }),
  case("formula, adaptive, growing noise", 20, CURVE, { rows = 60, noise = growing }, by { risk = "adaptive" }),
  case("formula, Adam", 40, CURVE, by { steps = 200, rate = 0.2 }),
  case("formula, Adam stopped short", 25, CURVE, { rows = 40 }, by { optimizer = "adam", steps = 20 }),
  case("formula, FRM, a fifth of the rows without spread", 40, QUICK, DOSES, by { risk = "frm" }),
  case("10 weights, Levenberg-Marquardt", 30, { model = tiny_network, truth = wave, rows = 25 }, by { steps = 100,
    optimizer = "lm" }),
  case("19 weights, Levenberg-Marquardt", 10, { model = small_network, truth = wave, rows = 40 }, by { steps = 50,
    optimizer = "lm" }),
  case("network, refitted", 12, QUICK, NETWORK),
  case("network, SGD in batches", 12, NETWORK, by { optimizer = "sgd", steps = 300, rate = 0.02, batch = 16 }),
  case("network, FRM", 8, NETWORK, by { risk = "frm", steps = 100, rate = 0.05, refresh = 50 }),
  case("network, adaptive", 8, NETWORK, { noise = growing, rows = 120 },
    by { risk = "adaptive", steps = 100, rate = 0.05, refresh = 50 }),
  case("network, fitted twice over", 12, NETWORK, { continued = true }),
  case("network, two outputs", 12, NETWORK, { model = frm.nn.mlp { 3, 24, 2, seed = 1 }, noise = unequal }),
  case("network, early stopping on 100 rows", 12, NETWORK, { rows = 200 },
    by { steps = 300, rate = 0.05, validation = 0.5, patience = 5, every = 20 }),
  case("network, early stopping on 16 rows", 12, NETWORK,
    by { steps = 300, rate = 0.05, validation = 0.2, patience = 5, every = 20 }),
  case("network, FRM, 100 rows to calibrate", 12, NETWORK, { calibration = 100 },
    by { risk = "frm", steps = 100, rate = 0.05, refresh = 50 }),
  case("4,545 weights in f32", 4, NETWORK, { model = frm.nn.mlp { 5, 64, 64, 1, seed = 1, dtype = "f32" }, inputs = 5,
    rows = 200 }, by { steps = 200 }),
  case("saved line, ERM", 100, { saved = "erm" }),
  case("saved line, adaptive", 100, { saved = "adaptive" }),
  case("saved line, ERM, outliers", 30, QUICK, { saved = "erm", rows = 200, noise = outlying }),
  case("saved line, FRM, long-tailed inputs", 60, { saved = "frm", rows = 100, draw = long_tailed }),
  case("saved formula, ERM", 40, CURVE, { saved = "erm" }),
  case("saved formula, FRM, rows without spread", 20, DOSES, { saved = "frm" }),
  case("saved model of 13 parameters on 40 rows", 4, { saved = "erm", model = bent_plane, inputs = 12, rows = 40 }),
}

local function fitter_of(simulated)
  local options = check.merge(simulated.options or {}, { quiet = true })
  local fit_to = frm.fitter(simulated.model or line, options)
  return function(data, x, calibration)
    local fit = fit_to(data)
    if simulated.continued then fit = frm.fit(fit.model, data, options) end
    return fit:interval(x, 0.9, { calibration = calibration })
  end
end

-- What `frmlab fit --cv 0 --save` and `frmlab predict` do, but for reading tables and starting processes.
local function saver_of(simulated)
  local form = { model = simulated.model, intercept = not simulated.model, labels = {} }
  for i = 1, form.model and methods.parametric(form).size or 2 do form.labels[i] = "p" .. i end
  return function(data, x)
    data.x_names, data.y_names, data.features, data.source = {}, { "y" }, {}, {}
    for i = 1, simulated.inputs or 1 do
      data.x_names[i] = "x" .. i
      data.features[i] = { name = "x" .. i }
    end
    local path = os.tmpname()
    saved.write(path, analyze(form, data, { folds = 0 }))
    local model = saved.read(path)
    os.remove(path)
    local fitted = model.estimates[simulated.saved]
    local predicted = methods.predict(model.form, fitted, x)
    local half_width = methods.half_width(fitted, predicted, 0.9)
    return (predicted.value - half_width):unsqueeze(2), (predicted.value + half_width):unsqueeze(2)
  end
end

-- The share of new rows inside their intervals, for the output that is farthest from 90%, and its standard error.
function coverage.measure(simulated, draws)
  local interval_from = simulated.saved and saver_of(simulated) or fitter_of(simulated)
  local shares = {}
  for draw = 1, draws do
    local rng = frm.rng(draw)
    local function sample(rows)
      local shape = { rows, simulated.inputs or 1 }
      local x = simulated.draw and simulated.draw(rng, shape) or rng:uniform(shape, 0, 2)
      return frm.dataset { x = x, y = (simulated.truth or plane)(x) + (simulated.noise or normal)(rng, x) }
    end
    local data = sample(simulated.rows or 15)
    local new = sample(NEW_ROWS)
    local low, high = interval_from(data, new.x, simulated.calibration and sample(simulated.calibration))
    shares[draw] = (new.y:ge(low) * new.y:le(high)):mean(1)
  end
  local all = frm.stack(shares)
  local worst = (all:mean(1) - 0.9):abs():argmax():item()
  return all:mean(1)[worst]:item(), all:std(1)[worst]:item() / math.sqrt(draws - 1)
end

return coverage
