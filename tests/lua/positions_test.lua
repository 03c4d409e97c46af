-- Jacobians that stay sums over positions, against whole ones from plain reverse mode.
local frm = require "frm"
local jacobian = require "frm.risk.jacobian"
local Parametric = require "frm.model.parametric"
local positions = require "frm.risk.positions"
local slow = require "support.slow"
local t = require "support.test"

local nn, rng = frm.nn, frm.rng(1)

local function two_outputs(x) return x:tanh():reshape({ #x, 2, -1 }):mean(3) end

local function shared_and_turned(p, x)
  return two_outputs(x:matmul(p.weight:transpose()):tanh():slice(2, 1, 1):matmul(p.weight:transpose()))
end

local CASES = {
  convolution = {
    x = rng:normal { 5, 3, 4, 8 }, model = nn.sequential { nn.conv(8, 44, 3, { stride = 2, seed = 1 }), two_outputs },
  },
  embedding = { -- rows share items, and some repeat one
    x = rng:integers({ 5, 3 }, 1, 4) * 20, model = nn.sequential { nn.embedding(80, 4, { seed = 1 }), two_outputs },
  },
  ["shared layer on a sequence"] = {
    x = rng:normal { 5, 2, 30 },
    model = frm.model { params = { weight = rng:normal { 30, 30 } / 5 }, forward = shared_and_turned },
  },
}

local function whole_jacobian(model, x)
  local by_all = frm.jacobian(function(theta) return slow.with(model, theta)(x) end)
  return by_all(slow.flatten(model))
end

for _, name in ipairs(frm.lists.keys(CASES)) do
  local model, x = CASES[name].model, CASES[name].x
  t.case(name .. ": the block is not formed, and its products are exact", function()
    local subject = Parametric.new("test", model)
    local kept_apart, dense, gram, own = frm.compile(function(leaves, rows)
      local _, blocks = jacobian.of(subject, { leaves = leaves, chosen = subject.all }, { x = rows })
      return positions.has(blocks[#blocks]), jacobian.dense(blocks),
        jacobian.gram(jacobian.take(blocks, { 2, 4, 5 }), blocks), jacobian.own_grams(blocks)
    end)(subject.start, x)
    local whole = whole_jacobian(model, x)
    t.equal(kept_apart, true)
    t.close(dense, whole, 1e-12, 1)
    t.close(gram, whole:take({ 2, 4, 5 }):reshape({ 6, -1 }):matmul(whole:reshape({ 10, -1 }):transpose()), 1e-12, 1)
    t.close(own, whole:matmul(whole:transpose()), 1e-12, 1)
  end)

  t.case(name .. ": the dual solver's risk has the gradient of its differences", function()
    local data = frm.dataset { x = x, y = { 1, 2, 2, 1, 2 } }
    local options = { risk = "frm", solver = "dual", loss = "cross_entropy", anchors = x:slice(1, 1, 3), quiet = true }
    local _, gradient = frm.objective(model, data, options)
    local theta = slow.flatten(model)
    local direction = rng:normal(theta:shape())
    local function at(step) return (frm.objective(slow.with(model, theta + direction * step), data, options)) end
    t.close((slow.flatten(gradient) * direction):sum():item(), (at(1e-6) - at(-1e-6)) / 2e-6, 1e-6)
  end)
end

t.case("an embedding fits in batches as it does with the primal solver, which forms the Jacobian", function()
  local x = rng:integers({ 40, 3 }, 1, 80)
  local data = frm.dataset { x = x, y = rng:normal { 40, 2 } }
  local function fit(solver)
    return frm.fit(CASES.embedding.model, data, { risk = "frm", solver = solver, steps = 12, batch = 8, quiet = true })
  end
  t.close(fit("dual").weights, fit("primal").weights, 1e-8)
end)

t.finish()
