-- Long sums in f32, NaN among ordered values, singular matrices, and options that must not be ignored.
local frm = require "frm"
local t = require "support.test"

local NAN = 0 / 0
local INFINITY = math.huge

local function shows(x)
  local words = {}
  for i, value in ipairs(x:flatten():totable()) do words[i] = value ~= value and "nan" or ("%g"):format(value) end
  return table.concat(words, " ")
end

t.case("an f32 total goes on growing after 2^24", function()
  t.close(frm.ones({ 17000000, 2 }, "f32"):mean(1), { 1, 1 }, 0)
end)

-- Added one by one in f32, this many tenths are off by 0.3%.
local LONG = 300000

t.case("long f32 reductions agree with f64 along any axis, at once and compiled", function()
  local groups = frm.range(LONG) % 2 + 1
  local function by_first(fn) return function(x) return frm.grad(fn)(x[1], x) end end
  local reductions = {
    sum = function(x) return x:sum(1) end,
    middle_axis = function(x) return x:reshape({ 2, -1, 2 }):sum(2) end,
    outer_axes = function(x) return x:reshape({ -1, 2, 2 }):sum { 1, 3 } end,
    last_axis = function(x) return x:transpose():mean(2) end,
    var = function(x) return (x * groups:unsqueeze(2):astype(x:dtype())):var(1) end,
    norm = function(x) return x:norm(1) end,
    logsumexp = function(x) return (x + frm.pad({ { 1 } }, 1, 0, LONG - 1):astype(x:dtype())):logsumexp(1) end,
    cumsum = function(x) return x:cumsum(1)[LONG] end,
    scatter_rows = function(x) return x:scatter(groups:unsqueeze(2), 1, 2) end,
    scatter_elements = function(x) return x:column(1):flatten():scatter(groups, 1, 2) end,
    broadcast_gradient = by_first(function(bias, x) return ((x + bias) * x):sum() end),
    take_gradient = by_first(function(values, x) return (values:take(groups) * x:column(1):flatten()):sum() end),
    dot = function(x) return x:flatten():matmul(x:flatten()) end,
    vector_by_matrix = function(x) return x:column(1):transpose():matmul(x) end,
    matrix_by_vector = function(x) return x:transpose():matmul(x:column(1)) end,
    gram = function(x) return x:transpose():matmul(x) end,
    wide_gram = function(x) return x:reshape({ -1, 12 }):transpose():matmul(x:reshape { -1, 12 }) end,
    row_gram = function(x) return x:reshape({ 8, -1 }):matmul(x:reshape({ 8, -1 }):transpose()) end,
  }
  local x = frm.full({ LONG, 4 }, { 0.1, 0.2, 0.3, 0.7 }, "f32")
  for name, reduce in pairs(reductions) do
    local expected = reduce(x:astype "f64")
    for _, actual in ipairs { reduce(x), frm.compile(reduce)(x) } do
      t.equal(actual:dtype(), "f32")
      local gap = ((actual - expected) / expected:maximum(1e-9)):abs():max():item()
      assert(gap < 5e-5, ("%s is off by %g"):format(name, gap))
    end
  end
end)

t.case("a long f32 product takes each stretch of its factors from the right place", function()
  local rng = frm.rng(1)
  local a = rng:integers({ 2, 9, 9001 }, -3, 3)
  local b = rng:integers({ 9001, 10 }, -3, 3)
  local expected = a:matmul(b)
  local a32 = a:astype "f32"
  local b32 = b:astype "f32"
  t.close(a32:matmul(b32), expected, 0)
  local turned = frm.compile(function(left, right) return left:transpose():matmul(right:transpose()) end)
  t.close(turned(a32:transpose(), b32:transpose()), expected, 0)
end)

t.case("NaN is passed on by every order statistic, wherever it stands", function()
  for _, values in ipairs { { NAN, 1, 3, 2 }, { 1, NAN, 3, 2 }, { 1, 3, 2, NAN } } do
    local x = frm.tensor(values)
    t.equal(shows(x:quantile { 0, 0.5, 1 }), "nan nan nan")
    t.equal(shows(frm.stack { x:max(), x:min(), x:take(x:argmax()), x:take(x:argmin()) }), "nan nan nan nan")
    t.equal(shows(x:sort()), "1 2 3 nan")
    for _, passed in ipairs { x:clip(0, 2), x:maximum(9), frm.maximum(9, x), x:minimum(0), frm.minimum(0, x) } do
      t.close(passed:isfinite(), x:isfinite(), 0)
    end
    local columns = frm.stack({ x, frm.range(4) }, 2)
    t.equal(shows(frm.stack { columns:max(1), columns:min(1), columns:quantile(0.5, 1) }), "nan 4 nan 1 nan 2.5")
  end
end)

t.case("quantile takes an axis, and keeps an infinity", function()
  local x = frm.tensor { { 1, 50 }, { 3, 10 }, { 2, 30 } }
  t.close(x:quantile(0.5, 1), { 2, 30 })
  t.close(x:quantile(0.25, -1), { 13.25, 4.75, 9 })
  t.close(x:quantile({ 0, 0.75, 1 }, 1), { { 1, 10 }, { 2.5, 40 }, { 3, 50 } })
  t.close(x:quantile({ 0, 1 }, 2), { { 1, 50 }, { 3, 10 }, { 2, 30 } })
  t.close(frm.grad(function(v) return v:quantile(0.75, 1):sum() end)(x), { { 0, 0.5 }, { 0.5, 0 }, { 0.5, 0.5 } })
  t.equal(shows(frm.quantile({ -INFINITY, 1, INFINITY }, { 0, 0.25, 0.5, 0.75, 1 })), "-inf -inf 1 inf inf")
  t.fails(function() x:quantile(50) end, "from 0 to 1, not 50")
  t.fails(function() frm.quantile(5, NAN) end, "from 0 to 1")
  t.fails(function() x:quantile(0.5, 3) end, "no axis 3")
  t.fails(function() frm.zeros({ 0 }):quantile(0.5) end, "nothing to choose from")
end)

