-- Adaptive FRM against weighted least squares that knows the true variances. Each case prints ERM's
-- error to the true function divided by each method's, and the coverage of 90% intervals.
local core = require "frm.core"
local methods = require "frm.analysis.methods"
local frm = require "frm"
local t = require "support.test"

local DRAWS, TEST_ROWS, FORM = 1000, 200, { intercept = true }
local COMPARED = { pooled = { "erm", "frm", "adaptive" } }

local function uniform(columns, low)
  return function(rng, rows) return rng:uniform({ rows, columns }, low, 1) end
end

local function heavy(rng, rows)
  return rng:normal { rows, 10 } * rng:normal({ rows, 1 }):exp()
end

local function simulate(inputs, rows, noise, rng)
  local function draw(own, count)
    local x = inputs(own, count)
    local variances = noise == "slope" and x:square():sum(2) or frm.ones { count }
    return x, x:sum(2) + 1 + variances:sqrt() * own:normal { count }, variances
  end
  local errors, coverage = { erm = 0, frm = 0, adaptive = 0, known = 0 }, { erm = 0, frm = 0, adaptive = 0 }
  for number = 1, DRAWS do
    local own = rng:child(number)
    local x, y, variances = draw(own, rows)
    local fresh, fresh_y = draw(own, TEST_ROWS)
    local function error_of(value) return (value - fresh:sum(2) - 1):square():mean():item() end
    for risk, fitted in pairs(methods.all(FORM, frm.dataset { x = x, y = y }, COMPARED)) do
      local predicted = methods.predict(FORM, fitted, fresh)
      local inside = (fresh_y - predicted.value):abs():le(methods.half_width(fitted, predicted, 0.9))
      errors[risk], coverage[risk] =
        errors[risk] + error_of(predicted.value), coverage[risk] + inside:mean():item() / DRAWS
    end
    local known = core.regress(x, y, { intercept = true, spreads = variances }).coefficients
    errors.known = errors.known + error_of((methods.linearize(FORM, known, fresh)))
  end
  return errors, coverage
end

for number, case in ipairs {
  { "1 on [-1, 1]", uniform(1, -1), 100, "offset" }, { "1 on [-1, 1]", uniform(1, -1), 100, "slope" },
  { "1 on [0, 1]", uniform(1, 0), 100, "slope" }, { "10 on [-1, 1]", uniform(10, -1), 200, "slope" },
  { "10, heavy-tailed", heavy, 200, "offset" }, { "10, heavy-tailed", heavy, 200, "slope" },
} do
  t.case(("inputs: %s; noise: %s"):format(case[1], case[4]), function()
    local errors, coverage = simulate(case[2], case[3], case[4], frm.rng(1):child(number))
    print(("      FRM %.2f, adaptive %.2f, known %.2f; coverage: ERM %.1f%%, FRM %.1f%%, adaptive %.1f%%"):format(
      errors.erm / errors.frm, errors.erm / errors.adaptive, errors.erm / errors.known,
      100 * coverage.erm, 100 * coverage.frm, 100 * coverage.adaptive))
    t.between(errors.adaptive / errors.known, 0.9, 1.1)
    t.between(coverage.adaptive, 0.88, 0.92)
  end)
end

t.finish()
