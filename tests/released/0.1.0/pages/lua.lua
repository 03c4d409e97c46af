do
local frm = require "frm"

local x = frm.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
print((x - x:mean(1)) ^ 2, x[2][3]:item(), x:matmul(x:transpose()):totable()[1][2])
local function rosenbrock(v) return (1 - v[1]) ^ 2 + 100 * (v[2] - v[1] ^ 2) ^ 2 end
print(frm.grad(rosenbrock) { 0, 0 }, frm.hessian(rosenbrock) { 1, 1 })
print(frm.per_row(frm.grad(frm.norm)) { { 3, 4 }, { 1, 0 } })
local rng = frm.rng(7)
print(rng:normal({ 2, 3 }, 10, 2), rng:child("noise"):uniform { 3 })
local sales = frm.data.csv(frm.data.path "sacramento.csv", { x = { "sqft", "beds" }, y = "price" })
local train, test = sales:split(0.8)
print(train, #test, frm.dataset { x = { 50, 80, 200 }, y = { 190, 300, 580 } })
local houses = frm.data.fgm {
  model = frm.formula "slope * x + offset", rows = 40,
  inputs = function(rng, n) return frm.exp(rng:normal({ n, 1 }, 4.6, 0.6)) end,
  params = function(rng, n) return { slope = rng:normal({ n }, 3, 0.8), offset = rng:normal({ n }, 50, 20) } end,
}
print(houses:sample(1).params.slope, houses:truth { 100 })
end
