local frm = require "frm"
local t = require "support.test"

t.case("the Hessian of Rosenbrock's function at its minimum", function()
  local function rosenbrock(v) return (1 - v[1]) ^ 2 + 100 * (v[2] - v[1] ^ 2) ^ 2 end
  t.equal(frm.hessian(rosenbrock) { 1, 1 }, frm.tensor { { 802, -400 }, { -400, 200 } })
end)

t.case("derivatives of any order, and of powers at zero", function()
  local derivative = function(x) return x ^ 5 end
  for _, expected in ipairs { 80, 160, 240, 240, 120, 0 } do
    derivative = frm.grad(derivative)
    t.close(derivative(2), expected)
    t.close(derivative(0), expected == 120 and 120 or 0)
  end
end)

t.case("nested derivatives do not confuse their variables", function()
  t.close(frm.grad(function(x) return x * frm.grad(function(y) return x + y end)(x) end)(1), 1)
end)

t.case("gradients are named as their argument is, and pass through a change of type", function()
  local gradient = frm.grad(function(p) return (p.a:astype "f32" * p.inner.b):sum() end) {
    a = { 1, 2 }, inner = { b = 3 }, unused = { 7 },
  }
  t.close(gradient.a, { 3, 3 })
  t.close(gradient.inner.b, 3)
  t.close(gradient.unused, { 0 })
end)

t.case("a compiled function is traced once for each shape, and equals the plain one", function()
  local calls = 0
  local function plain(x, w) return frm.softmax(x:matmul(w):tanh() * 3 - x:sum(2, true)):cumsum() end
  local compiled = frm.compile(function(...)
    calls = calls + 1
    return plain(...)
  end)
  local rng = frm.rng(1)
  for _, rows in ipairs { 700, 700, 3, 700 } do
    local x, w = rng:normal { rows, 4 }, rng:normal { 4, 5 }
    t.close(compiled(x, w), plain(x, w))
  end
  t.equal(calls, 2)
end)

t.case("a compiled function never takes its arguments for the different ones of its last call", function()
  local function describe(value) -- one number that depends on all of a value
    if type(value) == "string" or type(value) == "boolean" then return #tostring(value) end
    local is_model = type(value) == "table" and value.forward
    if is_model or type(value) == "function" then return value(frm.ones { 1, 1 }):sum() end
    if type(value) ~= "table" or type(value[1]) == "number" then
      return frm.tensor(value or -1):flatten():cumsum():sum()
    end
    local sum = frm.tensor(0.5)
    for key, part in pairs(value) do sum = sum + describe(part) * tostring(key):byte() end
    return sum
  end
  local one, two, doubled = frm.tensor { 1 }, frm.tensor { 1, 2 }, frm.formula "2 * a * x"
  local values = table.pack(one, two, two:astype "f32", { 3, 4 }, { one, two }, { one }, { a = one }, { b = one }, {},
    { a = one, b = two }, { a = { a = two } }, { a = "text" }, { a = true }, { a = false }, "text", "longer", nil,
    frm.sin, frm.cos, frm.formula "a * x", doubled, doubled:with { a = 5 }, { frm.tensor(3), frm.tensor(4) })
  local compiled = frm.compile(function(value) return describe(value) + frm.tensor(0) end)
  for i = 1, values.n do
    for j = 1, values.n do
      compiled(values[i])
      t.close(compiled(values[j]), describe(values[j]))
    end
  end
end)

t.case("draws differ from each other and from call to call, but a derivative sees its own", function()
  local rng = frm.rng(1)
  local draw = frm.compile(function(x)
    local value, slope = frm.value_and_grad(function(v) return v * rng:normal() end)(x)
    return value, slope, rng:normal() - rng:normal()
  end)
  local value, slope, difference = draw(frm.tensor(2))
  t.close(value, slope * 2)
  assert(difference:item() ~= 0 and draw(frm.tensor(2)) ~= value)
end)

t.case("each row may have its own parameters, and its own Jacobian", function()
  local model = frm.model {
    params = { a = 1, b = 0.5 }, forward = function(p, x) return p.a * frm.exp(p.b * x) end,
  }
  local x = frm.tensor { { 1 }, { 2 } }
  t.close(model:per_row(x, { a = { 10, 20 } }), { { 10 * math.exp(0.5) }, { 20 * math.exp(1) } })
  local slopes = frm.per_row(function(row) return frm.grad(function(m) return m(row) end)(model).params.b end)(x)
  t.close(slopes, { math.exp(0.5), 2 * math.exp(1) })
  t.fails(function() return model:per_row(x, { a = { 1, 2, 3 } }) end, "per-row parameter a", "[3]", "[2]")
end)

t.case("misuse of traced tensors is explained", function()
  t.fails(function() return frm.grad(function(x) return x < 0 and -x or x end)(1) end, "frm.where")
  t.fails(function() return frm.grad(function(x) return x end) { 1, 2 } end, "not a single number")
  local escaped
  frm.compile(function(x) escaped = x end)(frm.tensor(1))
  t.fails(function() return escaped + 1 end, "trace")
end)

t.finish()
