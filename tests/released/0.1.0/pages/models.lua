do
local frm = require "frm"

local line = frm.model {
  params = { slope = 0, offset = 0 },
  forward = function(p, x) return p.slope * x + p.offset end,
}
print(line:with { slope = 2 } { 10, 20 }, line:per_row({ 1, 1 }, { offset = { 5, 6 } }))
local growth = frm.formula("a * exp(b * x)", { start = { a = 1, b = 0.1 } })
local plane = frm.formula("c + k * [floor area] ^ n + rooms", { inputs = { "floor area", "rooms" } })
print(growth { 0, 10 }, plane, frm.linear(3))
local nn = frm.nn
local cnn = nn.sequential {
  nn.conv(1, 4, 3, { stride = 2 }), frm.relu, nn.max_pool(2), nn.flatten(), nn.dense(16, 10), dtype = "f32",
}
local mlp = nn.mlp { 4, 32, 32, 1, activation = "gelu", dropout = 0.1 }
print(cnn(frm.ones { 5, 8, 8, 1 }):shape()[2], mlp.params[3].bias)
frm.save("mlp.safetensors", mlp)
local restored = nn.mlp { 4, 32, 32, 1, activation = "gelu" }:load "mlp.safetensors"
frm.save("outputs.npy", restored(frm.ones { 2, 4 }))
print(frm.load "outputs.npy", frm.load("mlp.safetensors")["1.weight"]:shape()[2])
end
