-- Work that is long enough to be shared: it is right, and its bits do not depend on the number of threads.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

require("frm.experiment.sweep").restart() -- as at the prompt: a worker would run this whole file again

local rng = frm.rng(1)

local function same(a, b)
  t.equal(table.concat(a:shape(), " "), table.concat(b:shape(), " "))
  t.equal(a:eq(b):astype("f64"):sum():item(), a:size())
end

local function with_any_threads(compute)
  frm.threads(1)
  local alone = compute()
  for _, count in ipairs { 2, 5 } do
    frm.threads(count)
    same(compute(), alone)
  end
  return alone
end

local function draw(shape, dtype) return rng:uniform(shape, -1, 1, "f32"):astype(dtype) end

local function near(actual, expected, tolerance)
  t.between((actual:astype "f64" - expected:astype "f64"):abs():max():item(), 0, tolerance)
end

for dtype, rounding in pairs { f32 = 1e-7, f64 = 1e-15 } do
  t.case("products in " .. dtype, function()
    local SHAPES = {
      { { 301, 270 }, { 270, 283 } }, { { 40000, 60 }, { 60, 1 } }, { { 40, 5000 }, { 5000, 50 } },
      { { 7, 5, 33, 40 }, { 5, 40, 70 } }, { { 2, 150, 140 }, { 2, 140, 130 } },
    }
    for _, shapes in ipairs(SHAPES) do
      local a, b = draw(shapes[1], dtype), draw(shapes[2], dtype)
      local product = with_any_threads(function() return a:matmul(b) end)
      local probe = draw({ shapes[2][#shapes[2]], 1 }, "f64")
      near(product:astype "f64":matmul(probe), a:astype "f64":matmul(b:astype "f64":matmul(probe)), 5e3 * rounding)
    end
    local x = draw({ 290, 310 }, dtype)
    local grams = { function(a) return a:matmul(a:transpose()) end, function(a) return a:transpose():matmul(a) end }
    for _, gram in ipairs(grams) do
      local compiled = frm.compile(gram)
      near(with_any_threads(function() return compiled(x) end), gram(x:astype "f64"), 2e3 * rounding)
    end
  end)

  t.case("chains, and sums of them, give what their single steps give in " .. dtype, function()
    local CASES = {
      { { 50, 7, 333 }, { 333 } }, { { 50, 7, 333 }, { 7, 333 } }, { { 50, 7, 333 }, { 50, 1, 333 } },
      { { 5000, 3, 10 }, { 3, 1 } }, { { 2, 70001, 1 }, { 2, 1, 1 } },
    }
    for _, shapes in ipairs(CASES) do
      local x, scale = draw(shapes[1], dtype), draw(shapes[2], dtype)
      local function chain(a, b) return (a * b + 0.1):relu():tanh() * a end
      for _, axis in ipairs { 1, 2, 3, false } do
        local function total(a, b) return axis and chain(a, b):sum(axis) or chain(a, b) end
        local compiled = frm.compile(total)
        same(with_any_threads(function() return compiled(x, scale) end), total(x, scale))
      end
    end
  end)

  t.case("long sums and maxima match closed forms in " .. dtype, function()
    -- A sanitizer keeps loops from using vectors, and so one total takes the terms of eight.
    local tolerance = (os.getenv "FRMLAB_SANITIZED" and 80 or 10) * rounding
    for _, shape in ipairs { { 1, 140000, 1 }, { 2, 6000, 13 }, { 1, 300, 1100 }, { 400, 400, 1 } } do
      local length = shape[2]
      local counts = frm.ones({ 1, length, 1 }):cumsum(2):astype(dtype):broadcast(shape)
      local ones = frm.ones { shape[1], shape[3] }
      local triangle = length * (length + 1) / 2
      near(with_any_threads(function() return counts:sum(2) end), ones * triangle, tolerance * triangle)
      near(with_any_threads(function() return counts:max(2) end), ones * length, 0)
    end
  end)

  t.case("moves and draws in " .. dtype, function()
    local x = draw({ 3, 300, 270 }, dtype)
    for _, order in ipairs { { 1, 3, 2 }, { 2, 1, 3 }, { 3, 2, 1 } } do
      local moved = with_any_threads(function() return x:transpose(order) end)
      same(moved:transpose(order), x)
    end
    same(x:transpose()[3]:column(299):flatten(), x[3][299])
    local shuffle = rng:permutation(300)
    same(with_any_threads(function() return x:take(shuffle, 2) end):take(shuffle:argsort(), 2), x)
    same(with_any_threads(function() return frm.concat({ x:slice(3, 1, 250), x:slice(3, 251, 270) }, 3) end), x)
    with_any_threads(function() return frm.rng(2):normal(30001, 0, 1, dtype) end)
    t.fails(function() x:take(frm.concat { shuffle, frm.tensor { 301, 302 } }, 2) end, "index 301")
  end)

  t.case("a large Cholesky factor and its solves in " .. dtype, function()
    local root, sides = draw({ 650, 20 }, dtype), draw({ 650, 150 }, dtype)
    local matrix = root:matmul(root:transpose()) + frm.eye(650):astype(dtype)
    local lower = with_any_threads(function() return matrix:cholesky() end)
    near(lower:matmul(lower:transpose()), matrix, 200 * rounding)
    t.equal(lower:slice(1, 1, 600):slice(2, 601, 650):abs():max():item(), 0)
    near(lower:matmul(with_any_threads(function() return lower:solve_lower(sides) end)), sides, 200 * rounding)
    local back = with_any_threads(function() return lower:solve_lower(sides, true) end)
    near(lower:transpose():matmul(back), sides, 200 * rounding)
    t.fails(function() (matrix - 2 * frm.eye(650):astype(dtype)):cholesky() end, "not positive definite")
  end)
end

t.case("a compiled ReLU, and a mask like its derivative's, treat NaN and infinity as single steps do", function()
  local x = frm.tensor { -1, 0, 2, 0 / 0, -1 / 0, 1 / 0 }
  local function both(a)
    local doubled = a + a
    local values = frm.concat { doubled:relu(), doubled:le(0):where(0, a:isfinite() + 2) }
    return values:eq(values):where(values, -7)
  end
  local compiled = frm.compile(both)
  same(with_any_threads(function() return compiled(x) end), both(x))
  same(both(x), frm.tensor { 0, 0, 4, -7, 0, 1 / 0, 0, 0, 3, 2, 0, 2 })
end)

t.case("training", function()
  local model = frm.nn.mlp { 300, 200, 1, dtype = "f32", activation = "relu" }
  local data = frm.dataset { x = rng:normal { 150, 300 }, y = rng:normal { 150, 1 } }
  for _, risk in ipairs { "erm", "frm" } do
    with_any_threads(function()
      local options = { risk = risk, optimizer = "adam", steps = 3, batch = 100, clip = 0.1, seed = 1, quiet = true }
      return frm.fit(model, data, options).model(data.x)
    end)
  end
end)

local function threads_with(setting, ...)
  local script = shell.write("threads.lua", "io.write(require('frm').threads())")
  return shell.run("", "env", "FRMLAB_THREADS=" .. setting, shell.frmlab, "run", script, ...)
end

t.case("the flag comes before the variable, and a wrong count is refused", function()
  t.equal(select(2, threads_with "3"), "3")
  t.equal(select(2, threads_with("3", "--threads", "7")), "7")
  for _, count in ipairs { "0", "-1", "257", "2.5", "many" } do
    local status, _, errors = threads_with("", "--threads", count)
    t.equal(status, 2)
    t.contains(errors, "--threads", "1 to 256", count)
  end
  t.fails(function() frm.threads(257) end, "1 to 256")
end)

t.case("a sweep's workers divide the threads, and a journal serves any number", function()
  local script = shell.write("sweep.lua", [[
    local frm = require "frm"
    local function trial() return { threads = frm.threads() } end
    print(table.concat(frm.sweep { name = "threads", seeds = 2, trial = trial }:run():values "threads", " "))]])
  local journal = shell.folder()
  t.contains(shell.succeed("run", script, "--jobs", "3", "--threads", "5", "--journal", journal), "3 2")
  t.contains(shell.succeed("run", script, "--threads", "1", "--journal", journal), "3 2")
end)

t.finish()