t.case("an option is honoured or refused", function()
  local x = frm.tensor { { 1, 5 }, { 3, 2 } }
  t.close(x:argmax(nil, true), { { 2 } })
  t.fails(function() x:sum(1, 2) end, "keep must be a boolean")
  t.fails(function() x:var(1, { ddof = 1 }) end, "keep must be a boolean")
  t.fails(function() x:argmin(1, 2) end, "keep must be a boolean")
  t.fails(function() x:mean { axis = 1 } end, "no option 'axis'")
  t.fails(function() frm.concat { x, x, axis = 2 } end, "no option 'axis'")
  t.fails(function() frm.stack { x, x, axis = 2 } end, "no option 'axis'")
  t.fails(function() frm.zeros { 2, dtype = "f32" } end, "no option 'dtype'")
  t.fails(function() frm.tensor { 2, dtype = "f32" } end, "goes after the list")
  t.fails(function() frm.rng():normal { 2, mean = 5 } end, "no option 'mean'")
  t.fails(function() x:solve_lower({ 1, 2 }, { upper = true }) end, "transposed must be a boolean")
  t.fails(function() frm.range(1, 3, INFINITY) end, "the step")
  t.fails(function() frm.logdet { { 1, 2 }, { 0, 3 } } end, "not symmetric")
  t.fails(function() frm.eigh { { 1, 2 }, { 0, 3 } } end, "not symmetric")
  t.close(frm.concat(table.pack(x, x)):shape(), { 4, 2 })
end)

local function refused(fn, ...)
  local fine, message = pcall(fn, ...)
  t.equal(fine, false)
  t.equal(frm.error_kind(message), "singular")
end

-- Units that differ by up to 10^(2 * reach).
local function random_units(rng, size, reach)
  return 10 ^ rng:uniform({ size, 1 }, -reach, reach)
end

t.case("a matrix that is singular but for rounding is refused, in any units", function()
  refused(frm.logdet, { { 2, 3, 5 }, { 3, 5, 9 }, { 5, 9, 17 } })
  refused(frm.inv, { { 0.1, 0.2, 0.3 }, { 0.4, 0.5, 0.6 }, { 0.7, 0.8, 0.9 } })
  refused(frm.solve_lower, { { 1, 0 }, { 1, 0 } }, { 1, 2 })
  local rng = frm.rng(1)
  for _, dtype in ipairs { "f64", "f32" } do
    for trial = 1, 120 do
      local size = ({ 2, 3, 5, 10, 30, 80 })[trial % 6 + 1]
      local reach = trial > 60 and 6 or 0
      local left = rng:normal { size, size - 1 } * random_units(rng, size, reach)
      local right = rng:normal { size, size - 1 } * random_units(rng, size, reach)
      local symmetric = left:matmul(left:transpose()):astype(dtype)
      local general = left:matmul(right:transpose()):astype(dtype)
      refused(frm.cholesky, symmetric)
      refused(frm.compile(frm.logdet), symmetric)
      refused(frm.inv, symmetric)
      refused(frm.solve, general, frm.ones({ size }, dtype))
    end
  end
  local batch = frm.stack { frm.eye(3), { { 2, 3, 5 }, { 3, 5, 9 }, { 5, 9, 17 } } }
  t.fails(function() batch:logdet() end, "matrix 2 of 2")
end)

t.case("a matrix that is badly scaled, or merely hard, is not", function()
  local rng = frm.rng(2)
  for _, size in ipairs { 2, 5, 40 } do
    local root = rng:normal { size, 2 * size }
    local plain = root:matmul(root:transpose())
    local units = random_units(rng, size, 60)
    local scaled = plain * units * units:transpose()
    t.close(scaled:logdet(), plain:logdet() + 2 * units:log():sum(), 1e-11)
    t.close(scaled:inv() * units * units:transpose(), plain:inv(), 1e-9)
  end
  t.close(frm.solve({ { 1, 1e20, 0 }, { 0, 1, 1e20 }, { 0, 0, 1 } }, { 0, 0, 1 }), { 1e40, -1e20, 1 })
  local hilbert = 1 / (frm.range(10):unsqueeze(2) + frm.range(0, 9))
  t.close(hilbert:logdet(), math.log(2.164179226431492e-53), 1e-5)
  t.close(hilbert:inv()[1][1], 100, 1e-3)
  local points = frm.linspace(0, 1, 300)
  local kernel = (-(points:unsqueeze(2) - points):square()):exp() + frm.eye(300) * 1e-10
  t.close(kernel:matmul(kernel:solve(points:sin())), points:sin(), 1e-6)
  t.close(kernel:cholesky():square():sum(2), frm.ones(300), 1e-9)
  t.equal(shows(frm.solve({ { NAN, 1 }, { 1, 2 } }, { 1, 1 })), "nan nan")
end)

t.finish()
