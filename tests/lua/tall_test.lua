-- Many rows and many groups take faster ways, which must give what the plain ones give.
local check = require "frm.base.check"
local core = require "frm.core"
local frm = require "frm"
local jackknife = require "frm.fit.groups.jackknife"
local methods = require "frm.analysis.methods"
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

t.case("the groups' algebra in lanes agrees with each group's own", function()
  local rows = rng:normal { 77, 9, 5 }
  local products, root = rows:transpose():matmul(rows), rng:normal { 5, 3 }
  local weighed, across = core.group_weigh(products, root), products:matmul(root)
  local inner = root:transpose():matmul(across) + frm.eye(3)
  local wanted = products - across:matmul(frm.solve(inner, across:transpose()))
  t.close(weighed.corners, wanted:slice(2, 1, 4):slice(3, 1, 4), 1e-11)
  t.close(weighed.edges, wanted:slice(2, 5):squeeze(2), 1e-11)
  t.close(weighed.log_determinants, 2 * inner:cholesky():diagonal():log():sum(2), 1e-11)
  t.close(core.group_squares(products, root), across:matmul(across:transpose()):sum(1), 1e-11)
end)

t.case("many small groups get the standard errors of the full jackknife", function()
  local group = rng:integers({ ROWS }, 1, 3000)
  local y = inputs:sum(2) + noise + rng:normal({ 3000 }):take(group) * inputs:column(1):flatten()
  local data = frm.dataset { x = inputs, y = y, group = group:totable() }
  local form = { intercept = true }
  local estimates = methods.all(form, data, { standard_errors = true, pooled = { "erm" } })
  local own = methods.residuals(form, estimates.erm, data)
  local few = 1000 -- told of so few, it takes the full way, with another factor (groups - 1) / groups
  local full = jackknife.of_rows(estimates.erm, own, data, few) * math.sqrt(few / (few - 1) * 2999 / 3000)
  t.close(estimates.erm.regression.standard_errors, full, 1e-3, 0)
  assert(estimates.erm.regression.standard_errors ~= full)
  local predicted = methods.predict(form, estimates.grouped, inputs, data.group)
  t.close(methods.values(form, estimates.grouped, data), predicted.value)
end)

t.finish()
