do
local frm = require "frm"

local data = frm.data.csv(frm.data.path "engel.csv", { x = "income", y = "foodexp" })
local fit = frm.fit(frm.formula "a * x ^ b", data, { risk = "frm" })
print(fit, fit:predict { 1000 }, fit:deviation { 1000 })
print(frm.compare(frm.linear(1), data, { seeds = 200 }))
local x = frm.rng():uniform({ 500, 2 }, -2, 2)
local ring = frm.dataset { x = x, y = x:norm(2):gt(1.3) }
local classifier = frm.fit(frm.nn.mlp { 2, 16, 1, dtype = "f32" }, ring, {
  risk = "frm", loss = "cross_entropy", batch = 64, steps = 2000, schedule = "cosine",
  validation = 0.2, patience = 10, every = 50,
  callback = function(check) print(check.step, check.risk, check.validation) end,
})
print(classifier.validation, classifier.best_step)
end
