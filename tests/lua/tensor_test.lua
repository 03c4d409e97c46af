local frm = require "frm"
local t = require "support.test"

t.case("element-wise functions agree with Lua's, in both types and at every tail length", function()
  local references = {
    exp = math.exp, log = math.log, sin = math.sin, cos = math.cos, tan = math.tan, atan = math.atan,
    sqrt = math.sqrt, floor = math.floor, ceil = math.ceil,
    tanh = function(x) return 1 - 2 / (math.exp(2 * x) + 1) end,
    sigmoid = function(x) return 1 / (1 + math.exp(-x)) end,
    softplus = function(x) return math.log(1 + math.exp(x)) end,
    expm1 = function(x) return math.exp(x) - 1 end,
    log1p = function(x) return math.log(1 + x) end,
  }
  for dtype, tolerance in pairs { f64 = 1e-14, f32 = 5e-7 } do
    for _, count in ipairs { 1, 3, 8, 13, 1100 } do
      local x = frm.rng(count):uniform({ count }, 0.01, 1.4, dtype)
      for name, reference in pairs(references) do
        local expected = {}
        for i, value in ipairs(x:totable()) do expected[i] = reference(value) end
        t.equal(frm[name](x):dtype(), dtype)
        t.close(frm[name](x), expected, tolerance)
      end
    end
  end
  t.close(frm.erf { -1, 0.5 }, { -0.8427007929497149, 0.5204998778130465 })
end)

t.case("extreme arguments neither overflow nor turn into NaN", function()
  for _, dtype in ipairs { "f64", "f32" } do
    local x = frm.tensor({ -1e30, -800, 0, 800, 1e30 }, dtype)
    t.close(x:tanh(), { -1, -1, 0, 1, 1 })
    t.close(x:sigmoid(), { 0, 0, 0.5, 1, 1 })
    t.close(x:softplus(), { 0, 0, math.log(2), 800, 1e30 }, 1e-7)
    t.equal(frm.tensor(0 / 0, dtype):tanh():isfinite():item(), 0)
  end
  t.close(frm.logsumexp { 1000, 1000 }, 1000 + math.log(2))
end)

t.case("log_normal_cdf agrees with SciPy, and its slope stays right far into the tail", function()
  local z = { -1e4, -40, -17, -16.9, -3, 0, 2, 9 }
  local expected = {
    -50000010.12927892, -804.6084420137539, -148.25558265098041, -146.55472330225365,
    -6.60772622151035, -0.6931471805599453, -0.023012909328963476, -1.1285884059538324e-19,
  }
  t.close(frm.log_normal_cdf(z), expected, 1e-13, 0)
  t.close(frm.log_normal_cdf(frm.tensor(z, "f32")), expected, 2e-5, 0)
  t.close(frm.grad(frm.log_normal_cdf)(0), math.sqrt(2 / math.pi))
  t.close(frm.grad(frm.log_normal_cdf)(frm.tensor(-1e4, "f32")), 1e4, 1e-6)
end)

t.case("activations", function()
  t.close(frm.gelu { -1, 2 }, { -0.15865525393145707, 1.9544997361036416 })
  t.close(frm.elu { -1, 2 }, { math.exp(-1) - 1, 2 })
  t.close(frm.silu { 1 }, { 1 / (1 + math.exp(-1)) })
  t.close(frm.leaky_relu({ -1, 2 }, 0.1), { -0.1, 2 })
  t.close(frm.log_softmax { 0, 1000 }, { -1000, 0 })
end)

t.case("operators broadcast as NumPy's do", function()
  local column, row = frm.tensor { { 1 }, { 2 } }, frm.tensor { 10, 20, 30 }
  t.close(column + row, { { 11, 21, 31 }, { 12, 22, 32 } })
  t.close(60 / row - 2 ^ column, { { 4, 1, 0 }, { 2, -1, -2 } })
  t.close(-row % 7, { 4, 1, 5 })
  t.equal((frm.ones({ 2 }, "f32") * 2):dtype(), "f32")
  t.equal((frm.ones({ 2 }, "f32") * frm.ones { 2 }):dtype(), "f64")
end)

t.case("reductions, sorting and indexing count from 1", function()
  local x = frm.tensor { { 3, 1, 2 }, { 6, 9, 4 } }
  t.close(x:sum(1), { 9, 10, 6 })
  t.close(x:mean(-1, true), { { 2 }, { 19 / 3 } })
  t.close(x:argmax(2), { 1, 2 })
  t.close(x:sort(), { { 1, 2, 3 }, { 4, 6, 9 } })
  t.close(x:cumsum(), { { 3, 4, 6 }, { 6, 15, 19 } })
  t.close(x:take({ 3, 1 }, 2), { { 2, 3 }, { 4, 6 } })
  t.close(x:transpose()[2], { 1, 9 })
  t.close(x:quantile(0.25), 2.25)
  t.close(frm.scatter({ 10, 20, 30 }, { 1, 3, 1 }, 1, 4), { 40, 0, 20, 0 })
  t.close(frm.concat({ x, x:column(1) }, 2)[-1], { 6, 9, 4, 6 })
end)

