-- frmlab run tests/bench/regularized.lua [workload=labelled|fashion]
-- labelled: seconds for one labelled run of the autoencoder scene.
-- fashion: that scene's two kinds of step in its own proportions, to be run under `perf record`.
local core = require "frm.core"
local frm = require "frm"
local quadratic = require "frm.experiment.quadratic"

local workload = frm.knobs({ { name = "workload", default = "labelled",
  choices = { "labelled", "fashion" } } }).workload
local rng = frm.rng()

if workload == "labelled" then
  local problem = quadratic.new("autoencoder", 100, 30, rng)
  local models, data, started = problem:models(rng), problem:sample(10000, rng), core.clock()
  frm.fit(models, data, quadratic.labelled(0.03, rng))
  print(("%.2f s"):format(core.clock() - started))
  return
end

local images = frm.data.images("fashion", { rows = 2000 })
local data = frm.dataset { x = images.x:reshape { #images, -1 }, y = images.y }
local function mlp(...) return frm.nn.mlp { activation = "relu", init = "glorot", dtype = "f32", ... } end
frm.fit({ h = frm.nn.sequential { mlp(784, 256, 128, 128), frm.relu }, f = mlp(128, 10) }, data, {
  regularizer = frm.regularizers.denoising(mlp(128, 128, 256, 784)), unlabelled = data, loss = "cross_entropy",
  pretrain = { steps = 3125, batch = 64, rate = 1e-3 }, steps = 2800, batch = 64, rate = 1e-3, quiet = true,
})
