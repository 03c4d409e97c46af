do
local frm = require "frm"

local inpaint = frm.regularizer {
  g = frm.nn.dense(2, 20),
  loss = function(h, g, x, rng)
    local shown = rng:bernoulli(x:shape(), 0.5)
    return frm.mse(g(h(2 * shown * x)), x)
  end,
}

-- Twenty noisy inputs with two causes. y is the first cause.
local rng = frm.rng()
local mixing = rng:normal { 2, 20 }
local function sample(rows)
  local causes = rng:normal { rows, 2 }
  return frm.dataset { x = causes:matmul(mixing) + rng:normal { rows, 20 }, y = causes:column(1) }
end
local labelled, unlabelled, test = sample(12), sample(2000), sample(1000)

local models = { h = frm.nn.dense(20, 2), f = frm.linear(2) }
for _, mode in ipairs { "end_to_end", "pretrain", "frozen", "joint", "constrained" } do
  local fit = frm.fit(models, labelled,
    { regularizer = inpaint, unlabelled = unlabelled, mode = mode, weight = 10, tau = 1.4, schedule = "linear" })
  print(mode, fit:evaluate(test), fit.regularization)
end
local frm = require "frm"

local x = frm.rng():normal({ 500, 4 }) * { 3, 2, 0.1, 0.1 }
local pretrained = frm.pretrain(frm.nn.dense(4, 2), frm.regularizers.autoencoder(frm.nn.dense(2, 4)), x, { steps = 500 })
local few = frm.dataset { x = x:slice(1, 1, 8), y = x:slice(1, 1, 8):column(1):square() }
print(frm.fit({ h = pretrained.h, f = frm.linear(2) }, few, { mode = "frozen", risk = "frm" }))
local frm = require "frm"

local ball = frm.bounds.ball
print(frm.bounds.theorem2 {
  f = ball(30), g = ball(3000), h = ball(3000), pruned = ball(900), eps0 = 0.1, eps1 = 0.1, delta = 0.05,
})
end
