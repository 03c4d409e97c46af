do
local frm = require "frm"

local x = frm.linspace(0, 4, 50)   -- a tensor; arithmetic and functions act on every element
frm.plot(x, frm.exp(-x), { title = "Decay", height = 10 })
local decay = frm.model {
  params = { height = 1, rate = 0.5 },
  forward = function(p, x) return p.height * frm.exp(-p.rate * x) end,
}
local samples = frm.data.fgm {
  model = decay, rows = 60,
  inputs = function(rng, n) return rng:uniform({ n, 1 }, 0, 4) end,
  params = function(rng, n) return { height = rng:normal({ n }, 5, 1), rate = rng:normal({ n }, 1, 0.1) } end,
}
local data = samples:sample(1)
frm.plot(data)
local fit = frm.fit(decay, data, { risk = "frm" })
print(fit)
print(fit:interval { 0.5, 3 })                       -- wide where the parameters matter, narrow where they do not
print(frm.compare(decay, samples, { seeds = 100 }))   -- one draw proves nothing
local function pinball(prediction, target)
  local miss = target - prediction
  return frm.maximum(0.9 * miss, -0.1 * miss):mean()
end
print(frm.fit(decay, data, { loss = pinball, rate = 0.05, schedule = "linear" }))
local rng = frm.rng()
local function readings(inputs) return inputs + rng:normal({ #inputs, 5 }, 0, 0.2) end

local rebuild = frm.regularizer {
  g = frm.nn.dense(1, 5),
  loss = function(h, g, x) return frm.mse(g(h(x)), x) end,
}
local few = samples:sample(2, 12)
print(frm.fit({ h = frm.nn.dense(5, 1), f = decay }, frm.dataset { x = readings(few.x), y = few.y },
  { regularizer = rebuild, unlabelled = readings(samples:sample(3, 1000).x), mode = "frozen" }))
end
