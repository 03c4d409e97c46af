-- The engine's convolutions and pools, against patches that are gathered and then multiplied or reduced.
local core = require "frm.core"
local frm = require "frm"
local t = require "support.test"
local windows = require "frm.model.windows"

local rng = frm.rng(1)

local function gathered_conv(x, weight, placed)
  local outputs = weight:shape()[4]
  local patches = windows.patches(x, placed):reshape { -1, weight:size() // outputs }
  return patches:matmul(weight:reshape { -1, outputs }):reshape { #x, placed.places[1], placed.places[2], outputs }
end

---@return Tensor[] results the convolution, and its gradients by the images and by the weight
local function three_ways(convolve, x, weight, cotangent, placed)
  local gradients = frm.grad(function(p) return (convolve(p.x, p.weight, placed) * cotangent):sum() end) {
    x = x, weight = weight,
  }
  return { convolve(x, weight, placed), gradients.x, gradients.weight }
end

local function draw_case(shape, outputs, size, stride, padding)
  local x, weight = rng:normal(shape), rng:normal { size[1], size[2], shape[4], outputs }
  local placed = windows.place("test", { size = size, stride = stride, padding = padding }, x)
  return x, weight, rng:normal { shape[1], placed.places[1], placed.places[2], outputs }, placed
end

local function in_f32(x, weight, cotangent, placed)
  return three_ways(windows.convolve, x:astype "f32", weight:astype "f32", cotangent:astype "f32", placed)
end

local function check_case(...)
  local x, weight, cotangent, placed = draw_case(...)
  local double = three_ways(windows.convolve, x, weight, cotangent, placed)
  local single = in_f32(x, weight, cotangent, placed)
  for i, expected in ipairs(three_ways(gathered_conv, x, weight, cotangent, placed)) do
    local scale = expected:abs():max():item() + 1e-9
    t.close((double[i] - expected):abs():max():item() / scale, 0, 1e-13)
    t.close((single[i] - expected):abs():max():item() / scale, 0, 1e-5)
  end
end

t.case("small convolutions of every geometry, and their gradients", function()
  local function upto(most) return math.ceil(rng:uniform({}):item() * most) // 1 | 0 end
  for i = 1, 60 do
    local size, padding = { upto(4), upto(4) }, { upto(5) - 1, upto(3) - 1 }
    local height = math.max(size[1] - 2 * padding[1], 1) + upto(7) - 1
    local width = math.max(size[2] - 2 * padding[2], 1) + upto(9) - 1
    local stride = { upto(3), upto(4) }
    check_case({ upto(3), height, width, upto(19) }, upto(35), size, stride, i % 3 == 0 and "same" or padding)
  end
end)

local LARGE = {
  { { 3, 61, 58, 3 }, 20, { 7, 7 }, { 2, 2 }, { 3, 3 } }, -- an image for each task
  { { 1, 50, 47, 2 }, 5, { 3, 3 }, { 1, 1 }, "same" }, -- bands of one image
  { { 2, 1, 3300, 2 }, 3, { 1, 5 }, { 1, 2 }, "same" }, -- stretches of one line
  { { 5, 2, 2, 130 }, 150, { 3, 3 }, { 2, 2 }, { 1, 1 } }, -- groups of columns, and taps that are never used
  { { 3, 9, 9, 70 }, 40, { 1, 1 }, { 2, 2 }, { 0, 0 } },
  { { 9, 14, 15, 32 }, 32, { 3, 3 }, { 1, 1 }, "same" }, -- in f32, this and the rest go by Winograd's method
  { { 7, 8, 7, 144 }, 40, { 3, 3 }, { 1, 1 }, { 1, 1 } },
  { { 2, 18, 14, 48 }, 32, { 3, 3 }, { 1, 1 }, { 0, 0 } },
  { { 3, 10, 9, 32 }, 48, { 3, 3 }, { 1, 1 }, { 2, 3 } },
  { { 6, 32, 24, 32 }, 48, { 3, 3 }, { 2, 2 }, "same" },
  { { 12, 15, 14, 144 }, 48, { 3, 3 }, { 2, 2 }, { 1, 1 } },
  { { 9, 18, 17, 48 }, 48, { 3, 3 }, { 2, 2 }, { 0, 0 } }, -- a last line that no window meets
}

t.case("convolutions that are cut into tasks", function()
  for _, case in ipairs(LARGE) do check_case(table.unpack(case)) end
end)

t.case("the number of threads changes no bit", function()
  local before = core.threads()
  for _, case in ipairs(LARGE) do
    local x, weight, cotangent, placed = draw_case(table.unpack(case))
    core.threads(1)
    local alone = in_f32(x, weight, cotangent, placed)
    core.threads(3)
    for i, shared in ipairs(in_f32(x, weight, cotangent, placed)) do
      t.equal((shared - alone[i]):abs():max():item(), 0)
    end
  end
  core.threads(before)
end)

local function kinds_of(values)
  return values:eq(math.huge) - values:eq(-math.huge) + 2 * (1 - values:eq(values))
end

t.case("an infinity spoils only its own sums, and in a gradient 0 cancels it", function()
  for _, case in ipairs { { { 2, 5, 5, 2 }, 3, { 3, 3 }, { 2, 2 }, "same" }, LARGE[6], LARGE[10] } do
    local x, weight, cotangent, placed = draw_case(table.unpack(case))
    local function spoil(values, position)
      return frm.where(frm.range(values:size()):reshape(values:shape()):eq(position), math.huge, values)
    end
    x, weight, cotangent = spoil(x:relu(), 25), weight:relu(), spoil(cotangent:relu(), cotangent:size())
    local found = in_f32(x, weight, cotangent, placed)
    for i, expected in ipairs(three_ways(gathered_conv, x, weight, cotangent, placed)) do
      local kinds = kinds_of(expected)
      assert(kinds:abs():sum():item() > 0)
      t.close(kinds_of(found[i]), kinds)
      t.close(frm.where(kinds, 0, found[i] - expected):abs():max():item(), 0, 1e-2)
    end
  end
end)

t.case("pools and their gradients, with ties and padding", function()
  for _, case in ipairs { { { 3, 3 }, { 2, 2 }, { 1, 1 } }, { { 2, 3 }, { 3, 1 }, { 0, 2 } }, { { 4 }, { 2 }, { 1 } },
    { { 2, 2, 2 }, { 1, 2, 2 }, { 1, 0, 0 } } } do
    local shape = ({ { 2, 9, 23 }, { 2, 7, 8, 23 }, { 2, 3, 4, 4, 2 } })[#case[1]]
    local x = (rng:uniform(shape) * 4):floor() - 5
    local placed = windows.place("test", { size = case[1], stride = case[2], padding = case[3] }, x)
    local gathered = {
      max_pool = function(v) return windows.patches(v + 9, placed):max(-2) - 9 end,
      mean_pool = function(v) return windows.patches(v, placed):mean(-2) end,
    }
    for name, slow in pairs(gathered) do
      local pool = frm.nn[name](table.unpack(case))
      local function slope(f) return frm.grad(function(v) return f(v):sin():sum() end) end
      t.close(pool(x), slow(x))
      t.close(slope(pool)(x), slope(slow)(x))
      t.close(slope(slope(pool))(x), slope(slope(slow))(x))
      t.close(slope(pool)(x:astype "f32"), slope(slow)(x), 1e-5)
    end
  end
end)

t.case("a NaN wins its window, and spoils its gradient unless that is unused", function()
  local x, pool = frm.tensor({ 1, 0 / 0, 3, 4 }):reshape { 1, 4, 1 }, frm.nn.max_pool { 2 }
  t.close(kinds_of(pool(x)):flatten(), { 2, 0 })
  t.close(kinds_of(frm.grad(function(v) return pool(v):sum() end)(x)):flatten(), { 2, 2, 0, 0 })
  t.close(frm.grad(function(v) return pool(v)[1][2]:sum() end)(x):flatten(), { 0, 0, 0, 1 })
end)

t.case("padding by a number, three axes, and no rows", function()
  local line = frm.range(3):reshape { 1, 3, 1 }
  local padded = frm.nn.conv(1, 1, { 2 }, { padding = 2 }):with { weight = { 1, 10 } }
  t.close(padded(line):flatten(), { 0, 10, 21, 32, 3, 0 })
  local box = frm.nn.conv(1, 1, { 2, 2, 2 }, { padding = "valid" }):with { weight = frm.ones { 2, 2, 2, 1, 1 } }
  t.close(box(frm.range(8):reshape { 1, 2, 2, 2, 1 }):flatten(), { 36 })
  t.close(frm.nn.conv(1, 2, 3)(frm.zeros { 0, 4, 4, 1 }):shape(), { 0, 4, 4, 2 })
  t.fails(function() frm.nn.conv(1, 1, 3, { padding = -1 }) end, "padding")
  t.fails(function() frm.nn.conv(1, 1, 3, { padding = "full" }) end, "padding", "same")
  t.fails(function() frm.nn.conv(1, 1, 3, { padding = { 1, 1, 1, 1 } }) end, "each of the window's 2 axes")
  t.fails(function() frm.nn.max_pool(2, 2, 2) end, "less than the window's size")
end)

t.case("a window that does not suit its tensors is refused", function()
  local x, weight, _, placed = draw_case({ 1, 4, 4, 2 }, 3, { 3, 3 }, { 1, 1 }, "same")
  t.fails(function() windows.convolve(weight, x, placed) end, "do not fit")
  placed.padding = { 3, 3 }
  t.fails(function() windows.pool("max", x, placed) end, "outside")
  placed.stride = { 1, 0 }
  t.fails(function() windows.convolve(x, weight, placed) end, "a window's size, stride")
  placed.stride = { 1 }
  t.fails(function() windows.convolve(x, weight, placed) end, "two numbers")
end)

t.finish()
