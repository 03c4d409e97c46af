-- Regression on many rows takes a faster way than QR, and must give what QR gives.
local check = require "frm.base.check"
local core = require "frm.core"
local frm = require "frm"
local t = require "support.test"

local ROWS = 33001 -- over two pieces, and no whole number of tiles

local rng = frm.rng(1)
local inputs = rng:normal { ROWS, 3 }
local noise, spreads = rng:normal { ROWS }, rng:normal({ ROWS }):exp() * rng:uniform({ ROWS }):gt(0.1)

-- Columns of zeros change nothing, but make the design too wide for the faster way.
local function by_qr(x, y, options)
  return core.regress(frm.concat({ x, frm.zeros { #x, 48 } }, 2), y, options)
end

local function agree(x, y, tolerance)
  for _, given in ipairs { { intercept = true }, { spreads = spreads } } do
    local options = check.merge(given, { residuals = true, reach = true, standard_errors = true })
    local got, wanted = core.regress(x, y, options), by_qr(x, y, options)
    for _, name in ipairs { "rank", "rows", "residual_length", "target_length", "deviance" } do
      t.close(got[name], wanted[name], tolerance)
    end
    for _, name in ipairs { "coefficients", "kept", "lengths", "standard_errors" } do
      local own = wanted[name]:slice(1, 1, #got.kept)
      t.close(got.kept:where(got[name], 0), got.kept:where(own, 0), tolerance, 1e-3)
    end
    t.between((got.residuals - wanted.residuals):abs():max():item(), 0, tolerance)
    t.between(((got.reach - wanted.reach):abs():max() / wanted.reach:max()):item(), 0, tolerance)
  end
end

t.case("ordinary and nearly dependent columns", function()
  agree(inputs, inputs:sum(2) + noise, 1e-11)
  local year = inputs:column(1) * 10 + 2000
  agree(frm.concat({ year, year ^ 2, year ^ 3 }, 2), year:flatten() / 10 + noise, 1e-6)
end)

t.case("what a sample of the rows would miss", function()
  local rare = frm.range(ROWS):le(2):unsqueeze(2)
  agree(frm.concat({ inputs, rare }, 2), noise, 1e-10)
  agree(inputs + rare * 1e8, noise, 1e-6)
  agree(frm.concat({ inputs, inputs:column(1) }, 2), noise, 1e-10)
  local broken = frm.range(ROWS):eq(2):where(0 / 0, noise)
  t.fails(function() core.regress(inputs, broken, {}) end, "NaN or infinite")
end)

t.case("shares that start from a sample find the truth, on any number of threads", function()
  local rows, threads = 120000, frm.threads()
  t.after(function() frm.threads(threads) end)
  local x = rng:normal { rows, 2 }
  local first, second = x:column(1):flatten():square(), x:column(2):flatten():square()
  local y = (0.2 + 0.3 * first + 0.5 * second):sqrt() * rng:normal { rows }
  local function learn(count)
    frm.threads(count)
    return core.regress(x, y, { function_part = first, slope_part = second }).shares
  end
  t.close(learn(1), { 0.2, 0.3, 0.5 }, 0.01)
  t.equal(learn(3), learn(1))
end)

t.finish()
