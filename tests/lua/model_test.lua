local frm = require "frm"
local t = require "support.test"

t.case("a model counts and names the values of its parameters", function()
  local net = frm.nn.mlp { 2, 3, 1 }
  t.equal(net:size(), 2 * 3 + 3 + 3 + 1)
  t.equal(net:label(3), "1.bias[3]")
  t.equal(net:label(4), "1.weight[1]")
  t.equal(net:label(10), "2.bias")
  t.fails(function() net:label(14) end, "13 parameter values", "position 14", "model_test.lua:")
  t.equal(frm.nn.flatten():size(), 0)
  local named = frm.model { params = { w = { 1, 2 } }, forward = function(p, x) return x * p.w end,
    labels = { "area", "age" } }
  t.equal(named:label(2), "age")
end)

t.finish()
