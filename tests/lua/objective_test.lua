-- network.json holds values and gradients from an independent implementation.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local function network(params)
  return frm.model {
    params = params, forward = function(p, x) return frm.tanh(x:matmul(p.w1) + p.b1):matmul(p.w2) + p.b2 end,
  }
end

local cases = frm.json.decode(shell.read "tests/lua/network.json")

for number, case in ipairs(cases) do
  for _, solver in ipairs { "auto", "primal", "dual", "cg" } do
    t.case(("reference network %d, %s solver: value and gradient"):format(number, solver), function()
      local value, gradient = frm.objective(network(case.params), frm.dataset { x = case.x, y = case.y },
        { risk = "frm", anchors = case.anchors, damping = case.damping, scale = case.scale, solver = solver })
      t.close(value, case.value, 1e-9)
      for name, expected in pairs(case.gradient) do t.close(gradient[name], expected, 1e-9) end
    end)
  end
end

t.case("for a line, the spread is n times the leverage", function()
  local x, y = frm.tensor { 1, 2, 4, 9 }, frm.tensor { 2, 1, 5, 7 }
  local spread = 1 + (x - x:mean()) ^ 2 / x:var()
  local value = frm.objective(frm.linear(1), frm.dataset { x = x, y = y }, { risk = "frm" })
  t.close(value, (y ^ 2 / spread):mean():log() + spread:log():mean())
  t.close(frm.objective(frm.linear(1), frm.dataset { x = x, y = y }), (y ^ 2):mean())
end)

t.case("without damping, the gradient still matches finite differences", function()
  local data = frm.dataset { x = { 0.5, 1, 2, 3, 5 }, y = { 1, 2, 2.2, 4, 9 } }
  local curve = frm.model { params = { a = 1, b = 0.4 }, forward = function(p, x) return p.a * frm.exp(p.b * x) end }
  local options = { risk = "frm", damping = 0 }
  local _, gradient = frm.objective(curve, data, options)
  for name, at in pairs(curve.params) do
    local above = frm.objective(curve:with { [name] = at + 1e-6 }, data, options)
    local below = frm.objective(curve:with { [name] = at - 1e-6 }, data, options)
    t.close(gradient[name], (above - below) / 2e-6, 1e-7)
  end
end)

t.finish()