t.case("products equal sums of element-wise products, for every layout", function()
  local rng = frm.rng(3)
  for dtype, tolerance in pairs { f64 = 1e-13, f32 = 2e-5 } do
    for _, size in ipairs { { 1, 5, 1 }, { 1, 5, 7 }, { 7, 5, 1 }, { 6, 1, 16 }, { 13, 37, 19 }, { 50, 300, 35 } } do
      local a, b = rng:normal({ size[1], size[2] }, 0, 1, dtype), rng:normal({ size[2], size[3] }, 0, 1, dtype)
      local expected = (a:astype("f64"):unsqueeze(3) * b:astype "f64"):sum(2)
      local function layouts(left, right, left_turned, right_turned)
        local turned, also_turned = left_turned:transpose(), right_turned:transpose()
        return { left:matmul(right), turned:matmul(right), left:matmul(also_turned), turned:matmul(also_turned) }
      end
      for _, product in ipairs(frm.compile(layouts)(a, b, a:transpose(), b:transpose())) do
        t.close(product, expected, tolerance, 3)
      end
    end
  end
end)

t.case("factorizations and solves", function()
  local a = frm.tensor { { 4, 2 }, { 2, 5 } }
  t.close(a:cholesky(), { { 2, 0 }, { 1, 2 } })
  t.close(a:logdet(), math.log(16))
  t.close(a:inv() * 16, { { 5, -2 }, { -2, 4 } })
  t.close((frm.eigh { { 2, 1 }, { 1, 2 } }), { 1, 3 })
  local coefficients, dropped = frm.lstsq({ { 1, 0, 2 }, { 1, 1, 2 }, { 1, 2, 2 } }, { 1, 3, 5 })
  t.close(coefficients, { 1, 2, 0 })
  t.close(dropped, { 3 })
end)

t.case("errors name the operation, both shapes and the user's line", function()
  local line = debug.getinfo(1, "l").currentline
  t.fails(function() return frm.ones { 2, 3 } + frm.ones { 4 } end, "add", "[2, 3]", "[4]", "_test.lua:" .. line + 1)
  t.fails(function() return frm.matmul(frm.ones { 2, 3 }, frm.ones { 2, 3 }) end, "matmul", "[2, 3] and [2, 3]")
  t.fails(function() return frm.mse(frm.ones { 3, 1 }, frm.ones { 3 }) end, "mse", "[3, 1]", "[3]")
  t.fails(function() return frm.ones({ 2 }):summ() end, "did you mean 'sum'")
  t.fails(function() return frm.ones({ 2 })[0] end, "indices start at 1")
  t.fails(function() frm.ones({ 2 })[1] = 5 end, "cannot be changed in place")
  t.fails(function() return frm.zeros { 1000000, 1000000 } end, "memory")
end)

t.case("streams depend on their seed and name alone, and have the right moments", function()
  local busy = frm.rng(5)
  busy:normal { 100 }
  t.equal(busy:child("a"):uniform { 4 }, frm.rng(5):child("a"):uniform { 4 })
  assert(frm.rng(5):child("a"):uniform { 4 } ~= frm.rng(5):child("b"):uniform { 4 })
  local draws = frm.rng(1):normal { 200000 } -- each bound is five standard errors
  t.close(draws:mean(), 0, 0.012)
  t.close(draws:var(), 1, 0.016)
  t.close((draws ^ 4):mean(), 3, 0.11, 1)
  t.close(frm.rng(2):permutation(50):sort(), frm.range(50))
end)

t.case("draws in f32 are those in f64, rounded, at any length", function()
  for _, count in ipairs { 1, 2, 511, 512, 513, 1027 } do
    for _, kind in ipairs { "normal", "uniform" } do
      local single, double = frm.rng(count), frm.rng(count)
      t.close(single[kind](single, count, nil, nil, "f32"), double[kind](double, count), 1e-7, 0)
    end
  end
end)

t.case("max and argmax agree with a plain search along either axis, through ties, infinities and NaN", function()
  local rows = (frm.rng(1):normal { 37, 41 } * 2):floor():totable()
  rows[5][7], rows[9][7], rows[36][41], rows[2][2] = 0 / 0, 0 / 0, 0 / 0, math.huge
  for i = 1, 41 do rows[20][i] = -math.huge end
  for _, dtype in ipairs { "f32", "f64" } do
    local x = frm.tensor(rows, dtype)
    for axis, lines in ipairs { x:transpose():totable(), rows } do
      local greatest, places = x:max(axis):totable(), x:argmax(axis):totable()
      for i, line in ipairs(lines) do
        local place = 1
        for j, value in ipairs(line) do
          if line[place] == line[place] and (value > line[place] or value ~= value) then place = j end
        end
        t.equal(places[i], place)
        assert(greatest[i] == line[place] or (greatest[i] ~= greatest[i] and line[place] ~= line[place]))
      end
    end
  end
end)

t.case("a product that is cut into panels agrees with its columns, taken one by one", function()
  local rng, depth = frm.rng(1), 70000 -- panels are then 155 columns wide, and the last has one
  local a, b = rng:uniform { 3, depth }, rng:uniform { 156, depth }
  local transposing = frm.compile(function(x, y) return x:matmul(y:transpose()) end)
  for _, whole in ipairs { a:matmul(b:transpose()), transposing(a, b) } do
    for _, column in ipairs { 1, 155, 156 } do t.close(whole:column(column):flatten(), (a * b[column]):sum(2)) end
  end
  t.close(transposing(a:slice(1, 1, 1), b)[1], transposing(a, b)[1])
end)

t.finish()
