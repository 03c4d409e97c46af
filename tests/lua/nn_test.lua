local frm = require "frm"
local t = require "support.test"

local rng = frm.rng(1)

t.case("convolution equals its loops, for each stride and padding", function()
  local x = rng:normal { 2, 5, 6, 2 }
  for _, case in ipairs { { 1, "same", 5, 6, 1, 1 }, { 2, "same", 3, 3, 1, 0 }, { 2, "valid", 2, 2, 0, 0 } } do
    local stride, padding, height, width, above, left = table.unpack(case)
    local layer = frm.nn.conv(2, 3, 3, { stride = stride, padding = padding }):with { bias = { 1, 2, 3 } }
    local result = layer(x)
    t.close(result:shape(), { 2, height, width, 3 })
    for i = 1, height do
      for j = 1, width do
        local total = layer.params.bias
        for k = 0, 8 do
          local row, column = (i - 1) * stride + k // 3 + 1 - above, (j - 1) * stride + k % 3 + 1 - left
          if row >= 1 and row <= 5 and column >= 1 and column <= 6 then
            total = total + x[2][row][column]:matmul(layer.params.weight[k // 3 + 1][k % 3 + 1])
          end
        end
        t.close(result[2][i][j], total)
      end
    end
  end
  local smooth = frm.nn.conv(1, 1, { 3 }):with { weight = { 1, 10, 100 } }
  t.close(smooth(frm.range(3):reshape { 1, 3, 1 }):flatten(), { 210, 321, 32 })
end)

t.case("pooling, upsampling, embedding and layer norm", function()
  local image = frm.range(16):reshape { 1, 4, 4, 1 }
  t.close(frm.nn.max_pool(2)(image):flatten(), { 6, 8, 14, 16 })
  t.close(frm.nn.mean_pool(3, 1)(image):flatten(), { 6, 7, 10, 11 })
  t.close(frm.nn.upsample(2)(frm.range(2):reshape { 1, 1, 2, 1 }):flatten(), { 1, 1, 2, 2, 1, 1, 2, 2 })
  t.close(frm.nn.embedding(2, 2):with { weight = { 1, 2, 3, 4 } } { { 2, 1 } }, { { { 3, 4 }, { 1, 2 } } })
  t.close(frm.nn.layer_norm(2):with { bias = { 0, 5 } } { { 1, 3 } }, { { -1, 6 } }, 1e-5)
end)

t.case("dropout acts only while training, and keeps the mean", function()
  local ones = frm.ones { 1, 40000 }
  local dropped = frm.nn.dropout(0.25)(ones, rng)
  t.equal(frm.nn.dropout(0.25)(ones), ones)
  t.close(dropped:eq(0):mean(), 0.25, 0.011) -- five standard errors
  t.close(dropped:max(), 4 / 3)
end)

t.case("features", function()
  t.close(frm.nn.polynomial(3) { { 2, 3 } }, { { 2, 3, 4, 6, 9, 8, 12, 18, 27 } })
  t.close(frm.nn.fourier(2, 4) { { 1 } }, { { 1, 0, 0, -1 } })
  t.close(frm.nn.rbf({ 0, 2 }, 2) { { 0 } }, { { 1, math.exp(-0.5) } })
  t.close(frm.nn.rbf({ 0, 2 }, 0.1, { normalize = true }) { { 500 } }, { { 0, 1 } })
end)

t.case("features under a dense layer are fitted by one solve", function()
  local x = frm.linspace(-1, 1, 9)
  local cubic = frm.nn.sequential { frm.nn.polynomial(3), frm.nn.dense(3, 1) }
  local fit = frm.fit(cubic, frm.dataset { x = x, y = 5 - x + 2 * x ^ 3 })
  t.equal(fit.optimizer, "QR")
  t.close(fit.params[2].weight:flatten(), { -1, 0, 2 })
end)

t.case("starting weights have the stated variance, and follow their seed", function()
  for init, variance in pairs { lecun = 1 / 300, he = 2 / 300, glorot = 2 / 400, uniform = 1 / 900 } do
    t.close(frm.nn.dense(300, 100, { init = init }).params.weight:var(), variance, 0.041, 0)
  end
  t.equal(frm.nn.mlp({ 2, 3, seed = 4 }).params[1].weight, frm.nn.mlp({ 2, 3, seed = 4 }).params[1].weight)
  assert(frm.nn.dense(2, 3).params.weight ~= frm.nn.dense(2, 3).params.weight)
end)

t.case("a layer that is listed twice shares its parameters", function()
  local layer = frm.nn.dense(1, 1)
  t.close(frm.nn.sequential { layer, frm.abs, layer }:with { ["1.weight"] = 3 } { 1 }, { { 9 } })
end)

t.case("a network in f32 computes in f32 throughout", function()
  local inner = frm.nn.sequential { frm.nn.rbf({ 0, 1 }, 1), frm.nn.fourier(1), frm.nn.dense(4, 1) }
  local outer = frm.model { params = { inner = inner }, forward = function(p, x) return p.inner(x) end, dtype = "f32" }
  t.equal(outer({ 1, 2 }):dtype(), "f32")
end)

t.case("wrong shapes and options are named", function()
  t.fails(function() frm.nn.mlp { 3, 4, 1 } { { 1, 2 } } end, "dense", "[3, 4]", "[1, 2]", "nn_test.lua:")
  t.fails(function() frm.nn.conv(1, 2, 3)(frm.ones { 5, 784 }) end, "height, width, channels", "[5, 784]")
  t.fails(function() frm.nn.mlp { 3, 1, activation = "rleu" } end, "did you mean 'relu'")
  t.fails(function() frm.nn.sequential { frm.tanh, nil, frm.tanh } end, "layer 2")
  t.fails(function() frm.nn.embedding(5, 2) { 0 } end, "index 0", "1 to 5")
end)

t.finish()
